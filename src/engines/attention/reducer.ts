import { type AttentionSummary, labelIndex, TOKEN_LABELS } from "../../core/attention.ts";
import { CallError, CotlabError } from "../../errors.ts";
import type { LabelledTokens } from "./labels.ts";

const LABELS = TOKEN_LABELS.length;

/** How far one token's weights may be from summing to 1. Half-precision exports stay well inside it. */
const ROW_TOLERANCE = 0.01;

/** One layer's attention weights for some consecutive tokens. */
export interface AttentionBlock {
  /** From 0. */
  readonly layer: number;
  /** The position of the first query. Queries in the prompt are passed over. */
  readonly firstQuery: number;
  readonly queries: number;
  /** The length of a row, which may be padded beyond the last position. */
  readonly keys: number;
  readonly heads: number;
  /** Heads × queries × keys. Not kept after `add`. */
  readonly weights: Float32Array;
}

export interface AttentionReducer {
  add(block: AttentionBlock): void;
  /** Throws unless every layer was added once for every token of the reply. */
  finish(): AttentionSummary;
}

/** Consecutive tokens with one label. */
interface Run {
  readonly label: number;
  readonly start: number;
  end: number;
}

function runsOf(labels: Uint8Array): Run[] {
  const runs: Run[] = [];
  labels.forEach((label, at) => {
    const last = runs.at(-1);
    if (last?.label === label) last.end = at + 1;
    else runs.push({ label, start: at, end: at + 1 });
  });
  return runs;
}

/** Heads that are summed in one pass. Their additions overlap, and each key's total is written once for them all. */
const HEADS_AT_ONCE = 3;

/**
 * For one query and up to three heads from `head` on: sums each one's weights by label into `sums`, and adds them to each
 * key's total. Nearly all of a capture's time outside the model is here, and the casts spare a test for `undefined`.
 */
function sumHeads(
  block: AttentionBlock,
  query: number,
  head: number,
  runs: readonly Run[],
  sums: Float64Array,
  totals: Float64Array,
): void {
  const { weights, heads, queries, keys } = block;
  // A head that does not exist is read as the last one again, and counts for nothing.
  const rowOf = (at: number): number => (Math.min(at, heads - 1) * queries + query) * keys;
  const [rowA, rowB, rowC] = [rowOf(head), rowOf(head + 1), rowOf(head + 2)];
  const [hasB, hasC] = [Number(head + 1 < heads), Number(head + 2 < heads)];
  for (const { label, start, end } of runs) {
    let a = 0;
    let b = 0;
    let c = 0;
    for (let key = start; key < end; key++) {
      const x = weights[rowA + key] as number;
      const y = weights[rowB + key] as number;
      const z = weights[rowC + key] as number;
      a += x;
      b += y;
      c += z;
      (totals[key] as number) += x + y * hasB + z * hasC;
    }
    (sums[label] as number) += a;
    (sums[LABELS + label] as number) += b;
    (sums[2 * LABELS + label] as number) += c;
  }
}

function addTo(totals: Float64Array, at: number, value: number): void {
  totals[at] = (totals[at] ?? 0) + value;
}

/** The earliest key that some head attends to. A sliding window masks those before it, to exactly 0. */
function firstVisible({ weights, heads, queries, keys }: AttentionBlock, query: number, position: number): number {
  let first = position;
  for (let head = 0; head < heads; head++) {
    const row = (head * queries + query) * keys;
    let key = 0;
    while (key < first && weights[row + key] === 0) key++;
    first = key;
  }
  return first;
}

/** Sums attention weights by label as they arrive, in memory that is linear in the number of tokens. */
export function createReducer(tokens: LabelledTokens): AttentionReducer {
  const { labels, promptTokens } = tokens;
  const replyTokens = labels.length - promptTokens;
  const counts = (position: number): boolean => tokens.queries === "reply" || labels[position] === labelIndex("answer");
  const counted = labels.filter((_, position) => position >= promptTokens && counts(position)).length;
  if (counted === 0) throw new CallError(`The ${tokens.queries} has no tokens, so there is no attention to measure.`);

  const runs = runsOf(labels);
  const layers: { readonly byHead: Float64Array; queries: number }[] = [];
  const alongReply = new Float64Array(replyTokens * LABELS);
  const received = new Float64Array(labels.length);
  const uncounted = new Float64Array(labels.length);
  const uniform = new Float64Array(LABELS);
  const sums = new Float64Array(HEADS_AT_ONCE * LABELS);

  function addQuery(block: AttentionBlock, query: number, byHead: Float64Array): void {
    const position = block.firstQuery + query;
    const first = firstVisible(block, query, position);
    const seen = runs
      .filter((run) => run.end > first && run.start <= position)
      .map(({ label, start, end }) => ({ label, start: Math.max(start, first), end: Math.min(end, position + 1) }));
    const isCounted = counts(position);
    for (let head = 0; head < block.heads; head++) {
      const place = head % HEADS_AT_ONCE;
      if (place === 0) sumHeads(block, query, head, seen, sums.fill(0), isCounted ? received : uncounted);
      let total = 0;
      for (let label = 0; label < LABELS; label++) {
        const sum = sums[place * LABELS + label] ?? 0;
        total += sum;
        addTo(alongReply, (position - promptTokens) * LABELS + label, sum);
        if (isCounted) addTo(byHead, head * LABELS + label, sum);
      }
      if (!(Math.abs(total - 1) <= ROW_TOLERANCE)) {
        throw new CotlabError(
          `Attention cannot be measured on this model: in layer ${block.layer}, a token's weights over the text sum ` +
            `to ${total.toFixed(3)}, not 1, as with learned attention sinks. Use a model with plain softmax attention.`,
        );
      }
    }
    if (!isCounted) return;
    for (const { label, start, end } of seen) addTo(uniform, label, (end - start) / (position + 1 - first));
  }

  return {
    add(block) {
      const layer = layers[block.layer] ?? { byHead: new Float64Array(block.heads * LABELS), queries: 0 };
      layers[block.layer] = layer;
      for (let query = Math.max(0, promptTokens - block.firstQuery); query < block.queries; query++) {
        addQuery(block, query, layer.byHead);
        layer.queries++;
      }
    },
    finish() {
      const width = layers[0]?.byHead.length ?? 0;
      const whole = layers.filter((layer) => layer.queries === replyTokens && layer.byHead.length === width);
      if (whole.length === 0 || whole.length < layers.length) {
        throw new CotlabError(
          "Attention cannot be measured on this model: not all of its layers expose weights with the same number of " +
            "heads. Use a plain transformer.",
        );
      }
      const heads = width / LABELS;
      const rows = layers.length * heads;
      return {
        layers: layers.length,
        heads,
        promptTokens,
        pieces: tokens.pieces,
        labels,
        byHead: Float32Array.from(
          layers.flatMap((layer) => [...layer.byHead]),
          (sum) => sum / counted,
        ),
        alongReply: Float32Array.from(alongReply, (sum) => sum / rows),
        received: Float32Array.from(received, (sum) => sum / (rows * counted)),
        uniform: Array.from(uniform, (sum) => sum / (layers.length * counted)),
      };
    },
  };
}
