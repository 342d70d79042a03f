import { TOKEN_LABELS } from "../core/attention.ts";
import type { Attention, AttentionComparison, AttentionShare, Estimate } from "../report/types.ts";
import {
  ATTENTION_MEASURES,
  type AttentionMeasure,
  type ItemAttention,
  measureShare,
  measuresFor,
} from "./attention.ts";
import { groupBy, type Panel, pick } from "./pairing.ts";
import { RESTATING_PAIRS } from "./papers.ts";
import { refOf, type Series } from "./series.ts";
import { mean, meanDifference } from "./stats/estimates.ts";
import { meanOf, type Sample, sampleOf } from "./stats/sample.ts";

/** Each condition's measured items, by its id. */
export type Captured = ReadonlyMap<number, readonly ItemAttention[]>;

function meanShare(items: readonly ItemAttention[], read: (item: ItemAttention) => number | null): Estimate | null {
  const estimate = mean([sampleOf(items, read)]);
  if (!estimate || estimate.ci_low === null || estimate.ci_high === null) return estimate;
  return { ...estimate, ci_low: Math.max(0, estimate.ci_low), ci_high: Math.min(1, estimate.ci_high) };
}

function shareOf(items: readonly [ItemAttention, ...ItemAttention[]], name: string): AttentionShare | null {
  const measure = measuresFor(items[0].queries).find((each) => each.name === name);
  if (!measure) return null;
  const read = (part: "share" | "uniform" | "lift") => (item: ItemAttention) =>
    measureShare(item, measure)?.[part] ?? null;
  const [share, uniform] = [meanShare(items, read("share")), meanOf(items, read("uniform"))];
  return share && uniform !== null ? { share, uniform, lift: mean([sampleOf(items, read("lift"))]) } : null;
}

export function attentionMeansOf(all: readonly Series[], captured: Captured): Attention[] {
  return all.flatMap(({ condition, attempts }) =>
    groupBy(captured.get(condition.id) ?? [], ({ trace }) => trace).flatMap((items) => {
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
  readonly share: Sample;
  readonly lift: Sample;
}

export function attentionPairsOf(panel: Panel, captured: Captured): AttentionPair[] {
  const [ofProblem, ofProblemAndStates] = ATTENTION_MEASURES;
  return (["reference", "own"] as const).flatMap((trace) => {
    const itemsOf = ({ condition }: Series): ItemAttention[] =>
      (captured.get(condition.id) ?? []).filter((item) => item.trace === trace);
    const measured = panel.filter((series) => itemsOf(series).length > 0);
    return RESTATING_PAIRS.flatMap(([restating, plain]) => {
      const series = pick(measured, restating);
      const baseline = series && pick(measured, plain, series);
      if (!series || !baseline) return [];
      const others = new Map(itemsOf(baseline).map((item) => [item.item, item]));
      const differences = (measure: AttentionMeasure, part: "share" | "lift"): Sample =>
        sampleOf(itemsOf(series), (item) => {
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

export function attentionComparisonsOf(panels: readonly Panel[], captured: Captured): AttentionComparison[] {
  return panels
    .flatMap((panel) => attentionPairsOf(panel, captured))
    .flatMap(({ trace, series, baseline, measure, ...samples }) => {
      const [share, lift] = [meanDifference([samples.share]), meanDifference([samples.lift])];
      const against = { baseline: baseline.condition.method, baseline_condition: baseline.condition.id };
      return share && lift ? { ...refOf(series.condition), trace, ...against, measure, share, lift } : [];
    });
}
