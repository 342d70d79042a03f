import { CallError, messageOf } from "../../errors.ts";
import { fromHalves } from "../../models/half.ts";
import { ELEMENT, type Port } from "../../models/onnx-graph.ts";
import type { CacheSlot, Layout } from "./layout.ts";
import type { Session, Tensor, TensorClass } from "./ort.ts";

/**
 * Tokens per prefill chunk. Chunks start at multiples of this and only whole ones are reused, so the arithmetic, and with
 * it the reply, does not depend on what ran before. It also bounds the logits, which the graph gives for every token.
 */
const CHUNK_TOKENS = 64;

export interface Chunk {
  /** The position of its first token. */
  readonly start: number;
  readonly length: number;
  readonly outputs: Readonly<Record<string, Tensor>>;
}

const WIDTH = { float32: 4, float16: 2 } as const;

function bytesOf({ data }: Tensor): Uint8Array {
  if (Array.isArray(data)) throw new CallError("The graph gives text where it should give numbers.");
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

/** Values `from` up to `to` of a float32 or float16 tensor. */
export function floatsOf(tensor: Tensor, from = 0, to = tensor.size): Float32Array {
  const { buffer, byteOffset } = bytesOf(tensor);
  if (tensor.type === "float16") return fromHalves(new Uint16Array(buffer, byteOffset + 2 * from, to - from));
  if (tensor.type === "float32") return new Float32Array(buffer, byteOffset + 4 * from, to - from);
  throw new CallError(`The graph gives ${tensor.type} where it should give float32 or float16.`);
}

/** From Node 24 on, the library wraps float16 data in a `Float16Array`, which its own native side cannot read. */
function feedable(tensor: Tensor | undefined): Tensor | undefined {
  if (tensor?.type !== "float16") return tensor;
  const { buffer, byteOffset } = bytesOf(tensor);
  return Object.create(tensor, { data: { value: new Uint16Array(buffer, byteOffset, tensor.size) } });
}

export function outputOf({ outputs }: Chunk, name: string): Tensor {
  const tensor = outputs[name];
  if (!tensor) throw new CallError(`The graph gave no ${name}.`);
  return tensor;
}

/** One sequence of tokens with its KV cache, in a loaded graph. */
export class Sequence {
  readonly session: Session;
  readonly #Tensor: TensorClass;
  readonly #layout: Layout;
  /** Optimum's older merged graphs take a whole prompt or one token, and nothing in between. */
  readonly #merged: boolean;
  #tokens: number[] = [];
  #past: Tensor[];
  /** How many of the tokens were evaluated in whole chunks. */
  #whole = 0;

  constructor(session: Session, Tensor: TensorClass, layout: Layout) {
    this.session = session;
    this.#Tensor = Tensor;
    this.#layout = layout;
    this.#merged = layout.inputs.some(({ name }) => name === "use_cache_branch");
    this.#past = layout.cache.map((slot) => this.#cacheTensor(slot, new ArrayBuffer(0), 0));
  }

  /** How many of `tokens`, at most `limit`, another request has left in the cache. */
  reusable(tokens: readonly number[], limit: number): number {
    let shared = 0;
    while (shared < Math.min(limit, this.#whole) && tokens[shared] === this.#tokens[shared]) shared++;
    return shared - (shared % CHUNK_TOKENS);
  }

  /** Keeps the first `keep` tokens and evaluates the rest of `tokens`. Logits come for positions from `logitsFrom` on. */
  async *evaluate(
    tokens: readonly number[],
    keep: number,
    logitsFrom: number,
    extra: readonly string[] = [],
  ): AsyncGenerator<Chunk> {
    this.#truncate(keep);
    for (let start = keep; start < tokens.length; start = this.#tokens.length) {
      const ids = tokens.slice(start, this.#chunkEnd(start));
      const logits = Math.min(ids.length, start + ids.length - logitsFrom);
      const { inputs, cache } = this.#layout;
      const feeds = Object.fromEntries([
        ...inputs.map((port) => [port.name, this.#feed(port, ids, start, Math.max(1, logits))]),
        ...cache.map(({ input }, index) => [input, feedable(this.#past[index])]),
      ]);
      const fetches = [...cache.map(({ output }) => output), ...(logits > 0 ? ["logits"] : []), ...extra];
      const outputs = await this.session.run(feeds, fetches).catch((error: unknown) => {
        throw new CallError(`ONNX Runtime failed at token ${start}: ${messageOf(error).replace(/\s+/g, " ")}`);
      });
      const chunk = { start, length: ids.length, outputs };
      const past = cache.map(({ output }) => outputOf(chunk, output));
      if (past.some(({ dims }) => dims[2] !== start + ids.length)) {
        throw new CallError(
          "The graph's cache does not grow by one place for each token. Export it with a dynamic cache.",
        );
      }
      this.#past = past;
      this.#tokens = this.#tokens.concat(ids);
      if (!this.#merged && start === this.#whole && ids.length === CHUNK_TOKENS) this.#whole += CHUNK_TOKENS;
      yield chunk;
    }
  }

  #chunkEnd(start: number): number {
    if (this.#merged) return start === 0 ? Number.POSITIVE_INFINITY : start + 1;
    return start - (start % CHUNK_TOKENS) + CHUNK_TOKENS;
  }

  #feed({ name, element, shape }: Port, ids: readonly number[], start: number, logits: number): Tensor {
    const Tensor = this.#Tensor;
    const single = shape.length === 0 ? [] : [1];
    const integers = (values: readonly number[], dims = [1, values.length]): Tensor => {
      if (element === ELEMENT.bool) return new Tensor("bool", Uint8Array.from(values), dims);
      if (element === ELEMENT.int32) return new Tensor("int32", Int32Array.from(values), dims);
      return new Tensor("int64", BigInt64Array.from(values, BigInt), dims);
    };
    if (name === "input_ids") return integers(ids);
    if (name === "attention_mask") return integers(new Array(start + ids.length).fill(1));
    if (name === "position_ids") return integers(ids.map((_, index) => start + index));
    return integers([name === "use_cache_branch" ? Number(start > 0) : logits], single);
  }

  #cacheTensor({ type, heads, size }: CacheSlot, buffer: ArrayBuffer, length: number): Tensor {
    const data = type === "float16" ? new Uint16Array(buffer) : new Float32Array(buffer);
    return new this.#Tensor(type, data, [1, heads, length, size]);
  }

  #truncate(keep: number): void {
    const had = this.#tokens.length;
    if (keep === had) return;
    this.#past = this.#layout.cache.map((slot, index) => {
      const row = slot.size * WIDTH[slot.type];
      const past = this.#past[index];
      const kept = new Uint8Array(slot.heads * keep * row);
      for (let head = 0; past && head < slot.heads; head++) {
        kept.set(bytesOf(past).subarray(head * had * row, (head * had + keep) * row), head * keep * row);
      }
      return this.#cacheTensor(slot, kept.buffer, keep);
    });
    this.#tokens = this.#tokens.slice(0, keep);
    this.#whole = Math.min(this.#whole, keep - (keep % CHUNK_TOKENS));
  }
}

export const cacheBytesPerToken = ({ cache }: Layout): number =>
  cache.reduce((sum, { heads, size, type }) => sum + heads * size * WIDTH[type], 0);
