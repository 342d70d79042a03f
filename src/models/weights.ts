import { CotlabError } from "../errors.ts";
import type { Progress } from "../progress.ts";

export interface ResolveOptions {
  readonly progress: Progress;
  /** False for a dry run: of a GGUF or safetensors model that is not on disk, only the header is fetched. */
  readonly weights?: boolean;
  /** Download nothing. */
  readonly offline?: boolean;
  /** The path of a Jinja file to use in place of the model's own chat template. */
  readonly chatTemplate?: string;
}

/** The size and the parts' hashes of a model that is not here. One still to be imported has hashes that match no other. */
export interface Absent {
  readonly bytes: number;
  readonly hashes: readonly string[];
}

/** A model's files on this machine. */
export type Weights =
  /** `files` are every part in order, or a header alone if `absent`. `folder` is the one that it was imported from. */
  | { readonly format: "gguf"; readonly files: readonly string[]; readonly folder?: string; readonly absent?: Absent }
  /** `folder` holds the tokenizer; `files` are all that the model reads. */
  | { readonly format: "onnx"; readonly files: readonly string[]; readonly folder: string; readonly graph: string };

export interface Found {
  readonly weights: Weights;
  /** The quantisation as a spec names it, when it is not the default of its folder or repository. */
  readonly suffix: string | undefined;
}

/** A clone made without Git LFS has a few lines of text in place of each large file. */
export function refuseLfsPointer(start: Buffer, path: string): void {
  if (start.toString("latin1", 0, 8) !== "version ") return;
  throw new CotlabError(`${path} is a Git LFS pointer, not the weights.\nRun \`git lfs pull\` in its folder.`);
}
