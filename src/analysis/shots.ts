import type { ShotsSeries } from "../report/types.ts";
import {
  armOf,
  groupBy,
  likeSettings,
  newestOf,
  ownSettings,
  type Panel,
  sharedVariant,
  withBaselines,
} from "./pairing.ts";
import { type Contrast, correct, differenceOf, onCommonItems, rateOf, type Series } from "./series.ts";
import { contrastEffect, slopeWeights } from "./slopes.ts";

interface Pair {
  readonly shots: number;
  readonly series: Series;
  readonly baseline: Series;
}

/** One method and its baseline on one task, at two or more numbers of demonstrations. */
export type Ladder = readonly [Pair, ...Pair[]];

export function laddersOf(all: readonly Panel[], chosen: string | undefined): Ladder[] {
  const panels = newestOf(all, (condition) => [condition.model, condition.task, likeSettings(condition)]);
  const pairs = withBaselines(panels, chosen).flatMap(([series, baseline]) => {
    const { shots } = series.condition;
    return baseline && shots !== null ? { shots, series, baseline } : [];
  });
  return groupBy(
    pairs.sort((a, b) => a.shots - b.shots),
    ({ series: { condition } }) => [
      condition.model,
      condition.task,
      likeSettings(condition, ["shots"]),
      armOf(condition),
    ],
  ).filter((ladder) => ladder.some(({ shots }) => shots !== ladder[0].shots));
}

/** Each item's slope of the gap, the baseline minus the method, over the number of demonstrations. */
export function gapSlope(ladder: Ladder): Contrast {
  const weights = slopeWeights(ladder.map(({ shots }) => shots));
  return ladder.flatMap(({ series, baseline }, at) => [
    { series: baseline, weight: weights[at] ?? 0 },
    { series, weight: -(weights[at] ?? 0) },
  ]);
}

export function shotsOf(panels: readonly Panel[], chosen: string | undefined): ShotsSeries[] {
  return laddersOf(panels, chosen).map((ladder) => {
    const { condition } = ladder[0].series;
    const aligned = onCommonItems(ladder.flatMap(({ series, baseline }) => [series, baseline]));
    const points = ladder.flatMap(({ shots }, at) => {
      const [series, baseline] = aligned.slice(2 * at);
      if (!series || !baseline) return [];
      const [accuracy, baseline_accuracy, gap] = [rateOf(series), rateOf(baseline), differenceOf(baseline, series)];
      const ids = { condition: series.condition.id, baseline_condition: baseline.condition.id };
      return accuracy && baseline_accuracy && gap ? { shots, ...ids, accuracy, baseline_accuracy, gap } : [];
    });
    return {
      model: condition.model,
      task: condition.task,
      method: condition.method,
      variant: [sharedVariant(condition, ["shots"]), ...ownSettings(condition)].filter(Boolean).join(","),
      baseline: ladder[0].baseline.condition.method,
      points,
      slope: contrastEffect([gapSlope(ladder)], () => correct),
      complete: aligned.every(({ complete }) => complete),
    };
  });
}
