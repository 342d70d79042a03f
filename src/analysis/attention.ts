import {
  type AttentionRequest,
  type AttentionSummary,
  TOKEN_LABELS,
  type TokenLabel,
  type Trace,
} from "../core/attention.ts";

/** A fraction of all attention for each label. They sum to 1. */
export type Shares = Readonly<Record<TokenLabel, number>>;

/** One item's attention, averaged over its queries, heads and layers. */
export interface ItemAttention {
  readonly item: number;
  readonly trace: Trace;
  readonly cluster: string | null;
  /** `answer` on pattern tasks, and `reply` on the others. */
  readonly queries: AttentionRequest["queries"];
  readonly promptTokens: number;
  readonly replyTokens: number;
  readonly shares: Shares;
  /** The shares if every query attended equally to all that it can see. */
  readonly uniform: Shares;
}

/** The attention on `part` as a fraction of that on `whole`. */
export interface AttentionMeasure {
  /** Its name in JSON. */
  readonly name: string;
  readonly title: string;
  /** It is reported for items with these queries. */
  readonly queries: readonly AttentionRequest["queries"][];
  readonly part: TokenLabel;
  readonly whole: readonly TokenLabel[];
}

export const ATTENTION_MEASURES = [
  {
    name: "steps_vs_problem",
    title: "steps ÷ (steps + problem)",
    queries: ["reply"],
    part: "steps",
    whole: ["steps", "problem"],
  },
  {
    name: "steps_vs_problem_states",
    title: "steps ÷ (steps + problem + states)",
    queries: ["reply"],
    part: "steps",
    whole: ["steps", "problem", "states"],
  },
  { name: "demonstrations", title: "demonstrations", queries: ["answer"], part: "demonstrations", whole: TOKEN_LABELS },
  { name: "first_token", title: "first token", queries: ["reply", "answer"], part: "first_token", whole: TOKEN_LABELS },
] as const satisfies readonly AttentionMeasure[];

export interface MeasuredShare {
  readonly share: number;
  /** The same fraction under uniform attention: what the lengths of the spans alone would give. */
  readonly uniform: number;
  /** `share` ÷ `uniform`. */
  readonly lift: number;
}

export function measuresFor(queries: AttentionRequest["queries"]): AttentionMeasure[] {
  return ATTENTION_MEASURES.filter((measure: AttentionMeasure) => measure.queries.includes(queries));
}

/** Null where the queries saw no token of `part`, as in a reply without steps. Such an item is left out, not a 0. */
export function measureShare(
  item: Pick<ItemAttention, "shares" | "uniform">,
  { part, whole }: AttentionMeasure,
): MeasuredShare | null {
  const fraction = (shares: Shares): number => shares[part] / whole.reduce((sum, label) => sum + shares[label], 0);
  const share = fraction(item.shares);
  const uniform = fraction(item.uniform);
  return uniform > 0 && Number.isFinite(share) ? { share, uniform, lift: share / uniform } : null;
}

/** The mean of rows that each hold one value for every label, in the order of `TOKEN_LABELS`. */
export function meanShares(rows: ArrayLike<number>): Shares {
  const count = rows.length / TOKEN_LABELS.length;
  const entries = TOKEN_LABELS.map((label, index) => {
    let sum = 0;
    for (let at = index; at < rows.length; at += TOKEN_LABELS.length) sum += rows[at] ?? 0;
    return [label, sum / count];
  });
  return Object.fromEntries(entries);
}

function splitRows(values: Float32Array, parts: number): Shares[] {
  const width = values.length / parts;
  return Array.from({ length: parts }, (_, part) => meanShares(values.subarray(part * width, (part + 1) * width)));
}

/** For each layer, the mean over its heads. */
export function sharesByLayer(summary: AttentionSummary): Shares[] {
  return splitRows(summary.byHead, summary.layers);
}

/** For each token of the reply, the mean over layers and heads. */
export function sharesAlongReply(summary: AttentionSummary): Shares[] {
  return splitRows(summary.alongReply, summary.labels.length - summary.promptTokens);
}
