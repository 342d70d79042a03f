import type { EngineRequest, EngineResult, Segment } from "../core/engine.ts";
import { randomFrom, seeded } from "../random.ts";
import type { Chat, EncodedPrompt } from "./chat.ts";
import { stuckInLoop } from "./loop.ts";
import { Reply } from "./reply.ts";
import type { LogitQuery, Sampler } from "./sampler.ts";
import { closingAfter, formatsFor, leading, replyParts, type ThinkingFormat, writtenThinking } from "./thinking.ts";
import { encodeContinuation } from "./tokenizer.ts";

/** A model that has written this much and no mark is not going to think. */
const MAX_BYTES_BEFORE_THINKING = 128;
/** No spelling of a closing mark is longer. */
const MAX_CLOSING_BYTES = 160;
const TOKENS_BETWEEN_LOOP_CHECKS = 32;

/** One thing that a plan needs from the model. */
export interface Step {
  /** The whole sequence so far. Valid until the step is answered. */
  readonly tokens: readonly number[];
  /** How many of `tokens` are as in the last step, so that their cache entries still hold. Never all of them. */
  readonly keep: number;
  /** True until the model has written something: `tokens` then follow from the request alone. */
  readonly given: boolean;
  /** One for each of the last tokens: a sample, or a scored text's targets. The step's answer is the sum of theirs. */
  readonly queries: readonly LogitQuery[];
  /** For a score: how many of `tokens` stay in the reply. */
  readonly stays?: number;
}

/** The engine adds what only it knows. */
export type PlanResult = Omit<EngineResult, "evaluatedTokens" | "reusedTokens">;

type Steps<Result> = Generator<Step, Result, number>;

/** Ends the plan early. */
export class Limit {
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
  readonly #sampling: Sampler;
  readonly #reply: Reply;
  readonly #logprobs: number[] = [];
  /** Text that is not tokens yet. Adjacent forced texts are tokenised together, as the model would have written them. */
  #pending = "";
  #generated = 0;
  /** Tokens generated since the last forced text. */
  #consecutive = 0;
  /** The distinct ones among them, for the presence penalty. */
  readonly #seen = new Set<number>();
  /** Where in the reply they start. */
  #runStart = 0;
  #endTokenId: number | undefined;
  /** False once the reply holds a token that the model was asked for. */
  #given = true;
  /** What is left of the request's `knownTokens`, last first. */
  #known: number[];
  /** Where in the reply the thinking and its marks end, and their tokens. Null until the plan itself has started. */
  #thought: { end: number; tokens: number } | null = null;
  #budgetReached = false;

  constructor(chat: Chat, request: EngineRequest, window: number) {
    this.#chat = chat;
    this.#prompt = chat.encodePrompt(request.messages, request.thinking, request.effort);
    this.#request = request;
    this.#window = window;
    const random = request.partial ? randomFrom(request.partial.randomState) : seeded("sample", request.seed);
    this.#sampling = { ...request, random, seen: this.#seen };
    this.#reply = new Reply(chat, this.#prompt);
    this.#known = request.temperature === 0 ? (request.knownTokens ?? []).toReversed() : [];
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
    let length = this.#prompt.ids.length + count(this.#request.givenThinking ?? "");
    let longest = length;
    for (const segment of this.#request.plan) {
      if (segment.kind === "forced") length += count(segment.text);
      const extra = segment.kind === "score" ? count(segment.lead ?? "") + count(segment.text) : 0;
      longest = Math.max(longest, length + (segment.kind === "generate" ? 1 : extra));
    }
    return longest;
  }

