import type { Tokenizer } from "../tokenizer.ts";
import type { Piece } from "./libllama.ts";
import type { SequenceState } from "./sequence-state.ts";

/** The size of a context. Every slot holds one sequence, and has a cache of its own. */
export interface Shape {
  readonly slots: number;
  /** Tokens in each slot. */
  readonly capacity: number;
}

/** The most logits that one piece asks for. Each takes 4 bytes for every token of the vocabulary. */
export const MAX_PIECE_OUTPUTS = 32;

/** The logits after one token, or only the best token where the piece was `greedy`. Valid until the next evaluation. */
export type Output = Float32Array | number;

export interface SlotPiece extends Piece {
  /** Whether the best token would do in place of the logits. */
  readonly greedy: boolean;
}

/** The few calls that the scheduler makes to llama.cpp. One at a time. */
export interface Context {
  /** Evaluates the pieces as one batch, and gives their outputs in order. Rejects if the context is no longer usable. */
  evaluate(pieces: readonly SlotPiece[]): Promise<Output[]>;
  /** Shortens a slot to `length` and says how long it is now: shorter still for a model that cannot step back. */
  truncate(slot: number, length: number): Promise<number>;
  /** Replaces one slot's cache with another's. */
  copy?(from: number, to: number): void;
  /** A slot's cache, for `restore` into an empty slot of another context. Null when it cannot be had exactly. */
  save?(slot: number, length: number): SequenceState | null;
  restore?(slot: number, saved: SequenceState): boolean;
  close(): Promise<void>;
}

/** A loaded model. */
export interface Backend {
  readonly tokenizer: Tokenizer;
  /** Null when there is not enough memory. */
  openContext(shape: Shape): Promise<Context | null>;
}

export interface BackendOptions {
  readonly threads: number;
  readonly gpuLayers: number;
  /** The most tokens in one piece. */
  readonly pieceTokens: number;
  /** False for a recurrent model. */
  readonly canRewind: boolean;
}
