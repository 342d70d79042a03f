import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { cheapestRuns } from "../../../src/engines/llama/decode.ts";
import { CallError } from "../../../src/errors.ts";
import { seeded } from "../../../src/random.ts";
import { request, schedule } from "./fake-backend.ts";

function text(seed, length) {
  const random = seeded(seed);
  return Array.from({ length }, () => random.pick([..."abcdefgh"])).join("");
}
const replyOf = ({ evaluatedTokens, reusedTokens, ...reply }) => reply;
const evaluated = (results) => results.reduce((sum, result) => sum + result.evaluatedTokens, 0);
const widest = ({ batches }) => Math.max(...batches.map((chunks) => chunks.length));

test("no machine, order, width or resume changes a reply or a log-probability", async () => {
  const snippet = fc.constantFrom("a", "bc", "defg", text("long", 70));
  const segment = fc.oneof(
    fc.record({ kind: fc.constant("forced"), text: snippet }),
    fc.record({ kind: fc.constant("generate"), stop: fc.constantFrom([], ["a"], ["bc", "ded"]) }),
    fc.record({ kind: fc.constant("score"), lead: fc.constantFrom("", "ab"), text: snippet }),
  );
  const anyRequest = fc
    .record({
      stem: fc.constantFrom("q", text(1, 63), text(1, 300), text(2, 700)),
      ending: fc.constantFrom("", "a", "ab", text(3, 200)),
      plan: fc.array(segment, { minLength: 1, maxLength: 4 }),
      temperature: fc.constantFrom(0, 1),
      topP: fc.constantFrom(undefined, 0.8),
      presencePenalty: fc.constantFrom(undefined, 0.5),
      seed: fc.nat(3),
      maxTokens: fc.constantFrom(1, 20, 900),
    })
    .map(({ stem, ending, ...more }) => request(stem + ending, more));
  const anyMachine = fc.record({
    parallel: fc.integer({ min: 1, max: 9 }),
    cells: fc.constantFrom(2600, 5000, 1e9),
    allocatable: fc.constantFrom(2600, 1e9),
    canCopy: fc.constantFrom(true, true, false),
    chunkTokens: fc.constantFrom(16, 256),
    passTokens: fc.constantFrom(4, 64),
    batchCost: fc.constantFrom(10, 1e9),
    freeBytes: fc.constantFrom(1e9, 3000).map((bytes) => () => bytes),
    gap: fc.constantFrom(0, 1, 25),
    furthestRewind: fc.constantFrom(undefined, 260),
  });
  const anyModel = fc.record({
    meanReply: fc.constantFrom(10, 500),
    canRewind: fc.constantFrom(true, true, false),
    cache: fc.constantFrom("separate", "separate", "pooled"),
  });
  const requests = fc.array(anyRequest, { minLength: 1, maxLength: 14, size: "max" });
  await fc.assert(
    fc.asyncProperty(requests, anyMachine, anyModel, fc.nat(200), async (all, machine, model, failAt) => {
      const alone = [];
      for (const one of all) alone.push(await schedule([one], model));
      // About half of the long calls go on from one of their partial replies.
      const resumed = all.map((one, id) => {
        const { partials } = alone[id];
        return { ...one, partial: partials[(failAt + id) % (2 * partials.length)]?.partial };
      });
      const { results } = await schedule(resumed, { ...machine, ...model, failAt });
      expect(results.map(replyOf)).toEqual(alone.map(({ results }) => replyOf(results[0])));
    }),
    { numRuns: 150, endOnFailure: true },
  );
});

test("what a model generated is not reused as a later prompt", async () => {
  const follow = (id, { raw }) => (id === 0 ? request(`${text(1, 100)}${raw}!`) : undefined);
  const { results } = await schedule([request(text(1, 100))], { follow, meanReply: 1e6 });
  expect(results[1]).toMatchObject({ reusedTokens: 100, evaluatedTokens: 41 });
});

test("a score does not change the reply that follows it", async () => {
  const plan = [{ kind: "score", lead: "ab", text: "cd" }, { kind: "generate" }];
  const { results } = await schedule([request(text(1, 100)), request(text(1, 100), { plan })], { meanReply: 1e6 });
  expect(results[1].raw).toBe(results[0].raw);
});

