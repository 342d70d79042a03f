import { expect, test } from "vitest";
import { resolveModel } from "../../src/engines/resolve.ts";
import { SILENT } from "../../src/progress.ts";
import { CURRENT_ARCHITECTURES } from "../support/tiny-architectures.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";

const THINKING = { gemma3: "never", lfm2: "never", "gpt-oss": "always" };

test.each(CURRENT_ARCHITECTURES)("a random %s model reads its prompt, and given thinking", async (architecture) => {
  const model = await resolveModel(await tinyGguf(architecture), { progress: SILENT });
  expect(model.thinking).toBe(THINKING[architecture] ?? "optional");
  const engine = await model.open({ threads: 1, gpu: "off", context: 512, parallel: 2 }, SILENT);
  const settings = { temperature: 0, seed: 0, maxTokens: 4, thinking: model.thinking !== "never" };
  const ask = (content, givenThinking, ...plan) =>
    engine.complete({ ...settings, messages: [{ role: "user", content }], givenThinking, plan });
  const score = async (content, thinking) => (await ask(content, thinking, { kind: "score", text: "4" })).logprobs[0];
  try {
    expect(await ask("2 + 2", "Four.", { kind: "forced", text: "A:" }, { kind: "generate" })).toMatchObject({
      thinking: "Four.",
      text: expect.stringMatching(/^A:./s),
      outputTokens: 4,
    });
    const scores = [await score("2 + 2", "Four."), await score("2 + 3", "Four."), await score("2 + 2", "Five.")];
    expect([scores.every((value) => value < 0), new Set(scores).size]).toEqual([true, 3]);
  } finally {
    await engine.close();
  }
});
