/** What fits where. All of it is estimated from the header; an allocation that fails has the last word. */
import { MAX_PIECE_OUTPUTS, type Shape } from "./backend.ts";
import { largest } from "./largest.ts";
import { type ModelFile, sumOver } from "./model-file.ts";
import { MAX_CHECKPOINTS } from "./slots.ts";
import type { Tuning } from "./tuning.ts";

/** The share of free memory that a context may take. The estimates are rough, and other programs need some. */
const USABLE_SHARE = 0.8;

/** Room that the GPU keeps when not every layer fits anyway, since a wider batch then gains more than another layer. */
const PARTIAL_CACHE_TOKENS = 8192;

const FLOAT_BYTES = 4;

/** Bytes on the GPU and in main memory. */
export interface Memory {
  readonly gpu: number;
  readonly main: number;
}

const split = ({ layers }: ModelFile, gpuLayers: number) =>
  [layers.slice(layers.length - gpuLayers), layers.slice(0, layers.length - gpuLayers)] as const;

export function weightBytes(file: ModelFile, gpuLayers: number): Memory {
  const gpu = sumOver(split(file, gpuLayers)[0], "weights");
  return { gpu, main: Math.max(0, file.weightBytes - gpu) };
}

/** The free memory that a context needs. */
export function contextBytes(file: ModelFile, gpuLayers: number, tuning: Tuning, shape: Shape): Memory {
  const { slots, capacity, pooled } = shape;
  const [onGpu, inMain] = split(file, gpuLayers);
  const caches = (layers: ModelFile["layers"]) =>
    sumOver(layers, "cache") * capacity * (pooled ? 1 : slots) + sumOver(layers, "state") * slots;
  // One batch's activations, its mask and, without flash attention, its attention weights.
  const perKey = tuning.flash === "on" ? 1 : file.heads + 1;
  const working = FLOAT_BYTES * tuning.pieceTokens * (16 * file.width + capacity * perKey);
  const logits = FLOAT_BYTES * file.vocabulary * (slots + MAX_PIECE_OUTPUTS);
  const checkpoints = sumOver(file.layers, "state") * slots * MAX_CHECKPOINTS;
  // With a sampler in its graph, llama.cpp keeps four buffers the size of the logits.
  const kept = logits * (tuning.picks === "host" ? 1 : 4) + checkpoints;
  return {
    gpu: gpuLayers > 0 ? (caches(onGpu) + working + 2 * logits) / USABLE_SHARE : 0,
    main: (caches(inMain) + working + (gpuLayers > 0 ? 0 : logits) + kept) / USABLE_SHARE,
  };
}

/** The most layers that leave room for one sequence of `tokens`, on a GPU that has `free` bytes without any. */
export function layersThatFit(file: ModelFile, tuning: Tuning, free: number, tokens: number): number {
  const fitWith = (capacity: number) => (layers: number) =>
    weightBytes(file, layers).gpu + contextBytes(file, layers, tuning, { slots: 1, capacity, pooled: false }).gpu <=
    free;
  if (fitWith(tokens)(file.layers.length)) return file.layers.length;
  return largest(file.layers.length, fitWith(Math.max(tokens, Math.min(PARTIAL_CACHE_TOKENS, file.contextLength))));
}
