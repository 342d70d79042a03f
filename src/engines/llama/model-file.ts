import { statSync } from "node:fs";
import { resolve } from "node:path";
import type { GGUFParseOutput } from "@huggingface/gguf";
import { z } from "zod";
import { factAbout } from "../../download/file-facts.ts";
import { CotlabError, messageOf } from "../../errors.ts";
import { shardsOf } from "../../models/gguf-name.ts";

/** The cache holds 16-bit floats, and a recurrent layer's state 32-bit ones. */
const [CACHE_VALUE_BYTES, STATE_VALUE_BYTES] = [2, 4];

/** In bytes: its weights, its cache for one token of one sequence, and a recurrent layer's state for one sequence. */
const Layer = z.object({ weights: z.number(), cache: z.number(), state: z.number() });
export type Layer = z.infer<typeof Layer>;

const Header = z.object({
  template: z.string().nullable(),
  contextLength: z.number(),
  heads: z.number(),
  /** The length of a token's embedding. */
  width: z.number(),
  vocabulary: z.number(),
  weightBytes: z.number(),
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
}

export const sumOver = (layers: readonly Layer[], part: keyof Layer): number =>
  layers.reduce((sum, layer) => sum + layer[part], 0);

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
function memoryOf(field: Field, layer: number, blocks: number, width: number, heads: number): Omit<Layer, "weights"> {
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

function tensorSizes(path: string, { tensorInfos, tensorDataOffset }: GGUFParseOutput): [string, number][] {
  const starts = tensorInfos.map(({ name, offset }) => ({ name, at: Number(tensorDataOffset + offset) }));
  starts.sort((a, b) => a.at - b.at);
  return starts.map(({ name, at }, index) => [name, Math.max(0, (starts[index + 1]?.at ?? statSync(path).size) - at)]);
}

async function readHeader(path: string): Promise<z.infer<typeof Header>> {
  const { gguf } = await import("@huggingface/gguf");
  const parse = (part: string) =>
    gguf(resolve(part), { allowLocalFile: true }).catch((error: unknown) => {
      throw new CotlabError(
        `${part} cannot be read as a GGUF file: ${messageOf(error)}\nDownload or convert it again.`,
      );
    });
  const first = await parse(path);
  const tensors = new Map(tensorSizes(path, first));
  for (const part of shardsOf(path).slice(1)) {
    for (const [name, bytes] of tensorSizes(part, await parse(part))) tensors.set(name, bytes);
  }
  const values = new Map<string, unknown>(Object.entries(first.metadata));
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
  const [contextLength, blocks, width] = [
    required("context_length"),
    required("block_count"),
    required("embedding_length"),
  ];
  const heads = Math.max(1, ...[raw("attention.head_count") ?? 0].flat().map(Number));
  const bytesOf = (prefix: string) =>
    [...tensors].reduce((sum, [name, bytes]) => sum + (name.startsWith(prefix) ? bytes : 0), 0);
  const layers = Array.from({ length: blocks }, (_, layer) => ({
    weights: bytesOf(`blk.${layer}.`),
    ...memoryOf(field, layer, blocks, width, heads),
  }));
  // Without a matrix of its own, the output layer takes a copy of the embeddings, which stay in main memory.
  layers.push({ weights: bytesOf("output.") || bytesOf("token_embd."), cache: 0, state: 0 });
  const [template, tokens] = [values.get("tokenizer.chat_template"), values.get("tokenizer.ggml.tokens")];
  return {
    template: typeof template === "string" && template !== "" ? template : null,
    vocabulary: Array.isArray(tokens) ? tokens.length : 0,
    weightBytes: bytesOf(""),
    ropeFollowsCache: tensors.has("rope_factors_long.weight"),
    ...{ contextLength, heads, width, layers },
  };
}

export async function readModelFile(path: string, chatTemplate?: string): Promise<ModelFile> {
  const header = await factAbout(path, "layers 1", Header, () => readHeader(path));
  const template = chatTemplate ?? header.template;
  if (template === null) {
    throw new CotlabError(`${path} has no chat template. Use the instruct or chat version of the model.`);
  }
  const { layers } = header;
  return {
    ...header,
    path,
    template,
    bytesPerToken: sumOver(layers, "cache"),
    canRewind: sumOver(layers, "state") === 0,
  };
}
