/**
 * Picks tokens inside llama.cpp's graph, so that a GPU does not wait while JavaScript searches its logits.
 *
 * llama.cpp's own samplers build a chain of operations for each sequence, copy the logits to the host all the same, and
 * give no log-probability. This is one sampler of our own, whose operations cover all the outputs of a batch at once.
 */
import koffi from "koffi";
import type { Random } from "../../random.ts";
import { isGreedy, type Pick } from "./backend.ts";
import type { Libllama, Pointer } from "./libllama.ts";

const [F32, I32] = [0, 26];
const WORD_BYTES = 4;

/** A draw picks a block of at most this many tokens in the graph, and a token of that block here. */
const LARGEST_BLOCK = 256;

/** Keeps a uniform number times a sum under that sum, in 32-bit floats. */
const UNDER_ONE = 1 - 2 ** -22;

/** The operations that pick belong to this sequence, which no slot has. */
const LEAD_SEQUENCE = 256;

/** `struct ggml_tensor`, as far as the tensor that it is a view of. */
const Tensor = koffi.struct({
  type: "int",
  buffer: "void *",
  ne: koffi.array("int64_t", 4, "Array"),
  strides_and_operation: koffi.array("uint8_t", 104),
  src: koffi.array("void *", 10, "Array"),
  view_src: "void *",
});
const SamplerConfig = koffi.struct({ seq_id: "int32_t", sampler: "void *" });
const InitCallback = koffi.pointer(koffi.proto("bool", ["void *", "void *", "uint32_t"]));
const ApplyCallback = koffi.pointer(koffi.proto("void", ["void *", "void *", "void *", "void *"]));

/** In `llama_sampler_i`, which is twelve pointers to functions. */
const [INTERFACE_SIZE, BACKEND_INIT, BACKEND_APPLY] = [12, 6, 8];

const TYPES = { t: "void *", i: "int64_t", s: "size_t", f: "float", e: "int" };

/** ggml's operations, with the types of what each takes after its context. */
// biome-ignore format: a table
const OPERATIONS = {
  argmax: "t", cont: "t", soft_max: "t", sum_rows: "t", cumsum: "t", step: "t", mul: "tt", sub: "tt", get_rows: "tt",
  cast: "te", clamp: "tff", scale_bias: "tff", reshape_2d: "tii", reshape_3d: "tiii", view_2d: "tiiss", new_tensor_1d: "ei",
};
type Operations = Record<keyof typeof OPERATIONS, (...args: (Pointer | number)[]) => Pointer>;

/** One value for each output of a batch, in the memory of the device that has the output layer. */
type Inputs = Record<"inverseTemperature" | "uniform" | "target", Pointer>;

function blockSize(vocabulary: number): number {
  let block = LARGEST_BLOCK;
  while (vocabulary % block !== 0) block /= 2;
  return block;
}

/** For each row of `logits`: a block drawn by its probability, its tokens' logits and probabilities, and the target's logit. */
function drawBlocks(g: Operations, logits: Pointer, vocabulary: number, rows: number, inputs: Inputs) {
  const [size, blocks] = [blockSize(vocabulary), vocabulary / blockSize(vocabulary)];
  const column = (input: Pointer) => g.view_2d(input, 1, rows, WORD_BYTES, 0);
  const inBlocks = (values: Pointer) => g.reshape_3d(values, size, blocks, rows);
  const probabilities = inBlocks(g.soft_max(g.mul(logits, column(inputs.inverseTemperature))));
  const running = g.cumsum(g.reshape_2d(g.sum_rows(probabilities), blocks, rows));
  const total = g.cont(g.view_2d(running, 1, rows, blocks * WORD_BYTES, (blocks - 1) * WORD_BYTES));
  const past = g.sum_rows(g.step(g.sub(running, g.mul(total, column(inputs.uniform)))));
  const block = g.cast(g.clamp(g.scale_bias(past, -1, blocks), 0, blocks - 1), I32);
  return {
    block,
    probabilities: g.get_rows(probabilities, block),
    logits: g.get_rows(inBlocks(logits), block),
    target: g.get_rows(g.reshape_3d(logits, 1, vocabulary, rows), column(inputs.target)),
  };
}

/** The index at which the running sum of `weights` passes the share `uniform` of their total; -1 if none is above 0. */
function drawIndex(weights: Float32Array, uniform: number): number {
  // Plain loops, since a GPU waits for this at every sampled token.
  let total = 0;
  for (let index = 0; index < weights.length; index++) total += weights[index] ?? 0;
  let [left, drawn] = [uniform * total, -1];
  for (let index = 0; index < weights.length && !(left < 0); index++) {
    const weight = weights[index] ?? 0;
    if (weight > 0) drawn = index;
    left -= weight;
  }
  return drawn;
}

