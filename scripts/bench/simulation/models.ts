/** The shapes of real models, as a GGUF's header would give them. Weights are spread evenly over the layers. */
import type { Layer, ModelFile } from "../../../src/engines/llama/model-file.ts";

export interface SimulatedModel extends ModelFile {
  /** The bytes that a weight takes in this quantisation. */
  readonly bytesPerWeight: number;
  /** The share of a layer's experts that one token uses. */
  readonly activeShare: number;
}

interface Spec extends Pick<ModelFile, "width" | "heads" | "vocabulary" | "contextLength"> {
  readonly gigabytes: { readonly all: number; readonly embeddings: number; readonly output?: number };
  readonly billionWeights: number;
  readonly blocks: number;
  readonly slidingWindow?: number;
  readonly experts?: { readonly shareOfBlock: number; readonly active: number; readonly count: number };
  readonly block: (index: number) => Partial<Layer>;
}

function model({
  gigabytes,
  billionWeights,
  blocks,
  experts,
  block,
  slidingWindow = 0,
  ...rest
}: Spec): SimulatedModel {
  const weights = (1e9 * (gigabytes.all - gigabytes.embeddings - (gigabytes.output ?? 0))) / blocks;
  const none = { experts: 0, cache: 0, slidingCache: 0, state: 0 };
  const layers = Array.from({ length: blocks }, (_, index) => ({
    ...none,
    weights,
    experts: weights * (experts?.shareOfBlock ?? 0),
    ...block(index),
  }));
  layers.push({ ...none, weights: 1e9 * (gigabytes.output ?? gigabytes.embeddings) });
  return {
    ...rest,
    layers,
    slidingWindow,
    path: "simulated",
    template: "",
    weightBytes: 1e9 * gigabytes.all,
    ropeFollowsCache: false,
    bytesPerToken: layers.reduce((sum, { cache }) => sum + cache, 0),
    canRewind: layers.every(({ state }) => state === 0),
    roundsByBatch: true,
    bytesPerWeight: gigabytes.all / billionWeights,
    activeShare: experts ? experts.active / experts.count : 1,
  };
}

/** One token's keys and values in one layer, as 16-bit floats. */
const kvBytes = (heads: number, headSize: number) => 2 * heads * headSize * 2;

const QWEN3 = { vocabulary: 151_936, contextLength: 40_960 };

export const MODELS = {
  "qwen3-32b:q4_k_m": model({
    ...QWEN3,
    ...{ billionWeights: 32.8, blocks: 64, width: 5120, heads: 64 },
    gigabytes: { all: 19.76, embeddings: 0.44, output: 0.64 },
    block: () => ({ cache: kvBytes(8, 128) }),
  }),
  "qwen3-8b:q8_0": model({
    ...QWEN3,
    ...{ billionWeights: 8.2, blocks: 36, width: 4096, heads: 32 },
    gigabytes: { all: 8.7, embeddings: 0.66, output: 0.66 },
    block: () => ({ cache: kvBytes(8, 128) }),
  }),
  "qwen3-30b-a3b:q8_0": model({
    ...QWEN3,
    ...{ billionWeights: 30.5, blocks: 48, width: 2048, heads: 32 },
    gigabytes: { all: 32.5, embeddings: 0.33, output: 0.33 },
    experts: { shareOfBlock: 0.97, active: 8, count: 128 },
    block: () => ({ cache: kvBytes(4, 128) }),
  }),
  "qwen3.5-9b:q8_0": model({
    ...{ billionWeights: 9, blocks: 32, width: 4096, heads: 16, vocabulary: 248_320, contextLength: 262_144 },
    gigabytes: { all: 9.53, embeddings: 1.08, output: 1.08 },
    block: (index) => (index % 4 === 3 ? { cache: kvBytes(4, 256) } : { state: 4 * (128 * 4096 + 3 * 8192) }),
  }),
  "gemma4-31b:q4_k_m": model({
    ...{ billionWeights: 30.7, blocks: 60, width: 5376, heads: 32, vocabulary: 262_144, contextLength: 262_144 },
    gigabytes: { all: 18.3, embeddings: 1.16 },
    slidingWindow: 1024,
    block: (index) =>
      index % 6 === 5 ? { cache: kvBytes(4, 512) } : { cache: kvBytes(16, 256), slidingCache: kvBytes(16, 256) },
  }),
  "smollm3-3b:q8_0": model({
    ...{ billionWeights: 3.08, blocks: 36, width: 2048, heads: 16, vocabulary: 128_256, contextLength: 65_536 },
    gigabytes: { all: 3.27, embeddings: 0.28 },
    block: () => ({ cache: kvBytes(4, 128) }),
  }),
} as const;
