/** Values added up by cluster, which is all that an interval or a test needs of them. */
export interface ClusterSums {
  /** Three lists with one entry for each cluster: an object for each would be millions in a large report. */
  readonly clusters: readonly ClusterKey[];
  readonly sums: readonly number[];
  readonly sizes: readonly number[];
  readonly n: number;
  readonly sum: number;
  /** The sum of the values above zero: for a paired difference, the wins. */
  readonly positive: number;
  /** True when every value is −1, 0 or 1. */
  readonly whole: boolean;
  /** True when the sample's size may have depended on its values. */
  readonly sequential?: boolean;
}

/** A cluster's name, or the id of an item that stands alone. */
export type ClusterKey = string | number;

export interface Clustered {
  readonly item: number;
  readonly cluster: string | null;
}

/** Rows of one item, which must be adjacent, are in one cluster. A null is left out, and a list is several values, such as one for each action of a reply. */
export function sumByCluster<Row extends Clustered>(
  rows: readonly Row[],
  read: (row: Row, index: number) => number | null | readonly number[],
): ClusterSums {
  const clusters: ClusterKey[] = [];
  const sums: number[] = [];
  const sizes: number[] = [];
  const places = new Map<string, number>();
  const result = { clusters, sums, sizes, n: 0, sum: 0, positive: 0, whole: true };
  const add = (at: number, value: number): void => {
    sums[at] = (sums[at] ?? 0) + value;
    sizes[at] = (sizes[at] ?? 0) + 1;
    result.n++;
    result.sum += value;
    if (value > 0) result.positive += value;
    if (value !== 0 && value !== 1 && value !== -1) result.whole = false;
  };
  rows.forEach((row, index) => {
    const values = read(row, index);
    if (values === null || (typeof values !== "number" && values.length === 0)) return;
    const sameItem = clusters.at(-1) === row.item ? clusters.length - 1 : undefined;
    let at = row.cluster === null ? sameItem : places.get(row.cluster);
    if (at === undefined) {
      at = clusters.push(row.cluster ?? row.item) - 1;
      sums.push(0);
      sizes.push(0);
      if (row.cluster !== null) places.set(row.cluster, at);
    }
    if (typeof values === "number") add(at, values);
    else for (const value of values) add(at, value);
  });
  return result;
}

export function sumOf<T>(rows: Iterable<T>, read: (row: T) => number): number {
  let sum = 0;
  for (const row of rows) sum += read(row);
  return sum;
}

/** The mean of the values that are not null; null where there are none. */
export function meanOf<T>(rows: readonly T[], read: (row: T) => number | null): number | null {
  let sum = 0;
  let count = 0;
  for (const row of rows) {
    const value = read(row);
    if (value === null) continue;
    sum += value;
    count++;
  }
  return count > 0 ? sum / count : null;
}

/** Null unless both are known. */
export const differenceOf = (ours?: number | null, theirs?: number | null): number | null =>
  typeof ours === "number" && typeof theirs === "number" ? ours - theirs : null;
