/** Attention shares as means over items, and their paired differences between methods. */

import { type ItemAttention, SINK } from "../core/attention.ts";
import {
  type AttentionMeasure,
  type MeasuredShare,
  measureShare,
  OF_DEMONSTRATIONS,
  OF_PROBLEM,
  OF_PROBLEM_AND_STATES,
} from "./attention.ts";
import { distinct, groupBy } from "./group.ts";
import { type MatchedSet, type MethodPairs, matchedSetsOf, pairingsIn } from "./pairing.ts";
import { type ConditionRef, refOf, type Series } from "./series.ts";
import { type ClusterSums, differenceOf, meanOf, sumByCluster } from "./stats/clusters.ts";
import { type Effect, type Estimate, mean, meanDifference } from "./stats/estimates.ts";
import type { Study } from "./study.ts";

/** A share of attention, the same share under uniform attention, and the first over the second: means over items. */
export interface AttentionShare {
  readonly share: Estimate;
  readonly uniform: number;
  readonly lift: Estimate | null;
  /** The same with the share that distance alone predicts; null unless every item has it. */
  readonly by_distance: number | null;
  readonly distance_lift: Estimate | null;
}

export interface Attention extends ConditionRef {
  /** The model's own replies, or a solver's. */
  readonly trace: "own" | "reference";
  readonly n: number;
  /** Steps ÷ (steps + problem), and steps ÷ (steps + problem + restated states). Null on pattern tasks. */
  readonly steps_vs_problem: AttentionShare | null;
  readonly steps_vs_problem_states: AttentionShare | null;
  /** The same two with only the steps' tokens as queries, so that methods are compared on the same ones. */
  readonly on_actions: Record<AttentionComparison["measure"], AttentionShare | null>;
  /** What the answer's tokens pay to the demonstrations, and the mean distance. Null on the other tasks. */
  readonly demonstrations: AttentionShare | null;
  readonly distance: number | null;
  readonly first_token: Estimate;
  readonly spans: readonly {
    readonly label: string;
    readonly share: Estimate;
    readonly uniform: number;
    readonly by_distance: number | null;
  }[];
}

/** One method minus another, paired by item. */
export interface AttentionComparison extends ConditionRef {
  readonly trace: "own" | "reference";
  readonly baseline: string;
  readonly baseline_condition: number;
  readonly measure: "steps_vs_problem" | "steps_vs_problem_states";
  readonly share: Effect;
  readonly lift: Effect;
  /** With only the steps' tokens as queries. `log_odds` is of the share, less that of its prediction from distance. */
  readonly on_actions: { readonly share: Effect; readonly distance_lift: Effect; readonly log_odds: Effect } | null;
}

function meanShare(items: readonly ItemAttention[], read: (item: ItemAttention) => number | null): Estimate | null {
  const estimate = mean([sumByCluster(items, read)]);
  if (!estimate || estimate.ci_low === null || estimate.ci_high === null) return estimate;
  return { ...estimate, ci_low: Math.max(0, estimate.ci_low), ci_high: Math.min(1, estimate.ci_high) };
}

/** The shares of some of an item's queries, if it has those. */
type QueriesOf = (item: ItemAttention) => Parameters<typeof measureShare>[0] | undefined;
const allQueries: QueriesOf = (item) => item;
const actionQueries: QueriesOf = (item) => item.actions;

function measured(item: ItemAttention, measure: AttentionMeasure, queriesOf: QueriesOf): MeasuredShare | null {
  const shares = queriesOf(item);
  return shares ? measureShare(shares, measure) : null;
}

function shareOf(items: readonly ItemAttention[], measure: AttentionMeasure, queriesOf = allQueries) {
  if (!items.every(({ queries }) => measure.queries.includes(queries))) return null;
  const read = (part: keyof MeasuredShare) => (item: ItemAttention) =>
    measured(item, measure, queriesOf)?.[part] ?? null;
  const [share, uniform] = [meanShare(items, read("share")), meanOf(items, read("uniform"))];
  if (!share || uniform === null) return null;
  const distanceLift = mean([sumByCluster(items, read("distance_lift"))]);
  const onAll = distanceLift?.n === share.n;
  return {
    share,
    uniform,
    lift: mean([sumByCluster(items, read("lift"))]),
    by_distance: onAll ? meanOf(items, read("by_distance")) : null,
    distance_lift: onAll ? distanceLift : null,
  };
}

