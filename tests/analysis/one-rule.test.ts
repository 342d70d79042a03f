/** One rule decides a comparison: every table shows the same result, and nothing about another model changes it. */
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { answersAtOnce } from "../../src/analysis/directness.ts";
import { buildReport } from "../../src/library/results.ts";
import { addMark } from "../../src/store/marks.ts";
import { reportOf, rowsOf, runs, storeOf } from "./made-up.ts";

const outOf = (n, right) => runs(right, "1", n - right, "0");
const cotLoses = ({ claims }) => claims.find(({ id }) => id === "cot-loses");
const pair = (cot, rest, ofCot) => [
  { method: "direct", marks: outOf(100, 50), ...rest },
  { method: "cot", marks: cot, ...rest, ...ofCot },
];

it.each([
  ["unanswered", runs(25, "1", 25, "c", 50, "0"), undefined, /--max-tokens 1024/],
  ["second step", outOf(100, 25), (item) => ({ extracted: item >= 25 && item < 50 }), /--reply-format scaffold/],
])("a gap that is %s is called so in every table and figure", (result, marks, each, command) => {
  const cells = [undefined, 3].flatMap((shots) =>
    ["cogs", "list-functions"].flatMap((task) =>
      pair(marks, { task, shots: shots ?? 10, settings: shots ? { shots } : {} }, { each }),
    ),
  );
  const report = reportOf(cells);
  const effects = [...report.averages, ...report.shots.flatMap(({ points }) => points)].flatMap(
    (row) => row.delta ?? [],
  );
  expect(new Set([...report.summary_rows, ...report.comparisons, ...effects].map((row) => row.result))).toEqual(
    new Set([result]),
  );
  for (const title of ["cot minus direct", "Against direct", "Averages", "Difference by shots"]) {
    expect(rowsOf(report, title).at(-1)).toContain(result);
  }
  for (const name of ["summary", "accuracy", "shots"]) {
    const figures = report.sections.find((section) => section.name === name).figures();
    expect(JSON.stringify(figures.map(({ caption, chart }) => [caption, chart(720)]))).toContain(`(${result})`);
  }
  expect(cotLoses(report)).toMatchObject({
    verdict: "inconclusive",
    next: { command: expect.stringMatching(command) },
  });
});

it("a gain on one of four models reads the same in the summary and the claims, with or without a filter", () => {
  const cells = ["a", "b", "c", "d"].flatMap((model) => pair(outOf(100, model === "a" ? 57 : 50), { model }));
  const [all, alone] = [reportOf(cells), reportOf(cells, { filter: { models: ["a"] } })];
  for (const report of [all, alone]) {
    expect([report.summary_rows[0], report.comparisons[0]]).toMatchObject(
      Array(2).fill({ result: "better", p_adjusted: expect.closeTo(2 / 128) }),
    );
    expect(cotLoses(report).verdict).toBe("reversed");
  }
});

it("whatever was run, the summary and the claim agree, and another model changes neither", () => {
  const marks = fc
    .tuple(fc.integer({ min: 10, max: 20 }), fc.nat(2))
    .map(([right, cut]) => runs(right, "1", cut, "c", 30 - right - cut, "0"));
  const methods = fc.subarray(["react", "tot", "cot-sc", "sonnets:1"]).map((others) => ["cot", ...others]);
  fc.assert(
    fc.property(
      methods,
      fc.subarray(["scan", "salt"], { minLength: 1 }),
      fc.infiniteStream(marks),
      (names, tasks, stream) => {
        const cellsOf = (model) =>
          tasks.flatMap((task) => [
            { model, task, method: "direct", marks: outOf(30, 22) },
            ...names.map((method) => ({ model, task, method, marks: stream.next().value })),
          ]);
        const own = cellsOf("a");
        const [alone, beside] = [own, [...own, ...cellsOf("b")]].map((cells) =>
          reportOf(cells, { sections: ["summary", "claims"] }),
        );
        expect(cotLoses(alone).verdict === "holds").toBe(alone.summary_rows[0].result === "worse");
        for (const list of ["summary_rows", "comparisons", "claims"]) {
          expect(beside[list].filter(({ model }) => model === "a")).toEqual(alone[list]);
        }
      },
    ),
    { numRuns: 12, seed: 1 },
  );
});

