import { describe, expect, it } from "vitest";
import { arm, on, studyOf } from "../../scripts/simulation/arms.ts";
import { testedTogether } from "../../src/analysis/corrections.ts";
import { interactionsOf } from "../../src/analysis/interactions.ts";
import { findAttempts } from "../../src/store/audit.ts";
import { reportOf, rowsOf, runs, storeOf } from "./made-up.ts";

const outOf = (n, right) => runs(right, "1", n - right, "0");
const pair = (cot, rest) => [
  { method: "direct", marks: outOf(100, 60), ...rest },
  { method: "cot", marks: typeof cot === "number" ? outOf(100, cot) : cot, ...rest },
];
const found = (cells, options) =>
  reportOf(cells, { sections: ["interactions"], ...options }).interactions.map(
    ({ factor, kind, levels, delta }) => `${factor} ${kind} ${levels} ${delta.value.toFixed(2)} ${delta.result}`,
  );

it("one clear effect and one unclear are not a difference between them", () => {
  const cells = [
    ...pair(53, { model: "f16", name: "m", quant: "f16" }),
    ...pair(56, { model: "q4", name: "m", quant: "q4_k_m" }),
  ];
  const report = reportOf(cells);
  expect(report.summary_rows.map(({ result }) => result)).toEqual(["worse", "unclear"]);
  // Three items differ, all one way: McNemar's exact p.
  expect(report.interactions).toMatchObject([
    { factor: "quantisation", model: null, delta: { p: 0.25, result: "unclear" } },
  ]);
  expect(rowsOf(report, "Across quantisation")[0].slice(0, 5)).toEqual([
    "cot - direct",
    "scan",
    "q4 minus f16",
    "100",
    "-4.0, -7.0",
  ]);
});

it("models have a trend in the order in which they are named, or else were run", () => {
  const cells = Object.entries({ small: 30, medium: 40, large: 50 }).flatMap(([model, cot]) => pair(cot, { model }));
  expect(found(cells)).toEqual([
    "model difference small,medium 0.10 better",
    "model difference small,large 0.20 better",
    "model trend small,medium,large 0.10 better",
  ]);
  expect(found(cells, { filter: { models: ["large", "medium", "small"] } }).at(-1)).toBe(
    "model trend large,medium,small -0.10 worse",
  );
});

it("versions of one model are compared with each other whatever else was run, and the most precise stands for it", () => {
  const cells = [
    ...pair(30, { model: "other" }),
    ...pair(40, { model: "q4", name: "m", quant: "q4_k_m" }),
    ...pair(60, { model: "f16", name: "m", quant: "f16" }),
  ];
  expect(found(cells)).toEqual([
    "model difference other,f16 0.30 better",
    "quantisation difference f16,q4 -0.20 worse",
  ]);
});

it("differences between several pairs of models are corrected for each other", () => {
  const cells = Object.entries({ a: 60, b: 54, c: 60 }).flatMap(([model, cot]) => pair(cot, { model }));
  // Six items differ, all one way, and there are two differences and a trend.
  expect(reportOf(cells).interactions[0].delta).toMatchObject({
    p: expect.closeTo(2 / 64),
    p_adjusted: expect.closeTo(6 / 64),
    result: "unclear",
  });
});

it("shots and thinking are factors, and no other setting is crossed", () => {
  const shots = [3, 9].flatMap((count) => pair(60 - 3 * count, { task: "cogs", settings: { shots: count } }));
  expect(found(shots)).toEqual(["shots difference 3,9 -0.18 worse"]);
  const off = pair(40, { settings: { thinking: "off" } });
  expect(found([...pair(60, { thinking: true }), ...off])).toEqual(["thinking difference off,on 0.20 better"]);
  expect(found([...pair(60, { thinking: true, settings: { "max-tokens": 9 } }), ...off])).toEqual([]);
});

it("a difference that cut-off replies could make is called so", () => {
  const cells = [...pair(60, { model: "a" }), ...pair(runs(40, "1", 20, "c", 40, "0"), { model: "b" })];
  expect(found(cells)).toEqual(["model difference a,b -0.20 unanswered"]);
});

