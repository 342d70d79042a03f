import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { cpuBuild } from "../../../src/engines/llama/choose-build.ts";
import { EngineProcess } from "../../../src/engines/llama/engine-process.ts";
import { packageFile } from "../../../src/paths.ts";
import { realModelPath } from "../../support/real-model.ts";
import { describeShared, oracle } from "../../support/shared.ts";

const SCORES = JSON.parse(readFileSync(packageFile("tests/fixtures/scores-smollm2-135m.json"), "utf8")).cases;
const GREEDY = { plan: [{ kind: "generate" }], temperature: 0, seed: 0, maxTokens: 48, thinking: false };

/** The engine's process itself, so that a test can kill it. */
async function using(quant, options, work) {
  const path = await realModelPath(`smollm2-135m:${quant}`);
  const input = { build: cpuBuild(), path, options: { threads: 1, ...options } };
  const notes = [];
  const child = new EngineProcess({
    first: () => ({ name: "open", input }),
    progress: { note: (note) => notes.push(note) },
  });
  try {
    return await work((request) => child.call({ name: "complete", input: { ...GREEDY, ...request } }), child, notes);
  } finally {
    await child.close();
  }
}

describeShared("SmolLM2-135M against transformers", () => {
  const rows = () => oracle("smollm2-135m.jsonl").filter((row) => row.margins);
  const runs = {};
  const run = (quant) => {
    runs[quant] ??= using(quant, { parallel: 8 }, (complete) =>
      Promise.all(rows().map(({ messages }) => complete({ messages }))),
    );
    return runs[quant];
  };

  test.each([
    ["q8_0", 0.5],
    ["f16", 0.01],
  ])("%s has the same prompts, and departs only where the margin is under %s", async (quant, tolerance) => {
    const results = await run(quant);
    expect(results).toHaveLength(11);
    for (const [index, row] of rows().entries()) {
      const { tokens, endTokenId, raw } = results[index];
      expect(tokens.promptIds, row.name).toEqual(row.prompt_ids);
      const ids = tokens.replyIds.concat(endTokenId ?? []);
      const departure = row.reply_ids.findIndex((id, at) => id !== ids[at]);
      if (departure >= 0) expect(row.margins[departure], row.name).toBeLessThan(tolerance);
      else expect(raw, row.name).toBe(row.reply);
    }
  });

  test("the prefix that an item's methods share is evaluated once", async () => {
    const results = await run("q8_0");
    for (let pair = 0; pair < 8; pair += 2) {
      const [direct, cot] = results.slice(pair, pair + 2);
      const shared = direct.tokens.promptIds.findIndex((id, at) => id !== cot.tokens.promptIds[at]);
      expect(shared).toBeGreaterThan(200);
      expect(direct.evaluatedTokens + cot.evaluatedTokens).toBeLessThanOrEqual(
        direct.promptTokens + cot.promptTokens - shared,
      );
    }
  });

  test("one at a time, in another order and through a kill -9, the replies are those of eight at a time", async () => {
    const chosen = [10, 9, 8, 3, 1, 0];
    const wide = await run("q8_0");
    await using("q8_0", { parallel: 1 }, async (complete, child, notes) => {
      const calls = chosen.map((index) => complete({ messages: rows()[index].messages }));
      await Promise.race(calls);
      process.kill(child.pid, "SIGKILL");
      expect((await Promise.all(calls)).map(({ tokens }) => tokens)).toEqual(chosen.map((index) => wide[index].tokens));
      expect(notes).toEqual([expect.stringMatching(/process died \(SIGKILL/)]);
    });
  });
});

describe("log-probabilities against transformers", () => {
  // The error of a sum of independent errors grows with the square root of their number.
  test.each([
    ["f16", 0.02],
    ["q8_0", 0.3],
  ])("%s is within %s × √tokens", async (quant, tolerance) => {
    const requests = SCORES.map(({ prompt, forced, lead, text }) => ({
      messages: [{ role: "user", content: prompt }],
      plan: [
        { kind: "forced", text: forced },
        { kind: "score", lead, text },
      ],
    }));
    const results = await using(quant, {}, (complete) => Promise.all(requests.map(complete)));
    for (const [index, { logprob, tokens, text }] of SCORES.entries()) {
      expect(Math.abs(results[index].logprobs[0] - logprob), text).toBeLessThan(tolerance * Math.sqrt(tokens));
    }
  });
});
