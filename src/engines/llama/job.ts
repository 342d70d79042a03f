import type { EngineRequest, EngineResult, PartialReply } from "../../core/engine.ts";
import type { PlanResult, Step } from "../reply-plan.ts";
import { type Backend, largest, sum } from "./backend.ts";
import type { SequenceState } from "./sequence-state.ts";

/** Prefixes are compared in blocks of this many tokens when the next call is chosen. */
export const BLOCK_TOKENS = 16;

/** A call is given room for this many tokens beyond those that it has, so that it is not preempted at once. */
export const HEADROOM_TOKENS = 256;

/** A preempted call is recomputed, not swapped, if it can have this share of its tokens from another. */
const MOSTLY_SHARED = 0.8;

/** A call keeps a recurrent model's state at this many of the places where other prompts part from its own. */
const MAX_BRANCHES = 2;

/** A partial reply is reported when it has grown by this many tokens, and by this share. A stop loses no more. */
const [PARTIAL_TOKENS, PARTIAL_GROWTH] = [64, 1 / 32];

/** Tokens that another call can start from, and hashes of the prompt that they began as. */
export interface Prefix {
  readonly given: readonly number[];
  readonly hashes: readonly number[];
}

export function sharedLength(a: readonly number[], b: readonly number[], from = 0): number {
  const end = Math.min(a.length, b.length);
  let length = Math.min(from, end);
  while (length < end && a[length] === b[length]) length++;
  return length;
}

/** `sharedLength`, quickly: it takes equal hashes for equal tokens. */
export function roughlyShared(a: Prefix, b: Prefix): number {
  const blocks = largest(
    Math.min(a.hashes.length, b.hashes.length),
    (count) => a.hashes[count - 1] === b.hashes[count - 1],
  );
  return sharedLength(a.given, b.given, blocks * BLOCK_TOKENS);
}

/** A hash of each whole-block prefix. A collision can only worsen the order of calls. */
function prefixHashes(tokens: readonly number[]): number[] {
  const hashes: number[] = [];
  let hash = 0;
  tokens.forEach((token, index) => {
    hash = Math.imul(hash ^ (hash >>> 15) ^ token, 0x9e3779b1) + 1;
    if ((index + 1) % BLOCK_TOKENS === 0) hashes.push(hash >> 1);
  });
  return hashes;
}

/**
 * One call on its way through the scheduler.
 *
 * llama.cpp rounds a sequence's only token in a batch (decode) differently from several (prefill). So each position is
 * assigned to one or the other by the call alone. An `exact` backend evaluates it that way however often it has to.
 */
export class Job implements Prefix {
  readonly id: number;
  readonly maxTokens: number;
  readonly promptTokens: number;
  readonly hashes: readonly number[];
  /** How many calls had left the queue when this one came and when it left, and how many had finished by then. */
  takenBefore = 0;
  order = 0;
  finishedBefore = 0;
  step: Step;
  /** The leading tokens that follow from the request alone. Only their cache entries can serve another call. */
  given: readonly number[] = [];
  /** Its KV cache in main memory, while it is preempted. */
  swapped: { readonly state: SequenceState; readonly length: number; readonly bytes: number } | null = null;
  /** The lengths at which a recurrent model's state is worth keeping. */
  checkpointsAt: number[] = [];
  /** The sum so far of the answers to this step's queries. */
  answer = 0;
  started = false;
  evaluatedTokens = 0;
  reusedTokens = 0;
  /** The most that it can grow to, but for forced text. */
  readonly longest: number;
  readonly #steps: Generator<Step, PlanResult, number>;
  readonly #alone: boolean[] = [];
  /** The answers to the steps so far, and how many of them have been reported. */
  readonly #answers: number[] = [];
  #reported = 0;
  readonly #canRewind: boolean;
  readonly #exact: boolean;
  readonly #hasStops: boolean;

  constructor(
    id: number,
    steps: Generator<Step, PlanResult, number>,
    first: Step,
    request: EngineRequest,
    backend: Backend,
  ) {
    this.id = id;
    this.maxTokens = request.maxTokens;
    this.promptTokens = first.tokens.length;
    this.hashes = prefixHashes(first.tokens);
    this.step = first;
    this.longest = Math.min(backend.window, first.tokens.length + request.maxTokens);
    this.#steps = steps;
    this.#canRewind = backend.canRewind;
    this.#exact = backend.exact;
    this.#hasStops = request.plan.some((segment) => segment.kind === "generate" && segment.stop?.length);
    this.#take(first);
  }

