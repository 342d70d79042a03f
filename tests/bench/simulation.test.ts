/** The scheduler's targets, in the simulation, mostly on runs shorter than the benchmark's. */
import { expect, test, vi } from "vitest";
import { SCENARIOS } from "../../scripts/bench/simulation/scenarios.ts";
import { simulate } from "../../scripts/bench/simulation/simulate.ts";
import { openChat } from "../../src/engines/chat.ts";
import { loadModel } from "../../src/engines/llama/load.ts";
import { Scheduler } from "../../src/engines/llama/scheduler.ts";

/** Release 833ac75's simulated seconds, from `simulation/main.ts --against` with the same calls. They follow `COSTS`. */
const RELEASE_SECONDS = { "qwen3-32b": 354.6 * 60, "gemma4-31b": 296.8 * 60 };

async function run(name, changes = {}) {
  const scenario = { ...SCENARIOS[name], calls: 24, ...changes };
  const result = await simulate({ loadModel, Scheduler, openChat }, scenario);
  expect([result.finished.length, result.failed]).toEqual([scenario.calls, 0]);
  expect(result.recomputed).toBeLessThan(0.1);
  expect(result.peakGpuBytes / 2 ** 30).toBeLessThan(scenario.hardware.gpuGib);
  return result;
}

test("only a reply that the card cannot hold moves layers, and they come back", async () => {
  const { shortestOffCard, seconds, notes } = await run("qwen3-32b", { calls: 100 });
  expect(shortestOffCard).toSatisfy((tokens) => tokens > 15_000 && tokens < 28_672);
  expect(notes.join()).toMatch(/warning: For sequences of .* 6\d of 65 layers.* 65 of 65 layers/);
  expect(seconds).toBeLessThan(RELEASE_SECONDS["qwen3-32b"] / 2);
});

test("sliding windows keep long replies on the card", async () => {
  const { offCardShare, seconds } = await run("gemma4-31b");
  expect(offCardShare).toBeLessThan(0.02);
  expect(seconds).toBeLessThan(RELEASE_SECONDS["gemma4-31b"] / 4);
});

test("a mixture gives up experts and no layer", async () => {
  const { notes } = await run("qwen3-30b-a3b", { meanReply: 1000 });
  expect(notes[0]).toMatch(/[23]\d of 48 layers' experts are on the GPU/);
});

test.each(["", "cache=pooled"])("Metal reserves no more than the machine has (tuning: %s)", async (tuning) => {
  vi.stubEnv("COTLAB_TUNING", tuning);
  await run("metal-qwen3-8b", { calls: 256, meanReply: 200 }).finally(vi.unstubAllEnvs);
});

test("separate caches widen once replies have proved far shorter than their token limit", async () => {
  const { generated, steps } = await run("metal-qwen3-8b", { calls: 512, meanReply: 50 });
  expect(generated / steps).toBeGreaterThan(32);
});

test("a long prefix is prefilled once, and most graphs are reused", async () => {
  const { evaluated, generated, graphsReused, steps } = await run("qwen3-8b-few-shot", { calls: 128 });
  expect(evaluated - generated).toBeLessThan(1.05 * (3000 + 64 * 100 + 128 * 20));
  expect(graphsReused / steps).toBeGreaterThan(0.7);
});

test("where the GPU's memory is main memory, weights, cache and swapped calls stay within COTLAB_MEMORY_GIB", async () => {
  vi.stubEnv("COTLAB_MEMORY_GIB", "16");
  const scenario = { ...SCENARIOS["metal-qwen3-8b"], calls: 32, meanReply: 2000 };
  const result = await simulate({ loadModel, Scheduler, openChat }, scenario).finally(vi.unstubAllEnvs);
  expect([result.finished.length, result.failed]).toEqual([32, 0]);
  expect(result.peakMainBytes / 2 ** 30).toBeLessThan(16);
});
