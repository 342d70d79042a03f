/** Values added up by cluster, which is all that an interval or a test needs of them. */
export interface Sample {
  readonly clusters: ReadonlyMap<ClusterKey, { readonly sum: number; readonly size: number }>;
  readonly n: number;
  readonly sum: number;
  /** The sum of the values above zero: for a paired difference, the wins. */
  readonly positive: number;
  /** True when every value is −1, 0 or 1. */
  readonly whole: boolean;
}

/** A cluster's name, or the id of an item that stands alone. */
export type ClusterKey = string | number;

export interface Clustered {
  readonly item: number;
  readonly cluster: string | null;
}

/** Rows whose value is null are left out. A row may have several values, such as one for each action of a reply. */
export function sampleOf<Row extends Clustered>(
  rows: readonly Row[],
  read: (row: Row, index: number) => number | null | readonly number[],
): Sample {
  const clusters = new Map<ClusterKey, { sum: number; size: number }>();
  const sample = { clusters, n: 0, sum: 0, positive: 0, whole: true };
  const add = (key: ClusterKey, value: number): void => {
    const cluster = clusters.get(key);
    if (cluster) {
      cluster.sum += value;
      cluster.size++;
    } else clusters.set(key, { sum: value, size: 1 });
    sample.n++;
    sample.sum += value;
    if (value > 0) sample.positive += value;
    if (value !== 0 && value !== 1 && value !== -1) sample.whole = false;
  };
  rows.forEach((row, index) => {
    const values = read(row, index);
    const key = row.cluster ?? row.item;
    if (typeof values === "number") add(key, values);
    else for (const value of values ?? []) add(key, value);
  });
  return sample;
}

/** Samples of one task, such as one for each model. They share items, so their errors are not independent. */
export type Stratum = readonly Sample[];

export interface Term {
  readonly sample: Sample;
  readonly weight: number;
}

/** Weighs tasks equally, and within a task its samples. Empty samples drop out. */
export function weigh(strata: readonly Stratum[]): Term[][] {
  const filled = strata.map((samples) => samples.filter(({ n }) => n > 0)).filter(({ length }) => length > 0);
  return filled.map((samples) => samples.map((sample) => ({ sample, weight: 1 / filled.length / samples.length })));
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
