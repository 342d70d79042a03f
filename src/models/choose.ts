import { posix } from "node:path";
import { CotlabError, UsageError, unknownName } from "../errors.ts";
import { isGguf, parseGgufName, plainQuant, shardsOf } from "./gguf-name.ts";
import { IMPORT_QUANTS, type ImportQuant, isWeights } from "./import/format.ts";

/** Q8_0 first: it is close to the original, and its replies do not depend on the batch. */
const GGUF_PREFERENCE = ["q8_0", "q6_k", "q5_k_m", "q4_k_m", "q4_0", "f16", "bf16", "f32"];
/** GGUF files that are not language models: projectors, calibration data and the draft heads of speculative decoding. */
const COMPANION = /mmproj|imatrix|^(mtp|dflash|eagle3|dspark)-|-(dflash|eagle3|dspark)[-.]/i;
const ONNX_GRAPH = /^(?:decoder_)?model(?:_merged)?(?:_(\w+))?\.onnx$/;

/** The configuration and tokenizer files of a transformers folder. */
const DESCRIPTIONS = [
  "config.json",
  "generation_config.json",
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "chat_template.jinja",
];

/** Paths are relative to the folder or repository, with forward slashes. */
export type Choice = {
  /** The quantisation as a spec names it. */
  readonly key: string;
  /** `key`, unless this is the default choice. It goes into the model's label. */
  readonly suffix?: string;
  readonly files: readonly string[];
  /** What selects just this choice: a GGUF's first part, the folder of safetensors, or an ONNX graph. */
  readonly path: string;
  /** Choices of one family are the same model at different precisions. */
  readonly family: string;
} & (
  | { readonly format: "gguf" }
  | { readonly format: "safetensors"; readonly key: ImportQuant }
  /** `folder` holds the tokenizer. The graph itself names the files of its external data. */
  | { readonly format: "onnx"; readonly folder: string }
);

const inFolder = (folder: string, names: readonly string[], all: ReadonlySet<string>): string[] =>
  names.map((name) => posix.join(folder, name)).filter((path) => all.has(path));

function ggufOptions(paths: readonly string[], named: boolean): Choice[] {
  const rank = ({ key }: Choice): number => GGUF_PREFERENCE.indexOf(key) + 1 || GGUF_PREFERENCE.length + 1;
  const options = new Map<string, Choice>();
  for (const path of paths.filter((one) => isGguf(one) && (named || !COMPANION.test(posix.basename(one))))) {
    const { stem, model, quant } = parseGgufName(path);
    const files = shardsOf(path);
    // Some repositories hold one file both whole and split.
    const id = posix.join(posix.dirname(path), stem);
    if (options.has(id) && files.length > 1) continue;
    options.set(id, { format: "gguf", files, key: quant ?? "gguf", path: files[0] ?? path, family: model });
  }
  return [...options.values()].sort((a, b) => rank(a) - rank(b));
}

function safetensorsOptions(all: ReadonlySet<string>, folder: string): Choice[] {
  const here = [...all].filter((path) => isWeights(path) && posix.dirname(path) === folder);
  // Mistral's repositories hold the weights a second time, as consolidated.safetensors.
  const usual = here.filter((path) => /^model(-\d+-of-\d+)?\.safetensors$/.test(posix.basename(path)));
  if (here.length === 0 || !all.has(posix.join(folder, "config.json"))) return [];
  const files = [...inFolder(folder, [...DESCRIPTIONS, "tokenizer.model"], all), ...(usual.length > 0 ? usual : here)];
  return IMPORT_QUANTS.map((key) => ({ format: "safetensors", files, key, path: folder, family: folder }));
}

function onnxOptions(paths: readonly string[], all: ReadonlySet<string>): Choice[] {
  const graphs = paths.filter((path) => path.endsWith(".onnx"));
  const usual = graphs.filter((path) => ONNX_GRAPH.test(posix.basename(path)));
  // Beside a merged decoder, Optimum also writes one that has no KV cache.
  const merged = usual.filter((path) => posix.basename(path).includes("_merged"));
  const options = ([merged, usual].find((some) => some.length > 0) ?? graphs).map((graph): Choice => {
    const variant = ONNX_GRAPH.exec(posix.basename(graph))?.[1]?.toLowerCase();
    const beside = posix.dirname(graph);
    const folder = all.has(posix.join(beside, "tokenizer.json")) ? beside : posix.dirname(beside);
    const files = [...inFolder(folder, [...DESCRIPTIONS, "genai_config.json"], all), graph];
    return { format: "onnx", folder, files, key: variant ? `onnx-${variant}` : "onnx", path: graph, family: beside };
  });
  return options.sort((a, b) => Number(b.key === "onnx") - Number(a.key === "onnx"));
}

function only(options: readonly Choice[], source: string): Choice | undefined {
  if (options.length <= 1) return options[0];
  const names = options.slice(0, 8).map(({ path }) => path);
  const more = options.length > names.length ? `, and ${options.length - names.length} more` : "";
  throw new UsageError(`${source} holds several models. Add the path of one to the name:\n${names.join(", ")}${more}.`);
}

/** The model is there, but not at that quantisation. */
export class MissingQuant extends UsageError {}

/** None of the files is a model. */
export class MissingModel extends CotlabError {}

export interface Selection {
  /** A file or folder among the paths; empty for all of them. */
  readonly within: string;
  /** If `within` is not there, choose by `quant` alone. Publishers rename files. */
  readonly renamable?: boolean;
  readonly quant?: string;
}

export function choicesAmong(paths: readonly string[], within = ""): Choice[] {
  const all = new Set(paths);
  const inside = paths.filter((path) => within === "" || path === within || path.startsWith(`${within}/`)).sort();
  const folder = isWeights(within) ? posix.dirname(within) : within || ".";
  return [...ggufOptions(inside, all.has(within)), ...safetensorsOptions(all, folder), ...onnxOptions(inside, all)];
}

/** Picks one model among the files of a folder or repository: GGUF before safetensors before ONNX. */
export function choose(paths: readonly string[], { within, quant, renamable }: Selection, source: string): Choice {
  const options = choicesAmong(paths, renamable && !paths.includes(within) ? "" : within);
  const [first] = options;
  if (!first) {
    throw new MissingModel(
      `${source} has no GGUF file, no safetensors with a config.json, and no ONNX graph.\n` +
        "Check the name. Other formats can be converted with llama.cpp's convert_hf_to_gguf.py.",
    );
  }
  const alike = (to: Choice) => options.filter(({ format }) => format === to.format);
  const rivals = alike(first).filter((one) => one.family !== first.family || one.key === first.key);
  if (quant === undefined) return only(rivals, source) ?? first;

  const fits = ({ key }: Choice) => key === quant || plainQuant(key.replace(/^onnx-/, "")) === plainQuant(quant);
  const best = options.find(fits);
  const match = best && only(alike(best).filter(fits), source);
  if (!match) {
    const keys = new Set(options.map(({ key }) => key));
    throw new MissingQuant(unknownName(`quantisation of ${source}:`, quant, [...keys]).message);
  }
  return { ...match, suffix: match === first && rivals.length === 1 ? undefined : match.key };
}
