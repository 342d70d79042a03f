/**
 * Sampling for every local engine, in transformers' order: the presence penalty, the temperature, top-k, top-p, min-p.
 * Each filter sees the distribution that the one before it left. Tokens with equal logits stay or go together.
 */
import type { Sampling } from "../core/sampling.ts";
import { CallError } from "../errors.ts";
import type { Random } from "../random.ts";

/** Tokens in a block. Sampling takes one exponential a block, and on average about this many tries. */
const BLOCK = 64;

/** A block with no logit within this of the best uses that as its upper bound. A million such tokens add six tries. */
const LOOSE_BOUND_NATS = 12;

/** A token this far below the best adds less to the softmax's sum than a logit's own rounding, even a million times. */
const NEGLIGIBLE_NATS = 32;

/** e^-x in steps. With a second-order term for the rest it is good to 1e-7, as logits are, and far faster than `exp`. */
const STEPS_PER_NAT = 128;
const DECAY = Float64Array.from({ length: NEGLIGIBLE_NATS * STEPS_PER_NAT }, (_, at) => Math.exp(-at / STEPS_PER_NAT));

/** The host's first shortlist reaches this far below the best token, and each later one this much further. */
const SHORTLIST_NATS = 6;

/** One reply's settings and state. */
export interface Sampler extends Sampling {
  /** 0 is greedy. */
  readonly temperature: number;
  readonly random: Random;
  /** The tokens that the presence penalty applies to. */
  readonly seen?: ReadonlySet<number>;
}

/** The likeliest tokens of a vocabulary, in any order. */
export interface Shortlist {
  readonly tokens: ArrayLike<number>;
  readonly logits: Float32Array;
  /** No other token has a higher logit. */
  readonly bound: number;
  /** The best token's probability in the whole vocabulary, at the sampler's temperature. */
  readonly bestProbability?: () => number;
}

const hasFilter = ({ topK = 0, topP = 1, minP = 0 }: Sampling): boolean => topK > 0 || topP < 1 || minP > 0;

/** Whether the token follows from the model's logits and the temperature alone. */
export const isPlain = (sampler: Sampler): boolean =>
  !sampler.presencePenalty && (sampler.temperature === 0 || !hasFilter(sampler));

// The casts in this file are on indices that their loops keep in range: a check for each would slow the hottest loops.

/** Throws if the model's output is NaN or infinite. */
export function finite(logit: number): number {
  if (Number.isFinite(logit)) return logit;
  throw new CallError(
    "The model's output is not a number. Its weights may be damaged: try another copy or quantisation.",
  );
}

/** The first of the best tokens from `start` up to `end`, if its logit is above `floor`; else -1. */
function bestAbove(logits: Float32Array, start: number, end: number, floor: number): number {
  let best = -1;
  let top = floor;
  for (let at = start; at < end; at += 8) {
    // Few tokens beat the best so far, and testing eight in a row takes half the time of a plain loop.
    const promising =
      at + 8 > end ||
      (logits[at] as number) > top ||
      (logits[at + 1] as number) > top ||
      (logits[at + 2] as number) > top ||
      (logits[at + 3] as number) > top ||
      (logits[at + 4] as number) > top ||
      (logits[at + 5] as number) > top ||
      (logits[at + 6] as number) > top ||
      (logits[at + 7] as number) > top;
    if (!promising) continue;
    for (let token = at; token < at + 8 && token < end; token++) {
      if ((logits[token] as number) > top) {
        top = logits[token] as number;
        best = token;
      }
    }
  }
  return best;
}

function bestToken(logits: Float32Array): number {
  const best = bestAbove(logits, 0, logits.length, Number.NEGATIVE_INFINITY);
  finite(logits[best] ?? Number.NaN);
  return best;
}

/**
 * An exact sample from the softmax, by rejection: pick a block as if all its tokens were as likely as an upper bound, pick
 * a token in it, and keep it with the ratio of the two. That costs one pass of comparisons, not one of exponentials.
 */
