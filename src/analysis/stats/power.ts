/** What difference a sample could show, before it is run. */

import { counted } from "../numbers.ts";
import { sumByCluster, sumOf } from "./clusters.ts";
import { Z } from "./intervals.ts";

/** The 80th percentile of the standard normal distribution, for a power of 80%. */
const Z_POWER = 0.8416212335729143;

/** The assumed share of items on which two methods disagree. More disagreement needs a larger sample. */
const DISCORDANT = 0.3;

/** Connor's formula for McNemar's test (Biometrics 43, 1987), with a continuity correction. Null above 100 points. */
function detectableAmong(n: number): number | null {
  for (let thousandths = 1; thousandths <= 1000; thousandths++) {
    const delta = thousandths / 1000;
    const discordant = Math.max(DISCORDANT, delta);
    const needed = (Z * Math.sqrt(discordant) + Z_POWER * Math.sqrt(discordant - delta ** 2)) / Math.sqrt(n) + 1 / n;
    if (delta >= needed) return delta;
  }
  return null;
}

export interface Detectable {
  readonly items: number;
  readonly clusters: number;
  /** The smallest difference in accuracy that one comparison would find at least four times in five; null where none would be. */
  readonly difference: number | null;
  /** The same if the items of a cluster all went the same way. */
  readonly if_clusters_agree: number | null;
}

export function detectableDifference(items: readonly { readonly cluster?: string | null }[]): Detectable {
  const { sizes, n } = sumByCluster(
    items.map(({ cluster = null }, item) => ({ item, cluster })),
    () => 1,
  );
  const kish = n ** 2 / sumOf(sizes, (size) => size ** 2);
  return { items: n, clusters: sizes.length, difference: detectableAmong(n), if_clusters_agree: detectableAmong(kish) };
}

export function describeDetectable({ items, clusters, difference, if_clusters_agree: worst }: Detectable): string {
  if (difference === null) return `${counted(items, "item")} are too few to detect any difference`;
  const size = (value: number): string => `${Math.ceil(100 * value)} points`;
  const clustered = `, or ${worst === null ? "none" : size(worst)} if the items of each of the ${clusters} clusters behave alike`;
  return `${counted(items, "item")} can detect a difference of about ${size(difference)}${clusters < items ? clustered : ""}`;
}
