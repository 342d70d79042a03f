import { readdirSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import prettyBytes from "pretty-bytes";
import { z } from "zod";
import { fileSize, requireSpace, tryReadJson, writeAtomically } from "../download/disk.ts";
import { partPath } from "../download/download.ts";
import { requireNetwork } from "../download/environment.ts";
import { sha256Of } from "../download/file-facts.ts";
import { CotlabError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { cotlabHome, isFolder } from "../paths.ts";
import type { Progress } from "../progress.ts";
import { choose } from "./choose.ts";
import { cachedCopy, type HubRequest, hasPinnedHashes } from "./from-cache.ts";
import { externalData, pathOf, prepare, useCopy } from "./from-folder.ts";
import { isGguf } from "./gguf-name.ts";
import { downloadFromHub, type HubFile, hubFolder, listHub } from "./hub.ts";
import { IMPORT_VERSION, isWeights } from "./import/format.ts";
import type { Found, ResolveOptions, Weights } from "./weights.ts";

/** A smaller download ends too soon to be worth announcing. */
const NOTE_FROM_BYTES = 50e6;

/** What a request resolved to, so that it needs no network again. Paths are relative, so that COTLAB_HOME can move. */
const Pulled = z.object({
  files: z.array(z.object({ path: z.string(), bytes: z.number(), sha256: z.string() })).min(1),
  onnx: z.object({ folder: z.string(), graph: z.string() }).optional(),
  suffix: z.string().optional(),
  importVersion: z.literal(IMPORT_VERSION).optional(),
});
type Pulled = z.infer<typeof Pulled>;

const inHome = (path: string): string => join(cotlabHome(), path);
const recordPath = (request: HubRequest): string =>
  join(hubFolder(request), `.pulled-${fingerprint([request.within, request.quant]).slice(0, 16)}.json`);

/** A GGUF that is asked for by its file name may have been downloaded as `repo` or `repo:quant`. */
function recordOfFile(request: HubRequest): Pulled | undefined {
  const folder = hubFolder(request);
  const names = isGguf(request.within) && isFolder(folder) ? readdirSync(folder) : [];
  const record = names
    .filter((name) => name.startsWith(".pulled-"))
    .map((name) => tryReadJson(join(folder, name), Pulled))
    .find((one) => inHome(one?.files[0]?.path ?? "") === join(folder, request.within));
  return record && { ...record, suffix: undefined };
}

function pulled(request: HubRequest): Pulled | undefined {
  const record = tryReadJson(recordPath(request), Pulled) ?? recordOfFile(request);
  return record?.files.every(({ path, bytes }) => fileSize(inHome(path)) === bytes) ? record : undefined;
}

/** Where an earlier download of the request lies, ours or another program's. No file is hashed. */
export function pulledPath(request: HubRequest): string | undefined {
  const record = pulled(request);
  const path = record?.onnx?.graph ?? record?.files[0]?.path;
  if (path !== undefined) return inHome(path);
  const cached = cachedCopy(request);
  return cached && pathOf(cached);
}

async function loadRecorded(request: HubRequest, progress: Progress): Promise<Found | undefined> {
  const record = pulled(request);
  if (!record) return undefined;
  for (const { path, sha256 } of record.files)
    if ((await sha256Of(inHome(path), progress)) !== sha256) return undefined;
  const files = record.files.map(({ path }) => inHome(path));
  const source = join(hubFolder(request), isWeights(request.within) ? dirname(request.within) : request.within);
  const weights: Weights = record.onnx
    ? { format: "onnx", files, folder: inHome(record.onnx.folder), graph: inHome(record.onnx.graph) }
    : { format: "gguf", files, folder: record.importVersion && source };
  return { weights, suffix: record.suffix };
}

async function saveRecord(requests: readonly HubRequest[], found: Found, imported: boolean, progress: Progress) {
  const { weights, suffix } = found;
  const inner = (path: string): string => relative(cotlabHome(), path).replaceAll("\\", "/");
  const files = [];
  for (const path of weights.files)
    files.push({ path: inner(path), bytes: fileSize(path) ?? 0, sha256: await sha256Of(path, progress) });
  const onnx = weights.format === "onnx" ? { folder: inner(weights.folder), graph: inner(weights.graph) } : undefined;
  const record: Pulled = { files, onnx, suffix, importVersion: imported ? IMPORT_VERSION : undefined };
  for (const request of requests) writeAtomically(recordPath(request), JSON.stringify(record));
}

async function downloadAll(request: HubRequest, files: readonly HubFile[], progress: Progress): Promise<void> {
  const folder = hubFolder(request);
  const missing = files.filter(({ path, bytes }) => fileSize(join(folder, path)) !== bytes);
  const kept = ({ path, digest }: HubFile): number => fileSize(partPath(join(folder, path), digest)) ?? 0;
  const total = missing.reduce((sum, file) => sum + file.bytes - kept(file), 0);
  if (total > 0) requireSpace(folder, total, request.repo);
  if (total >= NOTE_FROM_BYTES) progress.note(`Downloading ${prettyBytes(total)} of ${request.repo} to ${folder}`);
  for (const file of files) await downloadFromHub(request, file, progress);
}

/** The model from the hub. Once it is on disk the network is left alone, even if the repository has changed since. */
export async function fromHub(request: HubRequest, options: ResolveOptions): Promise<Found> {
  const { progress } = options;
  const known = await loadRecorded(request, progress);
  if (known) return known;
  const cached = cachedCopy(request);
  if (cached && (await hasPinnedHashes(cached, request, progress))) return useCopy(cached, request.repo, progress);
  requireNetwork(request.repo, options.offline, ["HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"]);

  const listing = new Map((await listHub(request, progress)).map((file) => [file.path, file]));
  const source = [request.repo, request.within].filter(Boolean).join("/");
  const choice = choose([...listing.keys()], request, source);
  const listed = (paths: readonly string[]): HubFile[] =>
    paths.map((path) => {
      const file = listing.get(path);
      const fix = "Use another quantisation or repository.";
      if (!file) throw new CotlabError(`${request.repo} lacks ${path}, which the model needs.\n${fix}`);
      const hex = request.sha256?.[path];
      return hex ? { ...file, digest: { kind: "sha256", hex } } : file;
    });
  const files = listed(choice.files);
  const root = hubFolder(request);
  const headerOnly = options.weights === false && files.some(({ path, bytes }) => fileSize(join(root, path)) !== bytes);

  if (choice.format === "safetensors") {
    // The small files come first, so that a model that cannot be imported is refused before its weights are fetched.
    const small = files.filter(({ path }) => !isWeights(path));
    await downloadAll(request, small, progress);
    const { describeModel } = await import("./import/convert.ts");
    const folder = join(root, choice.path);
    const { metadata } = describeModel(folder, choice.key);
    if (headerOnly) {
      const { importHeader } = await import("./header-only.ts");
      return { weights: { ...importHeader(metadata, files, choice.key), folder }, suffix: choice.suffix };
    }
  } else if (choice.format === "gguf" && headerOnly) {
    const { remoteHeader } = await import("./header-only.ts");
    return { weights: await remoteHeader(request, files, progress), suffix: choice.suffix };
  }
  await downloadAll(request, files, progress);
  if (choice.format === "onnx") await downloadAll(request, listed(await externalData(root, choice.path)), progress);

  const found = await prepare({ root, choice }, progress);
  // The default quantisation is found again whether or not it is named.
  const spellings = choice.suffix === undefined ? [undefined, choice.key] : [request.quant, choice.key];
  const requests = spellings.map((quant) => ({ ...request, quant }));
  await saveRecord([request, ...requests], found, choice.format === "safetensors", progress);
  return found;
}