describe("a partial reply", () => {
  const long = request(text(1, 100), { temperature: 1, maxTokens: 3000 });
  const endless = { meanReply: 1e9, cache: "pooled" };

  test("is reported so often that a stop loses at most 64 tokens or 4%", async () => {
    const { partials } = await schedule([long], endless);
    const lengths = [0, ...partials.map(({ partial }) => partial.answers.length), 3000];
    for (const [at, length] of lengths.slice(1).entries()) {
      expect(length - lengths[at]).toBeLessThanOrEqual(Math.max(64, 0.04 * length));
    }
    expect(partials.length).toBeLessThan(50);
  });

  test("is prefilled, where replies depend on the batch anyway", async () => {
    const whole = await schedule([long], endless);
    const resumed = await schedule([{ ...long, partial: whole.partials.at(-1).partial }], endless);
    expect(resumed.results.map(replyOf)).toEqual(whole.results.map(replyOf));
    expect(resumed.batches.length).toBeLessThan(whole.batches.length / 15);
  });

  test("ends at a window that has shrunk", async () => {
    const { partial } = (await schedule([long], endless)).partials.at(-1);
    const smaller = { ...endless, window: 500 };
    const [resumed, fresh] = [await schedule([{ ...long, partial }], smaller), await schedule([long], smaller)];
    expect(resumed.results.map(replyOf)).toEqual(fresh.results.map(replyOf));
    expect(resumed.batches).toEqual([]);
  });
});

describe("shared prefixes", () => {
  const ITEMS = 20;
  const sweep = ["direct", "cot", "x", "yy"].flatMap((method) =>
    Array.from({ length: ITEMS }, (_, item) => request(text(item, 200 + 60 * item) + method.toUpperCase())),
  );
  const distinct = ITEMS * (200 + 30 * (ITEMS - 1) + "directcotxyy".length);

  test.each([1, 3, 16])("are evaluated once at width %i, in whatever order they come", async (parallel) => {
    const { results } = await schedule(sweep, { parallel });
    expect(evaluated(results)).toBeLessThanOrEqual(distinct);
    for (const result of results) expect(result.evaluatedTokens + result.reusedTokens).toBe(result.promptTokens);
  });

  test.each([1, 2, 3, 4, 5, 6, 9])("survive the context's widening when a call comes every %i turns", async (gap) => {
    const variants = [..."ABCDEFGHIJ"].map((ending) => request(text(1, 300) + ending + ending, { maxTokens: 3 }));
    expect(evaluated((await schedule(variants, { gap, meanReply: 1e6 })).results)).toBe(320);
  });

  test.each([0, 1, 5])("cost within 5%% as much in a unified cache, as prompts grow longer (gap %i)", async (gap) => {
    const pairs = Array.from({ length: 96 }, (_, id) =>
      request(text(id >> 1, 150 + 10 * (id & ~1)) + "XY"[id % 2].repeat(30), { maxTokens: 128 }),
    );
    const machine = { parallel: 32, chunkTokens: 256, meanReply: 100, gap };
    const [separate, unified] = [
      await schedule(pairs, machine),
      await schedule(pairs, { ...machine, cache: "pooled" }),
    ];
    expect(evaluated(unified.results)).toBeLessThan(1.05 * evaluated(separate.results));
  });

  test("are mostly evaluated once where sequences cannot be copied", async () => {
    const { results } = await schedule(sweep, { parallel: 4, canCopy: false });
    expect(evaluated(results)).toBeLessThan(1.7 * distinct);
  });

  test("let the samples of one prompt run side by side", async () => {
    const samples = Array.from({ length: 8 }, (_, seed) => request(text(1, 500), { temperature: 1, seed }));
    const log = await schedule(samples, { meanReply: 1e6 });
    expect(evaluated(log.results)).toBe(500 + 7);
    expect(widest(log)).toBe(8);
    expect(new Set(log.results.map(({ raw }) => raw)).size).toBe(8);
  });

  test("outlast their slot, for a method's next call", async () => {
    const firsts = Array.from({ length: 12 }, (_, item) => request(text(item, 400)));
    const follow = (id) => (id < firsts.length ? request(`${text(id, 400)}AGAIN`) : undefined);
    const { results } = await schedule(firsts, { follow, parallel: 4 });
    expect(evaluated(results)).toBeLessThanOrEqual(12 * 405);
  });
});

