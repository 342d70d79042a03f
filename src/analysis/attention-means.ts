/** Attention shares as means over items, and their paired differences between methods. */

import { type ItemAttention, TOKEN_LABELS, type TokenLabel } from "../core/attention.ts";
import { ATTENTION_MEASURES, type AttentionMeasure, measureShare, measuresFor } from "./attention.ts";
import { groupBy } from "./group.ts";
import { type MatchedSet, type MethodPairs, matchedSetsOf, pick } from "./pairing.ts";
import { type ConditionRef, refOf, type Series } from "./series.ts";
import { type ClusterSums, meanOf, sumByCluster } from "./stats/clusters.ts";
import { type Effect, type Estimate, mean, meanDifference } from "./stats/estimates.ts";
import type { Study } from "./study.ts";

/** A share of attention, the same share under uniform attention, and the first over the second: means over items. */
export interface AttentionShare {
  readonly share: Estimate;
  readonly uniform: number;
  readonly lift: Estimate | null;
}

export interface Attention extends ConditionRef {
  /** The model's own replies, or a solver's. */
  readonly trace: "own" | "reference";
  readonly n: number;
  /** Steps ÷ (steps + problem), and steps ÷ (steps + problem + restated states). Null on pattern tasks. */
  readonly steps_vs_problem: AttentionShare | null;
  readonly steps_vs_problem_states: AttentionShare | null;
  /** What the answer's tokens pay to the demonstrations, and the mean distance. Null on the other tasks. */
  readonly demonstrations: AttentionShare | null;
  readonly distance: number | null;
  readonly first_token: Estimate;
  readonly spans: readonly { readonly label: TokenLabel; readonly share: Estimate; readonly uniform: number }[];
}

/** One method minus another, paired by item. */
export interface AttentionComparison extends ConditionRef {
  readonly trace: "own" | "reference";
  readonly baseline: string;
  readonly baseline_condition: number;
  readonly measure: "steps_vs_problem" | "steps_vs_problem_states";
  readonly share: Effect;
  readonly lift: Effect;
}

function meanShare(items: readonly ItemAttention[], read: (item: ItemAttention) => number | null): Estimate | null {
  const estimate = mean([sumByCluster(items, read)]);
  if (!estimate || estimate.ci_low === null || estimate.ci_high === null) return estimate;
  return { ...estimate, ci_low: Math.max(0, estimate.ci_low), ci_high: Math.min(1, estimate.ci_high) };
}

function shareOf(items: readonly [ItemAttention, ...ItemAttention[]], name: string): AttentionShare | null {
  const measure = measuresFor(items[0].queries).find((each) => each.name === name);
  if (!measure) return null;
  const read = (part: "share" | "uniform" | "lift") => (item: ItemAttention) =>
    measureShare(item, measure)?.[part] ?? null;
  const [share, uniform] = [meanShare(items, read("share")), meanOf(items, read("uniform"))];
  return share && uniform !== null ? { share, uniform, lift: mean([sumByCluster(items, read("lift"))]) } : null;
}

export function attentionMeansOf({ series: all, attention }: Study): Attention[] {
  return all.flatMap(({ condition, attempts }) =>
    groupBy(attention(condition), ({ trace }) => trace).flatMap((items) => {
      const spans = TOKEN_LABELS.flatMap((label) => {
        const uniform = meanOf(items, (item) => item.uniform[label]) ?? 0;
        const share = meanShare(items, (item) => item.shares[label]);
        return share && uniform > 0 ? { label, share, uniform } : [];
      });
      const first_token = meanShare(items, ({ shares }) => shares.first_token);
      const measured = new Set(items.map(({ item }) => item));
      const { trace, queries } = items[0];
      if (!first_token) return [];
      return {
        ...refOf(condition),
        trace,
        n: items.length,
        steps_vs_problem: shareOf(items, "steps_vs_problem"),
        steps_vs_problem_states: shareOf(items, "steps_vs_problem_states"),
        demonstrations: shareOf(items, "demonstrations"),
        distance:
          queries === "answer"
            ? meanOf(attempts, ({ item, distance }) => (measured.has(item) ? distance : null))
            : null,
        first_token,
        spans,
      };
    }),
  );
}

/** Paired differences in a share and in its lift. */
export interface AttentionPair extends Pick<AttentionComparison, "trace" | "measure"> {
  readonly series: Series;
  readonly baseline: Series;
  readonly share: ClusterSums;
  readonly lift: ClusterSums;
}

export function attentionPairsOf(
  set: MatchedSet,
  { attention }: Pick<Study, "attention">,
  pairs: MethodPairs,
): AttentionPair[] {
  const [ofProblem, ofProblemAndStates] = ATTENTION_MEASURES;
  return (["reference", "own"] as const).flatMap((trace) => {
    const itemsOf = ({ condition }: Series): ItemAttention[] =>
      attention(condition).filter((item) => item.trace === trace);
    const measured = set.filter((series) => itemsOf(series).length > 0);
    return pairs.flatMap(([method, other]) => {
      const series = pick(measured, method);
      const baseline = series && pick(measured, other, series);
      if (!series || !baseline) return [];
      const others = new Map(itemsOf(baseline).map((item) => [item.item, item]));
      const differences = (measure: AttentionMeasure, part: "share" | "lift"): ClusterSums =>
        sumByCluster(itemsOf(series), (item) => {
          const other = others.get(item.item);
          const [ours, theirs] = [measureShare(item, measure), other && measureShare(other, measure)];
          return ours && theirs ? ours[part] - theirs[part] : null;
        });
      return [ofProblem, ofProblemAndStates].map((measure) => ({
        trace,
        series,
        baseline,
        measure: measure.name,
        share: differences(measure, "share"),
        lift: differences(measure, "lift"),
      }));
    });
  });
}

export function attentionComparisonsOf(study: Study, pairs: MethodPairs): AttentionComparison[] {
  // Attention over a solver's traces needs no attempts, so `study.sets` would lack it.
  return matchedSetsOf(study.series)
    .flatMap((set) => attentionPairsOf(set, study, pairs))
    .flatMap(({ trace, series, baseline, measure, ...samples }) => {
      const [share, lift] = [meanDifference([samples.share]), meanDifference([samples.lift])];
      const against = { baseline: baseline.condition.method, baseline_condition: baseline.condition.id };
      return share && lift ? { ...refOf(series.condition), trace, ...against, measure, share, lift } : [];
    });
}
