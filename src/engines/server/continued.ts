import type { EngineRequest, EngineResult } from "../../core/engine.ts";
import { Limit } from "../reply-plan.ts";
import { templateInput, thinkingStart } from "../template-facts.ts";
import { closingAfter, replyParts, splitThinking, writtenThinking } from "../thinking.ts";
import { excessTokens, isTooLong } from "./client.ts";
import type { Generation, ServerReply } from "./dialect.ts";
import type { Behaviour } from "./probe.ts";
import { OVERFLOW } from "./result.ts";
import type { TextApi } from "./text-api.ts";

/** Under a smaller budget the model could not be seen to open its thinking, so an empty one is written for it. */
const OPENING_TOKENS = 8;

/** The prompt as the server's chat API would make it, and where it leaves the model. */
async function renderPrompt(api: TextApi, behaviour: Behaviour, request: EngineRequest) {
  const prompt = await api.render(templateInput(behaviour.facts, request.messages, request.thinking, request.effort));
  const tail = prompt.split(request.messages.at(-1)?.content.trim() || prompt).at(-1) ?? "";
  const format = behaviour.facts.format ?? (behaviour.thinking === "never" ? undefined : behaviour.start.format);
  return { prompt, start: thinkingStart(format, tail) };
}

/** Gives a limit as a value, and lets any other error pass. */
function asLimit(error: unknown): Limit {
  if (error instanceof Limit) return error;
  throw error;
}

/** Follows a reply plan on a server, with one request for each generated or scored segment. */
export async function continueReply(
  api: TextApi,
  behaviour: Behaviour,
  window: number,
  request: EngineRequest & Pick<Generation, "isStuck">,
): Promise<EngineResult> {
  const { prompt, start } = await renderPrompt(api, behaviour, request);
  const { format, state } = start;
  const { plan, maxTokens, thinkingBudget } = request;
  const promptTokens = (await api.tokenize(prompt)).length;
  const logprobs: number[] = [];
  const replies: ServerReply[] = [];
  let raw = "";
  let outputTokens = 0;
  let thinkingTokens = 0;
  let budgetReached = false;
  /** Where the plan's own text starts in `raw`; undefined until the thinking has closed. */
  let planStart: number | undefined;

  /** Adds the model's text to the reply. True if `most` tokens ended it; any other limit ends the plan. */
  async function generate(stop: readonly string[], most = Number.POSITIVE_INFINITY): Promise<boolean> {
    const ids = await api.tokenize(prompt + raw);
    const [allowed, room] = [maxTokens - outputTokens, window - ids.length];
    const limit = Math.min(most, allowed, room);
    if (limit <= 0) throw new Limit(allowed > 0);
    // With one seed, every segment would be sampled with the same random numbers.
    const seed = (request.seed + replies.length) % 2 ** 31;
    // A thinking budget ends a loop by itself, and an answer follows.
    const isStuck = Number.isFinite(most) ? undefined : request.isStuck;
    let reply: ServerReply;
    try {
      reply = await api.complete(ids, { ...request, seed, stop, maxTokens: limit, isStuck }, format);
    } catch (error) {
      if (!isTooLong(error)) throw error;
      // The server's window is smaller than it said. Some versions also refuse a request that fills it exactly.
      const excess = excessTokens(error) ?? limit;
      window = ids.length + limit - Math.max(1, excess);
      if (window <= ids.length && replies.length === 0) throw error;
      return generate(stop, most);
    }
    replies.push(reply);
    raw += reply.content;
    outputTokens += reply.outputTokens ?? 0;
    if (reply.finish !== "length") return false;
    if (reply.looped) throw new Limit(false);
    if (limit === most && (reply.outputTokens ?? most) >= most) return true;
    throw new Limit(outputTokens < maxTokens);
  }

  /** False if the turn ended inside the thinking. */
  async function think(): Promise<boolean> {
    if (thinkingBudget !== undefined && thinkingBudget < (state === "open" ? 1 : OPENING_TOKENS)) {
      raw = (state === "open" ? "" : format.open) + format.pad + format.close + format.gap;
      budgetReached = true;
      return true;
    }
    // Where a stop string would look like the end of the turn, the model runs on past the closing mark.
    const tellsStop = behaviour.sample?.matchedStop !== undefined;
    const ended = await generate(tellsStop ? [format.close] : [], thinkingBudget).catch(asLimit);
    if (replies.at(-1)?.matchedStop === format.close) raw += format.close;
    const closing = format.closing.exec(raw);
    const opened = splitThinking(raw, start).unfinished;
    if (closing || !opened) {
      raw = closing ? raw.slice(0, closing.index + closing[0].length) : "";
      outputTokens = (await api.tokenize(prompt + raw)).length - promptTokens;
    }
    thinkingTokens = outputTokens;
    if (closing) raw += format.gap;
    else if (!opened) raw = writtenThinking("", start);
    else if (ended instanceof Limit) throw ended;
    else if (!ended) return false;
    else [raw, budgetReached] = [raw + closingAfter(raw, format) + format.gap, true];
    return true;
  }

  async function score(lead: string, text: string): Promise<number> {
    const context = await api.tokenize(prompt + raw + lead);
    const whole = await api.tokenize(prompt + raw + lead + text);
    // Where the text would merge with the token before it, it is tokenised alone, as the local engine does.
    const ids = context.every((id, at) => whole[at] === id) ? whole : context.concat(await api.tokenize(text));
    if (ids.length >= window) throw new Limit(true);
    if (api.logprobs === undefined) throw new Error("This server does not score text");
    return (await api.logprobs(ids, context.length)).reduce((sum, value) => sum + value, 0);
  }

  async function follow(): Promise<void> {
    const thinks = request.thinking && (state === "open" || state === "possible");
    if (request.givenThinking !== undefined || !thinks) raw = writtenThinking(request.givenThinking ?? "", start);
    else if (!(await think())) return;
    planStart = raw.length;
    for (const segment of plan) {
      if (segment.kind === "forced") raw += segment.text;
      else if (segment.kind === "score") logprobs.push(await score(segment.lead ?? "", segment.text));
      else await generate([...(segment.stop ?? []), ...(state === "unexpected" ? [] : format.ends)]);
    }
  }

  const forced = plan.flatMap((segment) => (segment.kind === "forced" ? [segment.text] : []));
  const given = (request.givenThinking ?? "") + forced.join("");
  if ((given === "" ? promptTokens : (await api.tokenize(prompt + given)).length) >= window) return OVERFLOW;
  const limit = await follow().catch(asLimit);
  const parts = replyParts(raw, start, forced.length > 0 ? planStart : undefined);
  const reusedTokens = replies[0]?.cachedTokens ?? null;
  return {
    ...parts,
    stop: limit ? "length" : "end",
    windowFull: limit?.windowFull ?? false,
    ...(budgetReached ? { budgetReached } : {}),
    logprobs,
    promptTokens,
    outputTokens,
    thinkingTokens: parts.thinking === "" ? 0 : thinkingTokens,
    evaluatedTokens: reusedTokens === null ? null : (replies[0]?.promptTokens ?? promptTokens) - reusedTokens,
    reusedTokens,
    tokens: null,
  };
}