describe("prompts", () => {
  const problems = Array.from({ length: 64 }, (_, id) => request(text(1, 600) + text(id + 2, 20), { maxTokens: 8 }));
  const reads = ({ batches }) => batches.filter((chunks) => chunks.some(({ tokens }) => tokens.length > 1));

  test.each(["separate", "pooled"])("that are short are prefilled together from a %s cache", async (cache) => {
    const machine = { cache, parallel: 32, chunkTokens: 1024, passTokens: 64, meanReply: 1e9 };
    const together = await schedule(problems, machine);
    expect(reads(together).length).toBeLessThan(8);
    expect(evaluated(together.results)).toBeLessThanOrEqual(600 + 64 * 20);
  });

  test("that are long do not keep the first reply waiting", async () => {
    const long = Array.from({ length: 16 }, (_, id) => request(text(id, 300), { maxTokens: 12 }));
    const { batches, finishedAt } = await schedule(long, { parallel: 16, chunkTokens: 256, meanReply: 1e9 });
    const read = batches
      .slice(0, Math.min(...finishedAt))
      .flat()
      .flatMap(({ tokens }) => tokens);
    expect(read.length).toBeLessThan(4 * 300);
  });

  test("count as processed, as do replies, with a shared prefix counted once", async () => {
    const samples = [1, 2].map((seed) => request(text(1, 500), { temperature: 1, seed, maxTokens: 10 }));
    const { results, processed } = await schedule(samples, { meanReply: 1e9 });
    // A reply's last token is picked and never evaluated.
    expect(processed).toBe(evaluated(results) + 2 * 9);
  });
});

describe("a recurrent model", () => {
  test("reuses the prefixes at which prompts part", async () => {
    const sweep = Array.from({ length: 6 }, (_, item) =>
      ["DIRECT", "COT", "TOT"].map((end) => request(text(0, 300) + text(item + 1, 100) + end)),
    );
    const { results } = await schedule(sweep.flat(), { canRewind: false });
    expect(evaluated(results)).toBeLessThan(1.15 * (300 + 6 * (100 + 12)));
  });

  test("keeps its state through a score", async () => {
    const score = { kind: "score", lead: "ab", text: "cd" };
    const plan = [score, { kind: "forced", text: "efg" }, score, { kind: "generate" }];
    const { results } = await schedule([request(text(1, 500), { plan })], { canRewind: false });
    expect(evaluated(results)).toBeLessThan(520);
  });
});

test("long work starts first", async () => {
  const { order } = await schedule([10, 500, 40].map((maxTokens, id) => request(text(id, 50), { maxTokens })));
  expect(order).toEqual([1, 2, 0]);
});

test("gaps are closed, so that a step is one batch", async () => {
  const requests = [5, 90, 10, 90, 15, 90].map((maxTokens, id) => request(text(id, 20), { maxTokens }));
  const { batches } = await schedule(requests, { meanReply: 1e6, gap: 2 });
  expect(batches.filter(([{ tokens }]) => tokens.length === 1).length).toBeLessThan(100);
});

