import { join } from "node:path";
import { afterEach, beforeEach, expect, it, vi } from "vitest";
import { joinText } from "../../src/core/text.ts";
import { labelTokens } from "../../src/engines/attention/labels.ts";
import { createReducer } from "../../src/engines/attention/reducer.ts";
import { CallError } from "../../src/errors.ts";
import { attentionOf, attentionSummary } from "../../src/store/attention.ts";
import { withStore } from "../../src/store/store.ts";
import { scratch } from "../support/cli.ts";
import { command } from "../support/in-process.ts";
import { runScripted, scriptedModel } from "../support/scripted.ts";
import { describeShared } from "../support/shared.ts";

/** Uniform attention, with a token for each character. */
function attendEvenly({ messages, reply, replySpans, queries }) {
  const tokenised = (text, spans) => ({ text, spans, offsets: Array.from({ length: text.length }, (_, at) => at) });
  const prompt = joinText(messages.map(({ content, spans = [] }) => ({ content, spans })));
  const contents = [{ start: 0, end: prompt.content.length }];
  const tokens = labelTokens(
    { ...tokenised(prompt.content, prompt.spans), contents },
    tokenised(reply, replySpans),
    queries,
  );
  const reducer = createReducer(tokens);
  for (let keys = tokens.promptTokens + 1; keys <= tokens.labels.length; keys++) {
    const weights = new Float32Array(keys).fill(1 / keys);
    reducer.add({ layer: 0, firstQuery: keys - 1, queries: 1, keys, heads: 1, weights });
  }
  return reducer.finish();
}

function watchedModel(script, before = () => {}) {
  const attended = [];
  const model = scriptedModel(script, {
    async attend(request) {
      before(attended.length);
      attended.push({ ...request, summary: attendEvenly(request) });
      return attended.at(-1).summary;
    },
  });
  return Object.assign(model, { attended });
}

const stored = (db) =>
  withStore(db, { readonly: true }, (store) =>
    store.conditions().flatMap(({ id, method }) => attentionOf(store.db, id).map((row) => ({ method, ...row }))),
  );
const spanned = ({ reply, replySpans }, label) =>
  replySpans.filter((span) => span.label === label).map(({ start, end }) => reply.slice(start, end));
function listening() {
  const notes = [];
  return { notes, progress: { note: (text) => notes.push(text), bar: () => ({ update() {}, stop() {} }) } };
}

const ANSWER = '{"answer": "[1, 2]"}';
const PATTERN = { task: "easy-lists", method: "direct", limit: 3, attention: "own" };

