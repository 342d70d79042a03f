/**
 * Means with intervals that respect clusters. Each function takes one stratum for each task, and gives null where
 * there is nothing to average. docs/statistics.md names the methods, and docs/evidence.md their coverage.
 */

import tQuantile from "@stdlib/stats-base-dists-t-quantile";
import { type ClusterKey, type ClusterSums, sumOf } from "./clusters.ts";
import { tango, wilson, Z } from "./intervals.ts";
import { anytimeP, widening } from "./sequence.ts";
import { ALPHA, signFlipTest } from "./significance.ts";

/**
 * A prior on the variance: this many clusters whose items all go the same way are added to the observed ones. A
 * handful of successes cannot show how they cluster, and would otherwise give too narrow an interval.
 */
const PRIOR_CLUSTERS = 0.5;

/** A mean of `n` values, usually one for each item. The limits are null only for an unbounded measure of unknown spread. */
export interface Estimate {
  readonly value: number;
  readonly ci_low: number | null;
  readonly ci_high: number | null;
  readonly n: number;
}

/** A paired difference or slope, with the two-sided p-value of its being zero. */
export interface Effect extends Estimate {
  readonly p: number;
}

/** A value with bounds always has limits. */
type Limited<T> = T & { readonly ci_low: number; readonly ci_high: number };

/** The sums of one task, such as one for each model. They share items, so their errors are not independent. */
type Stratum = readonly ClusterSums[];

interface Term {
  readonly data: ClusterSums;
  readonly weight: number;
}

interface Summary {
  readonly terms: readonly Term[];
  /** For each task, each cluster's part of the mean. */
  readonly totals: readonly Float64Array[];
  readonly n: number;
  readonly mean: number;
  /** The delete-one-cluster jackknife variance of the mean. */
  readonly variance: number;
  /** Kish's effective number of clusters. */
  readonly clusters: number;
  /** Satterthwaite's degrees of freedom; zero where a task has only one cluster, whose spread is unknown. */
  readonly freedom: number;
  /** The size of the one sample of equally weighted items whose mean would be as precise. */
  readonly items: number;
  readonly sequential: boolean;
}

/** Numbers one task's clusters, and gives each term's clusters by number; null where all terms list the same ones. */
function placesOf(terms: readonly Term[]): { count: number; places: number[][] | null } {
  const first = terms[0]?.data.clusters ?? [];
  const alike = terms.every(
    ({ data: { clusters } }) =>
      clusters === first || (clusters.length === first.length && clusters.every((key, at) => key === first[at])),
  );
  if (alike) return { count: first.length, places: null };
  const known = new Map<ClusterKey, number>();
  const places = terms.map(({ data }) =>
    data.clusters.map((key) => {
      const place = known.get(key) ?? known.size;
      known.set(key, place);
      return place;
    }),
  );
  return { count: known.size, places };
}

/** For each cluster of one task, added up over the terms: its part of the mean, its weight, and its jackknife shift. */
function byCluster(terms: readonly Term[]): Record<"totals" | "shares" | "shifts", Float64Array> {
  const { count, places } = placesOf(terms);
  const [totals, shares, shifts] = [new Float64Array(count), new Float64Array(count), new Float64Array(count)];
  terms.forEach(({ data: { sums, sizes, n, sum: all }, weight }, term) => {
    for (let index = 0; index < sums.length; index++) {
      const at = places?.[term]?.[index] ?? index;
      const sum = sums[index] ?? 0;
      const size = sizes[index] ?? 0;
      totals[at] = (totals[at] ?? 0) + (weight * sum) / n;
      shares[at] = (shares[at] ?? 0) + (weight * size) / n;
      // How far the mean moves when this cluster is left out.
      if (size < n) shifts[at] = (shifts[at] ?? 0) + (weight * (sum - (size * all) / n)) / (n - size);
    }
  });
  return { totals, shares, shifts };
}

const sumOfSquares = (values: Float64Array): number => values.reduce((sum, value) => sum + value * value, 0);

/** Tasks weigh the same, as do the terms of a task. Empty terms drop out, and null is for where all are empty. */
function summarise(strata: readonly Stratum[]): Summary | null {
  const filled = strata.map((sums) => sums.filter(({ n }) => n > 0)).filter(({ length }) => length > 0);
  if (filled.length === 0) return null;
  const weighed = filled.map((sums) => sums.map((data) => ({ data, weight: 1 / filled.length / sums.length })));
  const parts = weighed.map((terms) => {
    const { totals, shares, shifts } = byCluster(terms);
    const squaredWeights = sumOfSquares(shares);
    const known = terms.every(({ data }) => data.clusters.length > 1);
    return {
      totals,
      squaredWeights,
      variance: (1 - 1 / shifts.length) * sumOfSquares(shifts),
      freedom: known ? sumOf(terms, ({ weight }) => weight) ** 2 / squaredWeights - 1 : 0,
    };
  });
  const terms = weighed.flat();
  const squaredWeights = sumOf(parts, (part) => part.squaredWeights);
  return {
    terms,
    totals: parts.map((part) => part.totals),
    n: sumOf(terms, ({ data }) => data.n),
    mean: weightedMean(terms, "sum"),
    variance: sumOf(parts, (part) => part.variance),
    clusters: 1 / squaredWeights,
    freedom: squaredWeights ** 2 / sumOf(parts, (part) => part.squaredWeights ** 2 / part.freedom),
    items: 1 / sumOf(terms, ({ data, weight }) => weight ** 2 / data.n),
    sequential: terms.some(({ data }) => data.sequential),
  };
}

