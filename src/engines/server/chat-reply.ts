/** A free reply, through the chat API. */
import type { EngineRequest, EngineResult } from "../../core/engine.ts";
import type { Message } from "../../core/text.ts";
import { templateInput } from "../template-facts.ts";
import { replyParts, THINK, type ThinkingStart } from "../thinking.ts";
import { isTooLong } from "./client.ts";
import type { ChatRequest, Generation, ServerReply } from "./dialect.ts";
import type { Served, ServerKind } from "./discover.ts";
import type { Behaviour } from "./probe.ts";
import { asAnswer, countedThinking, OVERFLOW } from "./result.ts";

/** vLLM and SGLang also refuse a prompt that fits, when the token limit does not fit after it. */
const BLAMES_LIMIT = /max_tokens|completion|output tokens/i;
/** These refuse a prompt that does not fit, or cut it to a length that fills the window. */
const NEVER_CUT = new Set<ServerKind>(["vllm", "sglang", "llama-server"]);
/** No server's window is smaller, so a lower prompt count does not mean truncation. */
const SMALLEST_WINDOW = 256;
/** Tokenizers split words, numbers and punctuation apart, but many join one mark to the word after it, as in `,b`. */
const PIECE = /[!-/:-@[-`{-~]?[a-z]+|\d+|[!-/:-@[-`{-~]+/gi;
const LEAST_TOKENS_PER_PIECE = 0.7;

export interface ChatServer {
  readonly served: Served;
  readonly behaviour: Behaviour;
  /** The server's, or `--context` if that is smaller. */
  readonly window: number;
  /** The timeout allows for `maxTokens`, since the request may have no limit. */
  send(request: ChatRequest, maxTokens: number): Promise<ServerReply>;
  warnOnce(message: string): void;
}

/** Whether the server counted fewer tokens than any tokenizer could make of the prompt, and so dropped a part of it. */
function wasTruncated(messages: readonly Message[], promptTokens = 0): boolean {
  if (promptTokens < SMALLEST_WINDOW) return false;
  const pieces = messages.flatMap(({ content }) => content.match(PIECE) ?? []);
  return promptTokens < pieces.length * LEAST_TOKENS_PER_PIECE;
}

/**
 * LM Studio drops the middle turns of a long conversation, and its HTTP API cannot be told not to. It never cuts a
 * single turn, so the same text as one turn is refused, or shows how many tokens there should have been.
 */
async function lostTurns(
  { served, send }: ChatServer,
  request: ChatRequest,
  promptTokens = Number.POSITIVE_INFINITY,
): Promise<boolean> {
  const content = request.messages.map((message) => message.content).join("\n");
  const turns = request.messages.filter(({ role }) => role !== "system").length;
  // No token is shorter than a byte.
  if (served.kind !== "lm-studio" || turns < 2 || Buffer.byteLength(content) < (served.window ?? 0)) return false;
  const whole = await send({ ...request, messages: [{ role: "user", content }], maxTokens: 1 }, 1);
  return promptTokens < (whole.promptTokens ?? 0);
}

/** Thinking that the server took out goes back in `raw`, between the usual tags. */
function partsOf({ content, reasoning }: ServerReply, start: ThinkingStart) {
  if (reasoning === "") return replyParts(content, start);
  return replyParts(THINK.open + reasoning + (content === "" ? "" : THINK.close + content));
}

/** `maxTokens` is undefined when only the window limited the reply. */
function resultOf(reply: ServerReply, start: ThinkingStart, stop: readonly string[], maxTokens?: number): EngineResult {
  const { promptTokens = null, outputTokens = null, cachedTokens = null } = reply;
  const whole = partsOf(reply, start);
  const stops = stop.map((text) => whole.text.indexOf(text)).filter((at) => at >= 0);
  const dropped = whole.text.length - Math.min(whole.text.length, ...stops);
  const cutOff = reply.finish === "length" && stops.length === 0;
  const thought = whole.thinking !== "" || countedThinking(reply);
  return {
    raw: whole.raw.slice(0, whole.raw.length - dropped),
    text: whole.text.slice(0, whole.text.length - dropped),
    thinking: whole.thinking,
    stop: cutOff ? "length" : "end",
    windowFull:
      cutOff && !reply.looped && (maxTokens === undefined || (outputTokens !== null && outputTokens < maxTokens)),
    logprobs: [],
    promptTokens,
    outputTokens,
    thinkingTokens: !thought && outputTokens !== null ? 0 : reply.thinkingTokens || null,
    evaluatedTokens: promptTokens === null || cachedTokens === null ? null : promptTokens - cachedTokens,
    reusedTokens: cachedTokens,
    tokens: null,
  };
}

export async function chatReply(server: ChatServer, request: EngineRequest & Generation): Promise<EngineResult> {
  const { served, behaviour, window, send, warnOnce } = server;
  const { facts } = behaviour;
  const { thinking, effort, stop } = request;
  const { messages, variables } = templateInput(facts, request.messages, thinking, effort);
  const sets = [behaviour.thinking, facts.thinking].includes("optional") || effort !== undefined;
  const asked: ChatRequest = {
    ...request,
    messages,
    variables: sets ? variables : undefined,
    // A server would stop inside the thinking too, so there the reply is cut afterwards.
    stop: thinking ? [] : stop,
  };
  const within = (maxTokens?: number) => send({ ...asked, maxTokens }, request.maxTokens);

  let maxTokens: number | undefined = request.maxTokens;
  let reply = await within(maxTokens).catch((error: unknown) => {
    if (!isTooLong(error) || !BLAMES_LIMIT.test(error.message)) throw error;
    maxTokens = undefined;
    return within();
  });
  const cut = !NEVER_CUT.has(served.kind) && wasTruncated(request.messages, reply.promptTokens);
  if (cut || (await lostTurns(server, asked, reply.promptTokens))) {
    warnOnce(
      `The server cuts long prompts to about ${reply.promptTokens} tokens. They count as overflow; enlarge its window.`,
    );
    return OVERFLOW;
  }
  // The server's window may be larger than --context, or may slide.
  const room = window - (reply.promptTokens ?? 0);
  if (room <= 0) return OVERFLOW;
  // SGLang's own window is a bound on the prompt, which a reply may pass by a few tokens.
  const mayPass = served.kind === "sglang" && window === served.window;
  if ((reply.outputTokens ?? 0) > room && !mayPass) [reply, maxTokens] = [await within(room), undefined];

  if (!thinking && facts.thinking === "optional") reply = asAnswer(reply);
  // Unless the server leaves thinking in the content, content with no mark is an answer if it was not cut off.
  const { format, state } = behaviour.start;
  const opened = thinking && state === "open" && (reply.finish === "length" || behaviour.thinksInContent);
  return resultOf(reply, { format, state: opened ? "open" : "possible" }, stop, maxTokens);
}
