import type { EngineOptions } from "../../core/engine.ts";
import { CotlabError, messageOf, UsageError } from "../../errors.ts";
import type { Tokenizer } from "../tokenizer.ts";
import type { Backend, Weights } from "./backend.ts";
import type { Device } from "./builds.ts";
import { gib } from "./gib.ts";
import { defaultThreads, freeMemory, memoryAllowance, usableCores } from "./machine.ts";
import type { ModelFile } from "./model-file.ts";
import { contextBytes, layersThatFit, weightBytes } from "./placement.ts";
import type { Runtime } from "./runtime.ts";
import { MAX_SLOTS } from "./sizing.ts";
import { tuningFor } from "./tuning.ts";

/** Layers are placed for sequences of this length until the work shows its own. */
const FIRST_TOKENS = 1024;

/** When an allocation fails, this share of all layers leaves the GPU. */
const SHARE_MOVED_OFF = 1 / 16;

/**
 * On the CPU, a batch's pass over the weights costs about as much as one key for each five times `layers × width`
 * bytes of them (measured on SmolLM2-135M). A GPU skips the padding by itself, so there a second batch never pays.
 */
const WEIGHT_BYTES_PER_KEY_VALUE = 5;
const GPU_BATCH_COST = 1e9;

export interface LoadedModel extends Backend {
  readonly tokenizer: Tokenizer;
  readonly threads: number;
  /** These two change when layers move. */
  gpuLayers(): number;
  pointer(): Weights["pointer"];
}

/** Loads the weights, and loads them again whenever the work calls for another number of layers on the GPU. */
export async function loadModel(
  runtime: Runtime,
  device: Device,
  file: ModelFile,
  options: EngineOptions,
  note: (message: string) => void,
): Promise<LoadedModel> {
  const window = options.context ?? file.contextLength;
  if (window > file.contextLength) {
    throw new UsageError(
      `--context ${window} is more than the ${file.contextLength} tokens that the model was trained for.`,
    );
  }
  const all = file.layers.length;
  const threads = Math.min(options.threads ?? defaultThreads(), usableCores());
  if (threads < (options.threads ?? 0))
    note(`--threads is lowered to ${threads}, the cores that this process may use.`);
  if (device === "cpu" && options.gpuLayers) note("--gpu-layers has no effect, since no GPU is in use.");
  const allowance = memoryAllowance();
  const { shared, free: freeAtFirst } = await runtime.gpus();
  const asked = options.gpuLayers === undefined ? undefined : Math.min(all, options.gpuLayers);
  let tuning = tuningFor(device);
  let gpuLayers = device === "cpu" ? 0 : (asked ?? layersThatFit(file, tuning, freeAtFirst, FIRST_TOKENS));
  if (gpuLayers === 0) tuning = tuningFor("cpu");
  // The system counts mapped weights as free, since it could drop them. It must not have to.
  const leftInMain = (layers: number) => allowance - (shared ? file.weightBytes : weightBytes(file, layers).main);
  if (leftInMain(gpuLayers) < 0) {
    throw new CotlabError(
      `${file.path} needs ${gib(allowance - leftInMain(gpuLayers))} of main memory for its weights, and ${gib(allowance)} is free.\n` +
        "Use a smaller model or quantisation: `cotlab doctor` lists what fits.",
    );
  }

  const fewer = () => Math.max(0, gpuLayers - Math.ceil(all * SHARE_MOVED_OFF));
  async function load(): Promise<Weights> {
    for (; ; gpuLayers = fewer()) {
      try {
        return await runtime.loadWeights(file.path, {
          threads,
          gpuLayers,
          onDevice: gpuLayers === all,
          canRewind: file.canRewind,
          tuning,
        });
      } catch (error) {
        if (gpuLayers === 0 || !/alloc|memory/i.test(messageOf(error))) throw error;
      }
    }
  }
  const placement = () => `${gpuLayers} of ${all} layers are on the GPU`;
  let weights = await load();
  if (options.gpu === device && gpuLayers === 0 && asked !== 0) {
    throw new CotlabError(
      `--gpu ${device} has room for no layer of this model: ${gib(freeAtFirst)} is free.\n` +
        "See whether another program holds the GPU, or use --gpu auto or --gpu off.",
    );
  }
  if (device !== "cpu" && gpuLayers < (asked ?? all)) {
    note(`warning: Only ${placement()}, which has ${gib(freeAtFirst)} free. The rest run on the CPU, far more slowly.`);
  }
  // Weights that may be loaded again cannot lend their vocabulary.
  const tokenizer = gpuLayers > 0 ? await runtime.loadTokenizer(file.path) : weights.tokenizer();
  if (tuning.cache === "pooled" && (file.ropeFollowsCache || !weights.poolsWell()))
    tuning = { ...tuning, cache: "separate" };
  const parallel = Math.min(options.parallel ?? tuning.parallel, MAX_SLOTS);
  if (parallel < (options.parallel ?? 0)) note(`--parallel is lowered to ${parallel}, the most that llama.cpp takes.`);

  /** No more than loaded at first, and fewer from when an allocation fails until the sequences are shorter again. */
  const ceiling = gpuLayers;
  let most = ceiling;
  let placedFor = FIRST_TOKENS;
  async function move(layers: number, why: string): Promise<boolean> {
    if (layers === gpuLayers || leftInMain(layers) < 0) return false;
    await weights.close();
    const before = gpuLayers;
    gpuLayers = layers;
    weights = await load();
    note(`${gpuLayers < before ? "warning: " : ""}${why}, ${placement()}.`);
    return true;
  }
  const freeBytes = () => Math.min(leftInMain(gpuLayers), freeMemory());

  return {
    tokenizer,
    threads,
    window,
    tuning: { ...tuning, parallel, parallelWhenLong: options.parallel ?? tuning.parallelWhenLong },
    batchCost:
      tuning.as === "cpu" ? file.weightBytes / (WEIGHT_BYTES_PER_KEY_VALUE * (all - 1) * file.width) : GPU_BATCH_COST,
    bytesPerToken: file.bytesPerToken,
    canRewind: file.canRewind,
    gpuLayers: () => gpuLayers,
    pointer: () => weights.pointer,
    freeBytes,
    async placeFor(tokens) {
      if (tokens <= placedFor / 2) most = ceiling;
      placedFor = tokens;
      const layers = Math.min(most, asked ?? layersThatFit(file, tuning, freeAtFirst, tokens));
      await move(layers, `For sequences of up to ${tokens} tokens`);
    },
    moveLayersOff() {
      most = fewer();
      return move(most, "After an allocation failed");
    },
    async room() {
      const [gpu, main, layers] = [(await runtime.gpus()).free, freeBytes(), gpuLayers];
      return (shape) => {
        const needed = contextBytes(file, layers, tuning, shape);
        // A GPU refuses what does not fit, so one sequence is worth a try. Main memory would be granted, and then run out.
        const fitsGpu = needed.gpu <= gpu || (shape.slots === 1 && shape.capacity <= placedFor);
        return fitsGpu && needed.main + (shared ? needed.gpu : 0) <= main;
      };
    },
    openContext: (shape) => weights.openContext(shape),
  };
}