  /** The position of the first token that needs logits. All after it do too. */
  get firstOutput(): number {
    return this.step.tokens.length - this.step.queries.length;
  }

  /** How many tokens may come from another call's cache. A recurrent model must be left two to prefill: see `planPrefill`. */
  get reusable(): number {
    return Math.max(0, Math.min(this.firstOutput, this.step.tokens.length - (this.#canRewind ? 1 : 2)));
  }

  /** The room that the next step needs, with one token for padding. */
  get need(): number {
    return this.step.tokens.length + 1;
  }

  /** The room that it needs for a while. */
  get nearNeed(): number {
    return Math.max(this.need, Math.min(this.longest, this.need + HEADROOM_TOKENS));
  }

  get replyTokens(): number {
    return Math.max(0, this.step.tokens.length - this.promptTokens);
  }

  /** Whether, at this length, most of its tokens could come from one of the `others`. */
  isMostlyShared(others: readonly Prefix[], length: number): boolean {
    return others.some((other) => roughlyShared(other, this) > MOSTLY_SHARED * length);
  }

  /** Whether the token at `position` is evaluated as its sequence's only one in the batch. */
  isAlone(position: number): boolean {
    // Where rounding follows the batch anyway, a job that lost its cache catches up by prefill.
    return this.#alone[position] === true && (this.#exact || position === this.step.tokens.length - 1);
  }

  /** Plans a recurrent model's checkpoints past `from` where they save the `others` the most tokens. */
  branchFrom(others: readonly Prefix[], from: number): void {
    const partings = others.map((other) => Math.min(roughlyShared(this, other), this.reusable, other.given.length - 2));
    const chosen = [from];
    const reached = (parting: number) => Math.max(0, ...chosen.filter((one) => one <= parting));
    const saving = (at: number) => sum(partings, (parting) => (parting < at ? 0 : Math.max(0, at - reached(parting))));
    for (let count = 0; count < MAX_BRANCHES; count++) {
      const ranked = [...new Set(partings)].filter((at) => at > from).map((at) => ({ at, saving: saving(at) }));
      const [best] = ranked.sort((a, b) => b.saving - a.saving);
      if (best !== undefined && best.saving >= BLOCK_TOKENS) chosen.push(best.at);
    }
    this.checkpointsAt.push(...chosen.slice(1));
  }

  /** Answers the step. Returns the result if that was the last. */
  advance(): EngineResult | null {
    const next = this.#steps.next(this.answer);
    this.#answers.push(this.answer);
    this.answer = 0;
    if (next.done) return { ...next.value, evaluatedTokens: this.evaluatedTokens, reusedTokens: this.reusedTokens };
    this.#take(next.value);
    return null;
  }

  /** Gives the steps an earlier run's answers, which leaves the job as if it had lost its cache. Null if it goes on. */
  replay(answers: readonly number[]): EngineResult | null {
    this.#reported = answers.length;
    for (const answer of answers) {
      this.answer = answer;
      const result = this.advance();
      if (result !== null) return result;
    }
    return null;
  }

  /** The reply so far, when it is time to report it again. */
  takePartial(): PartialReply | null {
    const [query] = this.step.queries;
    const isDue = this.#answers.length - this.#reported >= Math.max(PARTIAL_TOKENS, PARTIAL_GROWTH * this.#reported);
    if (!isDue || query === undefined || "target" in query) return null;
    this.#reported = this.#answers.length;
    return { answers: [...this.#answers], randomState: query.random.state() };
  }

  #take(step: Step): void {
    this.step = step;
    if (step.given) this.given = [...step.tokens];
    else if (step.keep < this.given.length) this.given = this.given.slice(0, step.keep);
    const alone = !step.given && step.tokens.length - step.keep === 1;
    this.#alone.length = step.keep;
    for (let position = step.keep; position < step.tokens.length; position++) this.#alone.push(alone);
    if (this.#canRewind) return;
    // Scored text is taken back, and so is a stop string. The reply's last two tokens are then prefilled again.
    if (step.stays !== undefined) this.checkpointsAt = [Math.max(step.keep, step.stays - 2)];
    else this.checkpointsAt = this.#hasStops && !alone ? [step.tokens.length - 2] : [];
  }
}
