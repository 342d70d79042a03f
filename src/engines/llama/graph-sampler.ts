/**
 * Samples inside llama.cpp's graph, so that a GPU does not wait while JavaScript searches its logits.
 *
 * llama.cpp's own samplers build a chain of operations for each sequence, copy the logits to the host all the same, and
 * give no log-probability. This is one sampler of our own, whose operations cover all the outputs of a batch at once.
 */
import koffi from "koffi";
import { memo } from "../../memo.ts";
import type { Random } from "../../random.ts";
import {
  answerOnHost,
  isGreedy,
  isPlain,
  type LogitQuery,
  type Sampler,
  sampleIndex,
  sampleShortlist,
} from "../sampler.ts";
import { MAX_SLOTS } from "./backend.ts";
import { bindGgml, F32, I32, type Operations, Tensor, WORD_BYTES } from "./ggml.ts";
import type { Libllama, Pointer } from "./libllama.ts";

/** Without filters, the graph samples a block of at most this many tokens, and the host a token of that block. */
const LARGEST_BLOCK = 256;

/**
 * For filters and penalties the graph shortlists this many of the likeliest tokens, which is twice the largest top-k
 * that models recommend. Where that is too few, the one row of logits is copied to the host.
 */
const SHORTLIST = 128;

/** Keeps a uniform number times a sum under that sum, in 32-bit floats. */
const UNDER_ONE = 1 - 2 ** -22;

/** The sampling operations belong to this sequence, which no slot has. */
const LEAD_SEQUENCE = MAX_SLOTS;

const SamplerConfig = koffi.struct({ seq_id: "int32_t", sampler: "void *" });
const InitCallback = koffi.pointer(koffi.proto("bool", ["void *", "void *", "uint32_t"]));
const ApplyCallback = koffi.pointer(koffi.proto("void", ["void *", "void *", "void *", "void *"]));

/** In `llama_sampler_i`, which is twelve pointers to functions. */
const [INTERFACE_SIZE, BACKEND_INIT, BACKEND_APPLY] = [12, 6, 8];

/** One value for each output of a batch, in the memory of the device that has the output layer. */
type Inputs = Record<"inverseTemperature" | "uniform" | "target", Pointer>;

function blockSize(vocabulary: number): number {
  let block = LARGEST_BLOCK;
  while (vocabulary % block !== 0) block /= 2;
  return block;
}

/** The first `rows` values of an input, as a column. */
const column = (g: Operations, input: Pointer, rows: number) => g.view_2d(input, 1, rows, WORD_BYTES, 0);

/** A graph that is being built: a batch's logits, and their softmax at each row's temperature. */
interface Graph {
  readonly g: Operations;
  readonly vocabulary: number;
  readonly rows: number;
  readonly logits: Pointer;
  readonly softmax: Pointer;
  /** Has the graph compute a tensor with `width` values in each row. What it returns reads a row after an evaluation. */
  output(tensor: Pointer, width: number): (row: number) => Float32Array;
  /** Copies one row of logits to the host. */
  readLogits(row: number): Float32Array;
}

/** Answers one row's query from what the graph has computed. */
type Answer<Query = LogitQuery> = (query: Query, row: number) => number;

/** The graph samples a block of tokens by its probability. From that the host finishes a sample or a log-probability. */
function byBlocks({ g, vocabulary, rows, logits, softmax, output }: Graph, inputs: Inputs): Answer {
  const [size, blocks] = [blockSize(vocabulary), vocabulary / blockSize(vocabulary)];
  const inBlocks = (values: Pointer) => g.reshape_3d(values, size, blocks, rows);
  const probabilities = inBlocks(softmax);
  const running = g.cumsum(g.reshape_2d(g.sum_rows(probabilities), blocks, rows));
  const total = g.cont(g.view_2d(running, 1, rows, blocks * WORD_BYTES, (blocks - 1) * WORD_BYTES));
  const past = g.sum_rows(g.step(g.sub(running, g.mul(total, column(g, inputs.uniform, rows)))));
  const block = g.cast(g.clamp(g.scale_bias(past, -1, blocks), 0, blocks - 1), I32);
  const blockOf = output(block, 1);
  const weightsOf = output(g.get_rows(probabilities, block), size);
  const logitsOf = output(g.get_rows(inBlocks(logits), block), size);
  const targetOf = output(g.get_rows(g.reshape_3d(logits, 1, vocabulary, rows), column(g, inputs.target, rows)), 1);
  return (query, row) => {
    if ("random" in query) unanswered.delete(query.random);
    const weights = weightsOf(row);
    const index = sampleIndex(weights, "target" in query ? 0.5 : query.random.float());
    if (index < 0) return Number.NaN;
    if (!("target" in query)) return (blockOf(row)[0] ?? 0) * size + index;
    // The target's own probability may underflow. That of a sampled token does not.
    return (targetOf(row)[0] ?? Number.NaN) - (logitsOf(row)[index] ?? Number.NaN) + Math.log(weights[index] ?? 0);
  };
}

