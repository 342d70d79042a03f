import type { AttentionRequest, AttentionSummary } from "./attention.ts";
import type { Sampling } from "./sampling.ts";
import type { Message, Span } from "./text.ts";

/** One step of a reply plan. A free reply is a single `generate` with no stop. */
export type Segment =
  /** Written into the reply for the model. */
  | { readonly kind: "forced"; readonly text: string }
  /**
   * Generated until the end-of-turn token or the first `stop` string, neither of which stays in the reply. The plan
   * then goes on; only the token limit and the window end it early.
   */
  | { readonly kind: "generate"; readonly stop?: readonly string[] }
  /** The log-probability of `text` after the reply so far and `lead`. Neither stays in the reply. */
  | { readonly kind: "score"; readonly lead?: string; readonly text: string };

/** How far an unfinished call has come. These are stored, so a change to the steps of a plan must clear them. */
export interface PartialReply {
  /** Each token that the model has chosen and each score that it has given, in order. */
  readonly answers: readonly number[];
  /** The sampler's random stream after them. */
  readonly randomState: readonly number[];
}

export interface EngineRequest extends Sampling {
  readonly messages: readonly Message[];
  /** A model that thinks does so first, and the plan starts when it has finished. */
  readonly plan: readonly Segment[];
  /** 0 is greedy. */
  readonly temperature: number;
  /** An unsigned 31-bit integer. */
  readonly seed: number;
  /** Generated tokens over the whole plan, thinking included. */
  readonly maxTokens: number;
  /** Whether a model that can think should. */
  readonly thinking: boolean;
  /** After this many tokens the thinking is closed for the model, which then answers. */
  readonly thinkingBudget?: number;
  /** How hard to think: one of the model's `efforts`. It reaches the chat template or the server. */
  readonly effort?: string;
  /** An earlier call's `thinking`, which is written and closed for the model so that it does not think again. */
  readonly givenThinking?: string;
  /**
   * The `replyIds` of this same greedy request under a larger `thinkingBudget`, or none. The thinking is read from them
   * instead of being generated again. They are prefilled, so the answer after them may be rounded differently.
   */
  readonly knownTokens?: readonly number[];
  /** What `onPartial` was last given for this same request. The call goes on from there. */
  readonly partial?: PartialReply;
  /** Ends a greedy reply that is stuck in a loop as if it had reached `maxTokens`, where the engine can. */
  readonly stopLoops?: boolean;
  /** Requests of one group share a long prefix. A preference for the scheduler that never changes a reply. */
  readonly group?: string;
}

/** What an engine with its own tokenizer knows about a call. */
export interface TokenRecord {
  readonly promptIds: readonly number[];
  /** Forced and generated tokens, thinking included, without the end-of-turn token. */
  readonly replyIds: readonly number[];
  /** For each of `replyIds`, where in `raw` it starts. */
  readonly replyOffsets: readonly number[];
  /** The messages' spans, in positions of `promptIds`. */
  readonly promptSpans: readonly Span[];
}

export interface EngineResult {
  /** The whole reply as written, with its thinking and tags. */
  readonly raw: string;
  /** The reply after its thinking: a suffix of `raw`, and empty if the thinking never ended. */
  readonly text: string;
  readonly thinking: string;
  /** `overflow`: the prompt, with the forced text, does not fit. `length`: `maxTokens` or the window ended the reply. */
  readonly stop: "end" | "length" | "overflow";
  /** True when the window, not `maxTokens`, stopped the call, so that a larger one could change it. */
  readonly windowFull: boolean;
  /** True when `thinkingBudget`, not the model, ended the thinking. */
  readonly budgetReached?: boolean;
  /** Natural logarithms, one for each `score` segment that was reached. */
  readonly logprobs: readonly number[];
  /** The counts are null where a server does not report them. */
  readonly promptTokens: number | null;
  /** Generated tokens only, thinking included. */
  readonly outputTokens: number | null;
  readonly thinkingTokens: number | null;
  /** Prompt, forced and scored tokens that were computed for this call. */
  readonly evaluatedTokens: number | null;
  /** Prompt and forced tokens that came from a cache. */
  readonly reusedTokens: number | null;
  readonly tokens: TokenRecord | null;
  /** The end-of-turn token that ended the last generated segment, if one did. `generate` prints it; it is not stored. */
  readonly endTokenId?: number;
}

export interface EngineOptions {
  /** The window: prompt plus reply, per sequence. By default the model's own. */
  readonly context?: number;
  readonly parallel?: number;
  readonly threads?: number;
  /** `auto` (the default), `off`, or a backend's name. */
  readonly gpu?: string;
  /** How many layers go on the GPU. By default as many as leave room for the work's longest sequence. */
  readonly gpuLayers?: number;
}

/** A loaded model. It takes any number of requests at once, and queues and batches them itself. */
export interface Engine {
  /** Recorded with the run: library version, device, threads and the like. */
  describe(): Readonly<Record<string, string | number>>;
  /**
   * Rejects with a `CallError` when this call failed for good. Any other rejection ends the run. An engine that can go
   * on with an unfinished reply calls `onPartial` from time to time.
   */
  complete(request: EngineRequest, onPartial?: (partial: PartialReply) => void): Promise<EngineResult>;
  /** Real attention weights over one prompt and reply. Rejects with the reason where they are not exposed. */
  attend(request: AttentionRequest): Promise<AttentionSummary>;
  /** Frees the weights promptly, and rejects whatever is still in flight. */
  close(): Promise<void>;
}
