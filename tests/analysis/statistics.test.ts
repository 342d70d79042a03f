import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { SIMULATIONS, simulate } from "../../scripts/simulation/coverage.ts";
import { interval, percent, points } from "../../src/analysis/numbers.ts";
import { sumByCluster } from "../../src/analysis/stats/clusters.ts";
import { mean, meanDifference, rate, rateDifference, scaled } from "../../src/analysis/stats/estimates.ts";
import { holm, signFlipTest } from "../../src/analysis/stats/significance.ts";

const reference = JSON.parse(readFileSync(new URL("../fixtures/statistics-reference.json", import.meta.url), "utf8"));

const clustered = (clusters) =>
  sumByCluster(
    clusters.map((values, item) => ({ item, cluster: null, values })),
    ({ values }) => values,
  );
const alone = (values) => clustered(values.map((value) => [value]));
const times = (count, value) => Array(count).fill(value);
const limits = ({ ci_low, ci_high }) => [ci_low, ci_high];
const near = (values, digits) => values.map((value) => expect.closeTo(value, digits));
const width = ({ ci_low, ci_high }) => ci_high - ci_low;

describe("against SciPy and statsmodels", () => {
  it.each(reference.wilson)("Wilson's interval for $correct of $n", ({ correct, n, interval }) => {
    expect(limits(rate([alone([...times(correct, 1), ...times(n - correct, 0)])]))).toEqual(near(interval, 12));
  });

  it.each(reference.paired)(
    "McNemar and Tango for $wins wins and $losses losses in $n",
    ({ wins, losses, n, ...want }) => {
      const effect = rateDifference([alone([...times(wins, 1), ...times(losses, -1), ...times(n - wins - losses, 0)])]);
      expect(effect.value).toBeCloseTo((wins - losses) / n, 12);
      expect(effect.p / want.p).toBeCloseTo(1, 9);
      expect(limits(effect)).toEqual(near(want.interval, 5));
    },
  );

  it("Holm's correction", () => {
    expect(holm(reference.holm.p)).toEqual(near(reference.holm.adjusted, 12));
  });

  it.each(reference.whole)("the exact test over clusters, case %#", ({ clusters, p }) => {
    expect(rateDifference([clustered(clusters)]).p).toBeCloseTo(p, 12);
  });

  it.each(reference.real)("the seeded test and Student's interval, case %#", ({ clusters, p, interval }) => {
    const effect = meanDifference([clustered(clusters)]);
    expect(Math.abs(effect.p - p)).toBeLessThan(4 * Math.sqrt(p / 9999));
    expect(limits(effect)).toEqual(near(interval, 9));
    expect(meanDifference([clustered(clusters.toReversed())]).p).toBe(effect.p);
  });
});

describe("coverage, by simulation", () => {
  // 400 experiments measure 95% to within about 2 points. scripts/interval-coverage.ts runs 5,000.
  it.each(SIMULATIONS)("%s", (...simulation) => {
    const { coverage, narrowest, significant } = simulate(simulation, 400);
    expect(coverage).toBeGreaterThanOrEqual(0.925);
    expect(narrowest).toBeGreaterThan(0);
    if (simulation[1] === 0) expect(significant).toBeLessThan(0.07);
  });
});

describe("intervals", () => {
  const clustersOf = (value) =>
    fc.array(fc.array(value, { minLength: 1, maxLength: 5 }), { minLength: 1, maxLength: 6 });
  const tasksOf = (value) =>
    fc.array(fc.array(clustersOf(value), { minLength: 1, maxLength: 2 }), { minLength: 1, maxLength: 3 });

  it.each([
    ["rate", rate, 0, [[0], [1], [0, 1], [0.7], [0, 0.25, 1]]],
    ["difference", rateDifference, -1, [[0], [1], [-1], [-1, 0, 1], [0.1], [-0.5, 0.3]]],
  ])("of a %s hold the value, stay in bounds and never have zero width", (_, estimate, lowest, palettes) => {
    const tasks = fc.constantFrom(...palettes).chain((palette) => tasksOf(fc.constantFrom(...palette)));
    fc.assert(
      fc.property(tasks, (strata) => {
        const { value, ci_low, ci_high } = estimate(...strata.map((models) => models.map(clustered)));
        expect([lowest, ci_low, value, ci_high, 1].toSorted((a, b) => a - b)).toEqual([
          lowest,
          ci_low,
          value,
          ci_high,
          1,
        ]);
        expect(ci_high - ci_low).toBeGreaterThan(0.01);
      }),
    );
  });

  it("gain next to nothing from copies of an item, or from copies of a model", () => {
    const values = [...times(30, 1), ...times(70, 0)];
    const once = width(rate([alone(values)]));
    expect(width(rate([clustered(values.map((value) => times(5, value)))]))).toBeCloseTo(once, 10);
    expect(width(rate(times(4, alone(values))))).toBeCloseTo(once, 10);
  });

  it("weigh tasks equally, whatever their size", () => {
    expect(rate([alone(times(10, 1))], [alone(times(990, 0))]).value).toBe(0.5);
  });

  it("are absent, and not of zero width, where an unbounded measure shows no spread", () => {
    for (const values of [[3], [0.1, 0.1, 0.1], [0, 0]]) expect(limits(mean([alone(values)]))).toEqual([null, null]);
    expect(mean([alone([])])).toBeNull();
  });

  it("swap their limits when turned round", () => {
    expect(scaled({ value: 0, ci_low: -1, ci_high: 2, n: 3 }, -2)).toEqual({ value: 0, ci_low: -4, ci_high: 2, n: 3 });
  });

  it("are not rounded to zero width, nor is a rare success rounded to none", () => {
    expect(interval({ ci_low: -0.0001, ci_high: 0.0001 }, points)).toBe("[-0.1, +0.1]");
    expect([0, 1 / 5000, 1].map(percent)).toEqual(["0.0", "0.02", "100.0"]);
  });
});

it("a large effect gets a p-value small enough to survive Holm's correction", () => {
  const totals = Array.from({ length: 200 }, (_, at) => 1 + Math.sin(at) / 2);
  expect(signFlipTest(totals, 1)).toBeLessThan(1e-20);
});
