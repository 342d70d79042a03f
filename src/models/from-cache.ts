import { join, posix } from "node:path";
import { sha256Of } from "../download/file-facts.ts";
import type { Progress } from "../progress.ts";
import { cachedCopies } from "./caches.ts";
import { type Choice, choose, MissingModel, MissingQuant, type Selection } from "./choose.ts";
import { type Copy, listFolder } from "./from-folder.ts";
import type { HubRepo } from "./spec.ts";

export interface HubRequest extends HubRepo, Selection {
  /** Hashes that the files must have, whatever the hub says. */
  readonly sha256?: Readonly<Record<string, string>>;
}

/** Another program's cache holds only the files that it needed, which may be part of a model or its tokenizer alone. */
export function isWhole({ format, files }: Choice, paths: readonly string[]): boolean {
  if (format === "gguf") return files.every((file) => paths.includes(file));
  const names = files.map((file) => posix.basename(file));
  const parts = names.flatMap((name) => /-of-(\d+)\.safetensors$/.exec(name)?.[1] ?? []);
  const tokenizer = names.includes("tokenizer.json") || names.includes("tokenizer.model");
  return tokenizer && names.includes("tokenizer_config.json") && parts.length === Number(parts[0] ?? 0);
}

/** The request's files in the Hugging Face cache or LM Studio's folder, judged by their names alone. */
export function cachedCopy(request: HubRequest): Copy | undefined {
  for (const { folder: root } of cachedCopies(request)) {
    try {
      const paths = listFolder(root);
      const choice = choose(paths, request, root);
      // The cache does not show what else the repository has, so only Q8_0 is sure to be its default.
      const named = choice.files.includes(request.within) || choice.key === "q8_0" || choice.key === "gguf";
      if (isWhole(choice, paths)) return { root, choice: { ...choice, suffix: named ? undefined : choice.key } };
    } catch (error) {
      if (!(error instanceof MissingQuant || error instanceof MissingModel)) throw error;
    }
  }
  return undefined;
}

export async function hasPinnedHashes({ root, choice }: Copy, { sha256 }: HubRequest, progress: Progress) {
  for (const file of choice.files) {
    const pinned = sha256?.[file];
    if (pinned !== undefined && pinned !== (await sha256Of(join(root, file), progress))) return false;
  }
  return true;
}
