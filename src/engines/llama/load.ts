import type { EngineOptions } from "../../core/engine.ts";
import { CotlabError, messageOf, UsageError } from "../../errors.ts";
import { defaultThreads, freeMemory, GIB, gib, memoryAllowance, usableCores } from "../machine.ts";
import type { Tokenizer } from "../tokenizer.ts";
import { type Backend, type Demand, MAX_SLOTS, type Plan, type Runtime, type Weights } from "./backend.ts";
import type { Device } from "./builds.ts";
import { type ModelFile, sumOver } from "./model-file.ts";
import { type Budget, contextBytes, levelFor, placementAt, planFor, topLevel, weightBytes } from "./placement.ts";
import { isExact, tuningFor } from "./tuning.ts";

/** Layers are placed for sequences of this length until the work shows its own. */
const FIRST_TOKENS = 1024;

/** The GPU keeps this much free for what no estimate counts, as llama-server does. A small one keeps an eighth. */
const GPU_MARGIN_BYTES = GIB;

/** When an allocation fails, this share of the weights leaves the GPU, or the context shrinks by this share. */
const [WEIGHTS_CUT, CONTEXT_CUT] = [1 / 16, 0.3];

/**
 * llama.cpp builds a new graph whenever a unified cache has grown by 256 tokens, so at a width of 256 it reuses none, and
 * at this width three in four. A dense model's step is bound by arithmetic from about here, so more would gain little.
 */
const UNIFIED_WIDTH = 64;

/**
 * On the CPU, one token attending to one cached token costs about as much as a pass over twice `layers × width`
 * bytes of the weights: from one to seven times, by model and CPU, and too many batches cost more than too few. A GPU
 * skips the padding by itself, so there a second batch never pays.
 */
const WEIGHT_BYTES_PER_KEY_VALUE = 2;
const GPU_BATCH_COST = 1e9;

export interface LoadedModel extends Backend {
  readonly tokenizer: Tokenizer;
  readonly threads: number;
  /** These two change when layers move. */
  gpuLayers(): number;
  pointer(): Weights["pointer"];
  /** Moves layers to or from the GPU, so that it has as many as leave room for one sequence of this length. */
  placeFor(tokens: number): Promise<void>;
}

