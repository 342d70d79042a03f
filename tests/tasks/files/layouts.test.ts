/** Files in the layouts of published benchmarks. The rows were written for this test. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, it } from "vitest";
import { packageFile } from "../../../src/paths.ts";
import { openOwnTask } from "../../../src/tasks/files/index.ts";
import { scratch } from "../../support/cli.ts";
import { describeShared, UPSTREAM } from "../../support/shared.ts";

const folder = scratch();
const lines = (...rows) => rows.map((row) => JSON.stringify(row)).join("\n");
const fixture = (name) => packageFile("tests/fixtures/replies/answers", name);
function saved(name, content) {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
async function itemsOf(path) {
  const items = await (await openOwnTask(path)).load({});
  return items.map(({ problem, expected }) => ({ ...problem, expected }));
}
/** The items under the task file that a file's refusal shows. */
async function itemsAsAdvised(path, cause) {
  const { message } = await openOwnTask(path).catch((error) => error);
  expect(message).toMatch(cause);
  return itemsOf(saved("task.yaml", message.split("\n\n  ").at(-1).replace(/^ {2}/gm, "")));
}

it.each([
  ["body-1.jsonl", { question: "A shelf holds 9 jars and 4 are taken.\n\nHow many are left?", expected: "5" }],
  ["target-scores-1.json", { options: ["Yes", "No"], expected: "A", scorer: "choice" }],
  ["units-1.jsonl", { scorer: "number" }],
  ["zeros-1.jsonl", { scorer: "number" }],
  ["maths-mixed-1.jsonl", { scorer: "math" }],
  ["maths.jsonl", { scorer: "math" }],
  ["literals.jsonl", { scorer: "json", expected: "['p', 'q']" }],
  ["split-column.csv", { question: "What is 4 + 4?" }],
])("%s loads", async (name, first) => expect((await itemsOf(fixture(name)))[0]).toMatchObject(first));

describe("options", () => {
  const rightTexts = (items) => items.map(({ options, expected }) => options[expected.charCodeAt(0) - 65]);

  it.each(["always-a-1.yaml", "always-a-1.csv"])(
    "whose right one has its own column are shuffled: %s",
    async (name) => {
      const items = await itemsOf(fixture(name));
      expect(new Set(items.map(({ expected }) => expected)).size).toBe(4);
      expect(rightTexts(items)).toEqual(items.map((_, at) => `${2 * at + 2} units`));
    },
  );

  it("are shuffled by their own row, if every answer is the same or a task file says so", async () => {
    const rows = Array.from({ length: 9 }, (_, at) => ({
      question: `${at}?`,
      choices: ["1", "0", "A"],
      answer: "(A)",
    }));
    const all = await itemsOf(saved("same.jsonl", lines(...rows)));
    expect([new Set(all.map(({ expected }) => expected)).size, new Set(rightTexts(all))]).toEqual([3, new Set("1")]);
    saved("few.jsonl", lines(...rows.slice(5)));
    expect(await itemsOf(saved("on.yaml", "data: few.jsonl\nshuffle: on"))).toEqual(all.slice(5));
    const unshuffled = await itemsOf(saved("off.yaml", "data: same.jsonl\nshuffle: false"));
    expect(unshuffled.map(({ expected }) => expected).join("")).toBe("A".repeat(9));
  });
});

const STEM = "Where would you most likely keep a spare key?";
const labelled = [..."AB"].map((label, at) => ({ label, text: ["lake", "drawer"][at] }));
const ITEM = { options: ["lake", "drawer"], expected: "B" };

it.each([
  [
    "CommonsenseQA on the hub",
    { id: "a", question: STEM, choices: { label: ["A", "B"], text: ITEM.options }, answerKey: "B" },
    ITEM,
  ],
  ["AQuA", { question: STEM, options: ["A)lake", "B)drawer"], rationale: STEM, correct: "B" }, ITEM],
  [
    "MGSM on the hub",
    { question: "Zwei und drei?", answer: null, answer_number: 5, equation_solution: null },
    { expected: "5" },
  ],
  ["BoolQ", { question: "is it wet", passage: STEM, answer: true }, { question: `${STEM}\n\nis it wet` }],
])("%s loads", async (_, row, item) => expect(await itemsOf(saved("rows.jsonl", lines(row)))).toMatchObject([item]));