export function attentionMeansOf({ series: all, attention }: Study): Attention[] {
  return all.flatMap(({ condition, attempts }) =>
    groupBy(attention(condition), ({ trace }) => trace).flatMap((items) => {
      const predicted = items.every(({ byDistance }) => byDistance);
      const spans = distinct(items.flatMap(({ shares }) => Object.keys(shares))).flatMap((label) => {
        const uniform = meanOf(items, (item) => item.uniform[label] ?? 0) ?? 0;
        const share = meanShare(items, (item) => item.shares[label] ?? 0);
        const by_distance = predicted ? meanOf(items, (item) => item.byDistance?.[label] ?? 0) : null;
        return share && (uniform > 0 || label === SINK) ? { label, share, uniform, by_distance } : [];
      });
      const first_token = meanShare(items, ({ shares }) => shares.first_token);
      const ids = new Set(items.map(({ item }) => item));
      const { trace, queries } = items[0];
      if (!first_token) return [];
      return {
        ...refOf(condition),
        trace,
        n: items.length,
        steps_vs_problem: shareOf(items, OF_PROBLEM),
        steps_vs_problem_states: shareOf(items, OF_PROBLEM_AND_STATES),
        on_actions: {
          steps_vs_problem: shareOf(items, OF_PROBLEM, actionQueries),
          steps_vs_problem_states: shareOf(items, OF_PROBLEM_AND_STATES, actionQueries),
        },
        demonstrations: shareOf(items, OF_DEMONSTRATIONS),
        distance:
          queries === "answer" ? meanOf(attempts, ({ item, distance }) => (ids.has(item) ? distance : null)) : null,
        first_token,
        spans,
      };
    }),
  );
}

/** Each of these rows' shares by `measure`, on the items that have it in all of them. */
export function sharesOnCommonItems(rows: readonly Attention[], measure: AttentionMeasure, study: Study) {
  const all = rows.map(({ condition: id, trace }) =>
    study.series
      .filter(({ condition }) => condition.id === id)
      .flatMap(({ condition }) => study.attention(condition))
      .filter((item) => item.trace === trace && measureShare(item, measure) !== null),
  );
  const ids = all.map((items) => new Set(items.map(({ item }) => item)));
  const isCommon = ({ item }: ItemAttention): boolean => ids.every((own) => own.has(item));
  return all.map((items) => shareOf(items.filter(isCommon), measure));
}

/** Paired differences in a share and in its lift. */
export interface AttentionPair extends Pick<AttentionComparison, "trace" | "measure"> {
  readonly series: Series;
  readonly baseline: Series;
  readonly share: ClusterSums;
  readonly lift: ClusterSums;
  readonly onActions: Readonly<Record<"share" | "lift" | "logOdds", ClusterSums>>;
}

const logit = (share: number): number => Math.log(share / (1 - share));

/**
 * The log odds of the measured share minus those of the share that distance predicts. Unlike the lift, which cannot exceed
 * 1 ÷ the prediction, it is comparable between methods whose predictions differ.
 */
function logOddsOverDistance({ share, by_distance }: MeasuredShare): number | null {
  const value = logit(share) - logit(by_distance ?? Number.NaN);
  return Number.isFinite(value) ? value : null;
}

export function attentionPairsOf(set: MatchedSet, { attention }: Study, pairs: MethodPairs): AttentionPair[] {
  return (["reference", "own"] as const).flatMap((trace) => {
    const itemsOf = ({ condition }: Series) => attention(condition).filter((item) => item.trace === trace);
    return pairingsIn(set, pairs, (series) => itemsOf(series).length > 0).flatMap(({ series, baseline }) => {
      const others = new Map(itemsOf(baseline).map((item) => [item.item, item]));
      return [OF_PROBLEM, OF_PROBLEM_AND_STATES].map((measure) => {
        const differences = (read: (found: MeasuredShare) => number | null, queriesOf = allQueries): ClusterSums =>
          sumByCluster(itemsOf(series), (item) => {
            const [ours, theirs] = [item, others.get(item.item)].map((one) => one && measured(one, measure, queriesOf));
            return differenceOf(ours && read(ours), theirs && read(theirs));
          });
        return {
          trace,
          series,
          baseline,
          measure: measure.name,
          share: differences(({ share }) => share),
          lift: differences(({ lift }) => lift),
          onActions: {
            share: differences(({ share }) => share, actionQueries),
            lift: differences(({ distance_lift }) => distance_lift, actionQueries),
            logOdds: differences(logOddsOverDistance, actionQueries),
          },
        };
      });
    });
  });
}

export function attentionComparisonsOf(study: Study, pairs: MethodPairs): AttentionComparison[] {
  // Attention over a solver's traces needs no attempts, so `study.sets` would lack it.
  return matchedSetsOf(study.series)
    .flatMap((set) => attentionPairsOf(set, study, pairs))
    .flatMap(({ trace, series, baseline, measure, onActions, ...samples }) => {
      const [share, lift] = [meanDifference([samples.share]), meanDifference([samples.lift])];
      const against = { baseline: baseline.condition.method, baseline_condition: baseline.condition.id };
      const [ofShare, distance_lift, log_odds] = [onActions.share, onActions.lift, onActions.logOdds].map((sums) =>
        meanDifference([sums]),
      );
      const on_actions = ofShare && distance_lift && log_odds ? { share: ofShare, distance_lift, log_odds } : null;
      return share && lift ? { ...refOf(series.condition), trace, ...against, measure, share, lift, on_actions } : [];
    });
}
