import koffi from "koffi";
import type { Tokenizer } from "../tokenizer.ts";
import { type Backend, type BackendOptions, type Context, MAX_PIECE_OUTPUTS } from "./backend.ts";
import { followFreeCores } from "./free-cores.ts";
import type { Libllama, Pointer } from "./libllama.ts";
import { withoutSlots, withSlots } from "./sequence-state.ts";

/** `LLAMA_TOKEN_ATTR_UNKNOWN | LLAMA_TOKEN_ATTR_CONTROL`: the tokens that llama.cpp reads only when asked to. */
const CONTROL_ATTRIBUTES = 0b1001;

/** More than `ggml_threadpool_params` takes. ggml fills it in, so its layout does not matter. */
const THREADPOOL_PARAMS_BYTES = 4096;

const [FLASH_AUTO, FLASH_OFF] = [-1, 0];
const [WHOLE_STATE, SLIDING_STATE] = [0, 1];

export function nativeTokenizer({ llama }: Libllama, model: Pointer): Tokenizer {
  const vocab: Pointer = llama.func("void *llama_model_get_vocab(void *)")(model);
  const tokenize = llama.func("int32_t llama_tokenize(void *, void *, int32_t, void *, int32_t, bool, bool)");
  const toPiece = llama.func("int32_t llama_token_to_piece(void *, int32_t, void *, int32_t, int32_t, bool)");
  const attributes = llama.func("int llama_vocab_get_attr(void *, int32_t)");
  const isEnd = llama.func("bool llama_vocab_is_eog(void *, int32_t)");
  const ask = (name: string): number => llama.func(`int32_t llama_vocab_${name}(void *)`)(vocab);

  const pieces = new Map<number, Buffer>();
  function bytes(id: number): Buffer {
    let piece = pieces.get(id);
    if (piece === undefined) {
      // With no room, llama.cpp answers with minus the room that it needs.
      piece = Buffer.allocUnsafe(Math.abs(toPiece(vocab, id, null, 0, 0, true)));
      toPiece(vocab, id, piece, piece.length, 0, true);
      pieces.set(id, piece);
    }
    return piece;
  }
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

/** Threads that outlive one evaluation. Without them ggml starts and joins its threads for every token. */
function createThreadpool({ ggml, registry }: Libllama, threads: number): Pointer | null {
  const cpu = registry.func("void *ggml_backend_reg_by_name(const char *)")("CPU");
  const create = ggml.func("void *ggml_backend_reg_get_proc_address(void *, const char *)")(cpu, "ggml_threadpool_new");
  const params = Buffer.alloc(THREADPOOL_PARAMS_BYTES);
  ggml.func("void ggml_threadpool_params_init(void *, int)")(params, threads);
  return create === null ? null : koffi.call(create, koffi.proto("void *", ["void *"]), params);
}

/** Drives libllama directly, which lets it copy sequences and read logits in place. */
export function nativeBackend(lib: Libllama, model: Pointer, options: BackendOptions): Backend {
  const { llama } = lib;
  const getMemory = llama.func("void *llama_get_memory(void *)");
  const remove = llama.func("bool llama_memory_seq_rm(void *, int32_t, int32_t, int32_t)");
  const copy = llama.func("void llama_memory_seq_cp(void *, int32_t, int32_t, int32_t, int32_t)");
  const getLogits = llama.func("void *llama_get_logits(void *)");
  const stateSize = llama.func("size_t llama_state_seq_get_size_ext(void *, int32_t, uint32_t)");
  const getState = llama.func("size_t llama_state_seq_get_data(void *, void *, size_t, int32_t)");
  const setState = llama.func("size_t llama_state_seq_set_data(void *, void *, size_t, int32_t)");
  const attach = llama.func("void llama_attach_threadpool(void *, void *, void *)");
  const vocab: Pointer = llama.func("void *llama_model_get_vocab(void *)")(model);
  const vocabulary: number = llama.func("int32_t llama_vocab_n_tokens(void *)")(vocab);
  const slidingWindow: number = llama.func("int32_t llama_model_n_swa(void *)")(model);
  const threadsNow = followFreeCores(options.threads);
  // A pool for each count, since a pool's spare threads would go on spinning.
  const pools = new Map<number, Pointer | null>();

  function useThreads(pointer: Pointer, threads: number): void {
    const pool = pools.get(threads) ?? createThreadpool(lib, threads);
    pools.set(threads, pool);
    attach(pointer, pool, pool);
    lib.setThreads(pointer, threads);
  }

  function contextAt(pointer: Pointer, slots: number): Context {
    const memory: Pointer = getMemory(pointer);
    // llama.cpp only notes a copy, and makes it at the next evaluation. Until then the slots' data is not what it seems.
    let copyPending = false;
    let threads = 0;
    // The view is kept, since V8 counts each new one as memory to collect.
    let logits = new Float32Array(0);
    let logitsAt: Pointer | null = null;
    return {
      async evaluate(pieces) {
        const wanted = threadsNow();
        if (wanted !== threads) useThreads(pointer, wanted);
        threads = wanted;
        await lib.decode(pointer, pieces);
        copyPending = false;
        const rows = pieces.reduce((sum, piece) => sum + piece.outputs, 0);
        if (rows === 0) return [];
        const address: Pointer = getLogits(pointer);
        if (address !== logitsAt || logits.length < rows * vocabulary) {
          [logitsAt, logits] = [address, new Float32Array(koffi.view(address, 4 * rows * vocabulary))];
        }
        return Array.from({ length: rows }, (_, row) => logits.subarray(row * vocabulary, (row + 1) * vocabulary));
      },
      async truncate(slot, length) {
        if (length > 0 && remove(memory, slot, length, -1)) return length;
        remove(memory, slot, -1, -1);
        return 0;
      },
      copy(from, to) {
        remove(memory, to, -1, -1);
        copy(memory, from, to, -1, -1);
        copyPending = true;
      },
      save(slot, length) {
        // A saved state leaves out what has slid out of the window, which moves the rest and changes its rounding.
        if (copyPending || !options.canRewind || (slidingWindow > 0 && length >= slidingWindow)) return null;
        const state = Buffer.allocUnsafeSlow(Number(stateSize(pointer, slot, WHOLE_STATE)));
        if (Number(getState(pointer, state, state.length, slot)) !== state.length) return null;
        return withoutSlots(state, Number(stateSize(pointer, slot, SLIDING_STATE)), slot, slots);
      },
      restore(slot, saved) {
        const state = withSlots(saved, slots);
        return !copyPending && Number(setState(pointer, state, state.length, slot)) === state.length;
      },
      close: async () => lib.freeContext(pointer),
    };
  }

  return {
    tokenizer: nativeTokenizer(lib, model),
    async openContext({ slots, capacity }) {
      const batch = Math.max(options.pieceTokens, slots);
      const pointer = lib.createContext(model, {
        n_ctx: slots * capacity,
        n_seq_max: slots,
        n_batch: batch,
        n_ubatch: batch,
        n_outputs_max: Math.max(slots, MAX_PIECE_OUTPUTS),
        n_threads: options.threads,
        n_threads_batch: options.threads,
        // On the CPU flash attention picks its kernel by batch and thread count, and generates more slowly at depth.
        flash_attn_type: options.gpuLayers > 0 ? FLASH_AUTO : FLASH_OFF,
        op_offload: options.gpuLayers > 0,
        swa_full: true,
        kv_unified: false,
      });
      return pointer === null ? null : contextAt(pointer, slots);
    },
  };
}
