/** The guards on a verdict: what each detects, and how often it is fooled. */
import { describe, expect, it } from "vitest";
import { arm, on, PAPERS, studyOf } from "../../scripts/simulation/arms.ts";
import { reasonsFirst } from "../../src/analysis/directness.ts";
import { matchedSetsOf } from "../../src/analysis/pairing.ts";
import { where } from "../../src/analysis/series.ts";
import { StoppingRule } from "../../src/analysis/stopping.ts";
import { verdictsOf } from "../../src/analysis/verdicts.ts";
import { reportOf, runs } from "./made-up.ts";

const cotLoses = ({ claims }) => claims.find(({ id }) => id === "cot-loses");

it("a gap that cut-off replies explain in full is called clear in under one run of twenty", () => {
  // The exact chance, over every split of 100 items on which only one side is right. Under 36 wins, all are clear.
  let [ways, clear] = [1, 0];
  const isClear = (wins) =>
    reportOf([
      { method: "direct", marks: runs(140 - wins, "1", wins, "0") },
      { method: "cot", marks: runs(40, "c", 100 - wins, "0", wins, "1") },
    ]).comparisons[0].result === "worse";
  for (let wins = 0; wins <= 45; wins++) {
    if (wins < 36 || isClear(wins)) clear += ways;
    ways = (ways * (100 - wins)) / (wins + 1);
  }
  expect(clear / 2 ** 100).toBeCloseTo(0.0443, 4);
});

describe("a reply that was asked to reason", () => {
  it.each([
    ['{"reasoning": "Reverse it.", "answer": "[2, 1]"}', true],
    ["1 + 1 = 2\nAnswer: [2, 1]", true],
    ["Answer: let me see. Each list is reversed.\nAnswer: [2, 1]", true],
    ["Each list is reversed, so [2, 1]", true],
    ['```json\n{"reasoning": "", "answer": "[2, 1]"}\n```', false],
    ['{"answer": "[2, 1]", "reasoning": "Each list is reversed."}', false],
    ["The final answer is \\boxed{[2, 1]}", false],
    ["[2, 1]", false],
  ])("%j reasons first: %s", (reply, reasons) => {
    expect(reasonsFirst({ reply, answer: "[2, 1]" })).toBe(reasons);
  });

  it("and did not is counted, and where most did not there is no verdict on CoT", () => {
    const each = (item) => ({ reply: `{"reasoning": "${item % 5 ? "" : "Reverse it."}", "answer": "x"}`, answer: "x" });
    const report = reportOf([
      { method: "direct", marks: runs(50, "1", 50, "0") },
      { method: "cot", marks: runs(20, "1", 80, "0"), each },
    ]);
    expect(report.cells.map(({ reasoned_share }) => reasoned_share)).toEqual([null, 0.2]);
    expect(report.findings[0]).toMatch(/only 20\.0% of the replies of m reasoned/);
    expect(cotLoses(report)).toMatchObject({ verdict: "inconclusive", why: expect.stringMatching(/answers at once/) });
  });
});

it.each([0, 1, 2])("a run is not settled before the claim on its comparison is (seed %d)", (seed) => {
  const direct = arm("direct", 0.55, ({ chance }) => ({ details: { at_once: chance(0.6) } }));
  const study = studyOf(on("scan", [direct, arm("cot", 0.35)], { items: 1000 }), seed);
  const whole = study.series.map((one) => ({ ...one, sequential: true }));
  const orders = new Map(whole.map(({ condition, attempts }) => [condition.id, attempts.map(({ item }) => item)]));
  const { items } = new StoppingRule({ until: "settled" }, orders, PAPERS).advance({ ...study, series: whole }).get(1);
  const series = whole.map((one) => where(one, ({ item }) => item < items));
  expect(cotLoses(verdictsOf({ ...study, series, sets: matchedSetsOf(series) }, PAPERS)).verdict).toBe("holds");
});

it("a slope over shots keeps an item on which one answer was asked for", () => {
  // Every item is asked for at one of five numbers, so leaving out whole items would leave none.
  const cells = [3, 6, 9, 12, 15].flatMap((shots, at) => {
    const about = { task: "cogs", settings: { shots } };
    const each = (item) => ({ extracted: item % 5 === at });
    return [
      { ...about, method: "direct", marks: runs(60, "1", 40, "0") },
      { ...about, method: "cot", marks: runs(60 - 10 * at, "1", 40 + 10 * at, "0"), each },
    ];
  });
  const { shots, claims } = reportOf(cells);
  expect(shots[0].delta_slope).toMatchObject({ value: expect.closeTo(-0.1 / 3), result: "worse" });
  expect(claims.find(({ id }) => id === "gap-grows-with-shots").verdict).toBe("holds");
});
