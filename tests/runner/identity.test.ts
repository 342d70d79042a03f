/** All that can change a reply or a grade makes another condition. */

import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, it } from "vitest";
import { ALL_SETTINGS } from "../../src/core/settings.ts";
import { defineMethod, defineTask, report, userMessage } from "../../src/index.ts";
import { REGISTRY } from "../../src/library/registry.ts";
import { packageFile } from "../../src/paths.ts";
import { prepare } from "../../src/runner/prepare.ts";
import { scratch } from "../support/cli.ts";
import { runScripted, scriptedModel } from "../support/scripted.ts";
import { doubles, toyMethod, toyTask } from "../support/toy.ts";

const folder = scratch();
function write(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

const model = (more) =>
  scriptedModel(doubles, {
    ...{ thinking: "optional", efforts: ["low"], recommendedSampling: () => ({ temperature: 0.6, topK: 7 }) },
    ...more,
  });

async function keysOf(changes) {
  const experiment = { models: [model()], tasks: ["easy-lists"], methods: ["cot"], ...changes };
  const { conditions } = await prepare(experiment, { db: join(folder, "none.db") }, REGISTRY, false);
  return conditions.map(({ record }) => record.key);
}

async function expectAnother(before, after) {
  const known = await keysOf(before);
  expect(await keysOf(before)).toEqual(known);
  expect((await keysOf({ ...before, ...after })).filter((key) => !known.includes(key))).toHaveLength(1);
}

describe("a condition's key", () => {
  const warm = { temperature: 1 };
  /** For each setting: an experiment in which it matters, and a value. */
  const SETTINGS = {
    shots: [{}, 3],
    replyFormat: [{}, "scaffold"],
    prompts: [{}, dirname(dirname(dirname(write("edited/pattern/methods/cot.jinja", "{{ question }} Think."))))],
    set: [{ methods: ["cot-sc"] }, { samples: 3 }],
    maxTokens: [{}, 99],
    thinking: [{}, false],
    extractAnswer: [{ tasks: ["easy-sums"] }, false],
    instruction: [{}, "Be brief."],
    wordings: [{}, 2],
    repeats: [warm, 2],
    exampleSeeds: [{ tasks: ["blocksworld:3"] }, 2],
    thinkingBudget: [{}, 8],
    effort: [{}, "low"],
    stopLoops: [{}, false],
    temperature: [{}, 0.5],
    topP: [warm, 0.5],
    topK: [warm, 5],
    minP: [warm, 0.5],
    presencePenalty: [{}, 1],
    sampling: [{}, "recommended"],
    system: [{}, "Be kind."],
  };

  it.each(ALL_SETTINGS.map(({ name }) => name))("changes with the setting %s", async (name) => {
    const [before, value] = SETTINGS[name];
    await expectAnother(before, { [name]: value });
  });

  const rows = (last) => [
    { question: "1 + 1?", answer: "2" },
    { question: "2 + 2?", answer: "4", ...last },
  ];
  const sums = (last, more) => ({ tasks: [defineTask({ name: "sums", items: rows(last), ...more })] });
  const own = (more) => ({
    methods: [defineMethod({ name: "m", run: ({ ask }) => ask({ messages: [userMessage("a")] }), ...more })],
  });

  it.each([
    ["the weights", {}, { models: [model({ fingerprint: "other" })] }],
    ["a later item's question", sums(), sums({ question: "1 + 3?" })],
    ["a later item's answer", sums(), sums({ answer: "5" })],
    ["a scorer's code", sums({}, { scorer: () => true }), sums({}, { scorer: () => false })],
    ["a method's code", own(), own({ run: async ({ ask }) => await ask({ messages: [userMessage("a")] }) })],
    ["a method's version", own(), own({ version: "2" })],
    ["the judge", own({ judged: true }), { judge: model({ name: "judge" }) }],
  ])("changes with %s", (_, before, after) => expectAnother(before, after));

  it("stays with what cannot change a reply or a grade", async () => {
    expect(await keysOf({ limit: 3, seed: 5, time: "1h", baseline: "cot" })).toEqual(await keysOf({}));
  });

  const task = `export default { name: "t", items: [{ question: "1?", answer: "1" }], scorer: () => value };`;
  const method = `export default { name: "m", run: ({ ask }) => ask({ messages: [{ role: "user", content: "a" }] }) };`;
  it.each([
    ["a task", "tasks", "task.mjs", `import value from "./lib/near.mjs"; ${task}`],
    ["a method", "methods", "method.mjs", `import "./lib/near.mjs"; ${method}`],
    ["a late import", "methods", "late.mjs", `export const later = () => import("./lib/near.mjs"); ${method}`],
    [
      "CommonJS",
      "methods",
      "old.cjs",
      `require("./lib/far.cjs"); ${method.replace("export default", "module.exports =")}`,
    ],
    ["a scorer", "tasks", "scored.yaml", "data: rows.jsonl\nscorer: ./scorer.mjs"],
  ])("changes with a file that a module imports: %s", async (_, field, name, text) => {
    write(
      "rows.jsonl",
      rows()
        .map((row) => JSON.stringify(row))
        .join("\n"),
    );
    write("scorer.mjs", `import value from "./lib/near.mjs"; export default () => value;`);
    write("lib/near.mjs", `export { default } from "./far.cjs";`);
    write("lib/far.cjs", "module.exports = true;");
    const given = { [field]: [write(name, text)] };
    const before = await keysOf(given);
    write("lib/far.cjs", "module.exports = false;");
    expect(await keysOf(given)).not.toEqual(before);
  });
});

it("runs the new text of a module's imports when a program loads it again", async () => {
  write("again/module.mjs", `export { default } from "./near.mjs";`);
  write("again/near.mjs", `import far from "./far.cjs"; export default [far];`);
  const program = `import { writeFileSync } from "node:fs";
    import { loadModule } from ${JSON.stringify(pathToFileURL(packageFile("dist/user-module.js")))};
    for (const value of [1, 2]) {
      writeFileSync("far.cjs", "module.exports = " + value);
      console.log((await loadModule("module.mjs")).value[0]);
    }`;
  const options = { cwd: join(folder, "again"), encoding: "utf8", env: { ...process.env, FORCE_COLOR: "0" } };
  expect(execFileSync(process.execPath, [write("again/program.mjs", program)], options)).toBe("1\n2\n");
});

it("compares a result with the baseline that it ran beside, whatever has run since", async () => {
  const [cot, other] = [toyMethod("cot"), toyMethod("other")];
  const study = (temperature, more) => ({
    ...{ script: doubles, task: toyTask(2), baseline: "base" },
    arms: { base: { method: cot, temperature }, ...more },
  });
  const { db } = await runScripted({ ...study(0.5, { mine: { method: other } }) });
  await runScripted({ db, script: doubles, task: toyTask(2), method: cot });
  const plain = { db, script: doubles, task: toyTask(2) };
  await runScripted({
    ...plain,
    arms: { third: { method: toyMethod("third") }, warm: { method: cot, temperature: 0.9 } },
  });
  const rows = (await report({ db })).comparisons.map(({ arm, baseline_variant }) => [arm, baseline_variant]);
  expect(Object.fromEntries(rows)).toMatchObject({ mine: "temperature=0.5", third: "temperature=0.9" });
});
