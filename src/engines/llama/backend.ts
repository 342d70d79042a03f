/** What the scheduler and the two bindings to llama.cpp have in common. */
import { CallError, CotlabError } from "../../errors.ts";
import type { LogitQuery } from "../sampler.ts";
import type { Tokenizer } from "../tokenizer.ts";
import type { Libllama, Pointer } from "./libllama.ts";
import type { SequenceState } from "./sequence-state.ts";
import type { Tuning } from "./tuning.ts";

/** An allocation failed, which it may not with fewer layers on the GPU. */
export class NoRoom extends CallError {}

/** llama.cpp's own limit on the sequences of one context. */
export const MAX_SLOTS = 256;

/** llama.cpp rounds a KV cache's length up to a multiple of this. */
export const CACHE_PADDING = 256;

export const padded = (tokens: number): number => Math.ceil(tokens / CACHE_PADDING) * CACHE_PADDING;

export const sum = <Item>(items: readonly Item[], of: (item: Item) => number): number =>
  items.reduce((total, item) => total + of(item), 0);

/** The largest size up to `most` that passes a test which all smaller ones pass too; 0 if none does. */
export function largest(most: number, passes: (size: number) => boolean): number {
  let found = 0;
  for (let limit = most; found < limit; ) {
    const middle = Math.ceil((found + limit) / 2);
    if (passes(middle)) found = middle;
    else limit = middle - 1;
  }
  return found;
}

/** The size of a context. Every slot holds one sequence. */
export interface Shape {
  readonly slots: number;
  /** Tokens in each slot's KV cache; or, if that is `unified`, in the one that they share. */
  readonly capacity: number;
  readonly unified: boolean;
  /** Whether sliding-window layers keep only their window. */
  readonly windowed: boolean;
}

export interface Plan extends Shape {
  /** Calls run in this many slots. The rest are spare. */
  readonly width: number;
  /** How much of the model is on the GPU: see `placementAt`. */
  readonly level: number;
}

/** What the work asks of a context, in tokens but for `width`. */
export interface Demand {
  readonly width: number;
  /** What the longest sequence needs now, what each should get, and what all may have together. */
  readonly need: number;
  readonly capacity: number;
  readonly total: number;
  /** What a running call usually shares with others, and what it holds beside that. */
  readonly shared: number;
  readonly own: number;
}

/** The most outputs that one chunk asks for. Each has 4 bytes of logits for every token of the vocabulary. */
export const MAX_CHUNK_OUTPUTS = 32;

/** Consecutive tokens of one sequence. */
export interface Chunk {
  readonly sequence: number;
  /** The position of the first token. */
  readonly start: number;
  readonly tokens: readonly number[];
  /** How many copies of the last token follow them, to be removed again. */
  readonly padding?: number;
  /** One for each of the last tokens. */
  readonly queries: readonly LogitQuery[];
}

/** The few calls that the scheduler makes to llama.cpp. One at a time. */
export interface Context {
  /**
   * Evaluates the chunks as one batch, and answers their queries in order; NaN where the logits are no numbers. Rejects if
   * the context is no longer usable. Unless the cache is unified and the model can rewind, the chunks must be of
   * neighbouring slots and, with their padding, equally long.
   */
  evaluate(chunks: readonly Chunk[]): Promise<number[]>;
  /** Shortens a slot to `length` and says how long it is now: shorter still where that cannot be done. */
  truncate(slot: number, length: number, checkpoint?: ArrayBuffer): Promise<number>;
  /** A recurrent model's state as it is now, which lets `truncate` come back to this length, in a copy of the slot too. */
  checkpoint?(slot: number): ArrayBuffer | null;
  /** Replaces one slot's cache with another's. */
  copy?(from: number, to: number): void;
  /** A slot's cache, for `restore` into an empty slot of any context. Null when it cannot be had exactly. */
  save?(slot: number, length: number): SequenceState | null;
  restore?(slot: number, saved: SequenceState): boolean;
  close(): Promise<void>;
}

export interface WeightsOptions {
  readonly threads: number;
  readonly gpuLayers: number;
  /** The experts of this many layers, the first ones, stay in main memory. */
  readonly cpuExpertLayers: number;
  /** Whether the whole model is on the GPU. */
  readonly onDevice: boolean;
  readonly canRewind: boolean;
  readonly tuning: Tuning;
}

/** A model's weights, in one placement. */
export interface Weights {
  /** Null unless libllama loaded them. */
  readonly pointer: Pointer | null;
  /** Valid until `close`. */
  tokenizer(): Tokenizer;
  /** Whether a sequence in a unified cache pays only for its own tokens. */
  suitsUnified(): boolean;
  /** Null when there is not enough memory. */
  openContext(shape: Shape): Promise<Context | null>;
  close(): Promise<void>;
}

export interface Gpus {
  readonly names: readonly string[];
  /** Bytes, on all of them together. */
  readonly free: number;
  /** Whether their memory is main memory, as on Apple silicon. */
  readonly shared: boolean;
}

/** llama.cpp, loaded into this process. Loading a model rejects with llama.cpp's reason. */
export interface Runtime {
  /** Null when only node-llama-cpp's public API can be used, with the reason in `withoutLibllama`. */
  readonly lib: Libllama | null;
  readonly withoutLibllama: string;
  readonly cpuFeatures: readonly string[];
  /** Those that this build uses, as they are now. */
  gpus(): Promise<Gpus>;
  loadTokenizer(path: string): Promise<Tokenizer>;
  loadWeights(path: string, options: WeightsOptions): Promise<Weights>;
}

/** From the text of `llama_print_system_info`. */
export const cpuFeaturesIn = (systemInfo: string): string[] =>
  systemInfo.split("CPU :")[1]?.match(/\w+(?= = 1)/g) ?? [];

export function loadFailure(path: string, reason: string): CotlabError {
  const fix = /alloc|memory/i.test(reason)
    ? "Use a smaller model or quantisation."
    : /unknown model architecture/.test(reason)
      ? "It is newer than this llama.cpp. Serve it with a newer llama-server, and give that address as the model."
      : "Download or convert it again.";
  return new CotlabError(`llama.cpp cannot load ${path}: ${reason.split("\n")[0]}\n${fix}`);
}

/** A loaded model, and what the machine allows it. */
export interface Backend {
  /** The longest sequence: prompt plus reply. */
  readonly window: number;
  readonly tuning: Tuning;
  /** What a batch's pass over the weights costs, in units of one token attending to one cached token. */
  readonly batchCost: number;
  /** False for a recurrent model, which cannot take a token back. */
  readonly canRewind: boolean;
  /** Whether a reply is the same whatever it is evaluated with, so that a lost cache must be rebuilt as it was made. */
  readonly exact: boolean;
  /** The size of a sequence's saved state. */
  sequenceBytes(tokens: number): number;
  /** Main memory that is free now, while `swapped` bytes of caches are kept there. */
  freeBytes(swapped: number): number;
  /** What `open` would try first, by the memory that was free when it was last called. */
  plan(demand: Demand): Plan | null;
  /** Moves layers as needed, and opens the best context that memory allows; null if none. No other may be open. */
  open(demand: Demand, swapped: number): Promise<{ plan: Plan; context: Context } | null>;
  /** For when a batch finds no memory. False if the GPU has no layers left. No context may be open. */
  moveLayersOff(): Promise<boolean>;
}