describeShared("measuring attention in a run", () => {
  it("takes the answer's tokens on a pattern task, past the model's thinking", async () => {
    const model = watchedModel(() => ({ thinking: 'Perhaps {"answer": "[9]"} 🧱', text: ANSWER }));
    const { db } = await runScripted({ ...PATTERN, models: [model] });
    expect(model.attended.map((request) => spanned(request, "answer")[0])).toEqual(Array(3).fill("[1, 2]"));
    expect(model.attended[0].replyTokens.ids).toHaveLength(model.attended[0].reply.length);
    const rows = await stored(db);
    expect(rows.map((row) => [row.trace, row.queries])).toEqual(Array(3).fill(["own", "answer"]));
    expect(rows[0].uniform.demonstrations).toBeGreaterThan(0.05);
    expect(rows[0].shares.demonstrations).toBeCloseTo(rows[0].uniform.demonstrations, 5);
    const key = { conditionId: 1, item: rows[0].item, trace: "own" };
    const summary = await withStore(db, {}, (store) => attentionSummary(store.db, key));
    expect(model.attended.map((request) => request.summary)).toContainEqual(summary);
  });

  it("uses stored replies, captures only what is missing, and loads no model when nothing is", async () => {
    const { db } = await runScripted({ ...PATTERN, attention: undefined, limit: 5, script: () => ANSWER });
    const [first, second, third] = [0, 1, 2].map(() => watchedModel(() => "unused"));
    await runScripted({ ...PATTERN, db, models: [first] });
    await runScripted({ ...PATTERN, db, limit: 5, models: [second] });
    await runScripted({ ...PATTERN, db, limit: 5, models: [third] });
    expect([first.requests.length, first.attended.length, second.attended.length]).toEqual([0, 3, 2]);
    expect(third.events).toEqual([]);
  });

  it("says what moved on the items that both methods have", async () => {
    const models = () => [watchedModel(({ prompt }) => (/reasoning/.test(prompt) ? `I see. ${ANSWER}` : ANSWER))];
    const { db } = await runScripted({ ...PATTERN, methods: ["direct", "cot"], models: models() });
    const opening = async () =>
      (await command(["report", "--db", db, "--table", "attention"])).stdout.split("\n\n")[0].replaceAll("\n", " ");
    const before = await opening();
    expect(before).toMatch(/goes from [\d.]+% under direct to [\d.]+% under cot, by \S+ points on 3 items/);
    await runScripted({ ...PATTERN, db, limit: 8, models: models() });
    expect(await opening()).toBe(before);
  });

  it("keeps what was captured before a stop", async () => {
    const db = join(scratch(), "results.db");
    const dying = watchedModel(
      () => ANSWER,
      (done) => {
        if (done === 2) throw new Error("killed");
      },
    );
    await expect(runScripted({ ...PATTERN, db, models: [dying] })).rejects.toThrow("killed");
    const next = watchedModel(() => ANSWER);
    await runScripted({ ...PATTERN, db, models: [next] });
    expect([next.attended.length, (await stored(db)).length]).toEqual([1, 3]);
  });

  it("says which items it leaves out, and does not load the model for them", async () => {
    const { db } = await runScripted({ ...PATTERN, attention: undefined, script: () => "I cannot tell." });
    const model = watchedModel(() => "unused");
    const { notes, progress } = listening();
    await runScripted({ ...PATTERN, db, models: [model], options: { progress } });
    expect(notes).toContain(
      "Attention for direct on easy-lists leaves out 3 of 3 items without an answer: try --reply-format scaffold.",
    );
    expect([model.events, await stored(db)]).toEqual([[], []]);
  });

  it("counts a failed capture as an error, and measures the rest", async () => {
    let calls = 0;
    const model = watchedModel(
      () => ANSWER,
      () => {
        if (calls++ === 0) throw new CallError("No room.");
      },
    );
    const { db, summary } = await runScripted({ ...PATTERN, models: [model] });
    expect(summary).toMatchObject({ errors: 1, first_error: expect.stringMatching(/direct on easy-lists.*No room/) });
    expect(await stored(db)).toHaveLength(2);
  });

  it("drops the attention of a reply that a larger window replaces, and captures the new one", async () => {
    const reply = "Step 1: (pick-up a)\n".repeat(20);
    const experiment = { task: "blocksworld", method: "aot", items: [0] };
    const { requests } = await runScripted({ ...experiment, script: () => reply });
    const context = requests[0].messages.reduce((sum, { content }) => sum + content.length, 100);
    const measured = { ...experiment, attention: "own", models: [watchedModel(() => reply)] };
    const { db } = await runScripted({ ...measured, options: { context } });
    expect(await stored(db)).toMatchObject([{ replyTokens: 100, queries: "reply" }]);
    await runScripted({ ...experiment, db, script: () => reply });
    expect(await stored(db)).toEqual([]);
    await runScripted({ ...measured, db });
    expect(await stored(db)).toMatchObject([{ replyTokens: reply.length }]);
  });

  it("captures again what was measured on anything else", async () => {
    const { db } = await runScripted({ ...PATTERN, models: [watchedModel(() => ANSWER)] });
    await withStore(db, {}, (store) =>
      store.db.exec("UPDATE attention SET source = 'older' WHERE item = (SELECT min(item) FROM attention)"),
    );
    const model = watchedModel(() => ANSWER);
    await runScripted({ ...PATTERN, db, models: [model] });
    expect(model.attended).toHaveLength(1);
  });

  it.each(["blocksworld", "list-programs"])("compares the same steps with and without states on %s", async (task) => {
    const model = watchedModel(() => "unused");
    const methods = ["aot", "aot-m", "aot-r", "aot-plus"];
    const { db, attempts } = await runScripted({ task, methods, limit: 1, attention: "reference", models: [model] });
    expect([attempts, model.requests]).toEqual([[], []]);
    const [aot, aotM, aotR, aotPlus] = model.attended;
    expect(spanned(aot, "steps").length).toBeGreaterThan(0);
    expect(spanned(aotM, "steps")).toEqual(spanned(aot, "steps"));
    expect(spanned(aotPlus, "steps")).toEqual(spanned(aotR, "steps"));
    const rows = await stored(db);
    expect(rows.map((row) => [row.method, row.trace, row.shares.states > 0])).toEqual(
      methods.map((method, index) => [method, "reference", index % 2 === 1]),
    );
    expect(rows.every((row) => row.shares.examples > 0 && row.shares.problem > 0)).toBe(true);
  });

  it.each([
    ["easy-lists", "direct", /No solver writes traces for easy-lists/],
    ["blocksworld", "cot", /cot has no reference trace/],
  ])("refuses a reference trace for %s with %s", async (task, method, message) => {
    const model = watchedModel(() => "unused");
    await expect(runScripted({ task, method, limit: 1, attention: "reference", models: [model] })).rejects.toThrow(
      message,
    );
    expect(model.events).toEqual([]);
  });
});

