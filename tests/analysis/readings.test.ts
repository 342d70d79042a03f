/** What a comparison is called, and the arms, draws and groups that it can be made over. */
import { describe, expect, it } from "vitest";
import { detectableDifference } from "../../src/analysis/stats/power.ts";
import { mcnemar } from "../../src/analysis/stats/significance.ts";
import { buildReport } from "../../src/library/results.ts";
import { seeded } from "../../src/random.ts";
import { reportOf, rowsOf, runs, storeOf } from "./made-up.ts";

const outOf = (n, right) => runs(right, "1", n - right, "0");
const DIRECT = { method: "direct", marks: outOf(60, 40) };
const notesOf = (report) => report.sections.flatMap(({ notes }) => notes).join("\n");

it.each([
  [outOf(60, 20), "worse"],
  [runs(20, "1", 2, "u", 38, "0"), "worse"],
  [runs(20, "1", 17, "c", 23, "0"), "unanswered"],
  [runs(20, "1", 20, "0", 20, "u"), "unanswered"],
  [runs(55, "1", 5, "u"), "better"],
])("a gap that unanswered items could explain is neither better nor worse: %s %s", (marks, result) => {
  const report = reportOf([DIRECT, { method: "cot", marks }]);
  expect([report.comparisons[0].result, report.summary_rows[0].result]).toEqual([result, result]);
});

it("corrects the worst case for the number of rows, as it does the gap itself", () => {
  const cot = { method: "cot", marks: runs(20, "1", 14, "c", 26, "0") };
  const others = ["react", "tot", "cot-sc"].map((method) => ({ ...DIRECT, method }));
  const resultAmong = (rows) =>
    reportOf([DIRECT, cot, ...rows]).comparisons.find(({ method }) => method === "cot").result;
  expect([resultAmong([]), resultAmong(others)]).toEqual(["worse", "unanswered"]);
});

describe("strict reading", () => {
  const reportWith = (each) =>
    reportOf([
      { ...DIRECT, each: () => ({ strict: true }) },
      { method: "cot", marks: outOf(60, 55), each },
    ]);

  it("is said to disagree in the row where it changes the sign", () => {
    const report = reportWith((item) => ({ strict: item < 30, extracted: item < 10 }));
    expect(report.comparisons[0]).toMatchObject({ delta: 0.25, strict: { value: -1 / 3 }, strict_disagrees: true });
    expect(rowsOf(report, "Against direct")[0].slice(-2)).toEqual(["better; strict disagrees", "-33.3"]);
    expect(report.cells.map(({ extracted }) => extracted)).toEqual([0, 10]);
  });

  it("is not mentioned where it agrees, and not guessed where it is not known", () => {
    expect(
      rowsOf(
        reportWith(() => ({ strict: true })),
        "Against direct",
      )[0].at(-1),
    ).toBe("better");
    expect(reportWith().comparisons[0]).toMatchObject({ strict: null, strict_disagrees: false });
  });
});

it("every table says that a model thought, and warns where direct did", () => {
  const report = reportOf(
    [DIRECT, { method: "cot", marks: outOf(60, 20) }].map((cell) => ({ ...cell, thinking: true })),
  );
  for (const { title, rows } of report.sections.flatMap(({ tables }) => tables)) {
    expect(`${title} ${rows[0].map(({ text }) => text)}`).toContain("thinking=on");
  }
  expect(notesOf(report)).toMatch(/Warning: m thought before its direct answers/);
  expect(report.cells[0].variant).toBe("");
  expect(report.claims.filter(({ verdict }) => verdict === "holds")).toEqual([]);
});

it("the summary has one row for each model, a mean over its tasks", () => {
  const cells = ["a", "b"].flatMap((model, at) =>
    [
      { ...DIRECT },
      { method: "cot", marks: outOf(60, at ? 52 : 28) },
      { task: "salt", method: "direct", marks: "10" },
      { task: "salt", method: "cot", marks: "10" },
      { method: "sonnets:1", marks: "1" },
    ].map((cell) => ({ ...cell, model })),
  );
  const report = reportOf(cells);
  expect(report.sections[0].name).toBe("summary");
  expect(rowsOf(report, "cot minus direct").map((row) => row.join("|"))).toEqual([
    expect.stringMatching(/^a\|2 tasks\|62\|58.3\|48.3\|-10.0 /),
    expect.stringMatching(/^b\|2 tasks\|62\|58.3\|68.3\|\+10.0 /),
  ]);
});

