/** The paired difference in accuracy between two conditions, as the tables give it. */

import { contrastSums, differenceOf, minus } from "./contrasts.ts";
import { correct, ifAnswered } from "./measures.ts";
import { onCommonItems, type Series } from "./series.ts";
import { type Settings, variedBy } from "./settings.ts";
import { sumOf } from "./stats/clusters.ts";
import { directionOf, type Effect, rateDifference } from "./stats/estimates.ts";
import { holm } from "./stats/significance.ts";

export interface Difference {
  /** The items that both sides have. */
  readonly n: number;
  readonly delta: number;
  readonly ci_low: number;
  readonly ci_high: number;
  readonly p: number;
  /** Holm's correction, over all rows of the same list. */
  readonly p_adjusted: number;
  /** `permutation` flips whole clusters, and is used where items form clusters. */
  readonly test: "mcnemar" | "permutation";
  /** Both over the `n` items. */
  readonly accuracy: number;
  readonly baseline_accuracy: number;
  /** Items that only this side got right, and items that only the baseline did. */
  readonly wins: number;
  readonly losses: number;
  /** The difference on the items that both sides answered; null where there are none. */
  readonly answered: Effect | null;
  readonly complete: boolean;
  readonly baseline_variant: string;
  readonly baseline_settings: Settings;
  readonly baseline_condition: number;
}

export function pairedDifference(pair: readonly [Series, Series]): Difference | null {
  const [series, baseline] = onCommonItems(pair);
  const sums = contrastSums(minus(series, baseline), correct);
  const effect = rateDifference([sums]);
  if (!effect) return null;
  return {
    baseline_variant: baseline.condition.variant,
    baseline_settings: variedBy(baseline.condition).settings,
    baseline_condition: baseline.condition.id,
    n: effect.n,
    delta: effect.value,
    ci_low: effect.ci_low,
    ci_high: effect.ci_high,
    p: effect.p,
    p_adjusted: effect.p,
    test: sums.clusters.length < sums.n ? "permutation" : "mcnemar",
    accuracy: sumOf(series.attempts, correct) / effect.n,
    baseline_accuracy: sumOf(baseline.attempts, correct) / effect.n,
    wins: sums.positive,
    losses: sums.positive - sums.sum,
    answered: differenceOf(series, baseline, ifAnswered(correct)),
    complete: series.complete && baseline.complete,
  };
}

export function withHolm<Row extends Difference>(rows: readonly Row[]): Row[] {
  const adjusted = holm(rows.map(({ p }) => p));
  return rows.map((row, at) => ({ ...row, p_adjusted: adjusted[at] ?? 1 }));
}

/** Whether a difference stands after Holm's correction, and which way. */
export function resultOf({ delta, ci_low, ci_high, n, p_adjusted }: Difference): "better" | "worse" | "unclear" {
  const direction = directionOf({ value: delta, ci_low, ci_high, n, p: p_adjusted });
  return direction > 0 ? "better" : direction < 0 ? "worse" : "unclear";
}
