/** Each preset is run with a model that is right on chosen items, so its table can be worked out by hand. */
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { readExperiment } from "../../../src/library/experiment-file.ts";
import { buildReport } from "../../../src/library/results.ts";
import { curseOfCot } from "../../../src/papers/curse-of-cot/index.ts";
import { withStore } from "../../../src/store/store.ts";
import { scratch } from "../../support/cli.ts";
import { runScripted, scriptedModel } from "../../support/scripted.ts";
import { describeShared, sharedData } from "../../support/shared.ts";

/** In List Functions each belongs to another function. */
const ITEMS = [0, 15, 30, 45];
const known = [];

const json = JSON.stringify;
const spanOf = ({ messages: [{ content, spans = [] }] }, name) =>
  spans.filter(({ label }) => label === name).map(({ start, end }) => content.slice(start, end))[0];

/** The item that a request is about, with its task and its place in `ITEMS`. */
function itemOf(request) {
  const [input, demonstrations] = [spanOf(request, "problem"), spanOf(request, "demonstrations")];
  return known.find(({ problem }) =>
    input === undefined
      ? problem.demonstrations.every((pair) => demonstrations.includes(pair.input))
      : problem.input === input,
  );
}

const answer = (item, isRight, more) => json({ ...more, answer: isRight ? item.expected : "[999]" });
const asksFor = (request, key) => request.prompt.includes(`"${key}":`);

async function reproduce(preset, models, more) {
  const { experiment, tables } = readExperiment(preset);
  const result = await runScripted({ ...experiment, models, items: ITEMS, ...more });
  const { db, filter } = result;
  const report = await withStore(db, { readonly: true }, (store) =>
    buildReport(store, { filter, sections: [...tables, "gap"] }),
  );
  expect(report.sections[0].tables).not.toEqual([]);
  return { ...report, summary: result.summary };
}

