/** Experiments whose true value is known, for measuring how often an interval covers it. */

import { sumByCluster } from "../../src/analysis/stats/clusters.ts";
import { mean, rate, rateDifference } from "../../src/analysis/stats/estimates.ts";
import { seeded } from "../../src/random.ts";

/** Each item copies its cluster's draw with chance `tie`, so the correlation within a cluster is `tie` squared. */
function draw(random, sizes, tie, value) {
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

const equal = (clusters, size) => Array(clusters).fill(size);
const uneven = [...equal(20, 1), 2, 3, 5, 10, 20];
const hit = (chance) => (random) => Number(random.float() < chance);
const pair = (wins, losses) => (random) => {
  const roll = random.float();
  return roll < wins ? 1 : roll < wins + losses ? -1 : 0;
};
const skewed = (random) => random.float() ** 4;
const bell = (random) => random.float() + random.float() + random.float();
const one = (estimator, sizes, tie, value) => (random) => estimator([draw(random, sizes, tie, value)]);
const tasks = (estimator, value) => (random) =>
  estimator(
    ...[equal(20, 1), equal(60, 1), equal(8, 5), equal(20, 1)].map((sizes) => [draw(random, sizes, 0.8, value)]),
  );

/** Name, true value, and one experiment. */
export const SIMULATIONS = [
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

export function simulate([name, truth, experiment], repeats) {
  const random = seeded("coverage", name);
  const results = Array.from({ length: repeats }, () => experiment(random));
  const share = (test) => results.filter(test).length / repeats;
  return {
    coverage: share(({ ci_low, ci_high }) => ci_low <= truth && truth <= ci_high),
    significant: share(({ p }) => p < 0.05),
    narrowest: Math.min(...results.map(({ ci_low, ci_high }) => ci_high - ci_low)),
  };
}