/** Loads the weights, and loads them again whenever the work calls for another number of layers on the GPU. */
export async function loadModel(
  runtime: Runtime,
  device: Device,
  header: ModelFile,
  options: EngineOptions,
  note: (message: string) => void,
): Promise<LoadedModel> {
  // `--gpu-layers` counts whole layers, and so does node-llama-cpp's public API.
  const movesExperts = runtime.withoutLibllama === "" && options.gpuLayers === undefined;
  const file = movesExperts ? header : { ...header, layers: header.layers.map((layer) => ({ ...layer, experts: 0 })) };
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
  const margin = Math.min(GPU_MARGIN_BYTES, freeAtFirst / 8);
  const top = topLevel(file);
  const asked = device === "cpu" ? 0 : Math.min(top, options.gpuLayers ?? top);

  /** What was free at the last look, and what failed allocations have shown to be too much. */
  let free = { gpu: freeAtFirst - margin, main: allowance };
  const limit = { gpu: Number.POSITIVE_INFINITY, main: Number.POSITIVE_INFINITY, level: asked };
  const budget = (): Budget => ({
    ...limit,
    shared,
    gpu: Math.min(free.gpu, limit.gpu),
    main: Math.min(free.main, limit.main),
  });
  // Layers that the user asked for leave only when an allocation has failed.
  const layerBudget = () => (options.gpuLayers === undefined ? budget() : { ...budget(), gpu: limit.gpu });

  let tuning = tuningFor(device);
  let level = levelFor(file, tuning, layerBudget(), FIRST_TOKENS);
  if (level === 0) tuning = tuningFor("cpu");
  const weightsInMain = (at: number) => (shared ? file.weightBytes : weightBytes(file, at).main);
  if (weightsInMain(level) > allowance) {
    throw new CotlabError(
      `${file.path} needs ${gib(weightsInMain(level))} of main memory for its weights, and ${gib(allowance)} is free.\n` +
        "Use a smaller model or quantisation: `cotlab doctor` lists what fits.",
    );
  }

  const lowerLevel = () => Math.max(0, level - Math.ceil(top * WEIGHTS_CUT));
  async function load(): Promise<Weights> {
    for (; ; level = limit.level) {
      try {
        const common = { threads, onDevice: level === top, canRewind: file.canRewind, tuning };
        return await runtime.loadWeights(file.path, { ...common, ...placementAt(file, level) });
      } catch (error) {
        if (level === 0 || !/alloc|memory/i.test(messageOf(error))) throw error;
        limit.level = lowerLevel();
      }
    }
  }
  function placement(): string {
    const { gpuLayers, cpuExpertLayers } = placementAt(file, level);
    return gpuLayers === all && cpuExpertLayers > 0
      ? `${top - all - cpuExpertLayers} of ${top - all} layers' experts are on the GPU`
      : `${gpuLayers} of ${all} layers are on the GPU${top > all && gpuLayers > 0 ? ", without their experts" : ""}`;
  }
  let weights = await load();
  if (options.gpu === device && level === 0 && asked !== 0) {
    throw new CotlabError(
      `--gpu ${device} has room for no layer of this model: ${gib(freeAtFirst)} is free.\n` +
        "See whether another program holds the GPU, or use --gpu auto or --gpu off.",
    );
  }
  if (level < asked) {
    note(`warning: Only ${placement()}, which has ${gib(freeAtFirst)} free. The rest run on the CPU, far more slowly.`);
  }
  if (level === 0) limit.level = 0;
  // Weights that may be loaded again cannot lend their vocabulary.
  const tokenizer = level > 0 ? await runtime.loadTokenizer(file.path) : weights.tokenizer();
  if (tuning.cache === "pooled" && (file.ropeFollowsCache || !weights.suitsUnified()))
    tuning = { ...tuning, cache: "separate" };
  const isDense = sumOver(header.layers, "experts") === 0;
  const usualWidth = Math.min(tuning.parallel, tuning.cache === "pooled" && isDense ? UNIFIED_WIDTH : MAX_SLOTS);
  const parallel = Math.min(options.parallel ?? usualWidth, MAX_SLOTS);
  if (parallel < (options.parallel ?? 0)) note(`--parallel is lowered to ${parallel}, the most that llama.cpp takes.`);

  async function move(to: number, why: string): Promise<boolean> {
    if (to === level || weightsInMain(to) > allowance) return false;
    await weights.close();
    const before = level;
    level = to;
    weights = await load();
    note(`${level < before ? "warning: " : ""}${why}, ${placement()}.`);
    return true;
  }
  let contextInMain = 0;
  const plan = (demand: Demand) => planFor(file, tuning, budget(), demand, layerBudget());

  function refuse(refused: Plan): void {
    const [held, context] = [weightBytes(file, level), contextBytes(file, level, tuning)(refused)];
    if (level === 0) limit.main = held.main + context.main;
    else limit.gpu = held.gpu + context.gpu - Math.max(WEIGHTS_CUT * held.gpu, CONTEXT_CUT * context.gpu);
  }

  return {
    tokenizer,
    threads,
    window,
    tuning: { ...tuning, parallel, parallelWhenLong: options.parallel ?? tuning.parallelWhenLong },
    batchCost:
      tuning.as === "cpu" ? file.weightBytes / (WEIGHT_BYTES_PER_KEY_VALUE * (all - 1) * file.width) : GPU_BATCH_COST,
    canRewind: file.canRewind,
    exact: isExact(tuning) && !file.roundsByBatch,
    sequenceBytes: (tokens) =>
      file.bytesPerToken * tokens -
      sumOver(file.layers, "slidingCache") * Math.max(0, tokens - (file.slidingWindow || tokens)) +
      sumOver(file.layers, "state"),
    gpuLayers: () => placementAt(file, level).gpuLayers,
    pointer: () => weights.pointer,
    // The system counts mapped weights as free, since it could drop them. It must not have to.
    freeBytes: (swapped) => Math.min(allowance - weightsInMain(level) - contextInMain - swapped, freeMemory()),
    plan,
    async open(demand, swapped) {
      // Caches that are no longer swapped out hold their memory until they are collected. The second call waits for that.
      if (contextInMain > 0) {
        globalThis.gc?.();
        globalThis.gc?.();
      }
      // Another program may have taken memory. Half of the margin is for what llama.cpp has taken since it started.
      const gpuNow = (await runtime.gpus()).free + weightBytes(file, level).gpu - margin / 2;
      free = {
        gpu: Math.min(freeAtFirst - margin, gpuNow),
        main: Math.min(allowance - swapped, freeMemory() + weightsInMain(level)),
      };
      let why = `For sequences of up to ${demand.need} tokens`;
      for (let next = plan(demand); next !== null; next = plan(demand)) {
        await move(next.level, why);
        why = "After an allocation failed";
        if (level !== next.level) continue;
        const context = await weights.openContext(next);
        const taken = contextBytes(file, level, tuning)(next);
        contextInMain = taken.main + (shared ? taken.gpu : 0);
        if (context !== null) return { plan: next, context };
        refuse(next);
      }
      return null;
    },
    async placeFor(tokens) {
      await move(levelFor(file, tuning, layerBudget(), tokens), `For sequences of up to ${tokens} tokens`);
    },
    moveLayersOff() {
      limit.level = lowerLevel();
      return move(limit.level, "After an allocation failed");
    },
  };
}
