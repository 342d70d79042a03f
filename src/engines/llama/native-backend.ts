import koffi from "koffi";
import { memo } from "../../memo.ts";
import { answerOnHost } from "../sampler.ts";
import type { Tokenizer } from "../tokenizer.ts";
import {
  CACHE_PADDING,
  type Context,
  MAX_CHUNK_OUTPUTS,
  type Shape,
  type Weights,
  type WeightsOptions,
} from "./backend.ts";
import { followFreeCores } from "./free-cores.ts";
import { type GraphSampler, graphSampler } from "./graph-sampler.ts";
import type { Libllama, Pointer } from "./libllama.ts";
import { type NativeContext, openNativeContext } from "./native-context.ts";
import { CHUNK_SLACK } from "./prefill.ts";
import { forStreams } from "./sequence-state.ts";
import { isExact } from "./tuning.ts";

/** `LLAMA_TOKEN_ATTR_UNKNOWN | LLAMA_TOKEN_ATTR_CONTROL`: the tokens that llama.cpp reads only when asked to. */
const CONTROL_ATTRIBUTES = 0b1001;

/** More than `ggml_threadpool_params` takes. ggml fills it in, so its layout does not matter. */
const THREADPOOL_PARAMS_BYTES = 4096;

const [FLASH_AUTO, FLASH_OFF] = [-1, 0];

/** The partial state is the sliding-window cache and the recurrent state. */
const [WHOLE_STATE, PARTIAL_STATE] = [0, 1];

export function nativeTokenizer({ llama }: Libllama, model: Pointer): Tokenizer {
  const vocab: Pointer = llama.func("void *llama_model_get_vocab(void *)")(model);
  const tokenize = llama.func("int32_t llama_tokenize(void *, void *, int32_t, void *, int32_t, bool, bool)");
  const toPiece = llama.func("int32_t llama_token_to_piece(void *, int32_t, void *, int32_t, int32_t, bool)");
  const attributes = llama.func("int llama_vocab_get_attr(void *, int32_t)");
  const isEnd = llama.func("bool llama_vocab_is_eog(void *, int32_t)");
  const ask = (name: string): number => llama.func(`int32_t llama_vocab_${name}(void *)`)(vocab);

  const pieces = new Map<number, Buffer>();
  const bytes = (id: number) =>
    memo(pieces, id, () => {
      // With no room, llama.cpp answers with minus the room that it needs.
      const piece = Buffer.allocUnsafe(Math.abs(toPiece(vocab, id, null, 0, 0, true)));
      toPiece(vocab, id, piece, piece.length, 0, true);
      return piece;
    });
  const textOf = (id: number) => (id < 0 ? "" : bytes(id).toString());
  const controlTokens: string[] = [];
  for (let id = ask("n_tokens") - 1; id >= 0; id--) {
    if (attributes(vocab, id) & CONTROL_ATTRIBUTES) controlTokens.push(textOf(id));
  }

  return {
    bytes,
    controlTokens,
    bos: llama.func("bool llama_vocab_get_add_bos(void *)")(vocab) && ask("bos") >= 0 ? ask("bos") : null,
    bosText: textOf(ask("bos")),
    eosText: textOf(ask("eos")),
    isEnd: (id) => isEnd(vocab, id),
    encode(text, control) {
      const input = Buffer.from(text);
      for (let ids = new Int32Array(input.length + 1); ; ) {
        const count: number = tokenize(vocab, input, input.length, ids, ids.length, false, control);
        if (count >= 0) return Array.from(ids.subarray(0, count));
        ids = new Int32Array(-count);
      }
    },
  };
}

/** One for each count of threads, since a pool's spare threads would go on spinning. */
const threadpools = new Map<number, Pointer | null>();

/** Threads that outlive one evaluation. Without them ggml starts and joins its threads for every token. */
function createThreadpool({ ggml, registry }: Libllama, threads: number): Pointer | null {
  const cpu = registry.func("void *ggml_backend_reg_by_name(const char *)")("CPU");
  const create = ggml.func("void *ggml_backend_reg_get_proc_address(void *, const char *)")(cpu, "ggml_threadpool_new");
  const params = Buffer.alloc(THREADPOOL_PARAMS_BYTES);
  ggml.func("void ggml_threadpool_params_init(void *, int)")(params, threads);
  return create === null ? null : koffi.call(create, koffi.proto("void *", ["void *"]), params);
}

