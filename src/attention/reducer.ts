import { CallError, CotlabError } from "../errors.ts";
import type { LabelledTokens } from "./labels.ts";
import { type AttentionSummary, labelIndex, TOKEN_LABELS } from "./types.ts";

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

/**
 * Sums `weights` from `start` up to `end`, and adds each to `totals` from `at` on. Nearly all of a capture's time
 * outside the model is here: four sums let the additions overlap, and the casts spare a test for `undefined`.
 */
function sumInto(weights: Float32Array, start: number, end: number, totals: Float64Array, at: number): number {
  let a = 0;
  let b = 0;
  let c = 0;
  let d = 0;
  let from = start;
  let to = at;
  for (; from + 3 < end; from += 4, to += 4) {
    const w = weights[from] as number;
    const x = weights[from + 1] as number;
    const y = weights[from + 2] as number;
    const z = weights[from + 3] as number;
    a += w;
    b += x;
    c += y;
    d += z;
    (totals[to] as number) += w;
    (totals[to + 1] as number) += x;
    (totals[to + 2] as number) += y;
    (totals[to + 3] as number) += z;
  }
  for (; from < end; from++, to++) {
    a += weights[from] as number;
    (totals[to] as number) += weights[from] as number;
  }
  return a + b + c + d;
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

  function addQuery(block: AttentionBlock, query: number, byHead: Float64Array): void {
    const position = block.firstQuery + query;
    const first = firstVisible(block, query, position);
    const seen = runs
      .filter((run) => run.end > first && run.start <= position)
      .map(({ label, start, end }) => ({ label, start: Math.max(start, first), end: Math.min(end, position + 1) }));
    const isCounted = counts(position);
    for (let head = 0; head < block.heads; head++) {
      const row = (head * block.queries + query) * block.keys;
      let total = 0;
      for (const { label, start, end } of seen) {
        const sum = sumInto(block.weights, row + start, row + end, isCounted ? received : uncounted, start);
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
