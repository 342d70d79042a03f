/** What goes into a paper: the matrix and the paragraph on methods. */
import { parse } from "csv-parse/sync";
import { describe, expect, it } from "vitest";
import { report } from "../../src/library/read.ts";
import { buildReport } from "../../src/library/results.ts";
import { renderReport } from "../../src/report/render.ts";
import { SEQUENCE_NOTE } from "../../src/report/sample-notes.ts";
import { withStore } from "../../src/store/store.ts";
import { reportOf, rowsOf, runs } from "../analysis/made-up.ts";
import { runScripted } from "../support/scripted.ts";

const outOf = (n, right) => runs(right, "1", n - right, "0");
const cellsOf = (model, rights) =>
  Object.entries(rights).flatMap(([task, own]) =>
    own.map((right, at) => ({ model, task, method: ["direct", "cot"][at], marks: outOf(20, right) })),
  );
const matrixOf = (cells) => reportOf(cells, { sections: ["matrix"] });

describe("the matrix", () => {
  const cells = [
    ...cellsOf("qwen2.5-7b", { "mini-arc": [4, 2], scan: [10, 8], "raven-as-released": [20] }),
    ...cellsOf("small", { "mini-arc": [2, 1], scan: [6] }),
    { model: "small", method: "sonnets:1", marks: "1" },
  ];

  it("has a row for each model and method, the paper's beside ours, and a mean only over all tasks", () => {
    expect(rowsOf(matrixOf(cells), "Accuracy % by task").map((row) => row.join(" "))).toEqual([
      "qwen2.5-7b direct 20.0 50.0 100.0 35.0",
      expect.stringMatching(/^qwen2.5-7b direct \(paper\) 10\.1 [\d.]+ [\d.]+ [\d.]+$/),
      "qwen2.5-7b cot 10.0 40.0 - 25.0",
      expect.stringMatching(/^qwen2.5-7b cot \(paper\) 2\.0 [\d.]+ - [\d.]+$/),
      "small direct 10.0 30.0 - 20.0",
      "small cot 5.0 - - -",
    ]);
  });

  it("has a column for each task in CSV too", async () => {
    const [first] = parse(await renderReport(matrixOf(cells), "csv"), { columns: true });
    expect(first).toMatchObject({ model: "qwen2.5-7b", source: "ours", "mini-arc": "0.2", scan: "0.5", mean: "0.35" });
  });

  it("sets a model's methods side by side on the same items, and gives their number", () => {
    const built = matrixOf([
      { method: "direct", marks: "11110000" },
      { method: "cot", marks: "1100" },
    ]);
    expect(built.matrix.map(({ mean }) => mean)).toEqual([1, 0.5]);
    expect(built.sections[0].tables[0].notes).toEqual(["Items: scan 4."]);
  });

  it("keeps a method in one row where a setting differs by task, and parts it where two were run on one", () => {
    const aot = (task, examples) => ({ task, method: "aot", settings: { examples }, marks: "10" });
    const tasksOf = (all) => matrixOf(all).matrix.map(({ tasks }) => tasks.length);
    expect(tasksOf([aot("blocksworld", 6), aot("acre", 4)])).toEqual([2]);
    expect(tasksOf([aot("blocksworld", 6), aot("blocksworld", 4)])).toEqual([1, 1]);
  });
});

it("draws one method against its baseline in one panel, with a row for each task", () => {
  const { sections } = reportOf(cellsOf("m", { scan: [10, 8], salt: [4, 4] }), { sections: ["accuracy"] });
  const figure = sections[0].figures().find(({ name }) => name === "difference");
  const { values } = figure.chart(400).data;
  expect(values.map(({ row }) => row)).toEqual(["scan", "salt"]);
  expect(values[0].panel).toBe(values[1].panel);
});

it("keeps the order of the columns of cost", async () => {
  const csv = await renderReport(reportOf(cellsOf("m", { scan: [10, 8] }), { sections: ["cost"] }), "csv");
  expect(csv).toContain("list,model,task,tasks,method,arm,variant,condition,thinking,");
});