/** Drives libllama directly, which lets it copy sequences, unify their KV caches and sample in the graph. */
export function nativeWeights(lib: Libllama, model: Pointer, options: WeightsOptions): Weights {
  const { llama } = lib;
  const { tuning, canRewind } = options;
  const stateSize = llama.func("size_t llama_state_seq_get_size_ext(void *, int32_t, uint32_t)");
  const getState = llama.func("size_t llama_state_seq_get_data_ext(void *, void *, size_t, int32_t, uint32_t)");
  const setState = llama.func("size_t llama_state_seq_set_data_ext(void *, void *, size_t, int32_t, uint32_t)");
  const attach = llama.func("void llama_attach_threadpool(void *, void *, void *)");
  const slidingWindow: number = llama.func("int32_t llama_model_n_swa(void *)")(model);
  const threadsNow = followFreeCores(options.onDevice ? 1 : options.threads);
  let samplesInGraph = tuning.picks !== "host";

  function contextOf(native: NativeContext, { slots, unified, windowed }: Shape, graph: GraphSampler | null): Context {
    const { pointer } = native;
    const streams = unified ? 1 : slots;
    // llama.cpp only notes a copy, and makes it at the next evaluation. Until then the slots' data is not what it seems.
    let copyPending = false;

    function stateOf(slot: number, part: number): ArrayBuffer | null {
      const state = new ArrayBuffer(Number(stateSize(pointer, slot, part)));
      return Number(getState(pointer, state, state.byteLength, slot, part)) === state.byteLength ? state : null;
    }
    const load = (slot: number, state: ArrayBuffer | Buffer | null, part: number) =>
      state !== null && Number(setState(pointer, state, state.byteLength, slot, part)) === state.byteLength;
    function copySlot(from: number, to: number): void {
      native.copy(from, to);
      copyPending = !unified;
    }
    // Of a partial state, only a sliding-window cache is part of a copy that may be pending.
    const partialIsCurrent = () => !copyPending || slidingWindow === 0;

    return {
      async evaluate(chunks) {
        const threads = threadsNow();
        const pool = memo(threadpools, threads, () => createThreadpool(lib, threads));
        attach(pointer, pool, pool);
        const ofChunks = chunks.map(({ queries }) => queries);
        const collect = graph?.prepare(pointer, ofChunks);
        const batch = chunks.map((chunk) => ({ ...chunk, outputs: chunk.queries.length }));
        await native.decode(batch, threads, options.onDevice);
        copyPending = false;
        const fromGraph = collect?.();
        if (fromGraph === null) {
          samplesInGraph = false;
          throw new Error("llama.cpp splits this model's batches, so tokens cannot be sampled in its graph");
        }
        return ofChunks.flat().map((query, row) => fromGraph?.[row] ?? answerOnHost(native.logits(row), query));
      },
      async truncate(slot, length, checkpoint) {
        const rewound = checkpoint === undefined || (partialIsCurrent() && load(slot, checkpoint, PARTIAL_STATE));
        if (length > 0 && rewound && native.remove(slot, length)) {
          // What has slid out of the window may have been overwritten, and the shorter sequence would need it again.
          const first = slidingWindow > 0 && canRewind ? native.firstKept(slot) : 0;
          if (first >= 0 && first <= Math.max(0, length - slidingWindow + 1)) return length;
        }
        native.remove(slot);
        return 0;
      },
      checkpoint: (slot) => (partialIsCurrent() ? stateOf(slot, PARTIAL_STATE) : null),
      // llama.cpp never frees a cell of a window while sequences share it, so shared prompts would fill the window.
      copy: unified && windowed ? undefined : copySlot,
      save(slot, length) {
        // A saved state leaves out what has slid out of the window, which moves the rest and changes its rounding.
        if (copyPending || (slidingWindow > 0 && (!canRewind || (length >= slidingWindow && isExact(tuning)))))
          return null;
        const data = stateOf(slot, WHOLE_STATE);
        const partialBytes = Number(stateSize(pointer, slot, PARTIAL_STATE));
        return data && { data, partialBytes, stream: unified ? 0 : slot, streams };
      },
      restore(slot, saved) {
        const restored = !copyPending && load(slot, forStreams(saved, streams, !canRewind), WHOLE_STATE);
        // If it fails on the sliding-window layers, llama.cpp leaves the others' tokens in the slot.
        if (!restored) native.remove(slot);
        return restored;
      },
      async close() {
        native.close();
        graph?.close();
      },
    };
  }

  function create({ slots, capacity, unified, windowed }: Shape, graph: GraphSampler | null): NativeContext | null {
    const batch = Math.max(tuning.chunkTokens + CHUNK_SLACK, slots + MAX_CHUNK_OUTPUTS);
    return openNativeContext(lib, model, {
      n_ctx: unified ? capacity : slots * capacity,
      n_seq_max: slots,
      n_batch: batch,
      n_ubatch: batch,
      n_outputs_max: slots + MAX_CHUNK_OUTPUTS,
      n_threads: options.threads,
      n_threads_batch: options.threads,
      flash_attn_type: tuning.flash === "on" ? FLASH_AUTO : FLASH_OFF,
      op_offload: options.gpuLayers > 0,
      swa_full: !windowed,
      kv_unified: unified,
      ...graph?.params,
    });
  }

  return {
    pointer: model,
    tokenizer: () => nativeTokenizer(lib, model),
    suitsUnified() {
      lib.takeLog();
      create({ slots: 2, capacity: CACHE_PADDING, unified: true, windowed: false }, null)?.close();
      // llama.cpp tells only in its log that a GPU lacks the kernel that reads only a sequence's own cells of a unified cache.
      return !lib.takeLog().warnings.some((line) => /Flash Attention.* not supported/.test(line));
    },
    async openContext(shape) {
      const outputs = shape.slots + MAX_CHUNK_OUTPUTS;
      const graph = samplesInGraph ? graphSampler(lib, shape.slots, outputs, tuning.picks === "graph") : null;
      const native = create(shape, graph);
      if (native === null) graph?.close();
      return native && contextOf(native, shape, graph);
    },
    close: async () => llama.func("void llama_model_free(void *)")(model),
  };
}
