import { join } from "node:path";
import { gguf } from "@huggingface/gguf";
import { fileSize, writeAtomically } from "../download/disk.ts";
import { CotlabError, messageOf } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { cotlabHome } from "../paths.ts";
import type { Progress } from "../progress.ts";
import { type HubFile, hubFetch, hubUrl } from "./hub.ts";
import { type ImportQuant, isWeights } from "./import/format.ts";
import { ggufHeader, type Metadata } from "./import/gguf-header.ts";
import type { HubRepo } from "./spec.ts";
import type { Weights } from "./weights.ts";

/** An import's size as a fraction of its source's, given 16-bit weights, as nearly every model has. */
const SIZE_AFTER_IMPORT = { q8_0: 8.5 / 16, f16: 1, bf16: 1 };

const headerPath = (hashes: readonly string[]): string => join(cotlabHome(), "headers", `${fingerprint(hashes)}.gguf`);
const total = (files: readonly HubFile[]): number => files.reduce((sum, { bytes }) => sum + bytes, 0);

/** Fetches only the few megabytes at the start of a GGUF on the hub. */
export async function remoteHeader(source: HubRepo, parts: readonly HubFile[], progress: Progress): Promise<Weights> {
  const hashes = parts.map(({ digest }) => digest.hex);
  const path = headerPath(hashes);
  const [first] = parts;
  if (first && fileSize(path) === undefined) {
    const url = hubUrl(source, first.path);
    const fetch = async (_: unknown, init?: RequestInit) => {
      const range = new Headers(init?.headers).get("range") ?? "";
      return Number(/\d+/.exec(range)?.[0]) >= first.bytes ? new Response() : hubFetch(source, url, progress, range);
    };
    const { typedMetadata } = await gguf(url, { typedMetadata: true, fetch }).catch((error: unknown) => {
      if (error instanceof CotlabError) throw error;
      throw new CotlabError(
        `Cannot read ${first.path} of ${source.repo}: ${messageOf(error)}.\nUse another repository.`,
      );
    });
    const entries = Object.entries(typedMetadata).filter(([key]) => !/^split\.|^general\.alignment$/.test(key));
    // The library's type has optional keys; none that it read is undefined.
    writeAtomically(path, ggufHeader(Object.fromEntries(entries) as Metadata, []));
  }
  return { format: "gguf", files: [path], absent: { bytes: total(parts), hashes } };
}

/** The header that the import would write. The hash of its result cannot be known beforehand. */
export function importHeader(metadata: Metadata, files: readonly HubFile[], quant: ImportQuant): Weights {
  const hashes = [`not yet imported as ${quant}`, ...files.map(({ digest }) => digest.hex)];
  const path = headerPath(hashes);
  writeAtomically(path, ggufHeader(metadata, []));
  const bytes = Math.round(total(files.filter((file) => isWeights(file.path))) * SIZE_AFTER_IMPORT[quant]);
  return { format: "gguf", files: [path], absent: { bytes, hashes } };
}
