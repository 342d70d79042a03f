/** Whole replies to real items, with their right outcomes, which are model-labelled. */
import { readFileSync } from "node:fs";
import { afterAll, expect, it } from "vitest";
import { splitThinking } from "../../../src/engines/thinking.ts";
import { findTask } from "../../../src/library/registry.ts";
import { packageFile } from "../../../src/paths.ts";
import { closeSandbox } from "../../../src/sandbox/python.ts";
import { describeShared, sharedData } from "../../support/shared.ts";

afterAll(closeSandbox);

const fixture = (name) => packageFile("tests/fixtures/replies", name);
const ROWS = readFileSync(fixture("replies.jsonl"), "utf8")
  .trimEnd()
  .split("\n")
  .map((line) => JSON.parse(line));

describeShared("a reply has its right outcome", () => {
  const loaded = new Map();
  async function load(name) {
    const task = await findTask(name.startsWith("files/") ? fixture(name) : name);
    return { task, items: await task.load(sharedData) };
  }

  it.each(ROWS.map((row) => [row.task, row.reply, row]))("%s: %j", async (name, reply, { item: id, want }) => {
    if (!loaded.has(name)) loaded.set(name, load(name));
    const { task, items } = await loaded.get(name);
    const { text, unfinished } = splitThinking(reply);
    const answer = task.read({ text, cutOff: unfinished }, items[id].problem);
    const verdict = answer && (await task.check(answer, items[id]));
    expect(want).toContain(verdict ? (verdict.correct ? "correct" : "wrong") : unfinished ? "cut-off" : "unparsed");
  });
});
