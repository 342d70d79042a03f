import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { anytimeP, widening } from "../../src/analysis/stats/sequence.ts";
import { buildReport } from "../../src/library/results.ts";
import { dryRun } from "../../src/library/run.ts";
import { samplesToDecide } from "../../src/methods/cot-sc.ts";
import { winner } from "../../src/methods/sampling.ts";
import { seeded } from "../../src/random.ts";
import { progressOfRuns } from "../../src/store/progress.ts";
import { withStore } from "../../src/store/store.ts";
import { scratch } from "../support/cli.ts";
import { runScripted, scriptedModel } from "../support/scripted.ts";
import { doubles, toyMethod, toyPrompt, toyTask } from "../support/toy.ts";

/** Runs arms with these accuracies. The first is the baseline. */
function run(accuracies, { size = 400, options, ...more }) {
  const methods = Object.keys(accuracies).map((name) =>
    toyMethod(name, ({ ask, problem }) => ask({ messages: toyPrompt(problem, ` ${name}`) })),
  );
  const script = (request) => {
    const accuracy = accuracies[request.prompt.split(" ").at(-1)];
    return seeded(request.prompt).float() < accuracy ? doubles(request) : "= 1";
  };
  const task = toyTask(size, { traits: { baseline: "direct" } });
  return runScripted({ script, task, methods, options: { parallel: 4, ...options }, ...more });
}
const reportOf = ({ db }) => withStore(db, { readonly: true }, (store) => buildReport(store));
const width = ({ ci_low, ci_high }) => ci_high - ci_low;

describe("--until settled", () => {
  it("ends each comparison when it is decided, and goes on with the rest", async () => {
    const done = await run({ direct: 0.3, good: 0.8, same: 0.3 }, { size: 150, until: "settled" });
    const { cells, comparisons, unfinished } = await reportOf(done);
    expect(comparisons).toMatchObject([
      { method: "good", result: "better", complete: true },
      { method: "same", result: "unclear", n: 150 },
    ]);
    expect(cells.map(({ ended }) => ended)).toEqual([null, "settled", null]);
    expect(comparisons[0].n).toBeLessThan(100);
    expect([done.summary.stopped_by, done.summary.attempts_left, unfinished]).toEqual(["rule", 0, []]);
    expect(await withStore(done.db, {}, progressOfRuns)).toMatchObject([{ state: "finished" }]);
  });

  it("ends at the same items at any width, and again without a call", async () => {
    const arms = { direct: 0.3, cot: 0.7 };
    const narrow = await run(arms, { until: "settled" });
    const wide = await run(arms, { until: "settled", options: { parallel: 64 } });
    const { comparisons } = await reportOf(narrow);
    expect((await reportOf(wide)).comparisons).toEqual(comparisons);
    expect((await run(arms, { until: "settled", db: narrow.db })).requests).toEqual([]);
    expect((await reportOf(narrow)).comparisons).toEqual(comparisons);
  });

  it("leaves nothing owed of a stopped run once the same command has settled it", async () => {
    const [arms, db, stop] = [{ direct: 0.3, cot: 0.7 }, join(scratch(), "results.db"), new AbortController()];
    const progress = { note() {}, bar: () => ({ update: (done) => done > 9 && stop.abort(), stop() {} }) };
    await expect(run(arms, { until: "settled", db, options: { signal: stop.signal, progress } })).rejects.toThrow();
    const { comparisons, unfinished } = await reportOf(await run(arms, { until: "settled", db }));
    expect([comparisons, unfinished]).toMatchObject([[{ result: "better", complete: true }], []]);
  });

  it("keeps its wider intervals after a later run, and leaves a complete result its own", async () => {
    const arms = { direct: 0.3, cot: 0.7 };
    const fixed = await run(arms, { size: 120 });
    await run(arms, { size: 120, until: "settled", db: fixed.db });
    const { db } = await run(arms, { size: 120, until: "settled", limit: 60 });
    const [narrow, wide] = [await reportOf(fixed), await reportOf(await run(arms, { size: 120, db }))];
    expect(wide.comparisons[0].delta).toBe(narrow.comparisons[0].delta);
    expect(wide.comparisons[0].p).toBe(anytimeP(narrow.comparisons[0].p, 120));
    for (const list of ["cells", "comparisons"]) {
      expect(width(wide[list][0]) / width(narrow[list][0])).toBeCloseTo(widening(120), 1);
    }
  });

  it("stops a task on which every method is at the floor, and names it", async () => {
    const report = await reportOf(await run({ direct: 0, cot: 0 }, { until: "settled" }));
    expect(report.cells).toMatchObject(Array(2).fill({ n: 77, ended: "floor" }));
    expect(report.sections[0].notes.join()).toContain("every method at the floor: double (scripted)");
  });

  it.each([
    [{ direct: 1 }, {}, /no comparison/],
    [{ direct: 1, cot: 1 }, { items: [1] }, /random sample/],
    [{ direct: 1, cot: 1 }, { shard: { index: 1, count: 2 } }, /--shard/],
  ])("is refused where it could not work: %j %j", async (arms, more, message) => {
    const db = join(scratch(), "results.db");
    await expect(run(arms, { db, size: 5, until: "settled", ...more })).rejects.toThrow(message);
    expect(existsSync(db)).toBe(false);
  });

  it.each([
    [{ methods: ["cot"] }, /no comparison/],
    [{ items: [1] }, /random sample/],
    [{ shard: "1/2" }, /--shard/],
  ])("is refused by a dry run too: %j", async (more, message) => {
    const experiment = { models: [scriptedModel(doubles)], tasks: ["easy-sums"], methods: ["direct", "cot"] };
    const db = join(scratch(), "results.db");
    await expect(dryRun({ ...experiment, until: "settled", ...more }, { db })).rejects.toThrow(message);
  });
});

