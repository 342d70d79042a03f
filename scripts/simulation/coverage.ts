/** Experiments whose true value is known, for measuring how often an interval covers it. */

import { type ClusterSums, sumByCluster } from "../../src/analysis/stats/clusters.ts";
import { type Estimate, mean, rate, rateDifference } from "../../src/analysis/stats/estimates.ts";
import { type Random, seeded } from "../../src/random.ts";

type Value = (random: Random) => number;
type Found = (Estimate & { readonly p?: number }) | null;
type Estimator = (...strata: ClusterSums[][]) => Found;
type Simulation = readonly [name: string, truth: number, experiment: (random: Random) => Found];

/** Each item copies its cluster's draw with chance `tie`, so the correlation within a cluster is `tie` squared. */
function draw(random: Random, sizes: readonly number[], tie: number, value: Value): ClusterSums {
  const rows = sizes.flatMap((size, cluster) => {
    const shared = value(random);
    return Array.from({ length: size }, () => ({
      item: cluster,
      cluster: String(cluster),
      value: random.float() < tie ? shared : value(random),
    }));
  });
  return sumByCluster(rows, (row) => row.value);
}

const equal = (clusters: number, size: number): number[] => Array(clusters).fill(size);
const uneven = [...equal(20, 1), 2, 3, 5, 10, 20];
const hit =
  (chance: number): Value =>
  (random) =>
    Number(random.float() < chance);
const pair =
  (wins: number, losses: number): Value =>
  (random) => {
    const roll = random.float();
    return roll < wins ? 1 : roll < wins + losses ? -1 : 0;
  };
const skewed: Value = (random) => random.float() ** 4;
const bell: Value = (random) => random.float() + random.float() + random.float();
const one = (estimator: Estimator, sizes: readonly number[], tie: number, value: Value) => (random: Random) =>
  estimator([draw(random, sizes, tie, value)]);
const tasks = (estimator: Estimator, value: Value) => (random: Random) =>
  estimator(
    ...[equal(20, 1), equal(60, 1), equal(8, 5), equal(20, 1)].map((sizes) => [draw(random, sizes, 0.8, value)]),
  );

export const SIMULATIONS: readonly Simulation[] = [
  ["accuracy 10%, 20 items", 0.1, one(rate, equal(20, 1), 0, hit(0.1))],
  ["accuracy 40%, 149 items", 0.4, one(rate, equal(149, 1), 0, hit(0.4))],
  ["accuracy 30%, 50 clusters of 5", 0.3, one(rate, equal(50, 5), 0.8, hit(0.3))],
  ["accuracy 3%, 20 clusters of 10", 0.03, one(rate, equal(20, 10), 0.8, hit(0.03))],
  ["accuracy 30%, 3 clusters of 10", 0.3, one(rate, equal(3, 10), 0.8, hit(0.3))],
  ["accuracy 30%, 25 uneven clusters", 0.3, one(rate, uneven, 0.8, hit(0.3))],
  ["accuracy 5%, mean of 4 tasks", 0.05, tasks(rate, hit(0.05))],
  ["skewed score, 20 items", 0.2, one(rate, equal(20, 1), 0, skewed)],
  ["difference 10 points, 20 items", 0.1, one(rateDifference, equal(20, 1), 0, pair(0.15, 0.05))],
  ["difference 5 points, 149 items", 0.05, one(rateDifference, equal(149, 1), 0, pair(0.08, 0.03))],
  ["difference 10 points, 50 clusters of 5", 0.1, one(rateDifference, equal(50, 5), 0.8, pair(0.2, 0.1))],
  ["difference 10 points, 4 clusters of 10", 0.1, one(rateDifference, equal(4, 10), 0.8, pair(0.2, 0.1))],
  ["difference 10 points, 25 uneven clusters", 0.1, one(rateDifference, uneven, 0.8, pair(0.2, 0.1))],
  ["difference 5 points, mean of 4 tasks", 0.05, tasks(rateDifference, pair(0.08, 0.03))],
  ["no difference, 30 clusters of 5", 0, one(rateDifference, equal(30, 5), 0.9, pair(0.2, 0.2))],
  ["unbounded mean, 10 clusters of 5", 1.5, one(mean, equal(10, 5), 0.8, bell)],
];

export function simulate([name, truth, experiment]: Simulation, repeats: number) {
  const random = seeded("coverage", name);
  const results = Array.from({ length: repeats }, () => experiment(random) ?? []).flat();
  const share = (test: (found: NonNullable<Found>) => boolean): number => results.filter(test).length / repeats;
  return {
    coverage: share(
      ({ ci_low, ci_high }) => ci_low !== null && ci_high !== null && ci_low <= truth && truth <= ci_high,
    ),
    significant: share(({ p = 1 }) => p < 0.05),
    narrowest: Math.min(...results.map(({ ci_low, ci_high }) => (ci_high ?? 0) - (ci_low ?? 0))),
  };
}