it("clusters widen the interval", () => {
  const widthWith = (each) => {
    const [{ delta }] = reportOf([...pair(60, { model: "a", each }), ...pair(40, { model: "b", each })]).interactions;
    return [delta.ci_high - delta.ci_low, delta.result];
  };
  const [plain, clustered] = [widthWith(), widthWith((item) => ({ cluster: `rule ${Math.floor(item / 10)}` }))];
  expect([plain[1], clustered[1]]).toEqual(["worse", "unclear"]);
  expect(clustered[0]).toBeGreaterThan(2 * plain[0]);
});

describe("the values of a column", () => {
  const taskTraits = { baseline: "direct", by: "level" };
  const byLevel = (names) =>
    pair(runs(20, "0", 40, "1", 40, "0"), {
      condition: { taskTraits },
      each: (item) => ({ columns: { level: names[Math.min(2, Math.floor(item / 20))] } }),
    });

  it("are compared with the first, and have a trend where they are numbered", () => {
    expect(found(byLevel(["level 2", "level 10", "level 11"]))).toEqual([
      "level difference level 2,level 10 1.00 better",
      "level difference level 2,level 11 1.00 better",
      "level trend level 2,level 10,level 11 0.50 better",
    ]);
    expect(found(byLevel(["art", "law", "law"]))).toEqual(["level difference art,law 1.00 better"]);
  });

  it("differ by chance in few simulated runs, even where one group is small", () => {
    const seeds = Array.from({ length: 200 }, (_, seed) => seed);
    const model = on("mine", [arm("direct", 0.1, null, { taskTraits }), arm("cot", 0.25, null, { taskTraits })], {
      items: 160,
    });
    const wrong = seeds.filter((seed) => {
      const study = studyOf(model, seed);
      for (const attempt of study.series.flatMap(({ attempts }) => attempts))
        attempt.columns = { level: attempt.item < 20 };
      return testedTogether(new Map(), (test) => interactionsOf(study, test))[0].delta.result !== "unclear";
    });
    expect(wrong.length / seeds.length).toBeLessThan(0.08);
  });
});

describe("two tasks with the same items", () => {
  const plain = (rest) => pair(60, { task: "plain", ...rest });

  it("are paired by position, for each method and for its effect", () => {
    expect(
      found([...plain(), ...pair(80, { task: "hinted" })], { baselineTask: "plain", filter: { tasks: ["hinted"] } }),
    ).toEqual([
      "task difference plain,hinted 0.20 better",
      "task difference plain,hinted 0.00 unclear",
      "task difference plain,hinted 0.20 better",
    ]);
  });

  it("are paired by their ids where the files are in different orders", () => {
    const reversed = pair(66, { task: "hinted", each: (item) => ({ columns: { id: `q${99 - item}` } }) }).map(
      (cell) => ({
        ...cell,
        marks: [...cell.marks].reverse().join(""),
      }),
    );
    const cells = [...plain({ each: (item) => ({ columns: { id: `q${item}` } }) }), ...reversed];
    expect(reportOf(cells, { baselineTask: "plain" }).interactions[0].delta).toMatchObject({
      value: 0.06,
      p: expect.closeTo(2 / 64),
    });
  });

  it.each([
    ["plain", { condition: { taskSize: 500 } }, /No task can be paired with plain/],
    ["plain", { each: () => ({ columns: { id: 7 } }) }, /two items with the id 7/],
    ["plian", {}, /Did you mean "plain"/],
  ])("are refused where that would be a guess: %s %j", (baselineTask, rest, message) => {
    const cells = [...plain({ each: rest.each }), ...pair(80, { task: "hinted", ...rest })];
    expect(() => reportOf(cells, { baselineTask })).toThrow(message);
  });
});

it("two models are compared though an experiment named the arm of only one", () => {
  const [direct, cot] = pair(30, { model: "f16", name: "m", quant: "f16" });
  const cells = [{ ...direct, condition: { arm: "plain" } }, cot, ...pair(50, { model: "q8", name: "m" })];
  expect(reportOf(cells).model_comparisons.map(({ method }) => method)).toEqual(["direct", "cot"]);
  expect(found(cells)).toEqual(["quantisation difference f16,q8 0.20 better"]);
  const store = storeOf(cells);
  expect(findAttempts(store, {}, { right: "direct", wrong: "cot" })).toHaveLength(30 + 10);
  store.close();
});