  *#follow(plan: readonly Segment[]): Steps<void> {
    const { format, state } = this.#prompt.thinking;
    const ends = state === "unexpected" ? [] : format.ends;
    const start = yield* this.#think(plan[0]);
    if (start === "unfinished") return;
    this.#known = [];
    for (const [index, segment] of plan.entries()) {
      if (segment.kind === "forced") this.#pending += segment.text;
      else if (segment.kind === "score") yield* this.#score(segment.lead ?? "", segment.text);
      else {
        this.#flush();
        const begun = index === 0 && start !== "fresh";
        const stops = [...(segment.stop ?? []), ...ends];
        const at = yield* this.#generate(stops, begun ? 0 : this.#reply.size, begun && start === "ended");
        if (at !== null) this.#pending = this.#reply.cut(at);
      }
    }
    this.#flush();
  }

  /**
   * Everything before the plan. `fresh`: the plan starts here. `begun` and `ended`: the model did not think, and what it
   * wrote is the start or the whole of the plan's first segment. `unfinished`: its turn ended inside the thinking.
   */
  *#think(first: Segment | undefined): Steps<"fresh" | "begun" | "ended" | "unfinished"> {
    const start = this.#prompt.thinking;
    const generates = first?.kind === "generate";
    const { givenThinking } = this.#request;
    if (givenThinking !== undefined) return this.#startPlan(givenThinking);

    let format = start.state === "open" ? start.format : undefined;
    if (format === undefined && (generates || start.state === "possible")) {
      const opening = yield* this.#awaitOpening(generates ? formatsFor(start) : [start.format]);
      if (typeof opening === "object") format = opening;
      else if (generates) {
        this.#thought = { end: 0, tokens: 0 };
        return opening;
      }
    }
    if (format === undefined) {
      this.#reply.cut(0);
      [this.#generated, this.#consecutive, this.#given] = [0, 0, true];
      return this.#startPlan("");
    }

    const closed = yield* this.#awaitClosing(format);
    if (closed === null) return "unfinished";
    const tokens = this.#generated;
    // The model writes the gap after its thinking only in a free reply. Elsewhere it is forced, to keep it out of the answer.
    const free = generates && (first.stop ?? []).length === 0 && !this.#budgetReached;
    if (!free && this.#reply.size === closed) this.#writeMarks(format.gap);
    this.#thought = { end: this.#reply.size + Buffer.byteLength(this.#pending), tokens };
    return "fresh";
  }

  /** Writes thinking for the model, which may be none, and the marks that lead to its answer. */
  #startPlan(thinking: string): "fresh" {
    this.#writeMarks(writtenThinking(thinking, this.#prompt.thinking));
    this.#thought = { end: this.#reply.size + Buffer.byteLength(this.#pending), tokens: 0 };
    return "fresh";
  }

  /** Generates until it is clear whether the reply opens with one of the formats' marks, and gives that format. */
  *#awaitOpening(formats: readonly ThinkingFormat[]): Steps<ThinkingFormat | "begun" | "ended"> {
    const { directClose } = this.#prompt.thinking.format;
    for (;;) {
      const text = this.#reply.text();
      const found = formats.find(({ opening, closing }) => leading(opening, text) || leading(closing, text));
      if (found) return found;
      const started = text.trimStart();
      const undecided =
        formats.some(({ open, close }) => open.trimStart().startsWith(started) || close.startsWith(started)) ||
        // A channel header, such as gpt-oss writes, has too many spellings to match by prefix.
        (directClose !== undefined && /^(<\||to\b)/.test(started));
      if (!undecided || this.#reply.size >= MAX_BYTES_BEFORE_THINKING) return "begun";
      if (!(yield* this.#next())) return "ended";
    }
  }

  /** Generates until the thinking is closed, and says where its mark ends; null when the turn ends first. */
  *#awaitClosing(format: ThinkingFormat): Steps<number | null> {
    const reply = this.#reply;
    for (;;) {
      const from = Math.max(0, reply.size - MAX_CLOSING_BYTES);
      // A mark that counts only at the start of a reply must not match where the tail happens to start.
      const tail = (from > 0 ? "\n" : "") + reply.text(from);
      const found = format.closing.exec(tail);
      if (found) return reply.size - Buffer.byteLength(tail.slice(found.index + found[0].length));
      if (this.#generated >= (this.#request.thinkingBudget ?? Number.POSITIVE_INFINITY)) {
        this.#budgetReached = true;
        this.#writeMarks(closingAfter(tail, format));
        return reply.size;
      }
      // A budget ends a loop by itself, and an answer follows.
      if (!(yield* this.#next(this.#request.thinkingBudget !== undefined))) return null;
    }
  }

  /** Generates until one of `stops` starts at or after `from`, and says where; null when the turn ends first. */
  *#generate(stops: readonly string[], from: number, ended: boolean): Steps<number | null> {
    const needles = stops.filter((stop) => stop !== "").map((stop) => Buffer.from(stop));
    for (let searched = from; ; ) {
      const found = needles
        .map((needle) => this.#reply.find(needle, Math.max(from, searched - needle.length + 1)))
        .filter((at) => at >= 0);
      if (found.length > 0) return Math.min(...found);
      searched = this.#reply.size;
      if (ended || !(yield* this.#next())) return null;
    }
  }

  #isStuck(): boolean {
    const { stopLoops, temperature, messages } = this.#request;
    if (!stopLoops || temperature !== 0 || this.#consecutive % TOKENS_BETWEEN_LOOP_CHECKS !== 0) return false;
    return stuckInLoop(this.#reply.text(this.#runStart), messages);
  }

  /** Generates one token. False if it ends the turn. */
  *#next(mayLoop = false): Steps<boolean> {
    const { tokens } = this.#reply;
    if (this.#consecutive === 0) {
      this.#seen.clear();
      this.#runStart = this.#reply.size;
    }
    if (this.#generated >= this.#request.maxTokens || (!mayLoop && this.#isStuck())) throw new Limit(false);
    if (tokens.length >= this.#window) throw new Limit(true);
    let token = this.#known.pop();
    if (token === undefined) {
      const keep = Math.min(this.#reply.unchanged, tokens.length - 1);
      token = yield { tokens, keep, given: this.#given, queries: [this.#sampling] };
      this.#reply.unchanged = tokens.length;
      this.#endTokenId = this.#chat.tokenizer.isEnd(token) ? token : undefined;
      if (this.#endTokenId !== undefined) return false;
      this.#given = false;
    }
    this.#generated++;
    this.#consecutive++;
    this.#seen.add(token);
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
    const queries = targets.map((target) => ({ target }));
    this.#logprobs.push(yield { tokens, keep, given: this.#given, queries, stays: reply.tokens.length });
    reply.unchanged = reply.tokens.length;
  }

  /** Like forced text, but its control tokens are control tokens. */
  #writeMarks(text: string): void {
    for (const [index, piece] of this.#chat.splitAtControl(text).entries()) {
      if (index % 2 === 0) this.#pending += piece;
      else {
        this.#flush();
        this.#add(piece, this.#chat.tokenizer.encode(piece, true));
      }
    }
  }

  #flush(): void {
    this.#add(this.#pending, this.#reply.encode(this.#pending));
    this.#pending = "";
  }

  #add(text: string, ids: readonly number[]): void {
    if (this.#reply.tokens.length + ids.length > this.#window) throw new Limit(true);
    this.#reply.addText(text, ids);
    if (ids.length > 0) this.#consecutive = 0;
  }

  #parts(): Pick<PlanResult, "raw" | "text" | "thinking" | "thinkingTokens"> {
    const reply = this.#reply;
    const thought = this.#thought;
    const raw = reply.text();
    const planStart = thought === null ? undefined : reply.text(0, Math.min(thought.end, reply.size)).length;
    const forces = this.#request.plan.some(({ kind }) => kind === "forced");
    const parts = replyParts(raw, this.#prompt.thinking, forces ? planStart : undefined);
    if (parts.thinking === "") return { ...parts, thinkingTokens: 0 };
    const answerStart = raw.slice(0, parts.raw.length - parts.text.length).trimEnd().length;
    if (thought !== null && answerStart <= (planStart ?? 0)) return { ...parts, thinkingTokens: thought.tokens };
    // The model closed thinking that it never opened, took it up again, or never ended it.
    const later = reply.offsets.filter((offset) => offset >= answerStart).length;
    return { ...parts, thinkingTokens: this.#generated - later };
  }

  #result(stop: PlanResult["stop"], windowFull: boolean): PlanResult {
    const reply = this.#reply;
    return {
      ...this.#parts(),
      ...(this.#budgetReached && { budgetReached: true }),
      stop,
      windowFull,
      ...(stop === "end" && this.#endTokenId !== undefined && { endTokenId: this.#endTokenId }),
      logprobs: this.#logprobs,
      promptTokens: this.#prompt.ids.length,
      outputTokens: this.#generated,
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
 * with the answer, so an engine can interleave any number of plans. `window` bounds prompt plus reply. The first steps of
 * a request with a `partial` reply are to be answered from that.
 */
export function followPlan(chat: Chat, request: EngineRequest, window: number): Steps<PlanResult> {
  return new PlanRun(chat, request, window).run();
}
