import { CallError } from "../errors.ts";
import type { Random } from "../random.ts";

/** Tokens in a block. Sampling takes one exponential a block, and on average at most this many tries. */
const BLOCK = 64;

/** A token this far below the best adds less to the softmax's sum than a logit's own rounding, even a million times. */
const NEGLIGIBLE_NATS = 32;

export interface Sampling {
  /** 0 is greedy. */
  readonly temperature: number;
  readonly random: Random;
}

// The casts in this file are on indices that their loops keep in range: a check for each would slow the hottest loops.

function finite(logit: number): number {
  if (Number.isFinite(logit)) return logit;
  throw new CallError(
    "The model's output is not a number. Its weights may be damaged: try another copy or quantisation.",
  );
}

/** The first token with the highest logit. */
function bestToken(logits: Float32Array): number {
  let best = 0;
  let top = logits[0] as number;
  for (let token = 1; token < logits.length; token++) {
    const logit = logits[token] as number;
    if (logit > top) {
      top = logit;
      best = token;
    }
  }
  finite(top);
  return best;
}

/**
 * An exact draw from the softmax, by rejection: pick a block as if all its tokens were as likely as its best, pick a
 * token in it, and keep it with the ratio of the two. That costs one pass of comparisons, not one of exponentials.
 */
function drawToken(logits: Float32Array, { temperature, random }: Sampling): number {
  const tops = new Float32Array(Math.ceil(logits.length / BLOCK));
  for (let block = 0; block < tops.length; block++) {
    const end = Math.min(logits.length, (block + 1) * BLOCK);
    let top = Number.NEGATIVE_INFINITY;
    for (let token = block * BLOCK; token < end; token++) {
      const logit = logits[token] as number;
      if (logit > top) top = logit;
    }
    tops[block] = top;
  }
  const highest = tops[bestToken(tops)] as number;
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
    const below = (logits[other] as number) - top;
    if (below > -NEGLIGIBLE_NATS) sum += Math.exp(below);
  }
  return finite((logits[token] as number) - top - Math.log(sum));
}
