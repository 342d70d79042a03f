import { existsSync } from "node:fs";
import { basename, join, posix, resolve } from "node:path";
import { UsageError, unknownName } from "../errors.ts";
import { isFolder } from "../paths.ts";
import type { Progress } from "../progress.ts";
import { repoOfSnapshot } from "./caches.ts";
import { type CatalogEntry, catalog } from "./catalog.ts";
import { choose, MissingQuant } from "./choose.ts";
import type { HubRequest } from "./from-cache.ts";
import { type Copy, chooseAt, listFolder, pathOf, prepare, useCopy } from "./from-folder.ts";
import { fromHub, pulledPath } from "./from-hub.ts";
import { fromOllama } from "./from-ollama.ts";
import { isGguf, parseGgufName, plainQuant } from "./gguf-name.ts";
import type { ModelSpec } from "./spec.ts";
import type { Found, ResolveOptions } from "./weights.ts";

const OWN_FOLDER = "models";

export interface Located extends Found {
  readonly name: string;
  /** A catalog model's default quantisation, which its label leaves out. */
  readonly usual?: string;
  /** The spec's quantisation, where it names a single file. The file's header must agree. */
  readonly claimed?: string;
  /** The catalog's sampling values for it. */
  readonly advice?: CatalogEntry["sampling"];
  /** Jinja source that replaces the model's own chat template. */
  readonly chatTemplate?: string;
}

/** The first of `tries` that has the quantisation. Any other error is the user's to fix, and is thrown. */
function firstThatFits(tries: readonly (() => Copy)[]): Copy | undefined {
  for (const attempt of tries) {
    try {
      return attempt();
    } catch (error) {
      if (!(error instanceof MissingQuant)) throw error;
    }
  }
  return undefined;
}

function repoCopies(repo: string, within: string, quant: string | undefined): (() => Copy)[] {
  const paths = [repo, posix.basename(repo)].map((folder) => join(OWN_FOLDER, folder, within));
  return paths.filter((path) => existsSync(path)).map((path) => () => chooseAt(path, quant));
}

/** The GGUF files directly in ./models. */
const looseGgufs = (): string[] => (isFolder(OWN_FOLDER) ? listFolder(OWN_FOLDER, 0).filter(isGguf) : []);

/** A catalog model in ./models: under its catalog name, its repository's name or its published file name. */
function ownCopy({ name, repo, file, quant: usual }: CatalogEntry, quant: string | undefined): Copy | undefined {
  const models = [name, parseGgufName(file ?? repo).model].map(spelling);
  const loose = looseGgufs().filter((path) => models.includes(spelling(parseGgufName(path).model)));
  const amongLoose = (wanted: string | undefined) => (): Copy => {
    // A file whose name states no quantisation is taken, and its header is checked against the spec later.
    const unmarked = loose.find((path) => parseGgufName(path).quant === undefined);
    const marked = loose.some((path) => parseGgufName(path).quant === plainQuant(wanted ?? ""));
    if (unmarked !== undefined && !marked) return chooseAt(join(OWN_FOLDER, unmarked), undefined);
    return { root: OWN_FOLDER, choice: choose(loose, { within: "", quant: wanted }, OWN_FOLDER) };
  };
  const tries = (wanted: string | undefined) => [
    ...(loose.length > 0 ? [amongLoose(wanted)] : []),
    ...repoCopies(name, "", wanted),
    ...repoCopies(repo, "", wanted),
  ];
  return firstThatFits(quant === undefined ? [...tries(usual), ...tries(undefined)] : tries(quant));
}

function hubRequest({ repo, revision, sha256, file = "", quant: usual }: CatalogEntry, asked = usual): HubRequest {
  const quant = plainQuant(asked);
  return { repo, revision, sha256, quant, within: quant === usual ? file : "", renamable: true };
}

/** Where a catalog model's default quantisation lies on this machine. Quick, and without the network. */
export function catalogPath(entry: CatalogEntry): string | undefined {
  const own = ownCopy(entry, undefined);
  return own ? resolve(pathOf(own)) : pulledPath(hubRequest(entry));
}

async function locatePath(path: string, quant: string | undefined, progress: Progress): Promise<Located> {
  const found = await prepare(chooseAt(path, quant), progress);
  const { weights } = found;
  if (weights.format === "onnx") {
    const variant =
      /^model\.onnx$/.test(basename(weights.graph)) || isFolder(path) ? found.suffix : basename(weights.graph, ".onnx");
    return { weights, suffix: variant, name: basename(weights.folder) };
  }
  if (isFolder(path)) return { ...found, name: folderName(path) };
  if (path.endsWith(".safetensors")) return { ...found, name: folderName(join(path, "..")) };
  return { ...found, name: parseGgufName(path).stem, claimed: quant };
}

/** A snapshot in the hub's own cache is named after its repository, not its commit. */
const folderName = (path: string): string =>
  (basename(resolve(path, "..")) === "snapshots" && repoOfSnapshot(path)) || basename(resolve(path));

/** The papers and the hubs write `Llama3.1-8B` and `llama-3.1-8b` for one model. */
const spelling = (name: string): string => name.toLowerCase().replace(/(?<=[a-z])-/g, "");

async function locateName(name: string, quant: string | undefined, options: ResolveOptions): Promise<Located> {
  const entries = catalog();
  const entry = entries.find((one) => spelling(one.name) === spelling(name));
  if (entry) {
    if (existsSync(name)) options.progress.note(`${name} is the catalog's model. For the one here, write ./${name}.`);
    const own = ownCopy(entry, quant);
    const found = await (own ? useCopy(own, entry.name, options.progress) : fromHub(hubRequest(entry, quant), options));
    const claimed = own?.choice.key === "gguf" ? quant : undefined;
    return { ...found, name: entry.name, usual: entry.quant, claimed, advice: entry.sampling };
  }
  const path = [name, join(OWN_FOLDER, name), join(OWN_FOLDER, `${name}.gguf`)].find((one) => existsSync(one));
  if (path !== undefined || /\.(gguf|onnx|safetensors)$/i.test(name))
    return locatePath(path ?? name, quant, options.progress);
  const own = looseGgufs().map((file) => file.slice(0, -".gguf".length));
  const { message } = unknownName("model", name, [...entries.map((one) => one.name), ...own]);
  throw new UsageError(`${message} Or give a path, hf:owner/repo, ollama:name, or a server's http://host:port/v1.`);
}

/** Finds a model's files: in ./models, else in COTLAB_HOME, else in another program's cache, else on the hub. */
export async function locate(spec: Exclude<ModelSpec, { kind: "server" }>, options: ResolveOptions): Promise<Located> {
  if (spec.kind === "path") return locatePath(spec.path, spec.quant, options.progress);
  if (spec.kind === "ollama") return fromOllama(spec.name, options.progress);
  if (spec.kind === "name") return locateName(spec.name, spec.quant, options);
  const { repo, revision, within, quant } = spec;
  const name = repo + (revision === "main" ? "" : `@${revision}`) + (within && `/${within}`);
  // A folder does not say which revision it holds.
  const own = revision === "main" ? firstThatFits(repoCopies(repo, within, quant)) : undefined;
  return {
    ...(own ? await useCopy(own, name, options.progress) : await fromHub(spec, options)),
    name,
    claimed: isGguf(within) ? quant : undefined,
    advice: catalog().find((entry) => entry.repo === repo)?.sampling,
  };
}
