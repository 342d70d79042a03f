import { z } from "zod";
import { CotlabError } from "../../errors.ts";
import { readOptionalJson } from "../../models/json-file.ts";
import { ELEMENT, type OnnxGraph, type Port } from "../../models/onnx-graph.ts";
import { readEndIds } from "../../models/tokenizer-config.ts";

const PAST = /^past(?:_key_values)?([._]\d+[._](?:key|value))$/;
const ATTENTION = /^attentions?[._](\d+)$/;
const EXPORT = "Export a decoder with a cache: `optimum-cli export onnx --task text-generation-with-past`.";

/** Besides the cache. */
const KNOWN_INPUTS = [
  "input_ids",
  "attention_mask",
  "position_ids",
  "use_cache_branch",
  "num_logits_to_keep",
  "logits_to_keep",
];

const Size = z.int().positive().nullish();
const Sizes = z.object({
  max_position_embeddings: Size,
  n_positions: Size,
  hidden_size: Size,
  n_embd: Size,
  num_attention_heads: Size,
  n_head: Size,
  num_key_value_heads: Size,
  head_dim: Size,
});
const Config = Sizes.extend({ text_config: Sizes.nullish() });
const GenAiConfig = z.object({
  model: z.object({
    context_length: Size,
    eos_token_id: z.union([z.int(), z.array(z.int())]).nullish(),
    decoder: z.object({ head_size: Size, num_key_value_heads: Size }),
  }),
});

/** One layer's keys or values: batch × heads × tokens × size. */
export interface CacheSlot {
  readonly input: string;
  readonly output: string;
  readonly type: "float32" | "float16";
  readonly heads: number;
  readonly size: number;
}

/** How to feed a decoder graph and read it. */
export interface Layout {
  readonly inputs: readonly Port[];
  readonly cache: readonly CacheSlot[];
  /** The outputs with each layer's attention weights, in order; empty unless every layer has one. */
  readonly attention: readonly string[];
  readonly contextLength: number | null;
  readonly endIds: readonly number[];
}

function readSizes(folder: string) {
  const genAi = readOptionalJson(folder, "genai_config.json", GenAiConfig)?.model;
  const whole = readOptionalJson(folder, "config.json", Config);
  const config = whole?.text_config ?? whole;
  const heads = config?.num_attention_heads ?? config?.n_head;
  const width = config?.hidden_size ?? config?.n_embd;
  return {
    kvHeads: genAi?.decoder.num_key_value_heads ?? config?.num_key_value_heads ?? heads,
    headSize: genAi?.decoder.head_size ?? config?.head_dim ?? (width && heads && width / heads),
    contextLength: genAi?.context_length ?? config?.max_position_embeddings ?? config?.n_positions ?? null,
    endIds: [genAi?.eos_token_id ?? [], readEndIds(folder)].flat(),
  };
}

export function layoutOf({ inputs, outputs }: OnnxGraph, folder: string, path: string): Layout {
  const refuse = (reason: string) => new CotlabError(`${path} cannot be run: ${reason}.\n${EXPORT}`);
  const { kvHeads, headSize, contextLength, endIds } = readSizes(folder);
  const gives = new Set(outputs.map(({ name }) => name));
  const others = inputs.filter(({ name }) => !PAST.test(name));
  const unknown = others.find(({ name }) => !KNOWN_INPUTS.includes(name));
  if (unknown) throw refuse(`it wants the input "${unknown.name}", which a text decoder does not have`);
  if (!others.some(({ name }) => name === "input_ids") || !gives.has("logits")) {
    throw refuse("it does not turn input_ids into logits");
  }

  const cache = inputs
    .filter(({ name }) => PAST.test(name))
    .map(({ name, element, shape }): CacheSlot => {
      const output = name.replace(PAST, "present$1");
      const [heads, size] = [shape[1] ?? kvHeads, shape[3] ?? headSize];
      if (!gives.has(output)) throw refuse(`it has no output ${output}`);
      if (shape.length !== 4 || shape[2] !== null) throw refuse(`${name} is not batch × heads × any tokens × size`);
      if (element !== ELEMENT.float32 && element !== ELEMENT.float16) throw refuse(`${name} is not float32 or float16`);
      if (!heads || !size) throw refuse(`neither the graph nor a config.json beside it gives the size of ${name}`);
      return { input: name, output, heads, size, type: element === ELEMENT.float16 ? "float16" : "float32" };
    });
  if (cache.length === 0) throw refuse("it has no past_key_values inputs");

  const layerOf = (name: string): number => Number(ATTENTION.exec(name)?.[1]);
  const given = [...gives].filter((name) => ATTENTION.test(name)).sort((a, b) => layerOf(a) - layerOf(b));
  const attention = 2 * given.length === cache.length ? given : [];
  return { inputs: others, cache, attention, contextLength, endIds };
}
