/** The one rule that decides a comparison, for every table and claim. docs/statistics.md gives its reasons. */

import type { Attempt } from "../store/rows.ts";
import type { Contrast, Estimator, RateEffect, Unknown } from "./contrasts.ts";
import { againstEffect, contrastEffect, seriesIn, without } from "./contrasts.ts";
import { distinct } from "./group.ts";
import { type Loops, loopsIn } from "./loops.ts";
import { correct, type Measure } from "./measures.ts";
import { pClause, points, type Wording, withInterval } from "./numbers.ts";
import { directionOf, type Effect, pBeyond } from "./stats/estimates.ts";
import { ALPHA } from "./stats/significance.ts";
import { rangeOverWordings, type WordingRange } from "./wordings.ts";

export type Conclusion =
  "better" | "worse" | "unclear" | "not a sample" | "unanswered" | "second step" | "depends on wording";

/** Some attempts, and what a sentence calls them. */
export interface Attempts {
  readonly name: string;
  readonly is: Unknown;
}

export interface Question {
  /** One for each task, or for each task and model. */
  readonly contrasts: readonly Contrast[];
  /** From 0 to 1: by default being correct. */
  readonly measure?: Measure;
  /** The attempts whose true value is not known: by default the unanswered ones. */
  readonly unknown?: Attempts;
  /** By default the mean of the contrasts. */
  readonly estimator?: Estimator;
  readonly word?: Wording;
}

/** Another explanation of an effect than the method. */
export interface Doubt {
  readonly result: Conclusion;
  /** The p of the effect once that explanation is allowed for. */
  readonly p: number;
  readonly why: string;
}

/** What a correction for multiple tests needs to know. */
export interface Test {
  /** The model that it is about, or null for several. The tests of each are corrected together. */
  readonly family: string | null;
  /** Equal for the same test in two tables. */
  readonly key: string;
  readonly p: number;
  /** The largest p among the effect and its doubts, all of which must be under the level. */
  readonly guardedP: number;
}

export interface Judgement extends Test {
  readonly effect: RateEffect;
  /** Null where every value is known. */
  readonly worstCase: Effect | null;
  /** Null where no answer was asked for. */
  readonly unasked: Effect | null;
  readonly loops: Loops | null;
  readonly wordings: WordingRange | null;
  readonly doubts: readonly Doubt[];
}

/** After a rationale that stops half way, the second step's answer may be a guess. */
export const wasAsked = ({ extracted }: Attempt): boolean => extracted;

/**
 * The p of `effect` once a doubt is allowed for, which leaves `rest`. The truth lies between the two, and chance can put it
 * beyond only one of them, so each gives one tail (Imbens and Manski, Econometrica 72, 2004). The test is two-sided where
 * the doubt changes nothing and one-sided where it changes much, and errs in at most 5% of runs either way.
 */
export function pDespite(effect: Effect, rest: Effect | null): number {
  if (!rest || rest.value * effect.value <= 0) return 1;
  // With few clusters the interval can be more cautious than the test.
  const ofInterval = directionOf(rest) === 0 ? pBeyond(rest, 0, Math.sign(rest.value)) : 0;
  return (effect.p + Math.max(rest.p, ofInterval)) / 2;
}

/** Null where no item has all sides. */
export function judge(question: Question): Judgement | null {
  const { contrasts, measure = correct, unknown, estimator = contrastEffect, word = points } = question;
  const effect = estimator(contrasts, measure);
  if (!effect) return null;
  const all = seriesIn(contrasts);
  const bounded = againstEffect(contrasts, Math.sign(effect.value), measure, unknown?.is);
  const worstCase = bounded && estimator(contrasts, bounded);
  const someAsked = all.some(({ attempts }) => attempts.some(wasAsked));
  const unasked = someAsked ? estimator(contrasts, without(contrasts, wasAsked, measure)) : null;
  const wordings = rangeOverWordings(contrasts, (parts) => estimator(parts, measure));
  const stated = (found: Effect | null): string =>
    found ? `it is ${withInterval(found, word)}, ${pClause(found.p)}` : "no item is left";

  const doubts: Doubt[] = [];
  if (all.some(({ sample }) => sample !== "random")) doubts.push({ result: "not a sample", p: 1, why: NOT_A_SAMPLE });
  if (worstCase) {
    const why = `${unknown?.name ?? "Unanswered items"} could erase the gap: at worst ${stated(worstCase)}.`;
    doubts.push({ result: "unanswered", p: pDespite(effect, worstCase), why });
  }
  if (someAsked) {
    // Unanswered items are bounded here too, since the two could each explain half of a gap.
    const rest = bounded ? estimator(contrasts, without(contrasts, wasAsked, bounded)) : unasked;
    const why = `It rests on answers that the model had to be asked for, which may be guesses: without them${bounded ? ", at worst," : ""} ${stated(rest)}.`;
    doubts.push({ result: "second step", p: pDespite(effect, rest), why });
  }
  if (wordings && wordings.low * wordings.high <= 0) {
    const why = `It depends on the wording or the example seed: ${word(wordings.low)} to ${word(wordings.high)}.`;
    doubts.push({ result: "depends on wording", p: 1, why });
  }
  const parts = contrasts.flat().map(({ series, weight }) => `${series.condition.id}×${weight}`);
  const [model = null, another] = distinct(all.map(({ condition }) => condition.model));
  return {
    family: another === undefined ? model : null,
    key: JSON.stringify([parts.sort(), all[0]?.attempts[0]?.item, effect.n, effect.value.toFixed(9)]),
    p: effect.p,
    guardedP: Math.max(effect.p, ...doubts.map(({ p }) => p)),
    effect,
    worstCase,
    unasked,
    loops: loopsIn(contrasts, effect, measure, estimator),
    wordings,
    doubts,
  };
}

export const NOT_A_SAMPLE = "These items are no random sample: they were picked, or are the start of the file.";

/** The first doubt that stands, given the guarded p after any correction for other tests. */
export function doubtOf({ doubts, guardedP }: Judgement, adjusted = guardedP): Doubt | undefined {
  return adjusted < ALPHA ? undefined : doubts.find(({ p }) => p >= Math.min(ALPHA, guardedP));
}