/** The graph lists each row's likeliest tokens, in no order, and the host samples among them. */
function byShortlist({ g, vocabulary, rows, logits, softmax, output, readLogits }: Graph): Answer<Sampler> {
  const size = Math.min(SHORTLIST, vocabulary);
  const likeliest = g.top_k(logits, size);
  const gather = (values: Pointer) => output(g.get_rows(g.reshape_3d(values, 1, vocabulary, rows), likeliest), size);
  const [tokensOf, logitsOf, probabilitiesOf] = [output(likeliest, size), gather(logits), gather(softmax)];
  return (sampler, row) => {
    const shortlist = { tokens: tokensOf(row), logits: logitsOf(row), bound: Math.min(...logitsOf(row)) };
    const bestProbability = () => Math.max(...probabilitiesOf(row));
    return sampleShortlist({ ...shortlist, bestProbability }, sampler) ?? answerOnHost(readLogits(row), sampler);
  };
}

const needsShortlist = (query: LogitQuery): query is Sampler => !("target" in query || isPlain(query));
const needsBlock = (query: LogitQuery): boolean => !isGreedy(query) && !needsShortlist(query);

/** Each reply's random number for the batch in flight. If the batch fails, the retry uses the same one. */
const unanswered = new WeakMap<Random, number>();

function uniformFor(query: LogitQuery): number {
  if ("target" in query || !needsBlock(query)) return 0.5;
  const uniform = unanswered.get(query.random) ?? query.random.float();
  unanswered.set(query.random, uniform);
  return uniform * UNDER_ONE;
}

export type GraphSampler = ReturnType<typeof graphSampler>;