it.each([
  ["CommonsenseQA", { answerKey: "B", question: { stem: STEM, choices: labelled } }, /is an object/],
  [
    "WinoGrande",
    { qID: "x", sentence: STEM, option1: "lake", option2: "drawer", answer: "2" },
    /no field holds the question/,
  ],
])("the refusal of %s shows the task file that reads it", async (_, row, cause) => {
  expect(await itemsAsAdvised(saved("rows.jsonl", lines(row)), cause)).toMatchObject([{ question: STEM, ...ITEM }]);
});

it("the refusal of HellaSwag shows the task file that reads it", async () => {
  const rows = [1, 0].map((label) => ({
    ind: 4,
    ctx_a: "Where",
    ctx: STEM,
    endings: ITEM.options,
    split: "val",
    label,
  }));
  const [first] = await itemsAsAdvised(saved("rows.jsonl", lines(...rows)), /no field holds/);
  expect(first).toMatchObject({ question: STEM, ...ITEM });
});

it("the refusal of a table with no header, as MGSM's, shows its task file", async () => {
  const path = saved("mgsm.tsv", "Zwei, und drei?\t5\nAcht mal 500?\t4,000\n");
  expect(await itemsAsAdvised(path, /no header/)).toMatchObject([{ expected: "5" }, { scorer: "number" }]);
});

it("long text in another column is refused until a task file places it", async () => {
  const path = saved("long.csv", `my facts,question,answer\n${STEM},Where?,drawer\n`);
  expect(await itemsAsAdvised(path, /"my facts" has long text/)).toMatchObject([{ question: `${STEM}\n\nWhere?` }]);
  await expect(itemsOf(saved("bare.yaml", "data: long.csv"))).rejects.toThrow("has long text");
  expect(await itemsOf(saved("named.yaml", "data: long.csv\nquestion: question"))).toMatchObject([
    { question: "Where?" },
  ]);
});

it("a task whose own answer would fail is refused, with its line", async () => {
  const rows = ["Paris", "Rome\n\nand its hills"].map((answer) => ({ question: "Where?", answer }));
  await expect(itemsOf(saved("own.jsonl", lines(...rows)))).rejects.toThrow(
    /line 2: .* is itself not right as a reply/,
  );
});

it("a gzip file loads, and a broken one is refused", async () => {
  const packed = gzipSync(lines({ question: "2 + 3?", answer: 5 }));
  expect(await itemsOf(saved("rows.jsonl.gz", packed))).toMatchObject([{ expected: "5" }]);
  await expect(itemsOf(saved("cut.jsonl.gz", packed.subarray(0, 20)))).rejects.toThrow("not a whole gzip file");
  const bomb = Buffer.concat(Array(257).fill(gzipSync(Buffer.alloc(2 ** 20))));
  await expect(itemsOf(saved("bomb.jsonl.gz", bomb))).rejects.toThrow("unpacks to more than");
});

it("numbers as a European spreadsheet saves them are refused, and not compared as text", async () => {
  await expect(itemsOf(saved("eu.csv", "question;answer\na;5\nb;1 800\nc;2,5\n"))).rejects.toThrow(
    "not a plain number",
  );
});

const rowsOf = (count, row) => lines(...Array.from({ length: count }, (_, at) => row(at)));

it.each([
  ["code", (at) => ({ code: "def f(x):\n  y = x + 1\n  return y", input: `${at}`, output: `${at + 1}` })],
  ["source_text", (at) => ({ source_text: STEM, question: `${at}?`, answer: at })],
  ["table", (at) => ({ table: at === 3 ? STEM : "", question: `${at}?`, answer: at })],
])("long text in the column %s is not left out", async (name, row) => {
  await expect(itemsOf(saved("rows.jsonl", rowsOf(20, row)))).rejects.toThrow(`"${name}" has long text`);
});

it("a context beside input and output is shown, and so is a premise", async () => {
  for (const name of ["context", "premise"]) {
    const rows = rowsOf(2, (at) => ({ [name]: "It fell.", input: `Why ${at}?`, output: "wind" }));
    expect((await itemsOf(saved("rows.jsonl", rows)))[0].question).toBe("It fell.\n\nWhy 0?");
  }
});

it("the task file shown for MedMCQA keeps the explanation out of the question", async () => {
  const row = { question: "Where?", opa: "lake", opb: "drawer", cop: 0, exp: STEM };
  const items = await itemsAsAdvised(saved("rows.jsonl", lines(row)), /no field holds the answer/);
  expect(items).toMatchObject([{ question: "Where?", ...ITEM, expected: "A" }]);
});

