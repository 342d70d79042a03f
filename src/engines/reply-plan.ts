import type { EngineRequest, EngineResult, Segment } from "../core/engine.ts";
import { seeded } from "../random.ts";
import type { Chat, EncodedPrompt } from "./chat.ts";
import { Reply } from "./reply.ts";
import type { Sampling } from "./sampler.ts";
import { encodeContinuation } from "./tokenizer.ts";

/** A model that has written this much white space and no tag is not going to think. */
const MAX_BYTES_BEFORE_THINKING = 64;

/** One thing that a plan needs from the model. */
export type Step = {
  /** The whole sequence so far. Valid until the step is answered. */
  readonly tokens: readonly number[];
  /** How many of `tokens` are as in the last step, so that their cache entries still hold. Never all of them. */
  readonly keep: number;
  /** True until the model has written something: `tokens` then follow from the request alone. */
  readonly given: boolean;
} & (
  | /** Answered with `pickToken` on the logits after the last token. */
  { readonly kind: "sample"; readonly sampling: Sampling }
  /** Answered with the sum of `logProbability` over `targets`, which follow the last `targets.length` tokens in turn. */
  | { readonly kind: "score"; readonly targets: readonly number[] }
);

/** The engine adds what only it knows. */
export type PlanResult = Omit<EngineResult, "evaluatedTokens" | "reusedTokens">;

type Steps<Result> = Generator<Step, Result, number>;

/** Ends the plan early. */
class Limit {
  readonly windowFull: boolean;
  constructor(windowFull: boolean) {
    this.windowFull = windowFull;
  }
}

class PlanRun {
  readonly #chat: Chat;
  readonly #prompt: EncodedPrompt;
  readonly #request: EngineRequest;
  readonly #window: number;
  readonly #sampling: Sampling;
  readonly #reply: Reply;
  readonly #logprobs: number[] = [];
  /** Text that is not tokens yet. Neighbouring pieces are tokenised together, as the model would have written them. */
  #pending = "";
  #generated = 0;
  #endTokenId: number | undefined;
  /** Where the thinking is in the reply, and what it cost; `end` is null until it has closed. */
  #thought: { start: number; end: number | null; tokens: number } | null = null;

  constructor(chat: Chat, prompt: EncodedPrompt, request: EngineRequest, window: number) {
    this.#chat = chat;
    this.#prompt = prompt;
    this.#request = request;
    this.#window = window;
    this.#sampling = { temperature: request.temperature, random: seeded("sample", request.seed) };
    this.#reply = new Reply(chat, prompt);
  }