describe("the paragraph on methods", () => {
  it("says what a run did", async () => {
    const experiment = {
      task: "easy-lists",
      methods: ["direct", "cot", "cot-sc"],
      set: { samples: 2 },
      limit: 3,
      seed: 7,
    };
    const { db } = await runScripted({ ...experiment, maxTokens: 300, script: () => '{"answer": "[1]"}' });
    const [{ text }] = (await report({ db, sections: ["methods"] })).methods;
    for (const fact of [
      /^We evaluated scripted \(.*fingerprint \w+.* with cotlab \d/,
      /greedy, without thinking for direct and cot; sampled at temperature 0\.7, .* for cot-sc/,
      /The limit of a call was 300 tokens\./,
      /cot-sc \(samples=2\)/,
      /easy-lists \(3 items of 200\).*seed 7/,
      /No stopping rule/,
      /No outcome was marked/,
      /Holm's correction/,
      /Departures from The Curse of CoT/,
    ])
      expect(text).toMatch(fact);
  });

  it("names the tasks of a setting, or of a stop, that is not true of all", () => {
    const cells = [
      { task: "scan", method: "cot", marks: "10." },
      { task: "salt", method: "cot", marks: "10", settings: { "reply-format": "scaffold", "top-k": 9 } },
    ];
    const [{ text }] = reportOf(cells, { sections: ["methods"] }).methods;
    expect(text).toContain("cot (reply-format=scaffold on salt)");
    expect(text).toContain("(top-k=9) for cot on salt");
    expect(text).toContain("The run on scan ended before");
  });

  it("names a default that ran beside other values of its setting", () => {
    const cells = [
      ...[3, 15].map((shots) => ({ task: "cogs", method: "cot", marks: "10", settings: { shots } })),
      { task: "cogs", method: "cot", marks: "10", shots: 10 },
      { task: "scan", method: "cot-sc", marks: "10" },
      { task: "scan", method: "cot-sc", marks: "10", settings: { samples: 3 } },
    ];
    const [{ text }] = reportOf(cells, { sections: ["methods"] }).methods;
    expect(text).toContain("cot (shots=3, shots=10, shots=15)");
    expect(text).toContain("cot-sc (samples=default, samples=3)");
  });

  it("gives each method's own token limit, and not that of a stored call which an earlier run made", async () => {
    // The first two replies end within the lower limit, and are reused.
    let made = 0;
    const script = () => `{"answer": "[1]"}${made++ < 2 ? "" : " That is all.".repeat(3)}`;
    const experiment = { task: "easy-lists", methods: ["direct", "cot"], limit: 6, script };
    const { db } = await runScripted({ ...experiment, maxTokens: 30 });
    const { filter } = await runScripted({ ...experiment, db });
    const [{ text }] = (await report({ db, sections: ["methods"], filter })).methods;
    expect(text).toMatch(/The limit of a call was 1,\d{3} tokens for direct; 4,\d{3} tokens for cot\./);
  });

  it.each([true, false])("says that loops were stopped only where they were: %s", async (stopLoops) => {
    const script = () => ({ text: `{"reasoning": "${"Again and again. ".repeat(200)}`, stop: "length" });
    const { db } = await runScripted({ task: "easy-lists", methods: ["cot"], limit: 2, stopLoops, script });
    const [{ text }] = (await report({ db, sections: ["methods"] })).methods;
    expect(text.includes("A greedy reply was stopped")).toBe(stopLoops);
    expect(text).toContain("2 (100.0%) gave no answer and count as not correct, including 2 (100.0%) that looped.");
  });

  it("calls no run stopped for its errors, and names the departures of its own tasks alone", () => {
    const cells = [{ task: "list-functions", method: "cot", marks: "10ue" }];
    const [{ text }] = reportOf(cells, { sections: ["methods"] }).methods;
    expect(text).toContain(
      "2 (50.0%) gave no answer and count as not correct, including 1 (25.0%) that ended in an error.",
    );
    expect(text).toContain("another sample of List Functions");
    expect(text).not.toMatch(/before all planned|COGS|RAVEN/);
  });

  it("speaks of the confidence sequence alone where every comparison could stop early", async () => {
    const experiment = { task: "easy-lists", methods: ["direct", "cot"], limit: 3, precision: 2 };
    const { db } = await runScripted({ ...experiment, script: () => '{"answer": "[1]"}' });
    const { methods, sections } = await withStore(db, {}, (store) =>
      buildReport(store, { sections: ["methods", "summary"] }),
    );
    expect(methods[0].text).toMatch(/A comparison could stop early.* by that sequence, two-sided/);
    expect(methods[0].text).not.toMatch(/McNemar|Wilson/);
    expect(sections.map(({ notes }) => notes.includes(SEQUENCE_NOTE))).toEqual([false, true]);
  });

  it("leaves advice on what to run to LaTeX's comments", async () => {
    const cells = ["direct", "cot"].map((method) => ({ method, marks: "10." }));
    const latex = await renderReport(reportOf(cells, { sections: ["matrix", "summary"] }), "latex");
    expect(latex).toContain("\n% Run the same command again.\n");
    expect(latex.replace(/^%.*/gm, "")).not.toMatch(/Run the same|cotlab report|textasciigrave/);
    expect(latex).toContain("``Unclear''");
  });

  it("explains a table's marks within its float, and prints no flag to try", async () => {
    const cells = [
      { method: "direct", marks: "111." },
      { method: "cot", marks: "cc1.", each: (item) => ({ looped: item < 2 }) },
    ];
    const latex = await renderReport(reportOf(cells, { sections: ["matrix", "summary", "methods"] }), "latex");
    const floats = latex.match(/\\begin\{table.*?\\end\{table/gs);
    expect(floats.map((float) => float.includes("Rows marked"))).toEqual([true, true]);
    expect(latex).toMatch(/^%.*try/m);
    expect(latex.replace(/^%.*/gm, "")).not.toMatch(/try -|made this paragraph/);
  });

  it.each(["table", "md", "latex"])("is in the %s format, and owns up to a stopped run", async (format) => {
    const built = reportOf([{ method: "cot", marks: "10.", quant: "q4_k_m" }], { sections: ["methods"] });
    expect((await renderReport(built, format)).replace(/\s+/g, " ")).toMatch(
      /Q4\\?_K\\?_M weights.*ended before all planned items/,
    );
  });
});
