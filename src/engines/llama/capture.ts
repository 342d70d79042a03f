import { setImmediate } from "node:timers/promises";
import koffi from "koffi";
import type { AttentionRequest, AttentionSummary } from "../../core/attention.ts";
import { CallError, CotlabError } from "../../errors.ts";
import { type Conversation, encodeConversation } from "../attention/conversation.ts";
import { type AttentionReducer, createReducer } from "../attention/reducer.ts";
import type { Chat } from "../chat.ts";
import { followFreeCores } from "./free-cores.ts";
import type { Libllama, NativeModel, Pointer } from "./libllama.ts";

/**
 * Tokens per evaluation. A layer's weights for one piece are all that is ever held: 37 MB for 9 heads at 8,000 tokens.
 * Pieces start at multiples of this, reused or not, so that the figures never depend on what was measured before.
 */
export const PIECE_TOKENS = 128;

/** The cache is sized in these steps. Growing it loses the kept prefix, so it should be rare. */
const CACHE_STEP_TOKENS = 2048;

/** llama.cpp's name for the softmax of a layer's attention scores, followed by the layer's number. */
const WEIGHTS_NAME = "kq_soft_max-";

const GGML_TYPE_F32 = 0;

/** The start of `struct ggml_tensor`. `ne` is keys, queries, heads and streams. */
const TensorHead = koffi.struct({ type: "int", buffer: "void *", ne: koffi.array("int64_t", 4, "Array") });
const EvalCallback = koffi.pointer(koffi.proto("bool", ["void *", "bool", "void *"]));

export interface Capture {
  /** Takes any number of requests at once, and measures them in turn. */
  attend(request: AttentionRequest): Promise<AttentionSummary>;
  /** Frees the cache. Call it with no request in flight. */
  close(): void;
}

function bind({ llama, ggml }: Libllama) {
  return {
    isRecurrent: llama.func("bool llama_model_is_recurrent(void *)"),
    isHybrid: llama.func("bool llama_model_is_hybrid(void *)"),
    memoryOf: llama.func("void *llama_get_memory(void *)"),
    forget: llama.func("bool llama_memory_seq_rm(void *, int32_t, int32_t, int32_t)"),
    // Called on this thread: from another, each of a graph's thousand callbacks would wait for the event loop.
    decode: llama.func("int32_t llama_decode(void *, llama_batch)"),
    nameOf: ggml.func("const char *ggml_get_name(void *)"),
    bytesOf: ggml.func("size_t ggml_nbytes(void *)"),
    dataOf: ggml.func("void *ggml_get_data(void *)"),
    isInMainMemory: ggml.func("bool ggml_backend_buffer_is_host(void *)"),
    read: ggml.func("void ggml_backend_tensor_get(void *, void *, size_t, size_t)"),
  };
}

/** The piece that is being evaluated. An exception cannot cross llama.cpp, so it waits in `failure`. */
interface Watched {
  readonly reducer: AttentionReducer;
  readonly firstQuery: number;
  readonly queries: number;
  failure?: unknown;
}

