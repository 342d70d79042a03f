import { z } from "zod";
import { cachedForFile } from "../../download/file-facts.ts";
import { CotlabError } from "../../errors.ts";
import { readGguf, readGgufHeader } from "../../models/gguf-file.ts";
import { shardsOf } from "../../models/gguf-name.ts";
import { sum } from "./backend.ts";

/** The cache holds 16-bit floats, and a recurrent layer's state 32-bit ones. */
const [CACHE_VALUE_BYTES, STATE_VALUE_BYTES] = [2, 4];

/** The experts of a mixture, as llama.cpp's `--cpu-moe` finds them. */
export const EXPERT_TENSORS = "ffn_(up|down|gate|gate_up)_(ch|)exps";

/** Where a header lists no pattern, all but the last of every so many layers have a sliding window, as in llama.cpp. */
const SLIDING_PERIODS: Readonly<Record<string, number>> = {
  gemma2: 2,
  gemma3: 6,
  gemma3n: 5,
  "gpt-oss": 2,
  cohere2: 4,
};

/** In bytes. */
const Layer = z.object({
  weights: z.number(),
  /** The part of `weights` that is a mixture's experts. */
  experts: z.number(),
  /** Its KV cache for one token of one sequence. */
  cache: z.number(),
  /** `cache` if it attends to a sliding window, and otherwise 0. */
  slidingCache: z.number(),
  /** A recurrent layer's state for one sequence. */
  state: z.number(),
});
export type Layer = z.infer<typeof Layer>;

const Header = z.object({
  template: z.string().nullable(),
  contextLength: z.number(),
  heads: z.number(),
  /** The length of a token's embedding. */
  width: z.number(),
  vocabulary: z.number(),
  weightBytes: z.number(),
  /** In tokens; 0 if no layer is known to have one, or the model is recurrent too. */
  slidingWindow: z.number(),
  /** LongRoPE, for which llama.cpp chooses its factors by the size of a sequence's cache. */
  ropeFollowsCache: z.boolean(),
  /** The blocks, and then the output layer. llama.cpp fills a GPU from the end of this list. */
  layers: z.array(Layer),
});

/** What a GGUF's header says, without its weights. */
export interface ModelFile extends z.infer<typeof Header> {
  readonly path: string;
  readonly template: string;
  /** Cache for one token of one sequence. */
  readonly bytesPerToken: number;
  /** False for recurrent models, whose state cannot be taken back to an earlier token. */
  readonly canRewind: boolean;
  /** Whether even the CPU's kernels for these weights round differently in batches of different sizes. */
  readonly roundsByBatch: boolean;
}

export const sumOver = (layers: readonly Layer[], part: keyof Layer): number => sum(layers, (layer) => layer[part]);

/** A number from the header, or its `layer`th if it is a list. Undefined if the header lacks it. */
type Field = (name: string, layer?: number) => number | undefined;

function stateValues(field: Field, width: number, heads: number): number {
  const of = (name: string) => field(name) ?? 0;
  if (of("wkv.head_size")) return width * (of("wkv.head_size") + 2);
  if (of("shortconv.l_cache")) return width * (of("shortconv.l_cache") - 1);
  if (of("kda.head_dim")) return heads * of("kda.head_dim") * (of("kda.head_dim") + 9);
  const convolved = of("ssm.inner_size") + 2 * of("ssm.group_count") * of("ssm.state_size");
  return Math.max(0, of("ssm.conv_kernel") - 1) * convolved + of("ssm.state_size") * of("ssm.inner_size");
}