  *run(): Steps<PlanResult> {
    if (this.#leastLength() > this.#window) return this.#result("overflow", true);
    try {
      yield* this.#follow(this.#request.plan);
      return this.#result("end", false);
    } catch (error) {
      if (error instanceof Limit) return this.#result("length", error.windowFull);
      throw error;
    }
  }

  /** The longest that the sequence gets if the model writes one token and no more. */
  #leastLength(): number {
    const count = (text: string) => encodeContinuation(this.#chat.tokenizer, text).length;
    let length = this.#prompt.ids.length;
    let longest = length;
    for (const segment of this.#request.plan) {
      if (segment.kind === "forced") length += count(segment.text);
      const extra = segment.kind === "score" ? count(segment.lead ?? "") + count(segment.text) : 0;
      longest = Math.max(longest, length + (segment.kind === "generate" ? 1 : extra));
    }
    return longest;
  }

  *#follow(plan: readonly Segment[]): Steps<void> {
    const [first] = plan;
    const free = first?.kind === "generate" && (first.stop ?? []).length === 0;
    const { state, tags } = this.#prompt.thinking;
    let ended = false;
    if (state === "open") this.#thought = { start: 0, end: null, tokens: 0 };
    else if (state === "possible" || free) {
      ended = yield* this.#awaitOpening();
      if (this.#thought === null && !free) {
        this.#reply.cut(0);
        this.#generated = 0;
      }
    }
    if (this.#thought !== null) {
      const end = yield* this.#generate([tags.close], this.#thought.start);
      if (end === null) return;
      this.#thought = { ...this.#thought, end, tokens: this.#generated };
      if (!free && this.#reply.size === end + Buffer.byteLength(tags.close)) this.#pending = tags.gap;
    }
    for (const segment of free && ended ? plan.slice(1) : plan) {
      if (segment.kind === "forced") this.#pending += segment.text;
      else if (segment.kind === "score") yield* this.#score(segment.lead ?? "", segment.text);
      else {
        this.#flush();
        const at = yield* this.#generate(segment.stop ?? [], this.#reply.size);
        if (at !== null) this.#pending = this.#reply.cut(at);
      }
    }
    this.#flush();
  }

  /** Generates until it is clear whether the reply opens with thinking. True if the turn ended first. */
  *#awaitOpening(): Steps<boolean> {
    const { open } = this.#prompt.thinking.tags;
    while (this.#reply.size < MAX_BYTES_BEFORE_THINKING && open.startsWith(this.#reply.text().trimStart())) {
      if (this.#reply.text().trimStart() === open) break;
      if (!(yield* this.#next())) return true;
    }
    if (this.#reply.text().trimStart().startsWith(open)) {
      this.#thought = { start: this.#reply.find(Buffer.from(open), 0) + Buffer.byteLength(open), end: null, tokens: 0 };
    }
    return false;
  }

  /** Generates until one of `stops` starts at or after `from`, and says where; null when the turn ends first. */
  *#generate(stops: readonly string[], from: number): Steps<number | null> {
    const needles = stops.filter((stop) => stop !== "").map((stop) => Buffer.from(stop));
    for (;;) {
      const searched = this.#reply.size;
      if (!(yield* this.#next())) return null;
      if (needles.length === 0) continue;
      const found = needles
        .map((needle) => this.#reply.find(needle, Math.max(from, searched - needle.length + 1)))
        .filter((at) => at >= 0);
      if (found.length > 0) return Math.min(...found);
    }
  }

  /** Generates one token. False if it ends the turn. */
  *#next(): Steps<boolean> {
    const { tokens } = this.#reply;
    if (this.#generated >= this.#request.maxTokens) throw new Limit(false);
    if (tokens.length >= this.#window) throw new Limit(true);
    const keep = Math.min(this.#reply.unchanged, tokens.length - 1);
    const token = yield { kind: "sample", tokens, keep, given: this.#generated === 0, sampling: this.#sampling };
    this.#reply.unchanged = tokens.length;
    this.#endTokenId = this.#chat.tokenizer.isEnd(token) ? token : undefined;
    if (this.#endTokenId !== undefined) return false;
    this.#generated++;
    this.#reply.addToken(token);
    return true;
  }

  *#score(lead: string, text: string): Steps<void> {
    this.#flush();
    const reply = this.#reply;
    const targets = lead === "" ? reply.encode(text) : encodeContinuation(this.#chat.tokenizer, text);
    const context = reply.tokens.concat(reply.encode(lead));
    if (context.length + targets.length > this.#window) throw new Limit(true);
    if (targets.length === 0) {
      this.#logprobs.push(0);
      return;
    }
    const tokens = context.concat(targets.slice(0, -1));
    const keep = Math.min(reply.unchanged, context.length - 1);
    this.#logprobs.push(yield { kind: "score", tokens, keep, given: this.#generated === 0, targets });
    reply.unchanged = reply.tokens.length;
  }

  #flush(): void {
    const ids = this.#reply.encode(this.#pending);
    if (this.#reply.tokens.length + ids.length > this.#window) throw new Limit(true);
    this.#reply.addText(this.#pending, ids);
    this.#pending = "";
  }

  #result(stop: PlanResult["stop"], windowFull: boolean): PlanResult {
    const reply = this.#reply;
    const thought = this.#thought;
    const closeBytes = Buffer.byteLength(this.#prompt.thinking.tags.close);
    const afterThought = thought?.end == null ? "" : reply.text(thought.end + closeBytes).trimStart();
    return {
      raw: reply.text(),
      text: thought === null ? reply.text() : afterThought,
      thinking: thought === null ? "" : reply.text(thought.start, thought.end ?? reply.size).trim(),
      stop,
      windowFull,
      ...(stop === "end" && this.#endTokenId !== undefined && { endTokenId: this.#endTokenId }),
      logprobs: this.#logprobs,
      promptTokens: this.#prompt.ids.length,
      outputTokens: this.#generated,
      thinkingTokens: thought === null ? 0 : thought.end === null ? this.#generated : thought.tokens,
      tokens: {
        promptIds: this.#prompt.ids,
        replyIds: reply.ids,
        replyOffsets: reply.offsets,
        promptSpans: this.#prompt.tokenSpans,
      },
    };
  }
}

/**
 * Follows a request's plan, thinking first if the model does. It yields what it needs from the model and is resumed
 * with the answer, so an engine can interleave any number of plans. `window` bounds prompt plus reply.
 */
export function followPlan(chat: Chat, request: EngineRequest, window: number): Steps<PlanResult> {
  return new PlanRun(chat, chat.encodePrompt(request.messages, request.thinking), request, window).run();
}