it("options before `none of the above` are shuffled, and it stays last", async () => {
  const choices = ["right", "x", "y", "None of the above"];
  const items = await itemsOf(
    saved(
      "rows.jsonl",
      rowsOf(20, (at) => ({ question: `${at}?`, choices, answer: 0 })),
    ),
  );
  expect(new Set(items.map(({ expected }) => expected))).toEqual(new Set("ABC"));
  expect(new Set(items.map(({ options }) => options[3]))).toEqual(new Set([choices[3]]));
});

it("answers that all start with a zero are numbers", async () => {
  const rows = rowsOf(2, (at) => ({ question: `${at}?`, answer: ["025", "073"][at] }));
  expect((await itemsOf(saved("rows.jsonl", rows)))[0].scorer).toBe("number");
});

it("indices with no 0 among them are refused until a task file says where they start", async () => {
  const rows = rowsOf(3, (at) => ({ question: `${at}?`, choices: [..."wxyz"], answer: [2, 3, 2][at] }));
  await expect(itemsOf(saved("rows.jsonl", rows))).rejects.toThrow("from 0 or from 1");
  const lettersUnder = async (target) =>
    (await itemsOf(saved("from.yaml", `data: rows.jsonl\ntarget: "${target}"`))).map(({ expected }) => expected);
  expect(await lettersUnder("{{ answer | int }}")).toEqual([..."CDC"]);
  expect(await lettersUnder("{{ answer | int - 1 }}")).toEqual([..."BCB"]);
});

it.each(["about 1195", "3 or 4", "12 apples", "~7", "twelve"])("%j among numbers is refused", async (odd) => {
  const rows = rowsOf(4, (at) => ({ question: `${at}?`, answer: at === 2 ? odd : at }));
  await expect(itemsOf(saved("rows.jsonl", rows))).rejects.toThrow(/line 3: .* is not a plain number/);
});

it("a number in words is accepted beside its figure", async () => {
  const rows = rowsOf(4, (at) => ({ question: `${at}?`, answers: at === 2 ? ["12", "twelve"] : [`${at}`] }));
  expect((await itemsOf(saved("rows.jsonl", rows)))[2].expected).toContain("12");
});

it("words among numbers make a file text", async () => {
  const rows = rowsOf(5, (at) => ({ question: `${at}?`, answer: ["None", "H2O"][at] ?? at }));
  expect((await itemsOf(saved("rows.jsonl", rows)))[0].scorer).toBe("text");
});

it("a column that repeats the question is no cause for refusal", async () => {
  const row = { problem: STEM, question: STEM, final_answer: ["7"] };
  expect(await itemsOf(saved("rows.jsonl", lines(row)))).toMatchObject([{ question: STEM, expected: "7" }]);
});

describe("a solution with a box and no answer column", () => {
  const solved = (...solutions) => lines(...solutions.map((solution, at) => ({ problem: `${at}?`, solution })));

  it("is found below a table's title", async () => {
    const path = saved("titled.csv", "Week 1\nproblem,solution\nAdd 2 and 3.,It is \\boxed{5}.\n");
    expect(await itemsOf(path)).toMatchObject([{ expected: "5" }]);
  });

  it("gives its last box, with or without a task file", async () => {
    const path = saved("rows.jsonl", solved("So $\\boxed{1}$, halved: $\\boxed{\\frac{1}{2}}$.", "It is $\\boxed 9$."));
    const items = await itemsOf(path);
    expect(items).toMatchObject([{ expected: "\\frac{1}{2}", scorer: "math" }, { expected: "9" }]);
    expect(await itemsOf(saved("named.yaml", "data: rows.jsonl\ntarget: solution"))).toEqual(items);
  });

  it.each(["It is 4.", "It is $\\boxed{}$.", "It is $\\boxed{4$."])(
    "is refused where a row has only %j",
    async (row) => {
      await expect(itemsOf(saved("rows.jsonl", solved("$\\boxed{3}$", row)))).rejects.toThrow(/line 2: .*empty/);
    },
  );
});

describeShared("MATH-500 without its answer column", () => {
  it("has the same answers", async () => {
    const text = readFileSync(join(UPSTREAM, "GAIR-NLP/LIMO/eval/data/math/test.jsonl"), "utf8");
    const rows = text.trim().split("\n").map(JSON.parse);
    const items = await itemsOf(saved("math.jsonl", lines(...rows.map(({ answer: _, ...row }) => row))));
    expect(items.map(({ expected }) => expected)).toEqual(rows.map(({ answer }) => answer.trim()));
  });
});