describe("memory", () => {
  test.each([
    [40, 32],
    [3000, 16],
  ])("for replies that may run to %i tokens lets %i run at once", async (maxTokens, width) => {
    const requests = Array.from({ length: 64 }, (_, id) => request(text(id, 4), { maxTokens }));
    // Half of it holds 32 sequences of 1,000 tokens.
    const machine = { parallel: 32, chunkTokens: 256, freeBytes: () => 2 * 32 * 1000 * 4 };
    expect(widest(await schedule(requests, machine))).toBe(width);
  });

  test("keeps its least width where the weights have left no memory free", async () => {
    const requests = Array.from({ length: 64 }, (_, id) => request(text(id, 4), { maxTokens: 40 }));
    expect(widest(await schedule(requests, { parallel: 32, chunkTokens: 256, freeBytes: () => -1 }))).toBe(16);
  });

  const requests = Array.from({ length: 8 }, (_, id) => request(text(id, 100), { maxTokens: id === 0 ? 3000 : 20 }));

  test("follows what is written, not the token limit, and growing repeats no work", async () => {
    const { shapes, results, batches } = await schedule(requests, { meanReply: 1e9 });
    expect(shapes[0].capacity).toBeLessThan(1000);
    expect(shapes.at(-1).capacity).toBeGreaterThan(3100);
    expect(results[0].outputTokens).toBe(3000);
    expect(batches.flat().reduce((sum, { tokens }) => sum + tokens.length, 0)).toBe(8 * 100 + 2999 + 7 * 19);
  });

  test("that is short lowers the width, and says so", async () => {
    const log = await schedule(requests.slice(1), { allocatable: 600 });
    expect(widest(log)).toBe(2);
    expect(log.notes).toEqual(["Memory allows 2 at a time of sequences of 256 tokens."]);
  });

  test("is won back after a long call", async () => {
    const short = Array.from({ length: 700 }, (_, id) => request(text(id, 30), { maxTokens: 3 }));
    const { shapes } = await schedule([request(text(0, 2000)), ...short], { cells: 4000 });
    expect([shapes[0].slots, shapes.at(-1).slots]).toEqual([1, 10]);
  });

  test("that is short makes long calls wait for each other, so that the rest stay wide", async () => {
    const mixed = Array.from({ length: 100 }, (_, id) =>
      request(text(id, 100), { maxTokens: id % 50 === 0 ? 3000 : 20 }),
    );
    const { shapes, batches } = await schedule(mixed, { meanReply: 1e9, cells: 8000 });
    expect(shapes[0].slots).toBe(10);
    expect(batches.filter(([{ tokens }]) => tokens.length === 1).length).toBeLessThan(3000 + 2000 / 5);
  });

  test("in a unified cache holds a shared prefix once, and a long sequence beside short ones", async () => {
    const sharing = Array.from({ length: 32 }, (_, id) =>
      request(text(0, 1000) + text(id + 1, 9), { maxTokens: id === 0 ? 2000 : 20 }),
    );
    const log = await schedule(sharing, {
      cache: "pooled",
      parallel: 32,
      meanReply: 1e9,
      cells: 4000,
    });
    expect(widest(log)).toBeGreaterThan(24);
    expect(log.shapes).toHaveLength(1);
  });

  test.each([
    ["swaps calls out and recomputes nothing", 1e9, 0],
    ["recomputes little where there is no room to swap", 0, 0.25],
  ])("in a full unified cache %s", async (_, free, most) => {
    const long = Array.from({ length: 60 }, (_, id) => request(text(id, 50), { maxTokens: 2000 }));
    const machine = { cache: "pooled", meanReply: 500, cells: 3072, freeBytes: () => free };
    const { results, batches } = await schedule(long, machine);
    const generated = results.reduce((sum, { outputTokens }) => sum + outputTokens, 0);
    expect((evaluated(results) - 60 * 50) / generated).toBeLessThanOrEqual(most);
    expect(generated / batches.length).toBeGreaterThan(2);
  });

  test("that has no room for a prefix that a sliding window has lost lets the running call go on", async () => {
    const sharing = ["A", "B"].map((ending) => request(text(0, 1000) + ending, { maxTokens: 900 }));
    const machine = { cache: "pooled", meanReply: 1e9, cells: 2304, furthestRewind: 100, gap: 600 };
    const { results } = await schedule(sharing, machine);
    expect(results.map(({ outputTokens }) => outputTokens)).toEqual([900, 900]);
  });

  test("too short for one call fails that call alone, and never cuts its reply", async () => {
    const { results } = await schedule(requests, { meanReply: 1e9, cells: 1024 });
    expect(results[0]).toBeInstanceOf(CallError);
    expect(results[0].message).toMatch(/no memory for a sequence of 1025 tokens/);
    expect(results.slice(1).map(({ outputTokens }) => outputTokens)).toEqual(Array(7).fill(20));
  });
});

describe("batches", () => {
  test("a long sequence is evaluated apart when padding the others would cost more", () => {
    const runs = (...lengths) =>
      cheapestRuns(
        lengths.flatMap((length, index) => (length ? [{ length, index }] : [])),
        1500,
      ).map((run) => run.map(({ index }) => index));
    expect(runs(4000, 300, 310, 0, 300)).toEqual([[0], [1, 2], [4]]);
    expect(runs(700, 300, 310)).toEqual([[0, 1, 2]]);
  });
});
