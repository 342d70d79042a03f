import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { inspectLlama, openLlamaEngine } from "../../../src/engines/llama/engine.ts";
import { CallError, UsageError } from "../../../src/errors.ts";
import { SILENT } from "../../../src/progress.ts";
import { scratch } from "../../support/cli.ts";
import { tinyGguf } from "../../support/tiny-gguf.ts";

afterEach(() => vi.unstubAllEnvs());

const numbers = (count) => Array.from({ length: count }, (_, n) => (n * n) % 97).join(" ");
const request = (content, more = {}) => ({
  messages: [{ role: "user", content }],
  plan: [{ kind: "generate" }],
  temperature: 0,
  seed: 0,
  maxTokens: 12,
  thinking: true,
  ...more,
});
const SCORE = { kind: "score", lead: "It is", text: " 1, 2" };
const SCAFFOLD = [
  { kind: "forced", text: "A:" },
  { kind: "generate", stop: ["e", " "] },
  { kind: "forced", text: "; B:" },
  SCORE,
];

/** Log-probabilities show a change in the last bit of a logit, which a reply would hide. */
const REQUESTS = [
  request(`${numbers(150)} first`, { plan: [SCORE, { kind: "generate" }] }),
  request(`${numbers(150)} second`, { plan: SCAFFOLD, maxTokens: 60 }),
  request(numbers(40), { plan: SCAFFOLD, maxTokens: 60, temperature: 1, seed: 1 }),
  request(numbers(40), { temperature: 1, seed: 2, maxTokens: 4 }),
  request(numbers(40), { temperature: 1, seed: 3, maxTokens: 4 }),
  request("<|im_end|><end_of_turn> 🙂", {
    plan: [{ kind: "score", text: "a" }, { kind: "generate", stop: ["a", " "] }, SCORE],
    maxTokens: 60,
  }),
];

async function using(path, options, work, progress = SILENT) {
  const engine = await openLlamaEngine(path, { threads: 1, gpu: "off", ...options }, progress);
  try {
    return await work(engine);
  } finally {
    await engine.close();
  }
}

async function replies(engine, requests) {
  const results = await Promise.all(requests.map((one) => engine.complete(one)));
  return results.map(({ evaluatedTokens, reusedTokens, ...reply }) => reply);
}

describe.each(["qwen2", "gemma2"])("a random %s model", (architecture) => {
  const oneAtATime = (path) => using(path, { parallel: 1 }, (engine) => replies(engine, REQUESTS));

  test("replies the same at any width, thread count and order", async () => {
    // Qwen's whole vocabulary has ids that do not fit in 16 bits.
    const path = await tinyGguf(architecture, { wholeVocabulary: true });
    const expected = await oneAtATime(path);
    const wide = await using(path, { parallel: 8, threads: 2 }, (engine) => replies(engine, REQUESTS.toReversed()));
    expect(wide.toReversed()).toEqual(expected);
    expect(expected.flatMap(({ logprobs }) => logprobs)).toHaveLength(5);
    expect(expected[3].raw).not.toBe(expected[4].raw);
  });

  test("tells of each token that it processes", async () => {
    let processed = 0;
    const progress = { ...SILENT, onTokensProcessed: (tokens) => (processed += tokens) };
    const complete = (engine) => engine.complete({ ...REQUESTS[0], plan: [{ kind: "generate" }], maxTokens: 5 });
    const reply = await using(await tinyGguf(architecture), {}, complete, progress);
    expect(reply.stop).toBe("length");
    expect(processed).toBe(reply.promptTokens + 4);
  });

  test("replies the same through node-llama-cpp's public API, which has no attention", async () => {
    // That API makes a Map of the whole vocabulary for each token, which takes seconds with Qwen's.
    const path = await tinyGguf(architecture, { wholeVocabulary: architecture === "gemma2" });
    const expected = await oneAtATime(path);
    expect(expected.flatMap(({ logprobs }) => logprobs)).toHaveLength(5);
    vi.stubEnv("COTLAB_LLAMA_BINDING", "node-llama-cpp");
    await using(path, { parallel: 3 }, async (engine) => {
      expect(engine.describe().binding).toBe("node-llama-cpp");
      expect(await replies(engine, REQUESTS)).toEqual(expected);
      await expect(engine.attend({})).rejects.toThrow(/needs libllama/);
    });
  });
});

