import { type AttentionRequest, type AttentionSummary, labelIndex, labelsOf, SINK } from "../../core/attention.ts";
import { CallError, CotlabError } from "../../errors.ts";
import { createDecay, type Run } from "./decay.ts";
import type { LabelledTokens } from "./labels.ts";
import { type AttentionBlock, collectTopKeys, type KeySums, type LabelSums, type Queries, sumBlock } from "./sums.ts";

/** How far one token's weights may be from summing to 1. Half-precision exports stay well inside it. */
const ROW_TOLERANCE = 0.01;

export function runsOf(labels: ArrayLike<number>): Run[] {
  const runs: Run[] = [];
  for (let start = 0, end = 1; end <= labels.length; end++) {
    if (labels[end] === labels[start]) continue;
    runs.push({ label: labels[start] ?? 0, start, end });
    start = end;
  }
  return runs;
}

function addTo(totals: Float64Array, at: number, value: number): void {
  totals[at] = (totals[at] ?? 0) + value;
}

/** Sums attention weights by label as they arrive, in memory that is linear in the number of tokens. */
export function createReducer(tokens: LabelledTokens & Pick<AttentionRequest, "topKeys">) {
  const { labels, promptTokens, extraLabels = [] } = tokens;
  const whole = tokens.queries === "reply";
  const reply = Array.from({ length: labels.length - promptTokens }, (_, at) => promptTokens + at);
  const isQuery = (position: number): boolean => whole || labels[position] === labelIndex("answer");
  const counted = reply.filter(isQuery);
  const [first, last = 0] = [counted[0], counted.at(-1)];
  if (first === undefined)
    throw new CallError(`The ${tokens.queries} has no tokens, so there is no attention to measure.`);

  const runs = runsOf(labels);
  const sink = labelsOf(tokens).length;
  const width = sink + 1;
  const layers: { readonly byHead: Float64Array; queries: number }[] = [];
  /** Queries × labels, summed over layers, and in `shares` over heads too. */
  const table = () => new Float64Array((last + 1 - first) * width);
  const [shares, uniform] = [table(), table()];
  const received = new Float64Array(labels.length);
  const decay = createDecay(labels.length);
  const topKeys = tokens.topKeys && collectTopKeys(tokens.topKeys);
  let hasSinks = false;

  /** The part of the queries whose rows are needed, if any. */
  const wanted = ({ firstQuery, queries }: Queries): Queries | null => {
    const [start, end] = [Math.max(first, firstQuery), Math.min(last + 1, firstQuery + queries)];
    return start < end ? { firstQuery: start, queries: end - start } : null;
  };

  const addLabelSums = ({ layer: index, firstQuery, queries, heads, sinks, byLabel, visible }: LabelSums): void => {
    const layer = layers[index] ?? { byHead: new Float64Array(heads * width), queries: 0 };
    layers[index] = layer;
    hasSinks ||= sinks === true;
    for (let query = 0; query < queries; query++) {
      if (!isQuery(firstQuery + query)) continue;
      layer.queries++;
      const row = (firstQuery + query - first) * width;
      for (let head = 0; head < heads; head++) {
        let total = 0;
        for (let label = 0; label < width; label++) {
          const rest = sinks ? Math.max(0, 1 - total) : 0;
          const sum = label === sink ? rest : (byLabel[(head * queries + query) * sink + label] ?? 0);
          total += sum;
          addTo(layer.byHead, head * width + label, sum);
          addTo(shares, row + label, sum);
        }
        if (!(Math.abs(total - 1) <= ROW_TOLERANCE)) {
          throw new CotlabError(
            `Attention cannot be measured on this model: in layer ${index}, a token's weights over the text sum ` +
              `to ${total.toFixed(3)}, not 1. Use a GGUF of a model with softmax attention.`,
          );
        }
      }
      const seen = visible.subarray(query * sink, (query + 1) * sink);
      const keys = seen.reduce((a, b) => a + b);
      for (let label = 0; label < sink; label++) addTo(uniform, row + label, (seen[label] ?? 0) / keys);
    }
  };

  const addKeySums = ({ firstQuery, queries, keys, weights }: KeySums): void => {
    for (let position = firstQuery; position < firstQuery + queries; position++) {
      if (!isQuery(position)) continue;
      const row = weights.subarray((position - firstQuery) * keys);
      for (let key = 0; key <= position; key++) addTo(received, key, row[key] ?? 0);
      if (whole) decay.add(position, row);
    }
  };

  /** The first token and the sink keep their measured shares. The rest is divided among the labels by the fitted decay. */
  const predictByDistance = (rows: number): Float64Array => {
    const partOf = decay.fit();
    const predicted = table();
    for (const position of counted) {
      const row = (position - first) * width;
      let rest = rows;
      for (const label of [labelIndex("first_token"), sink]) {
        predicted[row + label] = shares[row + label] ?? 0;
        rest -= shares[row + label] ?? 0;
      }
      for (const run of runs)
        if (run.start <= position) addTo(predicted, row + run.label, rest * partOf(position, run));
    }
    return predicted;
  };

  return {
    wanted,
    // These two replace `add` where the device has summed the wanted rows already. Every row must go to both.
    addLabelSums,
    addKeySums,
    /** Adds one layer's weights, and ignores the rows that are not wanted. */
    add(block: AttentionBlock): void {
      const queries = wanted(block);
      if (queries === null) return;
      const sums = sumBlock(block, queries, runs, sink);
      addLabelSums(sums);
      addKeySums(sums);
      topKeys?.add(block);
    },
    /** Throws unless every layer was added once for every query. */
    finish(): AttentionSummary {
      const heads = (layers[0]?.byHead.length ?? 0) / width;
      const complete = layers.filter(
        ({ queries, byHead }) => queries === counted.length && byHead.length === heads * width,
      );
      if (complete.length === 0 || complete.length < layers.length) {
        throw new CotlabError(
          "Attention cannot be measured on this model: not all of its layers expose weights with the same number of " +
            "heads. Use a plain transformer.",
        );
      }
      const rows = layers.length * heads;
      const shown = hasSinks ? width : sink;
      const meanOver = (positions: readonly number[], sums: Float64Array, terms: number): number[] =>
        Array.from({ length: shown }, (_, label) => {
          const total = positions.reduce((sum, at) => sum + (sums[(at - first) * width + label] ?? 0), 0);
          return total / (terms * positions.length);
        });
      const predicted = whole ? predictByDistance(rows) : undefined;
      const actions = reply.filter((position) => labels[position] === labelIndex("steps"));
      return {
        layers: layers.length,
        heads,
        promptTokens,
        pieces: tokens.pieces,
        labels,
        extraLabels: hasSinks ? [...extraLabels, SINK] : extraLabels,
        byHead: Float32Array.from(
          layers.flatMap((layer) => [...layer.byHead].filter((_, at) => at % width < shown)),
          (sum) => sum / counted.length,
        ),
        received: Float32Array.from(received, (sum) => sum / (rows * counted.length)),
        uniform: meanOver(counted, uniform, layers.length),
        byDistance: predicted && meanOver(counted, predicted, rows),
        actions:
          predicted && actions.length > 0
            ? {
                shares: meanOver(actions, shares, rows),
                uniform: meanOver(actions, uniform, layers.length),
                byDistance: meanOver(actions, predicted, rows),
              }
            : undefined,
        topKeys: topKeys?.finish(),
      };
    },
  };
}