describe("a direct reply", () => {
  const PROSE =
    "Each output keeps the last two numbers of its input and then swaps them, so I will do the same with the new list, which is short.";

  it.each([
    ['{"answer": "[2, 1]"}', true],
    ['Sure! Here is the output for the new input, as JSON:\n```json\n{"answer": "[2, 1]"}\n```', true],
    [`{"answer": "[2, 1]"}\n\n${PROSE} So the answer is [2, 1].`, true],
    [`**Final answer:** [2, 1]\n${PROSE}`, true],
    ["[2,\n 1]", true],
    [`${PROSE}\n{"answer": "[2, 1]"}`, false],
    [`${PROSE} That gives [2, 1].`, false],
    [`{"reasoning": "${PROSE}", "answer": "[2, 1]"}`, false],
    [PROSE, false],
  ])("%j answers at once: %s", (reply, atOnce) => {
    expect(answersAtOnce({ reply, answer: "[2, 1]", expected: "[2, 1]" })).toBe(atOnce);
  });

  it("that reasons first is counted, and where most do the scaffold is the arm to run", () => {
    const [direct, cot] = pair(outOf(100, 20));
    const each = (item) => ({ reply: `${item % 5 ? PROSE : ""} {"answer": "x"}`, answer: "x" });
    const report = reportOf([{ ...direct, each }, cot]);
    expect(report.cells.map(({ direct_share }) => direct_share)).toEqual([0.2, null]);
    expect(report.findings[0]).toMatch(/only 20\.0% of the direct replies of m were direct/);
    expect(cotLoses(report)).toMatchObject({
      verdict: "inconclusive",
      next: { command: "cotlab run --model m --task scan --method cot,direct --reply-format scaffold --limit 100" },
    });
  });
});

describe("an inconclusive claim", () => {
  const mixed = runs(38, "1", 12, "0", 6, "1", 44, "0");

  it("names a number of items at which the same effect is clear", () => {
    const { why, next } = cotLoses(reportOf(pair(mixed, { model: "my model", settings: { "max-tokens": 500 } })));
    expect(why).toMatch(/^Chance could explain it/);
    expect(next.command).toBe(
      `cotlab run --model 'my model' --task scan --method cot,direct --max-tokens 500 --limit ${next.items}`,
    );
    const larger = pair(mixed).map((cell) => ({ ...cell, marks: cell.marks.repeat(Math.round(next.items / 100)) }));
    expect(cotLoses(reportOf(larger)).verdict).toBe("holds");
  });

  it("says so where every item has been run", () => {
    expect(cotLoses(reportOf(pair(mixed, { condition: { taskSize: 100 } })))).toMatchObject({
      why: expect.stringMatching(/Every item has been run/),
      next: null,
    });
  });

  it("does not call a model whose replies could not be read a model at the floor", () => {
    const unread = runs(100, "u");
    expect(cotLoses(reportOf(pair(unread, { marks: unread }))).why).toMatch(
      /^Only 0\.0% of the replies gave an answer/,
    );
  });
});

it("tables count the marks that they use, and say where a verdict rests on them", () => {
  const store = storeOf(pair(outOf(100, 47)));
  const conditionId = store.conditions().find(({ method }) => method === "cot").id;
  for (let item = 0; item < 6; item++) addMark(store.db, { conditionId, item, outcome: "wrong", tag: null });
  const report = buildReport(store);
  store.close();
  expect(report.cells.map(({ marks }) => marks)).toEqual([0, 6]);
  expect(rowsOf(report, "cot minus direct")[0].at(-1)).toBe("worse; unclear without marks");
  expect(cotLoses(report)).toMatchObject({ verdict: "holds", without_marks: "inconclusive" });
  expect(report.sections[0].notes.join()).toMatch(/marked by hand in these results: 6/);
  expect(report.sections.flatMap(({ notes }) => notes).filter((note) => /^Outcomes marked/.test(note))).toHaveLength(1);
});

it("a gap that cut-off replies explain does not lighten the correction of another", () => {
  const reactBeside = (failure) =>
    reportOf([
      { method: "direct", marks: runs(40, "1") },
      { method: "cot", marks: runs(30, failure, 10, "1") },
      { method: "react", marks: runs(6, "0", 34, "1") },
    ]).comparisons.find(({ method }) => method === "react");
  expect(reactBeside("0")).toMatchObject({ p_adjusted: expect.closeTo(2 / 64, 4), result: "worse" });
  expect(reactBeside("c")).toMatchObject({ p_adjusted: expect.closeTo(4 / 64, 4), result: "unclear" });
});