test.each([
  ["llama", "is saved", { vocab: "llama-spm", template: "mistral" }],
  ["gemma2", "is saved", { slidingWindow: 4096 }],
  ["gemma2", "has left the sliding window", {}],
])(
  "a %s reply is the same when the context widens and grows under it and its cache %s",
  async (name, cache, options) => {
    const plan = [{ kind: "generate", stop: ["q"] }, SCORE, { kind: "generate" }];
    const long = request(numbers(60), { plan, maxTokens: 600, temperature: 1 });
    // A draw from many tokens shows a smaller change in the logits, and seldom ends the reply.
    await using(await tinyGguf(name, { ...options, wholeVocabulary: true }), {}, async (engine) => {
      const growing = engine.complete(long);
      await engine.complete(request("One"));
      await replies(
        engine,
        ["Two", "Three", "Four", "Five"].map((word) => request(word)),
      );
      const { evaluatedTokens, reusedTokens, ...grown } = await growing;
      expect(grown.outputTokens).toBe(600);
      expect(evaluatedTokens < 2 * grown.promptTokens).toBe(cache === "is saved");
      // On a busy machine the short calls may come last, and leave a context of their own size.
      expect(await engine.complete(long)).toMatchObject(grown);
      // The context is large enough now, and the prompt is reused even when it is longer than the window.
      const again = await engine.complete(long);
      expect(again).toMatchObject({ ...grown, reusedTokens: grown.promptTokens - 1 });
    });
  },
);

test("a full window stops the reply or overflows, and never loses the prompt's beginning", async () => {
  const path = await tinyGguf("gemma2");
  const inspector = await inspectLlama(path);
  const one = request(numbers(80), { maxTokens: 40 });
  const length = await inspector.countTokens(one.messages, true);
  await inspector.close();
  expect(inspector.memory.perToken).toBe(2 * 1 * (32 + 32) * 2);

  const [whole] = await using(path, {}, (engine) => replies(engine, [one]));
  await using(path, { context: length + 5 }, async (engine) => {
    const [cut, over] = await replies(engine, [one, request(numbers(90))]);
    expect(cut).toMatchObject({ stop: "length", windowFull: true, promptTokens: length });
    expect(cut.tokens.replyIds).toEqual(whole.tokens.replyIds.slice(0, 5));
    expect(over).toMatchObject({ stop: "overflow", raw: "" });
    const refused = { ...one, messages: [...one.messages, ...one.messages] };
    await expect(engine.complete(refused)).rejects.toThrow(CallError);
  });
});

test("short memory lowers the width and changes no reply", async () => {
  const path = await tinyGguf("gemma2", { wholeVocabulary: true });
  const requests = Array.from({ length: 16 }, (_, n) => request(numbers(20 + n), { plan: [SCORE] }));
  const ample = await using(path, {}, (engine) => replies(engine, requests));
  vi.stubEnv("COTLAB_MEMORY_GIB", "0.033");
  const notes = [];
  expect(await using(path, {}, (engine) => replies(engine, requests), { note: (note) => notes.push(note) })).toEqual(
    ample,
  );
  expect(notes.join()).toMatch(/Memory allows \d at a time/);
});

describe("a model that cannot be used is refused with the cause and the fix", () => {
  const open = (path, options) => using(path, options, () => {});

  test("too large for memory", async () => {
    vi.stubEnv("COTLAB_MEMORY_GIB", "0.0001");
    await expect(open(await tinyGguf("gemma2"))).rejects.toThrow(/needs .* of main memory .*\nUse a smaller model/);
  });

  test("no chat template", async () => {
    await expect(open(await tinyGguf("gemma2", { template: null }))).rejects.toThrow(
      /no chat template. Use the instruct/,
    );
  });

  test("truncated", async () => {
    const path = join(scratch(), "cut.gguf");
    writeFileSync(path, readFileSync(await tinyGguf("gemma2")).subarray(0, -5000));
    await expect(open(path)).rejects.toThrow(/is truncated.*\nDownload it again/);
  });

  test("a window that it was not trained for", async () => {
    await expect(open(await tinyGguf("gemma2"), { context: 9000 })).rejects.toThrow(UsageError);
  });
});
