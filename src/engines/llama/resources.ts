import type { Llama } from "node-llama-cpp";
import type { EngineOptions } from "../../core/engine.ts";
import { CotlabError, UsageError } from "../../errors.ts";
import { MAX_PIECE_OUTPUTS } from "./backend.ts";
import { gib } from "./gib.ts";
import { defaultThreads, freeMemory, memoryAllowance } from "./machine.ts";
import type { ModelFile } from "./model-file.ts";
import { type Resources, SPARE_SLOTS } from "./sizing.ts";

/** llama.cpp's own limit on the sequences of one context. */
const MAX_SLOTS = 256;

/** A CPU gains little beyond these; a GPU needs more work at once to be kept busy. */
const DEFAULTS = { cpu: { parallel: 16, pieceTokens: 256 }, gpu: { parallel: 64, pieceTokens: 1024 } };

/** The share of free memory that caches may take. The estimates are rough, and other programs need some. */
const CACHE_SHARE = 0.8;

/** Cache that the GPU keeps room for when not every layer fits on it. */
const GPU_CACHE_TOKENS = 8192;

/**
 * On the CPU, a batch's pass over the weights costs about as much as one key for each five times `layers × width`
 * bytes of them (measured on SmolLM2-135M). A GPU skips the padding by itself, so there a second batch never pays.
 */
const WEIGHT_BYTES_PER_KEY_VALUE = 5;
const GPU_BATCH_COST = 1e9;

export interface Placement {
  readonly threads: number;
  readonly gpuLayers: number;
  readonly resources: Resources;
}

async function chooseGpuLayers(llama: Llama, file: ModelFile): Promise<number> {
  if (llama.gpu === false) return 0;
  const contextSize = Math.min(GPU_CACHE_TOKENS, file.contextLength);
  const { gpuLayers } = await file.insights.configurationResolver.resolveModelGpuLayersV2(
    { fitContext: { contextSize } },
    { defaultContextSwaFullCache: true },
  );
  return gpuLayers;
}

/** Decides where the weights go and what is left for caches. Call it before they are loaded. */
export async function placeModel(llama: Llama, file: ModelFile, options: EngineOptions): Promise<Placement> {
  const window = options.context ?? file.contextLength;
  if (window > file.contextLength) {
    throw new UsageError(
      `--context ${window} is more than the ${file.contextLength} tokens that the model was trained for.`,
    );
  }
  const gpuLayers = await chooseGpuLayers(llama, file);
  const onGpu = Math.min(1, gpuLayers / (file.layers + 1));
  const cacheOnGpu = Math.min(1, gpuLayers / file.layers);
  const allowance = memoryAllowance();
  const weights = file.weightBytes * (1 - onGpu);
  if (weights > allowance) {
    throw new CotlabError(
      `${file.path} needs ${gib(weights)} of main memory for its weights, and ${gib(allowance)} is free.\n` +
        "Use a smaller model or quantisation: `cotlab doctor` lists what fits.",
    );
  }
  // The system counts mapped weights as free, since it could drop them. It must not have to.
  const freeBytes = () => Math.min(allowance - weights, freeMemory());
  const { parallel, pieceTokens } = DEFAULTS[gpuLayers > 0 ? "gpu" : "cpu"];
  const logitBytes = 2 * 4 * file.vocabulary;

  return {
    threads: options.threads ?? defaultThreads(llama.cpuMathCores),
    gpuLayers,
    resources: {
      window,
      pieceTokens,
      parallel: Math.min(options.parallel ?? parallel, MAX_SLOTS - SPARE_SLOTS),
      batchCost:
        gpuLayers > 0 ? GPU_BATCH_COST : file.weightBytes / (WEIGHT_BYTES_PER_KEY_VALUE * file.layers * file.width),
      bytesPerToken: file.bytesPerToken,
      canRewind: file.canRewind,
      freeBytes,
      async slotsThatFit(capacity) {
        // Besides the caches: one piece's activations, logits and, without flash attention, attention weights.
        const working = 4 * pieceTokens * (16 * file.width + capacity * (gpuLayers > 0 ? 1 : file.heads + 1));
        const fit = (free: number, share: number) =>
          (free * CACHE_SHARE - working - MAX_PIECE_OUTPUTS * logitBytes) /
          (share * capacity * file.bytesPerToken + logitBytes);
        const inVram = gpuLayers > 0 ? fit((await llama.getVramState()).free, cacheOnGpu) : MAX_SLOTS;
        return Math.floor(Math.min(inVram, fit(freeBytes(), 1 - cacheOnGpu)));
      },
    },
  };
}