describeShared("measuring attention within a time limit", () => {
  beforeEach(() => void vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "performance"] }));
  afterEach(() => void vi.useRealTimers());
  const spend = (seconds) => vi.advanceTimersByTime(1000 * seconds);
  const twoMethods = { tasks: ["easy-lists"], methods: ["direct", "cot"], limit: 40 };
  const itemsOf = (rows) =>
    [...new Set(rows.map(({ id }) => id))].map((id) => rows.filter((row) => row.id === id).map(({ item }) => item));
  const measured = (db) =>
    withStore(db, { readonly: true }, (store) =>
      itemsOf(store.conditions().flatMap(({ id }) => attentionOf(store.db, id).map(({ item }) => ({ id, item })))),
    );
  const timed = (name) =>
    scriptedModel(() => ANSWER, {
      name,
      async attend(request) {
        spend(10);
        return attendEvenly(request);
      },
    });

  it("leaves every model and method with nearly the same items, and goes on from there", async () => {
    const { db } = await runScripted({ ...twoMethods, models: [timed("x"), timed("y")] });
    const again = () =>
      runScripted({ ...twoMethods, db, attention: "own", time: "10m", models: [timed("x"), timed("y")] });
    for (const fewest of [14, 28]) {
      expect((await again()).summary).toMatchObject({ stopped_by: "time", attempts_left: 0 });
      const arms = await measured(db);
      expect(arms).toHaveLength(4);
      expect(arms[0].filter((item) => arms.every((arm) => arm.includes(item))).length).toBeGreaterThanOrEqual(fewest);
    }
  });

  it("gives the replies whatever time their attention does not need", async () => {
    const model = watchedModel(
      () => {
        spend(10);
        return ANSWER;
      },
      () => spend(1),
    );
    const { db, summary } = await runScripted({ ...PATTERN, limit: 45, time: "10m", models: [model] });
    expect(summary).toMatchObject({ stopped_by: null, attempts_made: 45, calls_made: 45 });
    expect(await stored(db)).toHaveLength(45);
  });

  it("keeps time for attention, and measures no reply that finished ahead of a missing one", async () => {
    let [calls, slow] = [0, ""];
    const model = watchedModel(async (request) => {
      if (calls++ === 3) slow = JSON.stringify(request.messages);
      if (JSON.stringify(request.messages) !== slow) return ANSWER;
      await vi.waitUntil(() => calls > 6);
      spend(301);
      throw new Error("The engine was closed.");
    });
    const { notes, progress } = listening();
    const experiment = { ...PATTERN, limit: 8, time: "10m", models: [model], options: { progress } };
    const { db, summary, attempts } = await runScripted(experiment);
    expect(summary.stopped_by).toBe("time");
    expect(attempts.length).toBeGreaterThan(3);
    expect(await stored(db)).toHaveLength(3);
    expect(notes.join()).toContain("leaves out 5 of 8 items from the first on that the run did not finish");
  });
});
