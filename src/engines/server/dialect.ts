import type { EngineRequest } from "../../core/engine.ts";

/** A server's answer, whichever API it came through. A count is null where the server gave none. */
export interface ServerReply {
  readonly content: string;
  /** Thinking that the server has taken out of the content. */
  readonly reasoning: string;
  /** The server's word for why it stopped. */
  readonly finish: string;
  readonly promptTokens: number | null;
  readonly outputTokens: number | null;
  readonly thinkingTokens: number | null;
  readonly cachedTokens: number | null;
}

export interface Ask extends Omit<EngineRequest, "plan" | "maxTokens"> {
  /** Undefined lets the reply fill the window. */
  readonly maxTokens: number | undefined;
  readonly stop: readonly string[];
}

/** One chat API. */
export interface Dialect {
  readonly path: string;
  body(ask: Ask): object;
  /** Undefined when the answer is not a completion. */
  read(json: unknown): ServerReply | undefined;
}
