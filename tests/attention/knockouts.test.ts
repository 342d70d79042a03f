import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { describeItem } from "../../src/cli/item-text.ts";
import { labelled } from "../../src/core/text.ts";
import { defineMethod, defineTask, userMessage } from "../../src/index.ts";
import { readExperiment } from "../../src/library/experiment-file.ts";
import { formatReport, report } from "../../src/library/read.ts";
import { SILENT } from "../../src/progress.ts";
import { measuredRows } from "../../src/store/attention-rows.ts";
import { readItem } from "../../src/store/item.ts";
import { merge } from "../../src/store/merge.ts";
import { withStore } from "../../src/store/store.ts";
import { scratch } from "../support/cli.ts";
import { runScripted } from "../support/scripted.ts";
import { describeShared } from "../support/shared.ts";
import { simulatedModel } from "./simulated.ts";

const sql = (db, statement) => withStore(db, {}, (store) => void store.db.exec(statement));
const rowsOf = (db) => withStore(db, { readonly: true }, (store) => measuredRows(store, {}, "knockouts"));
const claimIn = async (db, id) => (await report({ db, sections: ["claims"] })).claims.find((claim) => claim.id === id);
const costOn = (wanted) => ({ cost: ({ label }) => (label === wanted ? 0.2 : 0) });

/** Stands for a model that can do the task. */
const ALL_RIGHT = "UPDATE attempts SET outcome = 'correct', score = 1";

const pair = (n) => ({ input: `${n}`, output: `${2 * n}` });
const doubling = defineTask({
  name: "doubling",
  items: [1, 2, 3, 4, 5, 6].map((n) => ({ ...pair(100 + n), demonstrations: [pair(n), pair(10 + n)] })),
});
const reasons = ({ prompt }) =>
  `{"reasoning": "We see that ${/10\d/.exec(prompt)} is to be taken twice.", "answer": "4"}`;

