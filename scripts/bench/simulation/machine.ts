/**
 * A stand-in for llama.cpp that computes nothing. It allocates as llama.cpp does, refuses what does not fit, and charges
 * each operation the seconds in `COSTS`. It also serves release 833ac75, which calls a unified KV cache `pooled`.
 */
import type { Chunk, Context, Runtime, Shape, WeightsOptions } from "../../../src/engines/llama/backend.ts";
import type { Device } from "../../../src/engines/llama/builds.ts";
import type { Layer } from "../../../src/engines/llama/model-file.ts";
import type { SequenceState } from "../../../src/engines/llama/sequence-state.ts";
import type { SimulatedModel } from "./models.ts";
import { nextToken, tokenizer } from "./replies.ts";

const GIB = 2 ** 30;

/** Assumed, not measured: roughly an RTX 4090 beside a desktop CPU. Rates are per second. */
export const COSTS = {
  gpu: { bytes: 800e9, flops: 80e12 },
  cpu: { bytes: 60e9, flops: 0.5e12 },
  /** Between main memory and the card. */
  busBytes: 12e9,
  /** Loading weights from the file cache. */
  loadBytes: 4e9,
  contextSeconds: 0.3,
  /** For a batch whose graph is not the last one's. */
  graphSeconds: 0.003,
};

/** What a context takes on the GPU beside its caches. */
const COMPUTE_BYTES = 0.3 * GIB;

/** The largest batch, which a sliding window has room for too. */
const BATCH_TOKENS = 514;

/** From this many tokens on, llama.cpp may send a CPU layer's weights to the GPU and compute there. */
const OFFLOAD_TOKENS = 32;

const padded = (tokens: number) => Math.ceil(tokens / 256) * 256;
const sum = <Item>(items: readonly Item[], of: (item: Item) => number) =>
  items.reduce((total, item) => total + of(item), 0);

export interface Hardware {
  readonly device: Device;
  /** Free memory. On Metal the GPU's is a part of main memory. */
  readonly gpuGib: number;
  readonly mainGib: number;
}

/** The layers on one side of the bus, summed. */
function sideOf(layers: readonly Layer[], experts: readonly Layer[]) {
  return {
    dense: sum(layers, (layer) => layer.weights - layer.experts),
    experts: sum(experts, (layer) => layer.experts),
    fullCache: sum(layers, (layer) => layer.cache - layer.slidingCache),
    slidingCache: sum(layers, (layer) => layer.slidingCache),
    state: sum(layers, (layer) => layer.state),
    fullLayers: sum(layers, (layer) => Number(layer.cache > layer.slidingCache)),
    slidingLayers: sum(layers, (layer) => Number(layer.slidingCache > 0)),
  };
}
type Side = ReturnType<typeof sideOf>;

