import type { Attempt, Condition } from "../store/rows.ts";
import { groupBy } from "./group.ts";
import { answered, correct, lostToLoop, type Measure } from "./measures.ts";
import { itemMeans, onCommonItems, type Series } from "./series.ts";
import { type ClusterSums, meanOf, sumByCluster, sumOf } from "./stats/clusters.ts";
import { rateDifference, scaled } from "./stats/estimates.ts";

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

export const times = (contrast: Contrast, factor: number): Contrast =>
  contrast.map(({ series, weight }) => ({ series, weight: weight * factor }));

/** As `Measure`, and told the weight of the attempt's part. */
export type PartMeasure = (attempt: Attempt, condition: Condition, weight: number) => number | null;

const meansOf = ({ series, weight }: Part, measure: PartMeasure) =>
  itemMeans(series, (attempt, condition) => measure(attempt, condition, weight));

/** For each item that all parts have, the weighted sum of their means over its draws, if each has a value. */
export function contrastSums(contrast: Contrast, measure: PartMeasure): ClusterSums {
  const parts = onCommonItems(seriesIn([contrast])).map((series, at) => {
    const weight = contrast[at]?.weight ?? 0;
    return { weight, ...meansOf({ series, weight }, measure) };
  });
  const sums = sumByCluster(parts[0]?.items ?? [], (_, at) => {
    let total = 0;
    for (const { weight, means } of parts) total += weight * (means[at] ?? Number.NaN);
    return Number.isNaN(total) ? null : total;
  });
  return { ...sums, sequential: contrast.some(({ series }) => series.sequential) };
}

/** The weights that turn values at `positions` into their least-squares slope. */
export function slopeWeights(positions: readonly number[]): number[] {
  const centre = sumOf(positions, (position) => position) / positions.length;
  const spread = sumOf(positions, (position) => (position - centre) ** 2);
  return positions.map((position) => (position - centre) / spread);
}

export const seriesIn = (contrasts: readonly Contrast[]): Series[] => contrasts.flat().map(({ series }) => series);

/** The ids of the conditions that a paired difference compares; for a mean over tasks, those of the first task. */
export interface Sides {
  readonly condition?: number;
  readonly baseline_condition?: number;
}

/** Empty for a mean over models, and for anything but one condition minus another on the same questions. */
export function sidesOf([first = [], ...rest]: readonly Contrast[]): Sides {
  if (rest.some(([part]) => part?.series.condition.model !== first[0]?.series.condition.model)) return {};
  const [own, other] = [1, -1].map((sign) => first.find(({ weight }) => weight === sign)?.series.condition);
  const isPair = first.length === 2 && own && other && own !== other && own.dataFingerprint === other.dataFingerprint;
  return isPair ? { condition: own.id, baseline_condition: other.id } : {};
}

export type RateEffect = NonNullable<ReturnType<typeof rateDifference>>;

export type Estimator = (contrasts: readonly Contrast[], measure: PartMeasure) => RateEffect | null;

/**
 * The mean of contrasts of values from 0 to 1, whose weights add up to zero. Tasks weigh the same, as do the contrasts
 * of one task, such as one for each model.
 */
export function contrastEffect(contrasts: readonly Contrast[], measure: PartMeasure = correct): RateEffect | null {
  // Dividing by the largest possible value brings each item into the range of a paired difference.
  const range = Math.max(...contrasts.map((parts) => sumOf(parts, ({ weight }) => Math.abs(weight)) / 2));
  const tasks = groupBy(contrasts, ([part]) => part?.series.condition.task);
  const inRange = (parts: Contrast): Contrast =>
    parts.map(({ series, weight }) => ({ series, weight: weight / range }));
  const effect = rateDifference(...tasks.map((own) => own.map((parts) => contrastSums(inRange(parts), measure))));
  return effect && scaled(effect, range);
}

/** Marks the attempts whose true value is not known, by default for want of an answer. */
export type Unknown = (attempt: Attempt, condition: Condition) => boolean;

/** A loop would not have ended with more tokens, so it is a known failure. */
export const unanswered: Unknown = (attempt, condition) => !answered(attempt, condition) && !lostToLoop(attempt);

/**
 * `measure` with every unknown value set against an effect in `direction`: Manski's bound. An item on which no part is
 * known is a tie. Null where every value is known.
 */
export function againstEffect(
  contrasts: readonly Contrast[],
  direction: number,
  measure: Measure,
  unknown: Unknown = unanswered,
): PartMeasure | null {
  const known = new Map<Condition, Set<number>>();
  let allKnown = true;
  for (const contrast of contrasts) {
    // Contrasts that are parts of one task, such as the values of a column, share a set.
    const items = contrast.map(({ series }) => known.get(series.condition)).find(Boolean) ?? new Set<number>();
    for (const { condition, attempts } of seriesIn([contrast])) {
      known.set(condition, items);
      for (const attempt of attempts) {
        if (unknown(attempt, condition)) allKnown = false;
        else items.add(attempt.item);
      }
    }
  }
  if (allKnown) return null;
  return (attempt, condition, weight) => {
    const value = measure(attempt, condition);
    if (value === null || !unknown(attempt, condition)) return value;
    return Number(weight * direction < 0 && known.get(condition)?.has(attempt.item) === true);
  };
}

function meansByItem(part: Part, measure: PartMeasure): Map<number, number | null> {
  const { items, means } = meansOf(part, measure);
  return new Map(items.map(({ item }, at) => [item, means[at] ?? null]));
}

/**
 * `measure` without the `doubtful` attempts, which leaves out their items. A trend over shots has so many attempts for an
 * item that it would lose most items. There only that number of shots is left out: each side is given its mean on that item
 * over the other numbers. This draws the slope towards zero, and fakes none where the doubtful items are the harder ones.
 */
export function without(contrasts: readonly Contrast[], doubtful: Unknown, measure: PartMeasure): PartMeasure {
  const kept: PartMeasure = (attempt, condition, weight) =>
    doubtful(attempt, condition) ? null : measure(attempt, condition, weight);
  const trends = contrasts
    .map((contrast) => groupBy(contrast, ({ series }) => series.condition.shots))
    .filter((levels) => levels.length > 2 && levels.every((sides) => sides.length === 2));
  const filled = new Map<Condition, (item: number) => number | null>();
  for (const trend of trends) {
    const levels = trend.map((sides) => sides.map((part) => ({ ...part, means: meansByItem(part, kept) })));
    for (const level of levels) {
      level.forEach(({ series }, side) => {
        filled.set(series.condition, (item) => {
          const whole = levels.filter((sides) => sides.every(({ means }) => typeof means.get(item) === "number"));
          return meanOf(whole.includes(level) ? [level] : whole, (sides) => sides[side]?.means.get(item) ?? null);
        });
      });
    }
  }
  return (attempt, condition, weight) => filled.get(condition)?.(attempt.item) ?? kept(attempt, condition, weight);
}
