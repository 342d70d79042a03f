import fc from "fast-check";
import { expect, it } from "vitest";
import { majorityOf, passAt, votesIn } from "../../src/analysis/samples.ts";
import { defineTask, report } from "../../src/index.ts";
import { runScripted } from "../support/scripted.ts";
import { reportOf } from "./made-up.ts";

const subsets = (all, k) =>
  k === 0 ? [[]] : all.flatMap((one, at) => subsets(all.slice(at + 1), k - 1).map((rest) => [one, ...rest]));
const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
const isRight = (answer) => answer === "a" || answer === "b";

it("pass@k and the majority are the means over every choice of k samples", () => {
  const answers = fc.array(fc.constantFrom("a", "a", "b", "c", "c", "d", null), { minLength: 1, maxLength: 8 });
  fc.assert(
    fc.property(answers, fc.nat(), (all, seed) => {
      const [n, k] = [all.length, 1 + (seed % all.length)];
      const chosen = subsets(all, k);
      const winnersOf = (some) => {
        const counts = [..."abcd"].map((answer) => some.filter((one) => one === answer).length);
        return [..."abcd"].filter((_, at) => counts[at] === Math.max(1, ...counts));
      };
      const votes = votesIn(
        all.map((answer) => ({ answer, correct: isRight(answer) })),
        false,
      );
      expect(passAt(k, n, all.filter(isRight).length)).toBeCloseTo(
        mean(chosen.map((some) => Number(some.some(isRight)))),
        10,
      );
      expect(majorityOf(k, n, votes)).toBeCloseTo(
        mean(chosen.map((some) => mean(winnersOf(some).map(isRight)) || 0)),
        10,
      );
    }),
  );
});

it("the table comes from stored repeats, with equal formulas as one vote, and pairs each method with its baseline", async () => {
  const items = [1, 2, 3].map((at) => ({ question: `Question ${at}`, answer: "7" }));
  const drawn = new Map();
  const script = ({ prompt }) => {
    drawn.set(prompt, (drawn.get(prompt) ?? -1) + 1);
    return `Answer: ${(prompt.includes("step by step") ? ["7", "7.0", "7", "1"] : ["7", "1/2", "0.5", "3"])[drawn.get(prompt)]}`;
  };
  const task = defineTask({ name: "sevens", scorer: "math", items });
  const { db } = await runScripted({ script, task, methods: ["direct", "cot"], temperature: 0.7, repeats: 4 });
  const { samples } = await report({ db });
  const rows = samples.map(({ method, k, pass, majority, majority_difference }) => [
    method,
    k,
    pass.value,
    majority.value,
    majority_difference?.value,
  ]);
  expect(JSON.parse(JSON.stringify(rows, (_, one) => (typeof one === "number" ? +one.toFixed(9) : one)))).toEqual([
    ["direct", 1, 0.25, 0.25, null],
    ["direct", 2, 0.5, 0.25, null],
    ["direct", 4, 1, 0, null],
    ["cot", 1, 0.75, 0.75, 0.5],
    ["cot", 2, 1, 0.75, 0.5],
    ["cot", 4, 1, 1, 1],
  ]);
  expect(samples[3]).toMatchObject({ baseline: "direct", pass: { n: 3 }, repeats: 4 });
});

it("wrong answers in words are not one vote for being equal as formulas", async () => {
  const replies = ["dog", "dog", "cat", "act", "tac"];
  const task = defineTask({ name: "words", scorer: "text", items: [{ question: "Which?", answer: "dog" }] });
  const script = () => `Answer: ${replies.shift()}`;
  const { db } = await runScripted({ script, task, method: "cot", temperature: 0.7, repeats: 5 });
  expect((await report({ db })).samples.at(-1)).toMatchObject({ k: 5, majority: { value: 1 } });
});

it.each([
  ["wrong", "Answer: 1", "worse"],
  ["cut off while reasoning", { text: "First we add", stop: "length" }, "unanswered"],
])("a difference in samples that are %s is decided as in every other table", async (_, failure, result) => {
  const items = Array.from({ length: 60 }, (_, at) => ({ question: `Question ${at}.`, answer: "7" }));
  const script = ({ prompt }) => (/step by step/.test(prompt) && /[0-4]\./.test(prompt) ? failure : "Answer: 7");
  const task = defineTask({ name: "sevens", items });
  const { db } = await runScripted({ script, task, methods: ["direct", "cot"], temperature: 0.7, repeats: 2 });
  const { samples, comparisons } = await report({ db });
  const differences = samples
    .filter(({ method }) => method === "cot")
    .flatMap((row) => [row.pass_difference, row.majority_difference]);
  expect(differences).toMatchObject(Array(4).fill({ value: -0.5, result }));
  expect(comparisons).toMatchObject([{ result, p_adjusted: differences[0].p_adjusted }]);
});

it("one sample's difference is the table of accuracy's, where some repeat of every item was asked for its answer", () => {
  const cells = [0, 1, 2, 3].flatMap((repeat) => {
    const draw = { settings: { repeat }, condition: { pooled: ["repeat"] } };
    const each = (item) => ({ extracted: item % 4 === repeat });
    return [
      { ...draw, method: "direct", marks: "1".repeat(40) },
      { ...draw, method: "cot", marks: "0".repeat(20) + "1".repeat(20), each },
    ];
  });
  const { samples, comparisons } = reportOf(cells);
  expect(comparisons).toMatchObject([{ result: "worse" }]);
  // Three samples of each item are left, which say nothing of four.
  const results = samples.flatMap(({ k, pass_difference }) => (pass_difference ? [[k, pass_difference.result]] : []));
  expect(results).toEqual([
    [1, "worse"],
    [2, "worse"],
    [4, "second step"],
  ]);
});