function sampleUnfiltered(logits: Float32Array, { temperature, random }: Sampler): number {
  const tops = new Float64Array(Math.ceil(logits.length / BLOCK));
  let highest = Number.NEGATIVE_INFINITY;
  for (let block = 0; block < tops.length; block++) {
    const floor = highest - LOOSE_BOUND_NATS * temperature;
    const best = bestAbove(logits, block * BLOCK, Math.min(logits.length, (block + 1) * BLOCK), floor);
    const top = best < 0 ? floor : (logits[best] as number);
    tops[block] = top;
    if (top > highest) highest = top;
  }
  finite(highest);
  const cumulative = new Float64Array(tops.length);
  let total = 0;
  for (let block = 0; block < tops.length; block++) {
    total += Math.exp(((tops[block] as number) - highest) / temperature);
    cumulative[block] = total;
  }
  for (;;) {
    const target = random.float() * total;
    let block = 0;
    for (let last = tops.length - 1; block < last; ) {
      const middle = (block + last) >> 1;
      if ((cumulative[middle] as number) > target) last = middle;
      else block = middle + 1;
    }
    const token = block * BLOCK + random.int(0, BLOCK - 1);
    const logit = logits[token] ?? Number.NEGATIVE_INFINITY;
    if (random.float() < Math.exp((logit - (tops[block] as number)) / temperature)) return token;
  }
}

/** The index at which the running sum of `weights` passes the share `uniform` of their total; -1 if none is above 0. */
export function sampleIndex(weights: ArrayLike<number>, uniform: number): number {
  let total = 0;
  for (let index = 0; index < weights.length; index++) total += weights[index] as number;
  let [left, sampled] = [uniform * total, -1];
  for (let index = 0; index < weights.length && !(left < 0); index++) {
    const weight = weights[index] as number;
    if (weight > 0) sampled = index;
    left -= weight;
  }
  return sampled;
}

/** The softmax's denominator, with the logit `top` counting as 1. */
function softmaxSum(logits: Float32Array, top: number, temperature: number): number {
  const stepsPerLogit = STEPS_PER_NAT / temperature;
  let sum = 0;
  for (let token = 0; token < logits.length; token++) {
    const steps = (top - (logits[token] as number)) * stepsPerLogit;
    if (steps >= DECAY.length) continue;
    const rest = (steps - (steps | 0)) / STEPS_PER_NAT;
    sum += (DECAY[steps | 0] as number) * (1 - rest * (1 - rest / 2));
  }
  return sum;
}

/** The lowest logit that passes the filters. Undefined where that depends on tokens that are not on the shortlist. */
function cutoff({ logits, bound, bestProbability }: Shortlist, sampler: Sampler): number | undefined {
  const { temperature, topK = 0, topP = 1, minP = 0 } = sampler;
  const ranked = logits
    .filter((logit) => logit > bound)
    .sort()
    .reverse();
  const [top] = ranked;
  if (top === undefined || temperature === 0) return top;
  const isWhole = bound === Number.NEGATIVE_INFINITY;
  const kth = ranked[topK - 1];
  let lowest = Math.max(kth ?? Number.NEGATIVE_INFINITY, top + temperature * Math.log(minP));
  if (topP < 1) {
    const weight = (logit: number) => Math.exp((logit - top) / temperature);
    let total: number;
    if (kth !== undefined) total = ranked.reduce((sum, logit) => (logit < kth ? sum : sum + weight(logit)), 0);
    else if (bestProbability && (topK === 0 || isWhole)) total = 1 / bestProbability();
    else return undefined;
    let left = topP * total;
    const last = ranked.find((logit) => {
      left -= weight(logit);
      return left <= 0;
    });
    lowest = Math.max(lowest, last ?? lowest);
  }
  return lowest > bound || isWhole ? lowest : undefined;
}