describe("knockouts on a user's own task", () => {
  const asked = { task: doubling, method: "cot", attention: "own", mask: ["demonstrations", "rationale"] };

  it("are stored, and a later run measures only the interventions that it adds", async () => {
    const [first, second, third] = [0, 1, 2].map(() => simulatedModel(reasons, costOn("commentary")));
    const { db } = await runScripted({ ...asked, models: [first] });
    const more = { ...asked, db, edit: ["rationale:50", "rationale:other"] };
    await runScripted({ ...more, models: [second] });
    await runScripted({ ...more, models: [third] });
    expect(second.attended.map(({ probes }) => probes[0].interventions.map((one) => Object.keys(one)).join())).toEqual(
      Array(6).fill("replace,replace"),
    );
    for (const { reply, probes } of second.attended) {
      const [{ text }] = probes[0].interventions[1].replace;
      expect([/^We see that 10\d /.test(text), reply.includes(text)]).toEqual([true, false]);
    }
    expect(third.events).toEqual([]);

    const { knockouts } = await report({ db });
    const near = (value) => ({ value: expect.closeTo(value, 1) });
    expect(knockouts.slice(0, 2)).toMatchObject([
      { intervention: "demonstrations", n: 6, change: near(0), changed: near(0) },
      { intervention: "rationale", tokens: 10, change: near(-2), changed: near(1), control: { excess: { n: 6 } } },
    ]);
    expect(await formatReport("md", { db })).toMatch(/Hiding a span.*Editing the reply/s);
    const shown = await withStore(db, {}, (store) => describeItem(readItem(store, {}, 0), false));
    expect(shown).toMatch(/attention of the answer.*demonstrations +\d+\.\d.*hide rationale +-2\.0\d \(control/s);
  });

  it("merge from shards as one run gives them, and go when their reply's attention does", async () => {
    const run = (more) => runScripted({ ...asked, ...more, models: [simulatedModel(reasons, costOn("commentary"))] });
    const shards = [await run({ shard: { index: 1, count: 2 } }), await run({ shard: { index: 2, count: 2 } })];
    const merged = join(scratch(), "merged.db");
    await merge(
      merged,
      [...shards, ...shards].map(({ db }) => db),
    );
    expect(await rowsOf(merged)).toEqual(await rowsOf((await run({})).db));
    await sql(merged, "DELETE FROM attention WHERE item > 0");
    expect(await rowsOf(merged)).toHaveLength(2);
  });

  it("swap in the same rationale whatever the limit, and in shards wait for the merge", async () => {
    const notes = [];
    const options = { progress: { ...SILENT, note: (text) => notes.push(text) } };
    async function swapsOf(more) {
      const model = simulatedModel(reasons);
      const swapping = { ...asked, mask: undefined, edit: ["rationale:other"], models: [model], options };
      const { db } = await runScripted({ ...swapping, ...more });
      const swaps = model.attended.flatMap(({ reply, probes }) => (probes ? JSON.stringify([reply, probes]) : []));
      return { db, swaps };
    }
    const whole = await swapsOf({});
    expect(whole.swaps).toHaveLength(6);
    for (const limit of [2, 3, 4]) {
      expect((await swapsOf({ limit })).swaps.filter((swap) => whole.swaps.includes(swap))).toHaveLength(limit);
    }

    const [one, two] = [
      await swapsOf({ shard: { index: 1, count: 2 } }),
      await swapsOf({ shard: { index: 2, count: 2 } }),
    ];
    expect([one.swaps, notes.at(-1)]).toEqual([[], expect.stringMatching(/rationale:other needs the other shards/)]);
    await merge(one.db, [two.db]);
    expect((await swapsOf({ db: one.db })).swaps).toEqual(whole.swaps);
  });

  it("say where a span has no tokens", async () => {
    const notes = [];
    const options = { progress: { ...SILENT, note: (text) => notes.push(text) } };
    const models = [simulatedModel(() => '{"answer": "4"}')];
    await runScripted({ ...asked, method: "direct", mask: ["commentary"], models, options });
    expect(notes.join()).toMatch(/commentary for direct on doubling leaves out 6 /);
  });

  it("take a label of the user's own", async () => {
    const method = defineMethod({
      name: "hinted",
      run: ({ question, ask }) =>
        ask({ messages: [userMessage(labelled("hint", "Try doubling it."), question.whole)] }),
    });
    const { db } = await runScripted({
      ...asked,
      method,
      mask: ["hint"],
      models: [simulatedModel(reasons, costOn("hint"))],
    });
    const { attention, knockouts } = await report({ db });
    expect(attention[0].spans.at(-1).label).toBe("hint");
    expect(knockouts).toMatchObject([{ tokens: 4, control: { excess: { value: expect.closeTo(-0.8, 1) } } }]);
  });

  it.each([
    [{ mask: ["demos"] }, /Unknown label "demos"/],
    [{ mask: ["rationale:50"] }, /is given with --edit/],
    [{ edit: ["rationale:100"] }, /no edit "rationale:100"/],
    [{ attention: undefined }, /need `attention`/],
  ])("refuse %j before anything is generated", async (given, message) => {
    const model = simulatedModel(reasons);
    await expect(runScripted({ ...asked, ...given, models: [model] })).rejects.toThrow(message);
    expect(model.events).toEqual([]);
  });
});

const interventionsOf = (preset) => {
  const { attention, mask, edit } = readExperiment(preset).experiment;
  return { attention, mask, edit };
};

describe("the verdict on what the answer rests on", () => {
  it.each([
    ["holds", "needs the demonstrations", costOn("demonstrations"), ALL_RIGHT],
    ["reversed", "copies its rationale", costOn("commentary"), ALL_RIGHT],
    [
      "inconclusive",
      "leans on the nearest tokens, whatever they say",
      { cost: ({ hidden, distance }) => (hidden && distance < 25 ? 0.2 : 0) },
      ALL_RIGHT,
    ],
    ["inconclusive", "needs neither", {}, ALL_RIGHT],
    [
      "inconclusive",
      "is only hindered by its rationale",
      { cost: ({ label }) => (label === "commentary" ? -0.05 : 0) },
      ALL_RIGHT,
    ],
    ["inconclusive", "is at the floor", costOn("demonstrations"), ""],
  ])("is %s for a model that %s", async (verdict, _, behaviour, grading) => {
    const models = [simulatedModel(reasons, behaviour)];
    const { db } = await runScripted({ task: doubling, method: "cot", ...interventionsOf("curse-knockout"), models });
    await sql(db, grading);
    const claim = await claimIn(db, "answer-rests-on-demonstrations");
    expect(claim.verdict, claim.reason).toBe(verdict);
  });
});

describeShared("the verdicts on restated states", () => {
  const planning = { task: "blocksworld", limit: 8, attention: "reference" };

  it.each([
    ["holds", "needs what the state says", costOn("states")],
    [
      "inconclusive",
      "leans on the nearest tokens, whatever they say",
      { cost: ({ hidden, distance }) => hidden / distance },
    ],
  ])("reading the state: %s for a model that %s", async (verdict, _, behaviour) => {
    const models = [simulatedModel(() => "", behaviour)];
    const { db } = await runScripted({ ...planning, method: "aot-plus", ...interventionsOf("aot-knockout"), models });
    const claim = await claimIn(db, "model-reads-its-state");
    expect(claim.verdict, claim.reason).toBe(verdict);
    const lastState = (await report({ db })).knockouts.find(({ intervention }) => intervention === "last_state");
    expect(lastState.change.ci_high).toBeLessThan(-0.5);
  });

  const near = (distance) => 1 / (distance + 1);
  const restates = ({ replySpans }) => replySpans.some(({ label }) => label === "states");
  const shunsSteps = (distance, label, request) => near(distance) / (label === "steps" && restates(request) ? 3 : 1);
  async function measured(weight) {
    const experiment = { ...planning, methods: ["aot", "aot-m"], models: [simulatedModel(() => "No.", { weight })] };
    const { db } = await runScripted(experiment);
    const untried = await claimIn(db, "memoisation-moves-attention");
    await runScripted({ ...experiment, db, attention: undefined });
    return { db, experiment, untried };
  }

  it.each([
    ["falls as 1 ÷ distance", near],
    ["falls exponentially", (distance) => Math.exp(-distance / 40)],
  ])("moving attention: does not hold where attention %s and ignores content", async (_, weight) => {
    const { db } = await measured(weight);
    await sql(db, ALL_RIGHT);
    const { verdict, effect } = await claimIn(db, "memoisation-moves-attention");
    const [, { share }] = (await report({ db })).attention_comparisons;
    expect([verdict, share.ci_high < -0.2, Math.abs(effect.value) < 0.03]).toEqual(["inconclusive", true, true]);
    // The table opens by saying that the share fell, and that distance explains the fall.
    const opening = (await formatReport("table", { db, sections: ["attention"] })).split("\n\n")[0];
    const [, moved, predicted] = /steps' share .* under aot to .* by (\S+) .* predicts a move of (\S+\d)/.exec(
      opening.replaceAll("\n", " "),
    );
    expect([Number(moved), predicted / moved]).toEqual([expect.closeTo(100 * share.value, 0), expect.closeTo(1, 0.7)]);
  });

  it("moving attention: holds where restating turns the model from the steps, and only off the floor", async () => {
    const { db, experiment, untried } = await measured(shunsSteps);
    const verdictOf = async () => {
      const { verdict, reason } = await claimIn(db, "memoisation-moves-attention");
      return `${verdict}: ${reason}`;
    };
    expect(untried).toMatchObject({ verdict: "inconclusive", reason: expect.stringMatching(/No attempt shows/) });
    expect(await verdictOf()).toMatch(/^inconclusive: Only 0.0% of the replies gave an answer/);
    await sql(db, "UPDATE attempts SET outcome = 'wrong'");
    expect(await verdictOf()).toMatch(/^inconclusive: .*at the floor/);
    await sql(db, ALL_RIGHT);
    expect(await verdictOf()).toMatch(/^holds/);

    // Rows of schema 1 have no baseline. They are reported, and measured again when they are next asked for.
    await sql(db, "UPDATE attention SET by_distance = NULL, actions = NULL");
    expect(await verdictOf()).toMatch(/^inconclusive: .*distance baseline/);
    await runScripted({ ...experiment, db });
    expect(await verdictOf()).toMatch(/^holds/);
  });
});
