/** One layer's attention weights, and the sums that are made of them. */
import type { TopKeys } from "../../core/attention.ts";
import type { Run } from "./decay.ts";

/** Some consecutive tokens, as queries. */
export interface Queries {
  /** The position of the first. */
  readonly firstQuery: number;
  readonly queries: number;
}

export interface AttentionBlock extends Queries {
  /** From 0. */
  readonly layer: number;
  /** The length of a row, which may be padded beyond the last position. */
  readonly keys: number;
  readonly heads: number;
  /** True when the softmax has a learned sink, so that a row sums to less than 1. */
  readonly sinks?: boolean;
  /** Heads × queries × keys. The caller may reuse the array afterwards. */
  readonly weights: Float32Array;
}

/** A block summed over the keys of each label. */
export interface LabelSums extends Omit<AttentionBlock, "keys" | "weights"> {
  /** Heads × queries × labels. */
  readonly byLabel: Float32Array;
  /** Queries × labels: how many keys some head attends to. A sliding window masks the others, to exactly 0. */
  readonly visible: Float32Array;
}

/** Weights summed over heads, and over any number of layers. */
export interface KeySums extends Queries {
  readonly keys: number;
  /** Queries × keys. */
  readonly weights: Float32Array;
}

/** Sums the rows of `wanted` in JavaScript. The casts spare a test for `undefined` on indices that are in range. */
export function sumBlock(
  block: AttentionBlock,
  wanted: Queries,
  runs: readonly Run[],
  labels: number,
): LabelSums & KeySums {
  const { heads, keys } = block;
  const { firstQuery, queries } = wanted;
  const byLabel = new Float32Array(heads * queries * labels);
  const visible = new Float32Array(queries * labels);
  const weights = new Float32Array(queries * keys);
  for (let query = 0; query < queries; query++) {
    const position = firstQuery + query;
    const totals = weights.subarray(query * keys);
    for (const { label, start, end } of runs) {
      const stop = Math.min(end, position + 1);
      if (start >= stop) break;
      for (let head = 0; head < heads; head++) {
        const row = (head * block.queries + position - block.firstQuery) * keys;
        let sum = 0;
        for (let key = start; key < stop; key++) {
          const weight = block.weights[row + key] as number;
          sum += weight;
          (totals[key] as number) += weight;
        }
        (byLabel[(head * queries + query) * labels + label] as number) += sum;
      }
      for (let key = start; key < stop; key++) if (totals[key] !== 0) (visible[query * labels + label] as number)++;
    }
  }
  return { ...block, ...wanted, byLabel, visible, weights };
}

/** Keeps each row's heaviest keys. */
export function collectTopKeys(wanted: Omit<TopKeys, "keys" | "weights">) {
  const { firstQuery, queries, top } = wanted;
  /** By query and layer: heads × top. */
  const rows = Array.from({ length: queries }, (): Pick<TopKeys, "keys" | "weights">[] => []);
  return {
    add({ heads, ...block }: AttentionBlock): void {
      const end = Math.min(firstQuery + queries, block.firstQuery + block.queries);
      for (let position = Math.max(firstQuery, block.firstQuery); position < end; position++) {
        const kept = { keys: new Uint32Array(heads * top), weights: new Float32Array(heads * top) };
        (rows[position - firstQuery] ?? [])[block.layer] = kept;
        for (let head = 0; head < heads; head++) {
          const [row, first] = [(head * block.queries + position - block.firstQuery) * block.keys, head * top];
          for (let key = 0; key <= position; key++) {
            const weight = block.weights[row + key] ?? 0;
            let at = first + top - 1;
            if (weight <= (kept.weights[at] ?? 0)) continue;
            while (at > first && weight > (kept.weights[at - 1] ?? 0)) at--;
            kept.keys.copyWithin(at + 1, at, first + top - 1)[at] = key;
            kept.weights.copyWithin(at + 1, at, first + top - 1)[at] = weight;
          }
        }
      }
    },
    finish(): TopKeys {
      const joined = (part: "keys" | "weights") => rows.flat().flatMap((kept) => [...kept[part]]);
      return { ...wanted, keys: Uint32Array.from(joined("keys")), weights: Float32Array.from(joined("weights")) };
    },
  };
}