/** Takes one random number if it gives a token and none otherwise, so the shortlist's length cannot change a reply. */
function sampleFiltered(shortlist: Shortlist, sampler: Sampler): number | undefined {
  const lowest = cutoff(shortlist, sampler);
  if (lowest === undefined) return undefined;
  const { tokens, logits } = shortlist;
  const kept: number[] = [];
  let top = Number.NEGATIVE_INFINITY;
  logits.forEach((logit, at) => {
    if (logit >= lowest) kept.push(at);
    if (logit > top) top = logit;
  });
  kept.sort((a, b) => (tokens[a] as number) - (tokens[b] as number));
  if (sampler.temperature === 0) return tokens[kept[0] as number];
  const weights = kept.map((at) => Math.exp(((logits[at] as number) - top) / sampler.temperature));
  return tokens[kept[sampleIndex(weights, sampler.random.float())] as number];
}

/** What `sampleToken` gives for the whole vocabulary, or undefined where the shortlist is too short to tell. */
export function sampleShortlist(shortlist: Shortlist, sampler: Sampler): number | undefined {
  const { presencePenalty: penalty = 0, seen } = sampler;
  if (penalty === 0) return sampleFiltered(shortlist, sampler);
  const { tokens, bound } = shortlist;
  const logits = shortlist.logits.map((logit, at) => (seen?.has(tokens[at] as number) ? logit - penalty : logit));
  // A negative penalty may lift a token from outside. With any penalty, the best token's probability is unknown.
  return sampleFiltered({ tokens, logits, bound: Math.fround(bound - Math.min(0, penalty)) }, sampler);
}

/** Reused, since a new array of this size for each token keeps the garbage collector busy. */
let scratch = new Float32Array(0);

function penalised(logits: Float32Array, { presencePenalty, seen = new Set() }: Sampler): Float32Array {
  if (!presencePenalty) return logits;
  if (scratch.length !== logits.length) scratch = new Float32Array(logits.length);
  scratch.set(logits);
  for (const token of seen) scratch[token] = (logits[token] as number) - presencePenalty;
  return scratch;
}

/** The next token. Filters sort only a shortlist, which grows until it holds every token that passes them. */
export function sampleToken(modelLogits: Float32Array, sampler: Sampler): number {
  const { temperature } = sampler;
  const all = penalised(modelLogits, sampler);
  if (temperature === 0) return bestToken(all);
  if (!hasFilter(sampler)) return sampleUnfiltered(all, sampler);
  const top = all[bestToken(all)] as number;
  let sum: number | undefined;
  const bestProbability = () => {
    sum ??= finite(softmaxSum(all, top, temperature));
    return 1 / sum;
  };
  for (let nats = SHORTLIST_NATS; ; nats += SHORTLIST_NATS) {
    const bound = nats > NEGLIGIBLE_NATS ? Number.NEGATIVE_INFINITY : top - nats * Math.max(1, temperature);
    const tokens: number[] = [];
    for (let token = 0; token < all.length; token++) if ((all[token] as number) > bound) tokens.push(token);
    const logits = Float32Array.from(tokens, (token) => all[token] as number);
    const token = sampleFiltered({ tokens, logits, bound, bestProbability }, sampler);
    if (token !== undefined) return token;
  }
}

/** The natural logarithm of `token`'s probability at temperature 1. */
export function logProbability(logits: Float32Array, token: number): number {
  const top = logits[bestToken(logits)] as number;
  return finite((logits[token] as number) - top - Math.log(softmaxSum(logits, top, 1)));
}

/** What is wanted of the logits after one token: the next token, or the log-probability of this one. */
export type LogitQuery = Sampler | { readonly target: number };

/** Whether the answer is the argmax of the model's logits. */
export const isGreedy = (query: LogitQuery): boolean =>
  "temperature" in query && query.temperature === 0 && isPlain(query);

/** Answers a query in JavaScript; NaN if the logits are no numbers. */
export function answerOnHost(logits: Float32Array, query: LogitQuery): number {
  try {
    return "target" in query ? logProbability(logits, query.target) : sampleToken(logits, query);
  } catch (error) {
    if (error instanceof CallError) return Number.NaN;
    throw error;
  }
}
