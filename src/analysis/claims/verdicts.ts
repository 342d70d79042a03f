import type { Condition } from "../../store/rows.ts";
import { type Contrast, contrastEffect } from "../contrasts.ts";
import { answered, ifAnswered, mainScore } from "../measures.ts";
import { counted, points, pValue, type Wording, withInterval } from "../numbers.ts";
import { averageOf, type Series } from "../series.ts";
import { directionOf, type Effect } from "../stats/estimates.ts";
import type { Claim, Ruling } from "./definition.ts";

/** At this accuracy or below, a difference says more about guessing and form than about reasoning. */
const FLOOR = 0.05;

/** "Costs nothing" means a difference within this, either way. */
const MARGIN = 0.05;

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

const seriesIn = (contrasts: readonly Contrast[]): Series[] => contrasts.flat().map(({ series }) => series);

export function atFloor(all: readonly Series[]): boolean {
  return all.every((series) => (averageOf(series, mainScore) ?? 0) <= FLOOR);
}

export const FLOOR_REASON = `The model is at the floor: no compared method scores above ${100 * FLOOR}%.`;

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
  const live = new Map<Condition, Set<number>>();
  for (const contrast of contrasts) {
    const all = seriesIn([contrast]);
    const items = new Set(
      all.flatMap(({ attempts, condition }) =>
        attempts.filter((each) => answered(each, condition)).map(({ item }) => item),
      ),
    );
    for (const { condition } of all) live.set(condition, items);
  }
  const effect = contrastEffect(contrasts, (attempt, condition, weight) =>
    weight * direction < 0 && !answered(attempt, condition) && live.get(condition)?.has(attempt.item)
      ? 1
      : mainScore(attempt, condition),
  );
  return direction * (effect?.value ?? 0);
}

/** Sums of slope weights are zero only to within rounding. */
const ROUNDING = 1e-12;

/** For a claim about accuracy, which a floor or unanswered items can fake. */
export function ruleOnAccuracy(evidence: Evidence, expected: 1 | -1): Ruling {
  const { contrasts, floorOf = seriesIn(contrasts), word = points } = evidence;
  const effect = contrastEffect(contrasts, mainScore);
  if (atFloor(floorOf)) return ruling(evidence, effect, "inconclusive", FLOOR_REASON);
  const direction = directionOf(effect);
  if (
    direction !== 0 &&
    seriesIn(contrasts).some(({ attempts, condition }) => !attempts.every((each) => answered(each, condition)))
  ) {
    const onAnswered = contrastEffect(contrasts, ifAnswered(mainScore));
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
    return ruling(all, contrastEffect(all.contrasts, mainScore), "inconclusive", FLOOR_REASON);
  const evidence = { ...all, contrasts };
  const effect = contrastEffect(contrasts, mainScore);
  if (effect && effect.value < -MARGIN && directionOf(effect) < 0) return ruleOnAccuracy(evidence, 1);
  if ((effect?.ci_low ?? -1) < -MARGIN || (effect?.ci_high ?? 1) > MARGIN) {
    return ruling(evidence, effect, "inconclusive", `The interval is not within ±${100 * MARGIN} points.`);
  }
  const onAnswered = contrastEffect(contrasts, ifAnswered(mainScore));
  if (!onAnswered || Math.abs(onAnswered.value) > MARGIN) {
    const why = `Unanswered items could hide a gap: on the others it is ${withInterval(onAnswered, points)}.`;
    return ruling(evidence, effect, "inconclusive", why);
  }
  return ruling(evidence, effect, "holds");
}
