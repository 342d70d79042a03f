import type { Claim, Effect } from "../../report/types.ts";
import { scoreMeasure } from "../accuracy.ts";
import { counted, points, pValue, type Wording, withInterval } from "../numbers.ts";
import { answered, type Contrast, correct, ifAnswered, type Measure, onCommonItems, type Series } from "../series.ts";
import { contrastEffect } from "../slopes.ts";
import { meanOf } from "../stats/sample.ts";
import { ALPHA } from "../stats/significance.ts";

/** At this accuracy or below, a difference says more about guessing and form than about reasoning. */
const FLOOR = 0.05;

/** "Costs nothing" means a difference within this, either way. */
const MARGIN = 0.05;

export type Ruling = Pick<Claim, "verdict" | "reason" | "tasks" | "effect">;

/** What is measured on each task, and how to word the result. */
export interface Evidence {
  readonly contrasts: readonly Contrast[];
  /** Such as "cot minus direct". */
  readonly what: string;
  readonly unit?: string;
  readonly word?: Wording;
  /** Whose accuracy says whether the model is at the floor: by default the parts of the contrasts. */
  readonly floorOf?: readonly Series[];
}

/** The papers score crosswords by words and writing by coherence. */
function paperMeasure({ condition: { task } }: Series): Measure {
  return task === "crosswords" ? scoreMeasure("words") : task === "writing" ? scoreMeasure("score") : correct;
}

const measureOf = ([first]: Contrast): Measure => (first ? paperMeasure(first.series) : correct);
const seriesIn = (contrasts: readonly Contrast[]): Series[] => contrasts.flat().map(({ series }) => series);

export function atFloor(all: readonly Series[]): boolean {
  return all.every((series) => (meanOf(series.attempts, paperMeasure(series)) ?? 0) <= FLOOR);
}

export const FLOOR_REASON = `The model is at the floor: no compared method scores above ${100 * FLOOR}%.`;

/** 1 or −1 where both the test and the interval exclude zero, and otherwise 0. */
export function directionOf(effect: Effect | null): number {
  if (!effect || effect.p >= ALPHA) return 0;
  const { value, ci_low, ci_high } = effect;
  return (ci_low ?? value) > 0 ? 1 : (ci_high ?? value) < 0 ? -1 : 0;
}

/** Words an effect and puts the verdict's reason before it. */
export function ruling(evidence: Evidence, effect: Effect | null, verdict: Claim["verdict"], why = ""): Ruling {
  const { contrasts, what, unit = "points", word = points } = evidence;
  const all = seriesIn(contrasts);
  const tasks = [...new Set(all.map(({ condition }) => condition.task))];
  const where = tasks.length > 2 ? counted(tasks.length, "task") : tasks.join(" and ");
  const found = effect
    ? `${what}: ${withInterval(effect, word)} ${unit}, p ${effect.p < 0.001 ? "< 0.001" : `= ${pValue(effect.p)}`}, on ${counted(effect.n, "item")} of ${where}.`
    : `${what}: no item has both sides.`;
  const warning = all.every(({ complete }) => complete) ? "" : "Some cells are incomplete.";
  return { verdict, tasks, effect, reason: [why, found, warning].filter(Boolean).join(" ") };
}

/** For a claim that an effect has the sign of `expected`, where nothing else is in doubt. */
export function ruleOnSign(evidence: Evidence, effect: Effect | null, expected: 1 | -1): Ruling {
  const direction = directionOf(effect);
  if (direction !== 0) return ruling(evidence, effect, direction === expected ? "holds" : "reversed");
  return ruling(evidence, effect, "inconclusive", effect ? "Chance could explain it." : "");
}

/** The effect if each unanswered attempt that speaks for it had been right. Items that no part answered are ties. */
function worstCase(contrasts: readonly Contrast[], direction: number): number {
  const effect = contrastEffect(contrasts, (contrast) => {
    const measure = measureOf(contrast);
    const aligned = onCommonItems(contrast.map(({ series }) => series));
    const live = new Set(aligned.flatMap(({ attempts }) => attempts.filter(answered).map(({ item }) => item)));
    return (attempt, weight) =>
      weight * direction < 0 && !answered(attempt) && live.has(attempt.item) ? 1 : measure(attempt);
  });
  return direction * (effect?.value ?? 0);
}

/** Sums of slope weights are zero only to within rounding. */
const ROUNDING = 1e-12;

/** For a claim about accuracy, which a floor or unanswered items can fake. */
export function ruleOnAccuracy(evidence: Evidence, expected: 1 | -1): Ruling {
  const { contrasts, floorOf = seriesIn(contrasts), word = points } = evidence;
  const effect = contrastEffect(contrasts, measureOf);
  if (atFloor(floorOf)) return ruling(evidence, effect, "inconclusive", FLOOR_REASON);
  const direction = directionOf(effect);
  if (direction !== 0 && seriesIn(contrasts).some(({ attempts }) => !attempts.every(answered))) {
    const onAnswered = contrastEffect(contrasts, (contrast) => ifAnswered(measureOf(contrast)));
    if (worstCase(contrasts, direction) <= ROUNDING || directionOf(onAnswered) !== direction) {
      const rest = onAnswered
        ? `on the ${counted(onAnswered.n, "item")} that all sides answered it is ${withInterval(onAnswered, word)}`
        : "no item was answered by all sides";
      return ruling(evidence, effect, "inconclusive", `Unanswered items could erase the gap: ${rest}.`);
    }
  }
  return ruleOnSign(evidence, effect, expected);
}

/** For a claim that a change costs nothing. Tasks at the floor are left out, since two zeros always agree. */
export function ruleOnEquivalence(all: Evidence): Ruling {
  const contrasts = all.contrasts.filter((contrast) => !atFloor(seriesIn([contrast])));
  if (contrasts.length === 0)
    return ruling(all, contrastEffect(all.contrasts, measureOf), "inconclusive", FLOOR_REASON);
  const evidence = { ...all, contrasts };
  const effect = contrastEffect(contrasts, measureOf);
  if (effect && effect.value < -MARGIN && directionOf(effect) < 0) return ruleOnAccuracy(evidence, 1);
  if ((effect?.ci_low ?? -1) < -MARGIN || (effect?.ci_high ?? 1) > MARGIN) {
    return ruling(evidence, effect, "inconclusive", `The interval is not within ±${100 * MARGIN} points.`);
  }
  const onAnswered = contrastEffect(contrasts, (contrast) => ifAnswered(measureOf(contrast)));
  if (!onAnswered || Math.abs(onAnswered.value) > MARGIN) {
    const why = `Unanswered items could hide a gap: on the others it is ${withInterval(onAnswered, points)}.`;
    return ruling(evidence, effect, "inconclusive", why);
  }
  return ruling(evidence, effect, "holds");
}
