import type { EngineResult } from "../../core/engine.ts";
import type { PlanResult, Step } from "../reply-plan.ts";
import { logProbability, pickToken } from "../sampler.ts";
import type { Output } from "./backend.ts";
import type { SequenceState } from "./sequence-state.ts";

/** Prefixes are compared in blocks of this many tokens when the next call is chosen. */
export const BLOCK_TOKENS = 16;

/** Room that a call is expected to need beyond the tokens that it has. The context grows if it needs more. */
const EXPECTED_REPLY_TOKENS = 256;

export function sharedLength(a: readonly number[], b: readonly number[]): number {
  const end = Math.min(a.length, b.length);
  let length = 0;
  while (length < end && a[length] === b[length]) length++;
  return length;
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
 * llama.cpp rounds differently for a sequence's lone token than for several at once. So each position is assigned to
 * one way or the other by the call alone, and is evaluated that way whatever else runs, and however often.
 */
export class Job {
  readonly id: number;
  readonly maxTokens: number;
  readonly hashes: readonly number[];
  step: Step;
  /** The leading tokens that follow from the request alone. Only their cache entries can serve another call. */
  given: readonly number[] = [];
  /** Its cache, while it waits for a slot in a new context. */
  saved: { readonly state: SequenceState; readonly length: number } | null = null;
  started = false;
  evaluatedTokens = 0;
  reusedTokens = 0;
  readonly #steps: Generator<Step, PlanResult, number>;
  readonly #alone: boolean[] = [];
  readonly #longest: number;

  constructor(id: number, steps: Generator<Step, PlanResult, number>, first: Step, maxTokens: number) {
    this.id = id;
    this.maxTokens = maxTokens;
    this.hashes = prefixHashes(first.tokens);
    this.step = first;
    this.#steps = steps;
    this.#longest = first.tokens.length + maxTokens;
    this.#take(first);
  }

  /** How many of the last tokens need logits. */
  get outputs(): number {
    return this.step.kind === "score" ? this.step.targets.length : 1;
  }

  get greedy(): boolean {
    return this.step.kind === "sample" && this.step.sampling.temperature === 0;
  }

  /** The room that the next step needs, with one token for padding. */
  get need(): number {
    return this.step.tokens.length + 1;
  }

  get expectedNeed(): number {
    return Math.max(this.need, Math.min(this.#longest, this.need + EXPECTED_REPLY_TOKENS));
  }

  /** Whether the token at `position` is evaluated as its sequence's only one in the batch. */
  isAlone(position: number): boolean {
    return this.#alone[position] === true;
  }

  /** What the output after the token at `position` adds to the step's answer. */
  read(output: Output, position: number): number {
    const { step } = this;
    if (typeof output === "number") return output;
    if (step.kind === "sample") return pickToken(output, step.sampling);
    return logProbability(output, step.targets.at(position - step.tokens.length) ?? Number.NaN);
  }

  /** Answers the step. Returns the result if that was the last. */
  advance(answer: number): EngineResult | null {
    const next = this.#steps.next(answer);
    if (next.done) return { ...next.value, evaluatedTokens: this.evaluatedTokens, reusedTokens: this.reusedTokens };
    this.#take(next.value);
    return null;
  }

  #take(step: Step): void {
    this.step = step;
    if (step.given) this.given = [...step.tokens];
    else if (step.keep < this.given.length) this.given = this.given.slice(0, step.keep);
    const alone = !step.given && step.tokens.length - step.keep === 1;
    this.#alone.length = step.keep;
    for (let position = step.keep; position < step.tokens.length; position++) this.#alone.push(alone);
  }
}
