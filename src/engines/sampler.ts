import { CallError } from "../errors.ts";
import type { Random } from "../random.ts";

/** Tokens in a block. Sampling takes one exponential a block, and on average about this many tries. */
const BLOCK = 64;

/** A block this far below the best gets that as its bound unsearched. A million such tokens add six tries. */
const LOOSE_BOUND_NATS = 12;

/** A token this far below the best adds less to the softmax's sum than a logit's own rounding, even a million times. */
const NEGLIGIBLE_NATS = 32;

/** e^-x in steps. With a second-order term for the rest it is good to 1e-7, as logits are, and far faster than `exp`. */
const STEPS_PER_NAT = 128;
const DECAY = Float64Array.from({ length: NEGLIGIBLE_NATS * STEPS_PER_NAT }, (_, at) => Math.exp(-at / STEPS_PER_NAT));

export interface Sampling {
  /** 0 is greedy. */
  readonly temperature: number;
  readonly random: Random;
}

// The casts in this file are on indices that their loops keep in range: a check for each would slow the hottest loops.

/** Throws unless the model has given a number. */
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
 * An exact draw from the softmax, by rejection: pick a block as if all its tokens were as likely as an upper bound, pick
 * a token in it, and keep it with the ratio of the two. That costs one pass of comparisons, not one of exponentials.
 */
function drawToken(logits: Float32Array, { temperature, random }: Sampling): number {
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

/** The next token: the best, or a draw from the whole vocabulary with no filter or penalty. */
export function pickToken(logits: Float32Array, sampling: Sampling): number {
  return sampling.temperature === 0 ? bestToken(logits) : drawToken(logits, sampling);
}

/** The natural logarithm of `token`'s probability at temperature 1. */
export function logProbability(logits: Float32Array, token: number): number {
  const top = logits[bestToken(logits)] as number;
  let sum = 0;
  for (let other = 0; other < logits.length; other++) {
    const steps = (top - (logits[other] as number)) * STEPS_PER_NAT;
    if (steps >= DECAY.length) continue;
    const rest = (steps - (steps | 0)) / STEPS_PER_NAT;
    sum += (DECAY[steps | 0] as number) * (1 - rest * (1 - rest / 2));
  }
  return finite((logits[token] as number) - top - Math.log(sum));
}