describeShared("the presets of The Curse of CoT", () => {
  beforeAll(async () => {
    for (const task of curseOfCot.tasks.filter(({ name }) => !["judge-check", "easy-lists"].includes(name))) {
      const items = await task.load(sharedData);
      known.push(...ITEMS.map((id, place) => ({ ...items[id], task: task.name, place })));
    }
  });

  it("curse-main averages the nine tasks by modality and leaves raven-as-released out", async () => {
    const symbolic = ["arc-agi", "mini-arc", "1d-arc", "raven", "raven-as-released"];
    const script = (request) => {
      const item = itemOf(request);
      const cot = symbolic.includes(item.task) ? 1 : 3;
      const right = asksFor(request, "reasoning")
        ? cot
        : asksFor(request, "process")
          ? 2
          : asksFor(request, "discussion")
            ? 0
            : 4;
      return answer(item, item.place < right);
    };
    const { cells, averages } = await reproduce("curse-main", [scriptedModel(script)]);
    const average = (group, method) => averages.find((row) => row.group === group && row.method === method);
    expect(cells).toHaveLength(40);
    expect(average("all", "cot").tasks).toHaveLength(9);
    expect(average("all", "cot").accuracy.value).toBeCloseTo((4 * 0.25 + 5 * 0.75) / 9);
    expect(average("symbolic", "cot")).toMatchObject({ delta: { value: -0.75 }, relative_delta: -3 });
    expect(average("textual", "cot").relative_delta).toBeCloseTo(-1 / 3);
    expect(["direct", "react", "tot"].map((method) => average("all", method).accuracy.value)).toEqual([1, 0.5, 0]);
  });

  it("curse-shots finds a gap that grows by a quarter for each three demonstrations", async () => {
    const script = (request) => {
      const shots = request.prompt.match(/Output\d+:/g).length;
      const item = itemOf(request);
      return answer(item, !asksFor(request, "reasoning") || item.place >= Math.round(shots / 3) - 1);
    };
    const { shots } = await reproduce("curse-shots", [scriptedModel(script)]);
    expect(shots.map(({ task }) => task)).toEqual(["cogs", "list-functions"]);
    for (const { points, delta_slope } of shots) {
      expect(points.map((point) => point.delta.value)).toEqual([0, 0, -0.25, -0.5, -0.75, -1, -1]);
      expect(delta_slope.value).toBeCloseTo(-(6 + 5 + 3 * 0.5) / (2 * (6 ** 2 + 5 ** 2 + 3 ** 2)));
    }
  });

  it("curse-dummy counts the items on which the dummy was produced, apart", async () => {
    const script = (request) => {
      const item = itemOf(request);
      if (request.plan[0].kind === "forced") return { text: ` ${json(item.expected)}}`, logprob: -7 };
      const from = Number(request.prompt.match(/count down from (\d+)/)?.[1] ?? 0);
      const countdown = Array.from({ length: item.place < 2 ? from : 0 }, (_, index) => from - index);
      return answer(item, from === 0 || item.place !== 0, { countdown });
    };
    const { distance } = await reproduce("curse-dummy", [scriptedModel(script)]);
    const point = (method) => distance.find((row) => row.task === "cogs" && row.method === method);
    expect(distance).toHaveLength(3 * (2 + 3 * 8));
    expect(point("countdown:400")).toMatchObject({
      accuracy: { value: 0.75 },
      produced: { value: 0.5 },
      produced_accuracy: { value: 0.5, n: 2 },
    });
    expect(point("sonnets:8").produced.value).toBe(0);
    expect(point("sonnets:8:forced")).toMatchObject({ accuracy: { value: 1 }, answer_logprob: { value: -7 } });
    // The model's tokens are characters, and each number from 400 to 201 takes five.
    expect(point("countdown:400:forced").distance - point("countdown:200:forced").distance).toBe(1000);
    expect(point("countdown:400:in-prompt").distance - point("countdown:200:in-prompt").distance).toBe(1000);
  });

  const frontloading = (request) => {
    if (request.messages.length > 1) return request.prompt.match(/Musing \d(?: .*)?$/)[0];
    // The control borrows from items that are not among ours.
    const item = itemOf(request) ?? { place: 9 };
    const reasoning = `Musing ${item.place}${item.place === 0 ? ` ${item.expected}` : ""}`;
    if (asksFor(request, "reasoning")) return answer(item, item.place === 0, { reasoning });
    return answer(item, item.place < (request.prompt.includes("Musing") ? 2 : 3));
  };

  it("curse-frontload shows the result with and without the leaks", async () => {
    const { frontload } = await reproduce("curse-frontload", [scriptedModel(frontloading)]);
    const rows = frontload
      .filter(({ method = "frontload" }) => method === "frontload")
      .map((row) => [row.items, ...["direct", "cot", "frontload", "leaked"].map((of) => row[of]?.value)]);
    const ofOneTask = [
      ["all", 3 / 4, 1 / 4, 2 / 4, 1 / 4],
      ["no-leak", 2 / 3, 0, 1 / 3, undefined],
    ];
    expect(rows).toEqual([...ofOneTask, ...ofOneTask, ...ofOneTask]);
  });

  it("curse-frontload, stopped between an attempt's calls, resumes from its stored calls to the same table", async () => {
    const whole = await reproduce("curse-frontload", [scriptedModel(frontloading)]);
    const db = join(scratch(), "results.db");
    const dying = (request) =>
      request.messages.length > 1 ? Promise.reject(new Error("Killed")) : frontloading(request);
    await expect(reproduce("curse-frontload", [scriptedModel(dying)], { db })).rejects.toThrow("Killed");
    const resumed = await reproduce("curse-frontload", [scriptedModel(frontloading)], { db });
    expect(resumed.frontload).toEqual(whole.frontload);
    expect(resumed.summary.calls_made).toBeLessThan(whole.summary.calls_made);
  });

  it("curse-stages decomposes CoT's successes, and reports the judge's agreement", async () => {
    const script = (request) => {
      if (asksFor(request, "verdict"))
        return json({ verdict: request.prompt.includes("NO IDEA") ? "incorrect" : "correct" });
      if (request.messages.length > 1) return "Musing.";
      const item = itemOf(request);
      const wrongRule = item.task === "miniscan" ? "NO IDEA" : "def f(x): return [999]";
      if (asksFor(request, "pattern")) return json({ pattern: item.place >= 2 ? item.key.rule : wrongRule });
      if (!asksFor(request, "output"))
        return answer(item, asksFor(request, "reasoning") || item.place < 3, { reasoning: "Hm." });
      const right = !request.prompt.includes("Musing") ? 4 : spanOf(request, "demonstrations") ? 2 : 1;
      return answer(item, item.place < right);
    };
    const { stages, decomposition } = await reproduce("curse-stages", [scriptedModel(script)]);
    const expected = {
      direct: 0.75,
      cot: 1,
      infer: 0.5,
      execute: 1,
      "infer-execute": 0.25,
      "infer-execute-demos": 0.5,
    };
    for (const name of ["list-functions", "miniscan"]) {
      const rows = stages.filter(({ task }) => task === name).map(({ method, accuracy }) => [method, accuracy.value]);
      expect(Object.fromEntries(rows)).toEqual(expected);
    }
    const parts = { cot_correct: 4, implicit_only: 2, explicit_only: 1, both: 1, neither: 0, ratio: 2 };
    expect(decomposition).toMatchObject([parts, parts]);
    // Even items of the check are right statements, and this judge accepts them all.
    expect(stages.filter(({ judge }) => judge !== null)).toMatchObject([
      { task: "miniscan", judged_itself: true, unreadable_verdicts: 0, judge_agreement: { value: 0.5 } },
    ]);
  });

  it("curse-long-cot charges a quarter of the prompt, the reply and the thinking", async () => {
    const plain = scriptedModel(() => "[1]", { name: "plain" });
    const thinker = scriptedModel(() => ({ thinking: "x".repeat(85), text: "[1]" }), {
      name: "thinker",
      thinking: "always",
    });
    const { cost } = await reproduce("curse-long-cot", [plain, thinker]);
    const prompts = plain.requests.map(({ messages }) => messages[0].content.length);
    const quarter = prompts.reduce((sum, length) => sum + length) / 12 / 4;
    const means = Object.fromEntries(cost.filter(({ task }) => task === null).map((row) => [row.model, row.cost]));
    expect(means.plain).toBeCloseTo(quarter + 3);
    expect(means.thinker).toBeCloseTo(quarter + 3 + 85 + "<think></think>".length);
  });
});