function weightedMean(terms: readonly Term[], of: "sum" | "positive"): number {
  // Dividing by the weights keeps a mean of ones at exactly 1.
  const total = sumOf(terms, ({ data, weight }) => weight * (data[of] / data.n));
  return total / sumOf(terms, ({ weight }) => weight);
}

/**
 * The effective sample size: `itemVariance`, that of one independent right-or-wrong item, over the mean's variance.
 * It is never fewer than the clusters, nor, for right-or-wrong values, more than the items.
 */
function effectiveSize({ terms, variance, clusters, freedom, items }: Summary, itemVariance: number): number {
  const whole = terms.every(({ data }) => data.whole);
  const [only] = terms;
  if (whole && terms.length === 1 && only && only.data.n === only.data.clusters.length) return only.data.n;
  if (freedom <= 0) return clusters;
  const prior = PRIOR_CLUSTERS / clusters;
  const size = ((itemVariance + prior) / (variance + prior / clusters)) * (Z / tQuantile(0.975, freedom)) ** 2;
  return Math.max(clusters, Math.min(size, whole ? items : Number.POSITIVE_INFINITY));
}

const wideningOf = ({ sequential, items }: Summary): number => (sequential ? widening(items) : 1);

/** A score interval depends on its critical value only through z² ÷ n, so a smaller size stands for a larger z. */
const scoreSize = (summary: Summary, itemVariance: number): number =>
  effectiveSize(summary, itemVariance) / wideningOf(summary) ** 2;

function pValue({ terms, totals, sequential, items }: Summary): number {
  const nonZero: number[] = [];
  for (const ofTask of totals) for (const total of ofTask) if (total !== 0) nonZero.push(total);
  const p = signFlipTest(nonZero, Math.min(...terms.map(({ data, weight }) => weight / data.n)));
  return sequential ? anytimeP(p, items) : p;
}

/** The mean of values from 0 to 1. For independent right-or-wrong items its interval is Wilson's. */
export function rate(...strata: readonly Stratum[]): Limited<Estimate> | null {
  const summary = summarise(strata);
  if (!summary) return null;
  const { mean: value, n } = summary;
  const [ci_low, ci_high] = wilson(value, scoreSize(summary, value * (1 - value)));
  return { value, ci_low, ci_high, n };
}

/** The mean of paired differences from −1 to 1. For independent right-or-wrong items its interval is Tango's. */
export function rateDifference(...strata: readonly Stratum[]): Limited<Effect> | null {
  const summary = summarise(strata);
  if (!summary) return null;
  const { mean: value, n } = summary;
  const wins = weightedMean(summary.terms, "positive");
  const losses = Math.max(0, wins - value);
  const [ci_low, ci_high] = tango(wins, losses, scoreSize(summary, wins + losses - value ** 2));
  return { value, ci_low, ci_high, n, p: pValue(summary) };
}

/** A spread below this fraction of the mean is rounding. */
const NO_SPREAD = 1e-12;

/** The mean of any values, with Student's interval. Values that do not vary give no limits, since 0 would be false. */
export function mean(...strata: readonly Stratum[]): Estimate | null {
  const summary = summarise(strata);
  if (!summary) return null;
  const { mean: value, n, variance, freedom } = summary;
  const error = Math.sqrt(variance);
  if (freedom <= 0 || error <= NO_SPREAD * Math.abs(value)) return { value, ci_low: null, ci_high: null, n };
  const half = tQuantile(0.975, Math.max(1, freedom)) * error * wideningOf(summary);
  return { value, ci_low: value - half, ci_high: value + half, n };
}

/** As `mean`, for paired differences. */
export function meanDifference(...strata: readonly Stratum[]): Effect | null {
  const estimate = mean(...strata);
  const summary = summarise(strata);
  return estimate && summary && { ...estimate, p: pValue(summary) };
}

/** The same in other units, or with a negative factor the other way round. */
export function scaled<T extends Estimate>(estimate: T, factor: number): T {
  const [low, high] = factor < 0 ? [estimate.ci_high, estimate.ci_low] : [estimate.ci_low, estimate.ci_high];
  const times = (value: number): number => value * factor || 0;
  return {
    ...estimate,
    value: times(estimate.value),
    ci_low: low === null ? null : times(low),
    ci_high: high === null ? null : times(high),
  };
}

/** 1 or −1 where both the test and the interval exclude zero, and otherwise 0. */
export function directionOf(effect: Effect | null): number {
  if (!effect || effect.p >= ALPHA) return 0;
  const { value, ci_low, ci_high } = effect;
  return (ci_low ?? value) > 0 ? 1 : (ci_high ?? value) < 0 ? -1 : 0;
}

/**
 * The two-sided p-value of the true effect being at `limit`, or 1 where the estimate is not past it in `direction`. It
 * is worked out from the interval, as Altman and Bland do (BMJ 343, 2011), so it is under 0.05 when that excludes `limit`.
 */
export function pBeyond(effect: Estimate | null, limit: number, direction: number): number {
  const edge = direction > 0 ? effect?.ci_low : effect?.ci_high;
  if (!effect || edge === null || edge === undefined) return 1;
  // At a bound of the scale the interval has no width on one side, so the sign must not come from a division by it.
  const past = direction * (effect.value - limit);
  if (past <= 0) return 1;
  const z = (Z * past) / Math.abs(effect.value - edge);
  return Math.exp(-0.717 * z - 0.416 * z * z);
}
