import fc from "fast-check";
import { afterEach, describe, expect, it, vi } from "vitest";
import { distinctTokens, openLimit } from "../../scripts/bench/limit.ts";
import { openLlamaServer } from "../../scripts/bench/llama-server.ts";
import { sampleBatches } from "../../scripts/bench/lm-eval.ts";
import { bestSize } from "../../scripts/bench/search.ts";
import { summarise } from "../../scripts/bench/summary.ts";
import { makeWorkload, WORKLOADS } from "../../scripts/bench/workloads.ts";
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
    expect(openLlamaServer({}, {}).missing).toMatch(/on the PATH, or set LLAMA_SERVER/);
    expect(openLimit({}).missing).toMatch(/no-such-file, which is not a program/);
  });
});

describeShared("the benchmark's workloads", () => {
  it.each(Object.keys(WORKLOADS))("%s has 200 different prompts", async (name) => {
    const { prompts } = await makeWorkload(name, 200, sharedData);
    expect(prompts).toHaveLength(200);
    expect(new Set(prompts.map((messages) => JSON.stringify(messages))).size).toBe(200);
  });
});
