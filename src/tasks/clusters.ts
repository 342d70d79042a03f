/** The cluster of the items that have the same shape or rule as the item `first`, which is the first of them. */
export const clusterName = (first: number): string => `like-${first}`;

/** Gives the items that have equal keys one cluster. */
export function clustered<T>(
  items: readonly T[],
  keyOf: (item: T, id: number) => unknown,
): (T & { cluster: string })[] {
  const firsts = new Map<unknown, number>();
  return items.map((item, id) => {
    const key = keyOf(item, id);
    const first = firsts.get(key) ?? id;
    firsts.set(key, first);
    return { ...item, cluster: clusterName(first) };
  });
}