describe("the summary and the findings agree", () => {
  const slightly = (task) => [
    { ...DIRECT, task },
    { task, method: "cot", marks: outOf(60, 34) },
  ];

  it("where only the mean over tasks is clear", () => {
    const { summary_rows, findings } = reportOf(["a", "b", "c"].flatMap(slightly));
    expect(summary_rows).toMatchObject([{ result: "worse" }]);
    expect(findings).toEqual([
      expect.stringMatching(/^m: cot is worse than direct as a mean over 3 tasks: -10\.0/),
      expect.stringMatching(/^m: taken one task at a time, .* none of 3 comparisons/),
    ]);
  });

  it("where one comparison stands in two tables, of which one has more rows", () => {
    expect(reportOf(slightly("a")).summary_rows).toMatchObject([{ result: "worse" }]);
    const { summary_rows, comparisons } = reportOf([...slightly("a"), { ...DIRECT, task: "a", method: "sonnets:1" }]);
    expect([...summary_rows, ...comparisons].map(({ result }) => result)).toEqual(["unclear", "unclear", "unclear"]);
  });
});

it("does not headline the gain of a method that was given the rule", () => {
  const cells = [DIRECT, { method: "cot", marks: outOf(60, 30) }, { method: "execute", marks: outOf(60, 60) }];
  expect(reportOf(cells).findings.at(-1)).toMatch(/diagnostics aside, is cot minus direct/);
});

it("says when an earlier release did the grading", () => {
  expect(notesOf(reportOf([DIRECT]))).not.toMatch(/rescore/);
  expect(notesOf(reportOf([{ ...DIRECT, each: () => ({ graderVersion: 1 }) }]))).toMatch(/cotlab rescore/);
});

it("a task is broken down by its column", () => {
  const rest = {
    condition: { taskTraits: { baseline: "direct", by: "subject" } },
    each: (item) => ({ columns: item < 40 ? { subject: item < 20 ? "law" : "art" } : {} }),
  };
  const report = reportOf([
    { ...DIRECT, ...rest },
    { method: "cot", marks: outOf(60, 20), ...rest },
  ]);
  expect(
    report.breakdown
      .filter(({ method }) => method === "cot")
      .map(({ group, difference }) => [group, difference.delta, difference.result]),
  ).toEqual([
    ["", 0, "unclear"],
    ["art", -1, "worse"],
    ["law", 0, "unclear"],
  ]);
});

describe("arms", () => {
  const named = (arm, method, settings) => ({
    method,
    settings,
    marks: "10",
    condition: { arm, baselineArm: "plain" },
  });
  const cells = [
    named("plain", "cot", {}),
    named("terse", "cot", { instruction: "a" }),
    named("many", "cot", { shots: 9 }),
  ];
  const pairs = (all, options) =>
    reportOf(all, options)
      .comparisons.map((row) => `${row.arm} - ${row.baseline_arm}`)
      .sort();

  it("are compared with their experiment's baseline, whatever their settings", () => {
    expect(pairs(cells)).toEqual(["many - plain", "terse - plain"]);
    expect(pairs(cells, { baseline: "many" })).toEqual(["plain - many", "terse - many"]);
  });

  it("are not compared across versions of the data", () => {
    expect(pairs([cells[0], { ...cells[1], data: "edited" }])).toEqual([]);
  });
});

describe("a study's baseline", () => {
  const cell = (arm, baselineArm, settings, method = "direct") => ({
    method,
    settings,
    marks: "10",
    condition: { arm, baselineArm },
  });
  const pairsIn = (cells, options) =>
    reportOf(cells, options).comparisons.map(
      (row) => `${row.arm} ${row.variant} - ${row.baseline_arm} ${row.baseline_variant}`,
    );

  it("is taken at the same point of a sweep", () => {
    const cells = [0, 3].flatMap((shots) =>
      ["off", "on"].map((thinking) => cell(thinking, "off", { shots, thinking })),
    );
    expect(pairsIn(cells)).toEqual(
      [0, 3].map((shots) => `on shots=${shots},thinking=on - off shots=${shots},thinking=off`),
    );
  });

  it("may be a bare method", () => {
    expect(pairsIn([cell(null, "direct", {}), cell("few", "direct", { shots: 3 }, "cot")])).toEqual([
      "few shots=3 - direct ",
    ]);
  });

  it("gives way to the task's in a report that does not have it", () => {
    const cells = [cell(null, "terse", {}), cell(null, "terse", {}, "cot"), cell("terse", "terse", {}, "react")];
    expect(pairsIn(cells)).toEqual(["direct  - terse ", "cot  - terse "]);
    expect(pairsIn(cells, { filter: { methods: ["direct", "cot"] } })).toEqual(["cot  - direct "]);
  });
});