/** The number that each stream has given for a draw that is not answered yet. If the batch fails, it serves again. */
const unanswered = new WeakMap<Random, number>();

function uniformFor(pick: Pick): number {
  if ("target" in pick || isGreedy(pick)) return 0.5;
  const uniform = unanswered.get(pick.random) ?? pick.random.float();
  unanswered.set(pick.random, uniform);
  return uniform * UNDER_ONE;
}

export interface GraphPicks {
  /** For `llama_context_params`. */
  readonly params: { readonly samplers: Pointer; readonly n_samplers: number };
  /**
   * Call before an evaluation, with each piece's picks. What it returns is called after it, and answers those that the
   * graph has made; or gives null if llama.cpp split the batch, since only its last graph can be read.
   */
  prepare(context: Pointer, picks: readonly (readonly Pick[])[]): () => (number | undefined)[] | null;
  /** Call after the context is freed. */
  close(): void;
}

/** `everything`: draws and log-probabilities too, and not only the best token. `most` outputs come in one batch. */
export function graphPicks(lib: Libllama, slots: number, most: number, everything: boolean): GraphPicks {
  const { llama, ggml } = lib;
  const Setup = koffi.struct({ mem_size: "size_t", mem_buffer: "void *", no_alloc: "bool" });
  const native = {
    newSampler: llama.func("void *llama_sampler_init(void *, void *)"),
    newChain: llama.func("llama_sampler_chain_init", "void *", [koffi.struct({ no_perf: "bool" })]),
    addToChain: llama.func("void llama_sampler_chain_add(void *, void *)"),
    attach: llama.func("bool llama_set_sampler(void *, int32_t, void *)"),
    freeSampler: llama.func("void llama_sampler_free(void *)"),
    allocate: ggml.func("void *ggml_backend_alloc_ctx_tensors_from_buft(void *, void *)"),
    clear: ggml.func("void ggml_backend_buffer_clear(void *, uint8_t)"),
    keep: ggml.func("void ggml_set_output(void *)"),
    compute: ggml.func("void ggml_build_forward_expand(void *, void *)"),
    write: ggml.func("void ggml_backend_tensor_set(void *, void *, size_t, size_t)"),
    read: ggml.func("void ggml_backend_tensor_get(void *, void *, size_t, size_t)"),
  };
  const declared = Object.entries(OPERATIONS).map(([name, letters]) => {
    const types = [...letters].flatMap((letter) => Object.entries(TYPES).find(([key]) => key === letter)?.[1] ?? []);
    return [name, ggml.func(`ggml_${name}`, "void *", ["void *", ...types])] as const;
  });
  // `declared` has every key of `OPERATIONS`, which `fromEntries` cannot know.
  const operationsIn = (context: Pointer) =>
    Object.fromEntries(
      declared.map(([name, call]) => [name, (...args: unknown[]) => call(context, ...args)]),
    ) as Operations;

  const inputContext: Pointer = ggml.func("ggml_init", "void *", [Setup])({
    mem_size: 4096,
    mem_buffer: null,
    no_alloc: true,
  });
  const newInput = (type: number) => operationsIn(inputContext).new_tensor_1d(type, most);
  const inputs = { inverseTemperature: newInput(F32), uniform: newInput(F32), target: newInput(I32) };
  let inputBuffer: Pointer | null = null;
  /** A run that is all greedy pays for no softmax, so that is added when it is first needed. */
  let drawing = false;
  /** The graph that llama.cpp built last, which is the one that it runs. */
  let built: {
    vocabulary: number;
    rows: number;
    best: Pointer;
    first: Pointer;
    drawn: ReturnType<typeof drawBlocks> | null;
  };

  const init = koffi.register((_: Pointer, bufferType: Pointer) => {
    if (inputBuffer !== null) return true;
    inputBuffer = native.allocate(inputContext, bufferType);
    // A greedy batch writes no targets, yet the graph reads the logit at each: they must be valid indices.
    if (inputBuffer !== null) native.clear(inputBuffer, 0);
    return true;
  }, InitCallback);
  // A sampler that leaves no logits in its `llama_sampler_data` keeps its sequence's from being copied to the host.
  const dropLogits = (_: Pointer, __: Pointer, ___: Pointer, data: Pointer) => koffi.encode(data, "void *", null);
  const buildPicks = (sampler: Pointer, context: Pointer, graph: Pointer, data: Pointer) => {
    // A sampler is given a row of a padded copy of all the logits; or, when llama.cpp counts its operations, a bare row.
    const row: Pointer = koffi.decode(data, "void *");
    const padded: Pointer | null = koffi.decode(row, Tensor).view_src;
    const logits: Pointer = padded === null ? row : koffi.decode(padded, Tensor).src[0];
    const [vocabulary = 0, rows = 0] = koffi.decode(logits, Tensor).ne.map(Number);
    const g = operationsIn(context);
    const first = g.cont(g.view_2d(logits, 1, rows, vocabulary * WORD_BYTES, 0));
    const drawn = drawing ? drawBlocks(g, logits, vocabulary, rows, inputs) : null;
    built = { vocabulary, rows, best: g.argmax(logits), first, drawn };
    for (const output of [built.best, first, ...Object.values(drawn ?? {})]) {
      native.keep(output);
      native.compute(graph, output);
    }
    dropLogits(sampler, context, graph, data);
  };
  const [lead, follower] = [buildPicks, dropLogits].map((apply) => {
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

  function read<Values extends Float32Array | Int32Array>(tensor: Pointer, values: Values): Values {
    native.read(tensor, values, 0, values.byteLength);
    return values;
  }

  function answers(picks: readonly Pick[]): (number | undefined)[] | null {
    const { vocabulary, rows, drawn } = built;
    if (rows !== picks.length) return null;
    const [best, first] = [read(built.best, new Int32Array(rows)), read(built.first, new Float32Array(rows))];
    // A fault that gives one logit no number gives none to any.
    const greedy = (row: number) => (Number.isNaN(first[row]) || (best[row] ?? -1) < 0 ? Number.NaN : best[row]);
    if (drawn === null || picks.every(isGreedy))
      return picks.map((pick, row) => (isGreedy(pick) ? greedy(row) : undefined));
    const size = blockSize(vocabulary);
    const [blocks, targets] = [read(drawn.block, new Int32Array(rows)), read(drawn.target, new Float32Array(rows))];
    const probabilities = read(drawn.probabilities, new Float32Array(rows * size));
    const logits = read(drawn.logits, new Float32Array(rows * size));
    return picks.map((pick, row) => {
      if (isGreedy(pick)) return greedy(row);
      if ("random" in pick) unanswered.delete(pick.random);
      const weights = probabilities.subarray(row * size, (row + 1) * size);
      const index = drawIndex(weights, "target" in pick ? 0.5 : pick.random.float());
      if (index < 0) return Number.NaN;
      if (!("target" in pick)) return (blocks[row] ?? 0) * size + index;
      // The target's own probability may be too small for a float. That of a token which was drawn is not.
      return (targets[row] ?? Number.NaN) - (logits[row * size + index] ?? Number.NaN) + Math.log(weights[index] ?? 0);
    });
  }

  return {
    params: { samplers, n_samplers: configs.length },
    prepare(context, ofPieces) {
      const picks = ofPieces.flat();
      if (ofPieces.some(({ length }) => length > 1)) {
        // A sequence with a sampler may have only one output. Without, its logits are copied, though never read.
        for (const slot of followers) native.attach(context, slot, null);
        followers = [];
      }
      if (everything && !picks.every(isGreedy)) {
        if (!drawing) {
          drawing = true;
          native.attach(context, LEAD_SEQUENCE, newChain(lead));
        }
        const values = [
          [
            inputs.inverseTemperature,
            Float32Array.from(picks, (pick) => 1 / ("target" in pick ? 1 : pick.temperature || 1)),
          ],
          [inputs.uniform, Float32Array.from(picks, uniformFor)],
          [inputs.target, Int32Array.from(picks, (pick) => ("target" in pick ? pick.target : 0))],
        ] as const;
        for (const [tensor, array] of values) native.write(tensor, array, 0, array.byteLength);
      }
      return () => (picks.length === 0 ? [] : answers(picks));
    },
    close() {
      for (const chain of chains) native.freeSampler(chain);
      for (const callback of [init, lead?.callback, follower?.callback]) koffi.unregister(callback ?? 0n);
      for (const memory of [samplers, lead?.table, follower?.table]) koffi.free(memory);
      ggml.func("void ggml_backend_buffer_free(void *)")(inputBuffer);
      ggml.func("void ggml_free(void *)")(inputContext);
    },
  };
}
