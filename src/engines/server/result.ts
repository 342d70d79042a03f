import type { EngineResult } from "../../core/engine.ts";
import type { ServerReply } from "./dialect.ts";

export const OVERFLOW: EngineResult = {
  raw: "",
  text: "",
  thinking: "",
  stop: "overflow",
  windowFull: true,
  logprobs: [],
  promptTokens: null,
  outputTokens: 0,
  thinkingTokens: 0,
  evaluatedTokens: null,
  reusedTokens: null,
  tokens: null,
};

/** Some servers count the marks of an empty thought as thinking. */
const EMPTY_THINKING_TOKENS = 4;

/** Whether the server counted thinking, which it need not show. */
export const countedThinking = ({ thinkingTokens }: ServerReply): boolean =>
  (thinkingTokens ?? 0) > EMPTY_THINKING_TOKENS;

/**
 * For a reply whose prompt had closed the thinking. vLLM's `deepseek_r1` parser files all of it as thinking, since it
 * has no closing mark.
 */
export const asAnswer = (reply: ServerReply): ServerReply =>
  reply.content === "" && reply.finish === "stop"
    ? { ...reply, content: reply.reasoning, reasoning: "", thinkingTokens: undefined }
    : reply;
