import { memo } from "../memo.ts";

/** Gives the items that have equal keys one cluster, which is named after the first of them. */
export function clustered<T>(items: readonly T[], keyOf: (item: T, id: number) => unknown) {
  const firsts = new Map<unknown, number>();
  return items.map((item, id) => ({ ...item, cluster: `like-${memo(firsts, keyOf(item, id), () => id)}` }));
}