export function simulatedMachine(model: SimulatedModel, { device, gpuGib, mainGib }: Hardware) {
  const tally = {
    seconds: 0,
    steps: 0,
    /** Decode steps with a layer, or its experts, on the CPU; and the shortest that their longest sequence was. */
    stepsOffCard: 0,
    shortestOffCard: Number.POSITIVE_INFINITY,
    graphsReused: 0,
    evaluated: 0,
    loads: 0,
    contexts: 0,
    peakGpuBytes: 0,
    /** Caches in main memory, swapped or not; and on Metal all that the GPU holds. */
    peakMainBytes: 0,
  };
  const used = { weights: 0, gpuContext: 0, mainContext: 0, swapped: 0 };
  const usedMain = () => used.mainContext + used.swapped + (device === "metal" ? used.weights + used.gpuContext : 0);
  const stateBytes = (length: number) =>
    sum(model.layers, ({ cache, slidingCache, state }) => {
      return (cache - slidingCache) * length + slidingCache * Math.min(length, model.slidingWindow) + state;
    });

  /** A roofline for the weights, and another for attention: each takes as long as its bytes or its arithmetic. */
  function secondsOn(side: Side, rates: typeof COSTS.gpu, chunks: readonly Chunk[], flash: boolean): number {
    const tokens = sum(chunks, (chunk) => chunk.tokens.length + (chunk.padding ?? 0));
    const bytes = side.dense + side.experts * (1 - (1 - model.activeShare) ** tokens);
    const flops = (2 * tokens * (side.dense + side.experts * model.activeShare)) / model.bytesPerWeight;
    let weights = Math.max(bytes / rates.bytes, flops / rates.flops);
    if (device !== "cpu" && tokens >= OFFLOAD_TOKENS)
      weights = Math.min(weights, bytes / COSTS.busBytes + flops / COSTS.gpu.flops);
    const longest = flash ? 0 : padded(Math.max(...chunks.map((chunk) => chunk.start + chunk.tokens.length)));
    let [cacheBytes, keys] = [0, 0];
    for (const { start, tokens } of chunks) {
      const length = Math.max(longest, start + tokens.length);
      const inWindow = Math.min(length, model.slidingWindow);
      cacheBytes += side.fullCache * length + side.slidingCache * inWindow + 2 * side.state;
      keys += tokens.length * (side.fullLayers * length + side.slidingLayers * inWindow);
    }
    return weights + Math.max(cacheBytes / rates.bytes, (4 * model.width * keys) / rates.flops);
  }

  function openContext(shape: Shape & { pooled?: boolean }, gpu: Side, cpu: Side, options: WeightsOptions) {
    const { slots, capacity, windowed, unified = shape.pooled } = shape;
    const streams = unified ? 1 : slots;
    const windowCells = padded(model.slidingWindow * (unified ? slots : 1) + BATCH_TOKENS);
    const bytesOn = (side: Side) =>
      streams *
        (side.fullCache * capacity + side.slidingCache * Math.min(capacity, windowed ? windowCells : capacity)) +
      side.state * slots;
    // Metal gathers each sequence's rows of a unified cache into scratch memory, and reserves for the worst case.
    const largestLayer = Math.max(...model.layers.map(({ cache }) => cache));
    const scratch = device === "metal" && unified ? largestLayer * capacity * (slots + 1) : 0;
    const onGpu = options.gpuLayers > 0 ? bytesOn(gpu) + scratch + COMPUTE_BYTES : 0;
    // Metal grants more than it has, and the machine then pages.
    if (device !== "metal" && used.weights + onGpu > gpuGib * GIB) return null;
    Object.assign(used, { gpuContext: onGpu, mainContext: bytesOn(cpu) });
    tally.peakGpuBytes = Math.max(tally.peakGpuBytes, used.weights + onGpu);
    tally.contexts++;
    tally.seconds += COSTS.contextSeconds;

    const lengths = Array<number>(slots).fill(0);
    const savedLengths = (state: SequenceState) => swapped.get(state) ?? 0;
    const transferRate = device === "cpu" ? COSTS.cpu.bytes / 2 : COSTS.busBytes;
    // In a unified cache the graph depends on the highest cell in use, which is taken to be the count of tokens.
    let lastGraph = "";
    const context: Context = {
      async evaluate(chunks) {
        const flash = options.tuning.flash === "on";
        let [longest, tokens] = [0, 0];
        for (const chunk of chunks) {
          const end = chunk.start + chunk.tokens.length;
          if (chunk.start !== lengths[chunk.sequence] || end > capacity) throw new RangeError("A wrong position");
          lengths[chunk.sequence] = end + (chunk.padding ?? 0);
          [longest, tokens] = [Math.max(longest, end), tokens + chunk.tokens.length];
        }
        const graph = `${chunks.length} ${tokens} ${padded(longest)} ${unified ? padded(sum(lengths, Number)) : ""}`;
        tally.seconds += secondsOn(gpu, COSTS.gpu, chunks, flash) + secondsOn(cpu, COSTS.cpu, chunks, flash);
        tally.seconds += graph === lastGraph ? 0 : COSTS.graphSeconds;
        tally.evaluated += tokens;
        tally.peakMainBytes = Math.max(tally.peakMainBytes, usedMain());
        if (tokens === chunks.length) {
          tally.steps++;
          if (graph === lastGraph) tally.graphsReused++;
          if (device !== "cpu" && cpu.dense + cpu.experts > 0) {
            tally.stepsOffCard++;
            tally.shortestOffCard = Math.min(tally.shortestOffCard, longest);
          }
        }
        lastGraph = graph;
        return chunks.flatMap((chunk) => chunk.queries.map(() => nextToken(chunk.tokens.at(-1) ?? 0)));
      },
      async truncate(slot, length, checkpoint) {
        // A window is taken to have lost what lies further back than a padded chunk.
        const lost = windowed && length > 0 && (lengths[slot] ?? 0) > Math.max(windowCells / slots, length + 64);
        lengths[slot] = (model.canRewind || checkpoint) && !lost ? length : 0;
        return lengths[slot];
      },
      checkpoint() {
        tally.seconds += stateBytes(0) / transferRate;
        return new ArrayBuffer(0);
      },
      copy(from, to) {
        lengths[to] = lengths[from] ?? 0;
        if (!unified) tally.seconds += (2 * (bytesOn(gpu) / COSTS.gpu.bytes + bytesOn(cpu) / COSTS.cpu.bytes)) / slots;
      },
      save(_, length) {
        // Nothing looks into a state but the backend that made it.
        const state = {} as SequenceState;
        swapped.set(state, length);
        used.swapped += stateBytes(length);
        tally.seconds += stateBytes(length) / transferRate;
        return state;
      },
      restore(slot, state) {
        lengths[slot] = savedLengths(state);
        used.swapped -= stateBytes(savedLengths(state));
        tally.seconds += stateBytes(savedLengths(state)) / transferRate;
        return true;
      },
      async close() {
        Object.assign(used, { gpuContext: 0, mainContext: 0 });
      },
    };
    return unified && windowed ? { ...context, copy: undefined } : context;
  }
  const swapped = new WeakMap<SequenceState, number>();

  const runtime: Runtime = {
    lib: null,
    withoutLibllama: "",
    cpuFeatures: [],
    gpus: async () => ({
      names: ["simulated"],
      free: gpuGib * GIB - used.weights - used.gpuContext,
      shared: device === "metal",
    }),
    loadTokenizer: async () => tokenizer,
    async loadWeights(_, options) {
      const first = model.layers.length - options.gpuLayers;
      const firstExperts = Math.max(first, options.cpuExpertLayers ?? 0);
      const gpu = sideOf(model.layers.slice(first), model.layers.slice(firstExperts));
      const cpu = sideOf(model.layers.slice(0, first), model.layers.slice(0, firstExperts));
      if (gpu.dense + gpu.experts > gpuGib * GIB) throw new Error("out of memory");
      used.weights = gpu.dense + gpu.experts;
      tally.loads++;
      tally.seconds += model.weightBytes / COSTS.loadBytes;
      const forRelease = { poolsWell: () => true };
      return {
        ...forRelease,
        pointer: null,
        tokenizer: () => tokenizer,
        suitsUnified: () => true,
        openContext: async (shape) => openContext(shape, gpu, cpu, options),
        async close() {
          used.weights = 0;
        },
      };
    },
  };
  return { runtime, tally, freeMain: () => mainGib * GIB - usedMain() };
}
