import type { Sampling } from "../../core/sampling.ts";
import type { TemplateInput, Variables } from "../jinja.ts";
import type { Call } from "./exchange.ts";

/** A server's reply, whichever API it came through. A count is absent where the server gave none. */
export interface ServerReply {
  readonly content: string;
  /** Thinking that the server has taken out of the content. */
  readonly reasoning: string;
  /** The finish reason, as the server names it. */
  readonly finish: string;
  /** True when a loop, and no limit, ended it. */
  readonly looped?: boolean;
  /** The stop string or token that ended it; null for another ending. Absent where the server does not tell. */
  readonly matchedStop?: string | number | null;
  /** The model that the server says has answered. */
  readonly model?: string;
  readonly promptTokens?: number;
  readonly outputTokens?: number;
  readonly thinkingTokens?: number;
  readonly cachedTokens?: number;
}

/** How to generate one reply. */
export interface Generation extends Sampling {
  readonly temperature: number;
  readonly seed: number;
  /** Undefined lets the reply fill the window. */
  readonly maxTokens: number | undefined;
  readonly stop: readonly string[];
  /** Has the reply streamed, and ends it when this is true of its text so far. */
  readonly isStuck?: (text: string) => boolean;
}

export interface ChatRequest extends Generation {
  readonly messages: TemplateInput["messages"];
  readonly thinking: boolean;
  readonly effort?: string;
  /** For the chat template. Undefined where it has nothing to set. */
  readonly variables?: Variables;
}

/** One chat API. */
export type Dialect = (request: ChatRequest) => Call<ServerReply>;
