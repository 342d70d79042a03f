/** Two methods that give the same replies must never score differently because the user's code or file changed between them. */
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { report, rescore, results } from "../../src/index.ts";
import { merge } from "../../src/store/merge.ts";
import { sourcesOf } from "../../src/store/sources.ts";
import { withStore } from "../../src/store/store.ts";
import { scratch } from "../support/cli.ts";
import { runScripted } from "../support/scripted.ts";

const script = () => 'Answer: 7\n{"answer": "7"}';
const limit = (value) => `export const limit = ${value};`;
const csv = (slack) => `question,answer,slack\nSix?,6,${slack}\nSeven?,7,0\n`;
const FILES = {
  "limit.mjs": limit(0),
  "sums.csv": csv(0),
  "score.mjs": `import { limit } from "./limit.mjs";
    export default (answer, target, { slack = 0 }) => Math.abs(answer - target) <= limit + Number(slack);`,
  "task.yaml": "data: sums.csv\nquestion: question\ntarget: answer\nscorer: score.mjs\n",
  "task.mjs": `import { limit } from "./limit.mjs";
    export default {
      name: "near",
      items: [6, 7].map((n) => ({ demonstrations: [{ input: "a", output: "1" }], input: "b" + n, output: String(n) })),
      scorer: (answer, expected) => Math.abs(answer - expected) <= limit,
    };`,
  "method.mjs": `import { limit } from "./limit.mjs";
    export default { name: "mine", run: ({ ask, question }) => ask({ messages: [{ role: "user", content: question.whole.content }] }).then((reply) => (limit ? { ...reply, text: "Answer: 6" } : reply)) };`,
};

function project() {
  const folder = scratch();
  const write = (name, text) => writeFileSync(join(folder, name), text);
  for (const [name, text] of Object.entries(FILES)) write(name, text);
  const db = join(folder, "results.db");
  const path = (name) => (name in FILES ? join(folder, name) : name);
  return {
    db,
    write,
    run: (task, method, more) => runScripted({ script, db, task: path(task), method: path(method), ...more }),
  };
}

function rightBy(db) {
  const counts = {};
  for (const { method, outcome } of results({ db })) counts[method] = (counts[method] ?? 0) + (outcome === "correct");
  return counts;
}

it.each([
  ["scorer", "task.yaml", { cot: 2 }],
  ["task", "task.mjs", { direct: 2, cot: 2 }],
])("after an edit to a %s module's import, no old grade stands beside a new one", async (_, task, expected) => {
  const { db, write, run } = project();
  await run(task, "direct");
  expect(rightBy(db)).toEqual({ direct: 1 });
  write("limit.mjs", limit(1));
  await run(task, "cot");
  expect(rightBy(db)).toEqual(expected);
});

it("rescores with an edited scorer module, and keeps its text and the old grades", async () => {
  const { db, write, run } = project();
  await run("task.yaml", "direct");
  await run("task.yaml", "cot");
  const lenient = "export default () => true;";
  write("score.mjs", lenient);
  expect(await rescore({ db, filter: { methods: ["cot"] } })).toMatchObject({ graded: 4, changed: 2, skipped: [] });
  expect(rightBy(db)).toEqual({ direct: 2, cot: 2 });
  expect([...results({ db, filter: { oldRevisions: true } })]).toHaveLength(8);
  expect(await withStore(db, {}, (store) => sourcesOf(store.db, store.runs()[0].id).at(-1).text)).toBe(lenient);
});

it("grades every method again after an edit to a column that only the scorer reads, and after it is undone", async () => {
  const { db, write, run } = project();
  await run("task.yaml", "direct");
  write("sums.csv", csv(1));
  await run("task.yaml", "cot");
  expect(rightBy(db)).toEqual({ direct: 2, cot: 2 });
  write("sums.csv", csv(0));
  expect((await run("task.yaml", "direct")).summary.calls_made).toBe(0);
  expect(rightBy(db)).toEqual({ direct: 1, cot: 1 });
});

it("finishes grading another method again where a stop had cut that short", async () => {
  const { db, write, run } = project();
  await run("task.yaml", "direct");
  write("sums.csv", csv(0).replace("7,0", "7,-1"));
  await expect(run("task.yaml", "cot", { options: { signal: AbortSignal.abort() } })).rejects.toThrow();
  await run("task.yaml", "cot");
  expect(rightBy(db)).toEqual({ direct: 0, cot: 0 });
});

it("makes a method's attempts again after an edit to its import, and keeps the text of both", async () => {
  const { db, write, run } = project();
  for (const [value, answer] of ["7", "6"].entries()) {
    write("limit.mjs", limit(value));
    await run("sums.csv", "method.mjs");
    expect([...results({ db })]).toMatchObject([{ answer }, { answer }]);
  }
  const kept = await withStore(db, {}, (store) => store.runs().flatMap(({ id }) => sourcesOf(store.db, id)));
  expect(kept.filter(({ path }) => path.endsWith("limit.mjs")).map(({ text }) => text)).toEqual([limit(0), limit(1)]);
});

it("rescores every method of an edited task, whatever the filter, and a merge does not mix the two graders", async () => {
  const { db, write, run } = project();
  await run("task.yaml", "direct");
  await run("task.yaml", "cot");
  const { db: other } = await run("task.yaml", "frontload", { db: `${db}.other` });
  write("sums.csv", csv(1));
  expect(await rescore({ db, filter: { methods: ["cot"] } })).toMatchObject({ graded: 4, changed: 2 });
  expect(rightBy(db)).toEqual({ direct: 2, cot: 2 });
  await merge(db, [other]);
  expect(new Set(Object.values(rightBy(db))).size).toBe(1);
});

it("keeps what --redo set aside apart from the new results, whichever way an older copy is merged", async () => {
  const { db, run } = project();
  await run("sums.csv", "direct");
  const older = `${db}.older`;
  copyFileSync(db, older);
  await run("sums.csv", "direct", { script: () => "Answer: 6", items: [0], options: { redo: true } });
  for (const files of [
    [db, older],
    [older, db],
  ]) {
    const merged = join(scratch(), "merged.db");
    expect(await merge(merged, files)).toMatchObject({ calls: 3, attempts: 3, conflicts: [] });
    expect([...results({ db: merged })]).toMatchObject([{ item: 0, answer: "6" }]);
    expect((await run("sums.csv", "direct", { db: merged })).summary.calls_made).toBe(1);
  }
});

it("compares a new method with results that schema 2 stored as never asked for their answer, once they are resumed", async () => {
  const { db, run } = project();
  await run("sums.csv", "direct");
  await withStore(db, {}, (store) => store.db.exec(`UPDATE conditions SET settings = '{"extract-answer":"off"}'`));
  await run("sums.csv", "cot");
  expect((await report({ db })).comparisons).toEqual([]);
  expect((await run("sums.csv", "direct")).summary.calls_made).toBe(0);
  expect((await report({ db })).comparisons).toMatchObject([{ method: "cot", baseline: "direct", n: 2 }]);
});
