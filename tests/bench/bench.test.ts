import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { distinctTokens, openLimit } from "../../scripts/bench/limit.ts";
import { openLlamaServer } from "../../scripts/bench/llama-server.ts";
import { sampleBatches } from "../../scripts/bench/lm-eval.ts";
import { bestSize } from "../../scripts/bench/search.ts";
import { summarise } from "../../scripts/bench/summary.ts";
import { makeWorkload, WORKLOADS } from "../../scripts/bench/workloads.ts";
import { scratch } from "../support/cli.ts";
import { describeShared, sharedData } from "../support/shared.ts";

afterEach(() => vi.unstubAllEnvs());

describe("the benchmark's arithmetic", () => {
  it("counts each distinct prefix once, at its own depth", () => {
    const prompts = fc.array(fc.array(fc.nat(2), { minLength: 1, maxLength: 6 }), { minLength: 1 });
    fc.assert(
      fc.property(prompts, (lists) => {
        const prefixes = [...new Set(lists.flatMap((ids) => ids.map((_, at) => ids.slice(0, at + 1).join(""))))];
        const { count, depth } = distinctTokens(lists);
        expect(count).toBe(prefixes.length);
        expect(depth).toBeCloseTo(prefixes.reduce((sum, { length }) => sum + length - 0.5, 0) / count, 8);
      }),
    );
  });

  it("gives lm-eval whole batches of like length, from all over the workload", () => {
    const lengths = Array.from({ length: 200 }, (_, index) => (index * 7) % 200);
    const sample = (subset, batch) => sampleBatches(lengths, subset, batch).map((index) => lengths[index]);
    expect(sample(8, 4)).toEqual([151, 150, 149, 148, 51, 50, 49, 48]);
    expect(sample(500, 16)).toHaveLength(200);
  });

  it.each([1, 4, 8, 32])("finds a best size of %d from a start at 8", async (best) => {
    const time = async (size) => Math.abs(Math.log2(size / best));
    const found = await bestSize([1, 2, 4, 8, 16, 32], { setting: 8, seconds: await time(8) }, time);
    expect(found.setting).toBe(best);
  });

  it("reports medians, ranges, ratios and missing peers", () => {
    const turns = (...times) => times.map((seconds) => ({ seconds, evaluated: 5, generated: 3 }));
    const table = summarise({ ...WORKLOADS.sweep, name: "sweep", prompts: [] }, [
      { runner: "cotlab", setting: "", turns: turns(30, 10, 9) },
      { runner: "llama-server", setting: "", turns: turns(14, 16) },
      { runner: "lm-eval", setting: "missing", turns: [] },
      { runner: "limit", setting: "", turns: turns(9) },
    ]).replace(/ +/g, " ");
    expect(table).toContain("| 3 | 10.0 | 9.0–30.0 | 5 | 3 |");
    expect(table).toContain("| 15.0 | 14.0–16.0 | 5 | 3 | 1.50× |");
    expect(table).toContain("| lm-eval | missing | 0 |");
    expect(table).toContain("| 90% |");
  });

  it("says how to supply a missing peer", () => {
    vi.stubEnv("PATH", "");
    vi.stubEnv("LLAMA_SERVER", "");
    vi.stubEnv("LLAMA_BATCHED_BENCH", "no-such-file");
    expect(openLlamaServer({ build: "" }, {}).missing).toMatch(/on the PATH, or set LLAMA_SERVER/);
    expect(openLimit({ build: "" }).missing).toMatch(/no-such-file, which is not a program/);
  });
});

describe("the limit", () => {
  /** A folder with a llama-batched-bench that is fastest without flash attention, and half as fast in its first row. */
  function buildWith(rate) {
    const folder = scratch();
    const source = `#!${process.execPath}
      const after = (flag) => process.argv[process.argv.indexOf(flag) + 1];
      after("-npl").split(",").forEach((width, row) => {
        const speed = ${rate} / (after("-fa") === "off" ? 1 : 5) / (row === 0 ? 2 : 1);
        console.log(JSON.stringify({ pl: Number(width), speed_pp: 10 * speed, speed_tg: speed }));
      });`;
    writeFileSync(join(folder, "llama-batched-bench"), source, { mode: 0o755 });
    return folder;
  }
  const ids = (first) => [first, ...Array(99).fill(0)];
  const work = { prompts: [[], []], promptIds: [ids(1), ids(2)], generated: [30, 50] };
  async function limitWith(build, path) {
    vi.stubEnv("LLAMA_BATCHED_BENCH", "");
    vi.stubEnv("PATH", path);
    const { warning, tune } = openLimit({ weights: "", threads: 1, gpu: "off", build });
    return { warning, seconds: (await (await tune(work)).run()).seconds };
  }

  it("takes the warm rates of cotlab's own build at its best, before any on the PATH", async () => {
    expect(await limitWith(buildWith(10), buildWith(1))).toEqual({ warning: undefined, seconds: 200 / 100 + 80 / 10 });
  });

  it("warns of another build, but not of a link to cotlab's own", async () => {
    expect(await limitWith(scratch(), buildWith(1))).toEqual({
      warning: expect.stringMatching(/is not of the build that cotlab runs/),
      seconds: 100,
    });
    const [build, link] = [buildWith(10), join(scratch(), "bench")];
    symlinkSync(join(build, "llama-batched-bench"), link);
    vi.stubEnv("LLAMA_BATCHED_BENCH", link);
    expect(openLimit({ build }).warning).toBeUndefined();
  });
});

describeShared("the benchmark's workloads", () => {
  it.each(Object.keys(WORKLOADS))("%s has 200 different prompts", async (name) => {
    const { prompts } = await makeWorkload(name, 200, sharedData);
    expect(prompts).toHaveLength(200);
    expect(new Set(prompts.map((messages) => JSON.stringify(messages))).size).toBe(200);
  });
});
