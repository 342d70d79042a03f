import type { Attempt, Condition } from "../store/rows.ts";
import { correct, type Measure } from "./measures.ts";
import { onCommonItems, type Series } from "./series.ts";
import { type ClusterSums, sumByCluster, sumOf } from "./stats/clusters.ts";
import { type Effect, rateDifference, scaled } from "./stats/estimates.ts";

export interface Part {
  readonly series: Series;
  readonly weight: number;
}

/** A weighted sum for each item that all parts have: a difference or a slope. */
export type Contrast = readonly Part[];

export const minus = (series: Series, baseline: Series): Contrast => [
  { series, weight: 1 },
  { series: baseline, weight: -1 },
];

/** As `Measure`, and told the weight of the attempt's part. */
export type PartMeasure = (attempt: Attempt, condition: Condition, weight: number) => number | null;

/** An item is left out if any part has no value for it. */
export function contrastSums(contrast: Contrast, measure: PartMeasure): ClusterSums {
  const aligned = onCommonItems(contrast.map(({ series }) => series));
  return sumByCluster(aligned[0]?.attempts ?? [], (_, at) => {
    let sum = 0;
    for (let part = 0; part < aligned.length; part++) {
      const series = aligned[part];
      const attempt = series?.attempts[at];
      const weight = contrast[part]?.weight ?? 0;
      const value = attempt ? measure(attempt, series.condition, weight) : null;
      if (value === null) return null;
      sum += weight * value;
    }
    return sum;
  });
}

export function differenceOf(series: Series, baseline: Series | undefined, measure: Measure = correct): Effect | null {
  return baseline ? rateDifference([contrastSums(minus(series, baseline), measure)]) : null;
}

/** The weights that turn values at `positions` into their least-squares slope. */
export function slopeWeights(positions: readonly number[]): number[] {
  const centre = sumOf(positions, (position) => position) / positions.length;
  const spread = sumOf(positions, (position) => (position - centre) ** 2);
  return positions.map((position) => (position - centre) / spread);
}

/** The mean over tasks of a contrast of values from 0 to 1, whose weights add up to zero. */
export function contrastEffect(contrasts: readonly Contrast[], measure: PartMeasure = correct): Effect | null {
  // Dividing by the largest possible value brings each item into the range of a paired difference.
  const range = Math.max(...contrasts.map((parts) => sumOf(parts, ({ weight }) => Math.abs(weight)) / 2));
  const strata = contrasts.map((parts) => [
    contrastSums(
      parts.map(({ series, weight }) => ({ series, weight: weight / range })),
      measure,
    ),
  ]);
  const effect = rateDifference(...strata);
  return effect && scaled(effect, range);
}