/** `everything`: sampling and log-probabilities too, and not only the argmax. A batch has at most `most` outputs. */
export function graphSampler(lib: Libllama, slots: number, most: number, everything: boolean) {
  const { llama } = lib;
  const { read, write, operationsIn, ...ggml } = bindGgml(lib);
  const native = {
    newSampler: llama.func("void *llama_sampler_init(void *, void *)"),
    newChain: llama.func("llama_sampler_chain_init", "void *", [koffi.struct({ no_perf: "bool" })]),
    addToChain: llama.func("void llama_sampler_chain_add(void *, void *)"),
    attach: llama.func("bool llama_set_sampler(void *, int32_t, void *)"),
    freeSampler: llama.func("void llama_sampler_free(void *)"),
    allocate: lib.ggml.func("void *ggml_backend_alloc_ctx_tensors_from_buft(void *, void *)"),
    keep: lib.ggml.func("void ggml_set_output(void *)"),
  };
  const inputContext = ggml.newContext();
  const newInput = (type: number) => operationsIn(inputContext).new_tensor_3d(type, most, 1, 1);
  const inputs = { inverseTemperature: newInput(F32), uniform: newInput(F32), target: newInput(I32) };
  let inputBuffer: Pointer | null = null;
  /** Each part of the graph is added when it is first needed, so that a greedy run pays for no softmax. */
  const parts = new Set<(query: LogitQuery) => boolean>();
  /** The graph that llama.cpp built last, which is the one that it runs. */
  let built: { rows: number; answer(query: LogitQuery, row: number): number | undefined };
  /** Each output is copied to the host whole, when its first row is read. Token ids are exact as 32-bit floats. */
  const copies = new Map<Pointer, Float32Array>();

  const init = koffi.register((_: Pointer, bufferType: Pointer) => {
    if (inputBuffer !== null) return true;
    inputBuffer = native.allocate(inputContext, bufferType);
    // A greedy batch writes no targets, yet the graph reads the logit at each: they must be valid indices.
    if (inputBuffer !== null) ggml.clearBuffer(inputBuffer, 0);
    return true;
  }, InitCallback);
  // A sampler that leaves no logits in its `llama_sampler_data` keeps its sequence's from being copied to the host.
  const dropLogits = (_: Pointer, __: Pointer, ___: Pointer, data: Pointer) => koffi.encode(data, "void *", null);
  const buildSampling = (sampler: Pointer, context: Pointer, graph: Pointer, data: Pointer) => {
    // A sampler is given a row of a padded copy of all the logits; or, when llama.cpp counts its operations, a bare row.
    const row: Pointer = koffi.decode(data, "void *");
    const padded: Pointer | null = koffi.decode(row, Tensor).view_src;
    const logits: Pointer = padded === null ? row : koffi.decode(padded, Tensor).src[0];
    const [vocabulary = 0, rows = 0] = koffi.decode(logits, Tensor).ne.map(Number);
    function output(tensor: Pointer, width: number) {
      native.keep(tensor);
      ggml.addToGraph(graph, tensor);
      const Values = koffi.decode(tensor, Tensor).type === I32 ? Int32Array : Float32Array;
      const copy = () => new Float32Array(read(tensor, new Values(rows * width)));
      return (row: number) => memo(copies, tensor, copy).subarray(row * width, (row + 1) * width);
    }
    const g = operationsIn(context);
    const bestOf = output(g.argmax(logits), 1);
    const firstOf = output(g.cont(g.view_2d(logits, 1, rows, vocabulary * WORD_BYTES, 0)), 1);
    const softmax = g.soft_max(g.mul(logits, column(g, inputs.inverseTemperature, rows)));
    const readLogits = (row: number) => read(logits, new Float32Array(vocabulary), row * vocabulary);
    const building = { g, vocabulary, rows, logits, softmax, output, readLogits };
    const fromBlock = parts.has(needsBlock) ? byBlocks(building, inputs) : undefined;
    const fromShortlist = parts.has(needsShortlist) ? byShortlist(building) : undefined;
    function answer(query: LogitQuery, row: number): number | undefined {
      const [best = -1] = bestOf(row);
      // A NaN spreads to every logit, so checking one is enough.
      if (best < 0 || Number.isNaN(firstOf(row)[0])) return Number.NaN;
      if (isGreedy(query)) return best;
      return needsShortlist(query) ? fromShortlist?.(query, row) : fromBlock?.(query, row);
    }
    built = { rows, answer };
    dropLogits(sampler, context, graph, data);
  };
  const [lead, follower] = [buildSampling, dropLogits].map((apply) => {
    const [table, callback]: Pointer[] = [koffi.alloc("void *", INTERFACE_SIZE), koffi.register(apply, ApplyCallback)];
    koffi.encode(table, BACKEND_INIT * koffi.sizeof("void *"), "void *", init);
    koffi.encode(table, BACKEND_APPLY * koffi.sizeof("void *"), "void *", callback);
    return { table, callback };
  });
  const chains: Pointer[] = [];
  function newChain(kind: typeof lead): Pointer {
    const chain: Pointer = native.newChain({ no_perf: true });
    native.addToChain(chain, native.newSampler(kind?.table, null));
    chains.push(chain);
    return chain;
  }
  let followers = everything ? Array.from({ length: slots }, (_, slot) => slot) : [];
  const configs = [
    ...followers.map((slot) => ({ seq_id: slot, sampler: newChain(follower) })),
    { seq_id: LEAD_SEQUENCE, sampler: newChain(lead) },
  ];
  const samplers: Pointer = koffi.alloc(SamplerConfig, configs.length);
  koffi.encode(samplers, SamplerConfig, configs, configs.length);

  return {
    /** For `llama_context_params`. */
    params: { samplers, n_samplers: configs.length },
    /**
     * Call before an evaluation, with each chunk's queries. What it returns is called after it, and answers those that the
     * graph has made; or gives null if llama.cpp split the batch, since only its last graph can be read.
     */
    prepare(context: Pointer, ofChunks: readonly (readonly LogitQuery[])[]): () => (number | undefined)[] | null {
      const queries = ofChunks.flat();
      if (ofChunks.some(({ length }) => length > 1)) {
        // A sequence with a sampler may have only one output. Without, its logits are copied, though never read.
        for (const slot of followers) native.attach(context, slot, null);
        followers = [];
      }
      if (everything && !queries.every(isGreedy)) {
        for (const needs of [needsBlock, needsShortlist]) {
          if (parts.has(needs) || !queries.some(needs)) continue;
          parts.add(needs);
          // Attaching a new sampler makes llama.cpp build its graph again.
          native.attach(context, LEAD_SEQUENCE, newChain(lead));
        }
        const inverseTemperature = (query: LogitQuery) => 1 / ("target" in query ? 1 : query.temperature || 1);
        const targetOf = (query: LogitQuery) => ("target" in query ? query.target : 0);
        write(inputs.inverseTemperature, Float32Array.from(queries, inverseTemperature));
        write(inputs.uniform, Float32Array.from(queries, uniformFor));
        write(inputs.target, Int32Array.from(queries, targetOf));
      }
      copies.clear();
      return () => (queries.length === 0 || queries.length === built.rows ? queries.map(built.answer) : null);
    },
    /** Call after the context is freed. */
    close(): void {
      for (const chain of chains) native.freeSampler(chain);
      for (const callback of [init, lead?.callback, follower?.callback]) koffi.unregister(callback ?? 0n);
      for (const memory of [samplers, lead?.table, follower?.table]) koffi.free(memory);
      ggml.freeBuffer(inputBuffer);
      ggml.freeContext(inputContext);
    },
  };
}
