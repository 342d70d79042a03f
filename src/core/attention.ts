import { type Message, SPAN_LABELS, type Span } from "./text.ts";

/** Every token has exactly one of these. Stored summaries index into this list, so it is append-only. */
export const TOKEN_LABELS = ["first_token", "template", ...SPAN_LABELS] as const;
export type TokenLabel = (typeof TOKEN_LABELS)[number];

export function labelIndex(label: TokenLabel): number {
  return TOKEN_LABELS.indexOf(label);
}

/** Whose reply is measured: the model's own, or one that a solver wrote for the same prompt. */
export const TRACES = ["own", "reference"] as const;
export type Trace = (typeof TRACES)[number];

export interface AttentionRequest {
  readonly messages: readonly Message[];
  readonly thinking: boolean;
  /** The whole reply. */
  readonly reply: string;
  /** The tokens that the model really wrote, and where each starts in `reply`. Without them `reply` is tokenised. */
  readonly replyTokens?: { readonly ids: readonly number[]; readonly offsets: readonly number[] };
  readonly replySpans: readonly Span[];
  /** Whose attention `byHead`, `received` and `uniform` average: every reply token's, or only the answer's. */
  readonly queries: "reply" | "answer";
}

export interface AttentionSummary {
  readonly layers: number;
  readonly heads: number;
  readonly promptTokens: number;
  /** Each token's text, prompt then reply. */
  readonly pieces: readonly string[];
  /** Each token's index in `TOKEN_LABELS`. */
  readonly labels: Uint8Array;
  /** Layers × heads × labels: the mean over the queries. Each head's labels sum to 1. */
  readonly byHead: Float32Array;
  /** Reply tokens × labels: the mean over layers and heads. */
  readonly alongReply: Float32Array;
  /** For each token, the attention it got: the mean over queries, layers and heads. */
  readonly received: Float32Array;
  /** For each label, its share if every query attended equally to all that it can see. */
  readonly uniform: readonly number[];
}