/** What one block keeps for a sequence. Where an architecture has a trick that is not known here, this is too high. */
function memoryOf(
  field: Field,
  layer: number,
  blocks: number,
  width: number,
  heads: number,
): Pick<Layer, "cache" | "state"> {
  // Layers for drafting are not run.
  if (layer >= blocks - (field("nextn_predict_layers") ?? 0)) return { cache: 0, state: 0 };
  const state = stateValues(field, width, heads) * STATE_VALUE_BYTES;
  const keyHeads = field("attention.head_count_kv", layer) ?? field("attention.head_count", layer) ?? 0;
  const interval = field("full_attention_interval");
  const recurrent = field("attention.recurrent_layers", layer) ?? (interval ? (layer + 1) % interval : keyHeads === 0);
  if (state > 0 && (recurrent || field("wkv.head_size"))) return { cache: 0, state };
  if (layer >= blocks - (field("attention.shared_kv_layers") ?? 0)) return { cache: 0, state: 0 };
  const length = (name: string) =>
    (field("attention.sliding_window_pattern", layer) ? field(`attention.${name}_swa`) : undefined) ??
    field(`attention.${name}`) ??
    width / heads;
  // Latent attention reads its values out of its keys.
  const values = length("key_length") + (field("attention.key_length_mla") ? 0 : length("value_length"));
  // Falcon-H1 has both kinds of memory in every block.
  const everyBlock = interval === undefined && field("attention.head_count_kv", -1) !== undefined;
  return { cache: keyHeads * values * CACHE_VALUE_BYTES, state: everyBlock ? state : 0 };
}

async function readHeader(path: string): Promise<z.infer<typeof Header>> {
  const parts = await Promise.all(shardsOf(path).map(readGgufHeader));
  const values = parts[0]?.values ?? new Map<string, unknown>();
  const tensors = new Map(parts.flatMap((part) => [...part.tensors]));
  const raw = (name: string) => values.get(`${values.get("general.architecture")}.${name}`);
  const field: Field = (name, layer = 0) => {
    const value = raw(name);
    const one: unknown = Array.isArray(value) ? value[layer] : value;
    return one === undefined ? undefined : Number(one);
  };
  const required = (name: string): number => {
    const value = field(name) ?? 0;
    if (value > 0) return value;
    throw new CotlabError(`${path} has no usable ${name} in its header. Use a GGUF of a language model.`);
  };
  const contextLength = required("context_length");
  const [blocks, width] = [required("block_count"), required("embedding_length")];
  const heads = Math.max(1, ...[raw("attention.head_count") ?? 0].flat().map(Number));
  function bytesOf(start: string): number {
    const names = new RegExp(`^${start}`);
    return sum([...tensors], ([name, bytes]) => (names.test(name) ? bytes : 0));
  }
  const pattern =
    raw("attention.sliding_window_pattern") ?? SLIDING_PERIODS[String(values.get("general.architecture"))];
  const slides = (layer: number) => (Array.isArray(pattern) ? pattern[layer] : (layer + 1) % Number(pattern ?? 1));
  const layers = Array.from({ length: blocks }, (_, layer): Layer => {
    const { cache, state } = memoryOf(field, layer, blocks, width, heads);
    const [weights, experts] = [bytesOf(`blk\\.${layer}\\.`), bytesOf(`blk\\.${layer}\\.${EXPERT_TENSORS}`)];
    const slidingCache = slides(layer) && field("attention.sliding_window") ? cache : 0;
    return { weights, experts, cache, slidingCache, state };
  });
  const hasWindow = sumOver(layers, "slidingCache") > 0 && sumOver(layers, "state") === 0;
  // Without a matrix of its own, the output layer takes a copy of the embeddings, which stay in main memory.
  const output = bytesOf("output\\.") || bytesOf("token_embd\\.");
  layers.push({ weights: output, experts: 0, cache: 0, slidingCache: 0, state: 0 });
  const [template, tokens] = [values.get("tokenizer.chat_template"), values.get("tokenizer.ggml.tokens")];
  return {
    template: typeof template === "string" && template !== "" ? template : null,
    vocabulary: Array.isArray(tokens) ? tokens.length : 0,
    weightBytes: bytesOf(""),
    slidingWindow: hasWindow ? required("attention.sliding_window") : 0,
    ropeFollowsCache: tensors.has("rope_factors_long.weight"),
    ...{ contextLength, heads, width, layers },
  };
}

export async function readModelFile(path: string, chatTemplate?: string): Promise<ModelFile> {
  const header = await cachedForFile(path, "layers 2", Header, () => readHeader(path));
  const template = chatTemplate ?? header.template;
  if (template === null) {
    throw new CotlabError(`${path} has no chat template. Use the instruct or chat version of the model.`);
  }
  const [bytesPerToken, state] = [sumOver(header.layers, "cache"), sumOver(header.layers, "state")];
  const roundsByBatch = /f16|_k/.test((await readGguf(path)).quant ?? "");
  return { ...header, path, template, bytesPerToken, canRewind: state === 0, roundsByBatch };
}