describe("pooled draws", () => {
  const draws = (name, ...rights) =>
    rights.map((right, at) => ({
      method: "cot",
      marks: outOf(60, right),
      settings: at ? { [name]: at + 1 } : {},
      condition: { pooled: [name] },
    }));

  it("are one row, which copies of one draw do not make surer", () => {
    const [once, thrice] = [draws("repeat", 25), draws("repeat", 25, 25, 25)].map((cot) => reportOf([DIRECT, ...cot]));
    expect(thrice.cells).toMatchObject([{ n: 60 }, { n: 180, clusters: 60, variant: "repeats=3" }]);
    expect(thrice.cells[1].ci_high).toBeCloseTo(once.cells[1].ci_high, 9);
    expect(thrice.comparisons).toMatchObject([{ n: 60, delta: -0.25, p: once.comparisons[0].p, wordings: null }]);
  });

  it("weigh every item the same, however often it was drawn", () => {
    const pilot = draws("repeat", ...Array(5).fill(6)).map((cell, at) => (at ? { ...cell, marks: "111111" } : cell));
    const report = reportOf([DIRECT, ...pilot]);
    expect(report.cells[1]).toMatchObject({ n: 84, correct: 30, accuracy: 0.1 });
    expect([report.cost[1].accuracy.value, report.comparisons[0].accuracy]).toEqual([0.1, 0.1]);
    expect(notesOf(report)).toMatch(/Some items have more draws/);
  });

  it("say whether an effect survives rewording", () => {
    const [same, mixed] = [draws("wording", 10, 16, 25), draws("wording", 10, 10, 43)].map(
      (cot) => reportOf([DIRECT, ...cot]).comparisons[0],
    );
    expect(same).toMatchObject({ result: "worse", wordings: { low: -0.5, high: -0.25 } });
    expect(mixed).toMatchObject({ result: "depends on wording", wordings: { low: -0.5, high: 0.05 } });
  });

  it("give no verdict where the wordings disagree", () => {
    const claimOn = (cot) => reportOf([DIRECT, ...cot]).claims.find(({ id }) => id === "cot-loses");
    expect(claimOn(draws("wording", 10, 16, 25)).verdict).toBe("holds");
    expect(claimOn(draws("wording", 10, 10, 43))).toMatchObject({
      verdict: "inconclusive",
      reason: expect.stringMatching(/depends on the wording.*-50\.0 to \+5\.0/),
    });
  });
});

describe("the detectable difference", () => {
  it.each([30, 150, 1000])("is found about four times in five on %d items", (n) => {
    const { difference } = detectableDifference(Array(n).fill({}));
    const [random, discordant] = [seeded("power", n), Math.max(0.3, difference)];
    const found = Array.from({ length: 400 }, () => {
      const rolls = Array.from({ length: n }, () => random.float());
      const wins = rolls.filter((roll) => roll < (discordant + difference) / 2).length;
      return mcnemar(wins, rolls.filter((roll) => roll < discordant).length - wins) < 0.05;
    });
    expect(found.filter(Boolean).length / 400).toSatisfy((power) => power > 0.74 && power < 0.95);
  });

  it("is none for a handful of items, and larger where they cluster", () => {
    expect(detectableDifference(Array(5).fill({})).difference).toBeNull();
    const clustered = detectableDifference(Array.from({ length: 200 }, (_, at) => ({ cluster: String(at % 40) })));
    expect(clustered.if_clusters_agree).toBe(detectableDifference(Array(40).fill({})).difference);
  });
});
it("a stopped run's report names the tasks that had not started, and the command that finishes it", () => {
  const store = storeOf([
    { method: "cot", marks: "10." },
    { task: "salt", method: "cot", marks: "..." },
  ]);
  const runId = store.runTable.start({}, {}, { command: ["run"], folder: ".", process: null });
  for (const { id } of store.conditions())
    store.runTable.putItems({ conditionId: id, runId, items: [0, 1, 2], shardItems: null, askedAt: 1 });
  const id = runId.slice(0, 8);
  expect(rowsOf(buildReport(store), "Unfinished")).toEqual([
    [id, "stopped", "4", "salt (m)", `cotlab runs resume ${id}`],
  ]);
  store.close();
});

it.each([
  [
    "the last of a run's parts",
    [
      [0, 1, 2],
      [0, 1, 2],
      [0, 1, 2],
    ],
    [2],
  ],
  [
    "a later run that owes more",
    [
      [0, 1],
      [0, 1, 2],
    ],
    [1],
  ],
  [
    "runs that owe as many attempts, on other items",
    [
      [0, 1],
      [0, 2],
    ],
    [0, 1],
  ],
  [
    "an earlier run that owes more",
    [
      [0, 1, 2],
      [0, 1],
    ],
    [0, 1],
  ],
])("the unfinished runs are %s", (_, asked, listed) => {
  const store = storeOf([{ method: "cot", marks: "1.." }]);
  const ids = asked.map((items, askedAt) => {
    const runId = store.runTable.start({}, {});
    store.runTable.putItems({ conditionId: store.conditions()[0].id, runId, items, shardItems: null, askedAt });
    return runId.slice(0, 8);
  });
  expect(buildReport(store).unfinished.map(({ run }) => ids.indexOf(run))).toEqual(listed);
  store.close();
});

it("a thinking budget is compared only with the same budget", () => {
  const cells = [64, 256].flatMap((budget) =>
    ["direct", "cot"].map((method) => ({ method, marks: "10", settings: { "thinking-budget": budget } })),
  );
  expect(reportOf(cells).comparisons.map((row) => [row.variant, row.baseline_variant])).toEqual(
    [64, 256].map((budget) => Array(2).fill(`thinking-budget=${budget}`)),
  );
});
