import type { Effect } from "../report/types.ts";
import { type Contrast, contrastSample } from "./series.ts";
import { rateDifference, scaled } from "./stats/estimates.ts";
import { sumOf } from "./stats/sample.ts";

/** The weights that turn values at `positions` into their least-squares slope. */
export function slopeWeights(positions: readonly number[]): number[] {
  const centre = sumOf(positions, (position) => position) / positions.length;
  const spread = sumOf(positions, (position) => (position - centre) ** 2);
  return positions.map((position) => (position - centre) / spread);
}

/** The mean over tasks of a contrast of values from 0 to 1, whose weights add up to zero. */
export function contrastEffect(
  contrasts: readonly Contrast[],
  measureOf: (contrast: Contrast) => Parameters<typeof contrastSample>[1],
): Effect | null {
  // Dividing by the largest possible value brings each item into the range of a paired difference.
  const range = Math.max(...contrasts.map((parts) => sumOf(parts, ({ weight }) => Math.abs(weight)) / 2));
  const strata = contrasts.map((parts) => [
    contrastSample(
      parts.map(({ series, weight }) => ({ series, weight: weight / range })),
      measureOf(parts),
    ),
  ]);
  const effect = rateDifference(...strata);
  return effect && scaled(effect, range);
}
