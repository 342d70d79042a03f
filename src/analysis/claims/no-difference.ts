/** Claims that a method makes no difference. Each must hold on every task, since a gain on one would hide a loss on another. */

import { type Contrast, contrastEffect, seriesIn, type Unknown, unanswered } from "../contrasts.ts";
import { type Measure, mainScore, unless } from "../measures.ts";
import { points, withInterval } from "../numbers.ts";
import { pBeyond } from "../stats/estimates.ts";
import { ALPHA } from "../stats/significance.ts";
import type { Ruling } from "./definition.ts";
import { moreItems, remedyForUnanswered } from "./next-step.ts";
import {
  atFloor,
  type Evidence,
  isDoubtful,
  MARGIN,
  ruleOnAccuracy,
  ruling,
  undecided,
  unfitFor,
  withNote,
} from "./verdicts.ts";

/**
 * The p of an effect going no further than the margin in `direction`, even if unknown values took it that way, with and
 * without the answers that were asked for. An item that is unknown on both sides is no tie here, since ties are what
 * would make the claim hold.
 */
function pWithinMargin(contrast: Contrast, direction: 1 | -1, unknown: Unknown): number {
  const pOn = (measure: Measure): number => {
    const worst = contrastEffect([contrast], (attempt, condition, weight) =>
      unknown(attempt, condition) ? Number(weight * direction > 0) : measure(attempt, condition),
    );
    return pBeyond(worst, direction * MARGIN, -direction);
  };
  return Math.max(pOn(mainScore), pOn(unless(isDoubtful, mainScore)));
}

/** `refuting` is the sign of a difference that refutes the claim. With `bothWays`, one of the other sign withholds it. */
function ruleOnEachTask(all: Evidence, refuting: 1 | -1, bothWays: boolean): Ruling {
  const expected = refuting > 0 ? -1 : 1;
  // Two zeros always agree, so a task at the floor is no evidence of a small difference.
  const contrasts = all.contrasts.filter((contrast) => !atFloor(seriesIn([contrast])));
  const evidence = { ...all, contrasts };
  if (contrasts.length === 0 || unfitFor(contrasts)) return ruleOnAccuracy(all, expected);
  const mean = ruleOnAccuracy(evidence, expected);
  const tasks = contrasts.map((contrast) => ({
    contrast,
    ...ruleOnAccuracy({ ...all, contrasts: [contrast] }, expected),
  }));
  const byTask = tasks.map((task) => `${task.tasks[0]} ${withInterval(task.effect, points)}`).join(", ");
  const onEach = tasks.length > 1 ? `By task: ${byTask}.` : "";
  if (!bothWays && mean.verdict === "reversed") return withNote(mean, onEach);

  const found = withNote(withNote(ruling(evidence, mean.effect, "holds"), mean.notes ?? ""), onEach);
  // Bonferroni's correction, since one task is enough.
  const corrected = (task: Ruling): number => tasks.length * (task.p ?? 1);
  const refuted = tasks.filter(
    (task) => task.verdict === "reversed" && Math.abs(task.effect?.value ?? 0) > MARGIN && corrected(task) < ALPHA,
  );
  if (refuted.length > 0) {
    const only = refuted.length < tasks.length ? refuted.flatMap((task) => task.tasks) : undefined;
    return { ...found, verdict: "reversed", p: Math.min(...refuted.map(corrected)), only };
  }
  const pOn = ({ contrast, effect }: (typeof tasks)[number]): number =>
    Math.max(
      pWithinMargin(contrast, refuting, all.unknown?.is ?? unanswered),
      bothWays ? pBeyond(effect, expected * MARGIN, refuting) : 0,
    );
  const p = Math.max(...tasks.map(pOn));
  if (p < ALPHA) return { ...found, p };

  const open = tasks.filter((task) => pOn(task) >= ALPHA);
  const limits = bothWays ? `within ±${100 * MARGIN}` : `below +${100 * MARGIN}`;
  const allowance = (all.unknown?.name ?? "Unanswered items").toLowerCase();
  const why = `On ${open.flatMap((task) => task.tasks).join(" and ")} the interval, allowing for ${allowance}, is not ${limits} points.`;
  // Bonferroni's correction, since these are picked out by their results.
  const shown = tasks.filter((task) => tasks.length * pOn(task) < ALPHA).flatMap((task) => task.tasks);
  const elsewhere = shown.length > 0 ? ` On ${shown.join(" and ")} it is.` : "";
  const tooWide = open.filter(({ effect }) => pBeyond(effect, refuting * MARGIN, expected) >= ALPHA);
  const needed = tooWide.map(({ effect }) => moreItems(effect && { ...effect, value: MARGIN }, 1)?.items ?? 0);
  const remedy = needed.length > 0 ? { items: Math.max(...needed) } : remedyForUnanswered(seriesIn(contrasts));
  return { ...undecided(found, why + elsewhere, remedy), p };
}

/** For a claim that a method gains less than the margin. Any clear gain reverses it. */
export const ruleOnNoGain = (evidence: Evidence): Ruling => ruleOnEachTask(evidence, 1, false);

/** For a claim that a change costs nothing: two one-sided tests. */
export const ruleOnEquivalence = (evidence: Evidence): Ruling => ruleOnEachTask(evidence, -1, true);