/** Reads attention weights out of llama.cpp's graph, in a context of its own that is made on first use. */
export function openCapture(model: NativeModel, chat: Chat): Capture {
  const native = bind(model.lib);
  const threadsNow = followFreeCores(model.threads);
  let context: { readonly pointer: Pointer; readonly size: number; readonly callback: Pointer } | null = null;
  let cached: readonly number[] = [];
  let watched: Watched | null = null;
  const views = new Map<Pointer, Float32Array>();
  let copy = new Float32Array(0);
  let turn: Promise<unknown> = Promise.resolve();

  function reduce(tensor: Pointer, layer: number, { reducer, firstQuery, queries }: Watched): void {
    const { type, buffer, ne } = koffi.decode(tensor, TensorHead);
    const [keys, rows, heads] = ne.map(Number);
    const bytes = keys * rows * heads * Float32Array.BYTES_PER_ELEMENT;
    const expected = type === GGML_TYPE_F32 && rows === queries && keys >= firstQuery + queries;
    if (!expected || Number(native.bytesOf(tensor)) !== bytes) {
      throw new CotlabError(
        `Attention cannot be measured on this model: layer ${layer} gives weights of an unknown shape ` +
          `(${ne.join(" × ")}). Use a plain transformer.`,
      );
    }
    const weights = buffer !== null && native.isInMainMemory(buffer) ? inPlace(tensor, bytes) : copied(tensor, bytes);
    reducer.add({ layer, firstQuery, queries, keys, heads, weights });
  }

  /** Views are kept while the tensors keep their size, since V8 counts each new one as memory to collect. */
  function inPlace(tensor: Pointer, bytes: number): Float32Array {
    const address: Pointer = native.dataOf(tensor);
    const known = views.get(address);
    if (known?.byteLength === bytes) return known;
    if (known !== undefined) views.clear();
    const view = new Float32Array(koffi.view(address, bytes));
    views.set(address, view);
    return view;
  }

  function copied(tensor: Pointer, bytes: number): Float32Array {
    if (copy.byteLength < bytes) copy = new Float32Array(new ArrayBuffer(2 * bytes));
    native.read(tensor, copy, 0, bytes);
    return copy;
  }

  /** llama.cpp first asks whether a tensor is wanted, and calls again once a wanted one is computed. */
  function onTensor(tensor: Pointer, asking: boolean): boolean {
    if (watched === null) return !asking;
    const name: string = native.nameOf(tensor);
    const layer = name.startsWith(WEIGHTS_NAME) ? Number(name.slice(WEIGHTS_NAME.length)) : Number.NaN;
    if (asking) return Number.isInteger(layer) && watched.failure === undefined;
    try {
      reduce(tensor, layer, watched);
    } catch (error) {
      watched.failure = error;
    }
    return true;
  }

  function close(): void {
    if (context === null) return;
    model.lib.freeContext(context.pointer);
    koffi.unregister(context.callback);
    context = null;
    cached = [];
    views.clear();
    copy = new Float32Array(0);
  }

  function contextFor(tokens: number): Pointer {
    if (context !== null && context.size >= tokens) return context.pointer;
    close();
    const size = Math.ceil(tokens / CACHE_STEP_TOKENS) * CACHE_STEP_TOKENS;
    const callback = koffi.register(onTensor, EvalCallback);
    const pointer = model.lib.createContext(model.pointer, {
      n_ctx: size,
      n_batch: PIECE_TOKENS,
      n_ubatch: PIECE_TOKENS,
      n_outputs_max: 1,
      n_threads: model.threads,
      n_threads_batch: model.threads,
      // Flash attention never forms the weights, and only a full cache keeps each key at its position.
      flash_attn_type: 0,
      swa_full: true,
      cb_eval: callback,
    });
    if (pointer === null) {
      koffi.unregister(callback);
      throw new CallError(
        `There is no memory to capture attention over ${tokens} tokens. Free some, or use --gpu off.`,
      );
    }
    context = { pointer, size, callback };
    return pointer;
  }

  /** Keeps the whole pieces of the prompt that are in the cache already, and returns their length. */
  function keepPrefix(pointer: Pointer, { ids, promptTokens }: Conversation): number {
    let shared = 0;
    while (shared < promptTokens && cached[shared] === ids[shared]) shared++;
    const memory = native.memoryOf(pointer);
    let kept = shared - (shared % PIECE_TOKENS);
    if (!native.forget(memory, 0, kept, -1)) {
      native.forget(memory, 0, -1, -1);
      kept = 0;
    }
    cached = ids.slice(0, kept);
    return kept;
  }

  async function capture(request: AttentionRequest): Promise<AttentionSummary> {
    if (native.isRecurrent(model.pointer) || native.isHybrid(model.pointer)) {
      throw new CotlabError(
        "Attention cannot be measured on this model: it has recurrent layers, which keep a state instead of " +
          "attending. Use a plain transformer.",
      );
    }
    const conversation = encodeConversation(chat, request, model.window);
    const { ids, promptTokens } = conversation;
    const reducer = createReducer(conversation);
    const pointer = contextFor(ids.length);
    for (let start = keepPrefix(pointer, conversation); start < ids.length; start += PIECE_TOKENS) {
      const token = Int32Array.from(ids.slice(start, start + PIECE_TOKENS));
      const piece: Watched = { reducer, firstQuery: start, queries: token.length };
      watched = start + token.length > promptTokens ? piece : null;
      // Without positions, llama.cpp appends the tokens to sequence 0.
      const batch = {
        n_tokens: token.length,
        token,
        embd: null,
        pos: null,
        n_seq_id: null,
        seq_id: null,
        logits: null,
      };
      model.lib.setThreads(pointer, threadsNow());
      const status: number = native.decode(pointer, batch);
      watched = null;
      if (status !== 0) throw new CallError(`llama.cpp failed with status ${status} while capturing attention.`);
      if (piece.failure !== undefined) throw piece.failure;
      await setImmediate();
    }
    cached = ids;
    return reducer.finish();
  }

  return {
    attend(request) {
      const summary = turn.then(() => capture(request));
      turn = summary.catch(() => {});
      return summary;
    },
    close,
  };
}
