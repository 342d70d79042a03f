import {
  type AttentionRequest,
  type AttentionSummary,
  type ItemAttention,
  labelsOf,
  meanShares,
  type Shares,
  type TokenLabel,
} from "../core/attention.ts";

/** The attention on `part` as a fraction of that on `whole`. */
export interface AttentionMeasure {
  /** Its name in JSON. */
  readonly name: string;
  readonly title: string;
  /** It is reported for items with these queries. */
  readonly queries: readonly AttentionRequest["queries"][];
  readonly part: TokenLabel;
  /** By default all attention. */
  readonly whole?: readonly TokenLabel[];
}

export const OF_PROBLEM = {
  name: "steps_vs_problem",
  title: "steps ÷ (steps + problem)",
  queries: ["reply"],
  part: "steps",
  whole: ["steps", "problem"],
} as const satisfies AttentionMeasure;

export const OF_PROBLEM_AND_STATES = {
  name: "steps_vs_problem_states",
  title: "steps ÷ (steps + problem + states)",
  queries: ["reply"],
  part: "steps",
  whole: ["steps", "problem", "states"],
} as const satisfies AttentionMeasure;

export const OF_DEMONSTRATIONS = {
  name: "demonstrations",
  title: "demonstrations",
  queries: ["answer"],
  part: "demonstrations",
} as const satisfies AttentionMeasure;

export const ATTENTION_MEASURES: readonly AttentionMeasure[] = [
  OF_PROBLEM,
  OF_PROBLEM_AND_STATES,
  OF_DEMONSTRATIONS,
  { name: "first_token", title: "first token", queries: ["reply", "answer"], part: "first_token" },
];

export interface MeasuredShare {
  readonly share: number;
  /** The same fraction under uniform attention: what the lengths of the spans alone would give. */
  readonly uniform: number;
  /** `share` ÷ `uniform`. */
  readonly lift: number;
  /** The fraction that distance alone predicts, and `share` ÷ that. Null where it was not measured. */
  readonly by_distance: number | null;
  readonly distance_lift: number | null;
}

export function measuresFor(queries: AttentionRequest["queries"]): AttentionMeasure[] {
  return ATTENTION_MEASURES.filter((measure) => measure.queries.includes(queries));
}

/** Null where the queries saw no token of `part`, as in a reply without steps. Such an item is left out, not a 0. */
export function measureShare(
  item: Pick<ItemAttention, "shares" | "uniform" | "byDistance">,
  { part, whole }: AttentionMeasure,
): MeasuredShare | null {
  const fraction = (shares: Shares): number =>
    shares[part] / (whole?.map((label) => shares[label]) ?? Object.values(shares)).reduce((a, b) => a + b);
  const share = fraction(item.shares);
  const uniform = fraction(item.uniform);
  if (!(uniform > 0 && Number.isFinite(share))) return null;
  const by_distance = (item.byDistance && fraction(item.byDistance)) || null;
  return { share, uniform, lift: share / uniform, by_distance, distance_lift: by_distance && share / by_distance };
}

/** For each layer, the mean over its heads. */
export function sharesByLayer(summary: AttentionSummary): Shares[] {
  const width = summary.byHead.length / summary.layers;
  return Array.from({ length: summary.layers }, (_, layer) =>
    meanShares(summary.byHead.subarray(layer * width, (layer + 1) * width), labelsOf(summary)),
  );
}