it.each([
  [{ direct: 0.5, cot: 0.5 }, "comparisons"],
  [{ direct: 0.5 }, "cells"],
])("--precision ends %j once its interval is that narrow", async (arms, list) => {
  const [row] = (await reportOf(await run(arms, { precision: 20 })))[list];
  expect(width(row) / 2).toBeLessThanOrEqual(0.2);
  expect(width(row) / 2).toBeGreaterThan(0.17);
});

it("the confidence sequence is crossed by under 5% of random walks that are watched at every step", () => {
  const random = seeded("walks");
  const limits = Array.from({ length: 1000 }, (_, at) => 1.96 * widening(at + 1) * Math.sqrt(at + 1));
  const crosses = () => {
    let sum = 0;
    return limits.some((limit) => {
      sum += random.float() < 0.5 ? 1 : -1;
      return Math.abs(sum) > limit;
    });
  };
  const crossed = Array.from({ length: 1000 }, crosses).filter(Boolean).length;
  expect([crossed > 10, crossed < 50]).toEqual([true, true]);
  // The two-sided tail beyond z = 3.0386, which is the boundary at 400 items.
  expect(anytimeP(0.002377, 400)).toBeCloseTo(0.05, 3);
});

it("cot-sc's early stop gives the winner of all the samples, with none drawn after the vote is decided", () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom("a", "a", "b", "c", undefined), { minLength: 1, maxLength: 12 }), (votes) => {
      let drawn = 0;
      for (let more = 1; more > 0; drawn += more) more = samplesToDecide(votes.slice(0, drawn), votes.length);
      expect(winner(votes.slice(0, drawn))).toBe(winner(votes));
      const fewer = votes.slice(0, drawn - 1);
      const winners = ["a", "b", "c", "d"].map((rest) =>
        winner(votes.map((_, at) => (at < drawn - 1 ? fewer[at] : rest))),
      );
      expect(new Set(winners).size).toBeGreaterThan(1);
    }),
    { numRuns: 500 },
  );
});
