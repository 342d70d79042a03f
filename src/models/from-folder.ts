import { readdirSync } from "node:fs";
import { basename, dirname, join, posix, resolve } from "node:path";
import { fileSize } from "../download/disk.ts";
import { CotlabError, messageOf, UsageError } from "../errors.ts";
import { isFolder } from "../paths.ts";
import type { Progress } from "../progress.ts";
import { type Choice, choose } from "./choose.ts";
import { isGguf, shardsOf } from "./gguf-name.ts";
import { isWeights } from "./import/format.ts";
import { importSafetensors } from "./import/import.ts";
import { readOnnxGraph } from "./onnx-graph.ts";
import type { Found, Weights } from "./weights.ts";

/** ONNX Runtime GenAI keeps a graph two folders down. A limit keeps `--model ~` from walking a whole disk. */
const MAX_DEPTH = 2;

/** Relative paths with forward slashes, without hidden files. Links are followed, since the hub's cache is made of them. */
export function listFolder(folder: string, depth = MAX_DEPTH): string[] {
  let names: string[];
  try {
    names = readdirSync(folder).filter((name) => !name.startsWith("."));
  } catch (error) {
    throw new CotlabError(`Cannot read ${folder}: ${messageOf(error)}`);
  }
  return names.flatMap((name) => {
    if (!isFolder(join(folder, name))) return fileSize(join(folder, name)) === undefined ? [] : [name];
    return depth > 0 ? listFolder(join(folder, name), depth - 1).map((inner) => `${name}/${inner}`) : [];
  });
}

/** The files beside an ONNX graph that hold its tensors, relative to `root`. */
export async function externalData(root: string, graph: string): Promise<string[]> {
  return (await readOnnxGraph(join(root, graph))).external.map((file) => posix.join(posix.dirname(graph), file));
}

/** A model among the files of a folder on this machine. */
export interface Copy {
  readonly root: string;
  readonly choice: Choice;
}

/** Where a user would look for it: a GGUF's first part, or the folder that has the tokenizer. */
export const pathOf = ({ root, choice }: Copy): string =>
  join(root, choice.format === "onnx" ? choice.folder : choice.path);

/** Makes its files ready to load, which for safetensors is the import. */
export async function prepare({ root, choice }: Copy, progress: Progress): Promise<Found> {
  const absolute = (files: readonly string[]) => files.map((file) => resolve(root, file));
  const found = (weights: Weights): Found => ({ weights, suffix: choice.suffix });
  if (choice.format === "gguf") return found({ format: "gguf", files: absolute(choice.files) });
  const folder = resolve(pathOf({ root, choice }));
  if (choice.format === "safetensors") {
    const names = choice.files.map((file) => posix.basename(file));
    return found({ format: "gguf", files: [await importSafetensors(folder, names, choice.key, progress)], folder });
  }
  const files = absolute([...choice.files, ...(await externalData(root, choice.path))]);
  const missing = files.find((file) => fileSize(file) === undefined);
  const fault = `${missing} is missing, and ${choice.path} keeps its weights there.`;
  if (missing) throw new CotlabError(`${fault}\nCopy the whole export.`);
  return found({ format: "onnx", files, folder, graph: resolve(root, choice.path) });
}

/** The same for a copy that stands in for a download, which the user is told. */
export function useCopy(copy: Copy, name: string, progress: Progress): Promise<Found> {
  progress.note(`Using ${pathOf(copy)} for ${name}`);
  return prepare(copy, progress);
}

/** What a path means. A lone GGUF's quantisation is checked later, against its header. */
export function chooseAt(path: string, quant: string | undefined): Copy {
  if (isFolder(path)) {
    const paths = listFolder(path);
    const graphsOnly = !paths.includes("tokenizer.json") && paths.some((one) => /^[^/]+\.onnx$/.test(one));
    if (!graphsOnly) return { root: path, choice: choose(paths, { within: "", quant }, path) };
  } else if (fileSize(path) === undefined) {
    const hint = /^[\w-]+\/[\w.-]+$/.test(path) && !isGguf(path) ? `For the hub, write hf:${path}.` : "Check the path.";
    throw new UsageError(`There is no file or folder ${path}. ${hint}`);
  } else if (!isWeights(path) && !path.endsWith(".onnx")) {
    return { root: ".", choice: { format: "gguf", files: shardsOf(path), key: "gguf", path, family: path } };
  }
  // transformers.js keeps its graphs one folder below the tokenizer.
  const folder = isFolder(path) ? resolve(path) : dirname(resolve(path));
  const nested = !isWeights(path) && fileSize(join(folder, "tokenizer.json")) === undefined;
  const root = nested ? dirname(folder) : folder;
  const prefix = nested ? basename(folder) : "";
  const paths = [...listFolder(root, 0), ...(nested ? listFolder(folder, 0).map((name) => `${prefix}/${name}`) : [])];
  const within = isFolder(path) ? prefix : posix.join(prefix, basename(path));
  return { root, choice: choose(paths, { within, quant }, path) };
}
