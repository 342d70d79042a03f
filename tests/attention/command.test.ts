import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { readConversations } from "../../src/cli/attention-file.ts";
import { cli, jsonLines, jsonLinesFile, scratch } from "../support/cli.ts";
import { command } from "../support/in-process.ts";
import { realModelPath } from "../support/real-model.ts";
import { describeShared, oracle } from "../support/shared.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";

const MACHINE = ["--threads", "1", "--gpu", "off"];
const USER = [{ role: "user", content: "Hello" }];

/** For tests that count a token for each word. */
const withAllWords = (architecture) => tinyGguf(architecture, { wholeVocabulary: true });

async function measure(model, lines) {
  const { code, stdout, stderr } = await command([
    "attention",
    "--model",
    model,
    "--file",
    jsonLinesFile(...lines),
    ...MACHINE,
  ]);
  expect(code, stderr).toBe(0);
  expect(jsonLines(stdout)).toHaveLength(lines.length);
  return jsonLines(stdout);
}

describeShared("against transformers", () => {
  // Of 149, 297 and 1,664 tokens. The tighter bounds of F16 are the better test of the longest.
  const conversations = () => oracle("smollm2-135m.jsonl").filter((line) => line.share);

  it.each([
    ["f16", 0.0001, 0.001, 3],
    ["q8_0", 0.003, 0.01, 2],
  ])("attention in %s is within %d overall and %d in every layer", async (quant, overall, perLayer, count) => {
    const cases = conversations().slice(0, count);
    expect(cases).toHaveLength(count);
    const lines = await measure(await realModelPath(`smollm2-135m:${quant}`), cases);
    for (const [index, expected] of cases.entries()) {
      const { share, share_by_layer, prompt_tokens, reply_tokens } = lines[index];
      expect([prompt_tokens, reply_tokens]).toEqual([expected.prompt_ids.length, expected.reply_ids.length]);
      for (const part of ["first_token", "prompt", "reply"]) {
        expect(Math.abs(share[part] - expected.share[part])).toBeLessThan(overall);
        const gaps = expected.share_by_layer[part].map((value, layer) => Math.abs(value - share_by_layer[part][layer]));
        expect(Math.max(...gaps)).toBeLessThan(perLayer);
      }
    }
  });

  it("a knockout in f16 is within 0.05 nats", async () => {
    const cases = oracle("knockout-135m.jsonl");
    const lines = await measure(await realModelPath("smollm2-135m:f16"), cases);
    expect(lines.map((line) => line.masked_tokens)).toEqual(cases.map((one) => one.masked_positions.length));
    for (const field of ["logprob", "masked_logprob"]) {
      expect(Math.max(...cases.map((one, at) => Math.abs(one[field] - lines[at][field])))).toBeLessThan(0.05);
    }
  });
});

describe("cotlab attention", () => {
  it("measures and hides a label of the user's own, and says which lines lack it", async () => {
    const content = ["Here is a long question to answer.", { label: "hint", text: " Try B" }];
    const file = jsonLinesFile({ messages: [{ role: "user", content }], reply: "B" }, { messages: USER, reply: "Hi" });
    const args = ["attention", "--model", await withAllWords("qwen2"), "--file", file, "--mask", "hint"];
    const { stdout, stderr } = await command([...args, ...MACHINE]);
    const [hinted, plain] = jsonLines(stdout);
    expect(hinted.spans.at(-1)).toMatchObject({ label: "hint", tokens: 2 });
    expect(hinted.share.first_token + hinted.share.prompt + hinted.share.reply).toBeCloseTo(1, 4);
    expect(new Set([hinted.logprob, hinted.masked_logprob, hinted.control_logprob, null]).size).toBe(4);
    expect(plain).toMatchObject({ logprob: expect.any(Number), masked_logprob: null, masked_tokens: 0 });
    expect(stderr).toMatch(/nothing to hide.*line 2/s);
    await expect(readConversations(file, "hnit")).rejects.toThrow(/Did you mean "hint"/);
  });

  it("measures labelled parts of a user's own conversations", async () => {
    const messages = [{ role: "user", content: ["Solve:", { label: "problem", text: " A on B" }] }];
    const reply = [{ label: "steps", text: "move A" }, "\n", { label: "answer", text: "done" }];
    const lines = [
      { messages, reply },
      { messages, reply, queries: "answer" },
    ];
    const [whole, answer] = await measure(await withAllWords("qwen2"), lines);
    const spans = Object.fromEntries(whole.spans.map((span) => [span.label, span]));
    expect([spans.problem.tokens, spans.steps.tokens, spans.answer.tokens]).toEqual([3, 2, 1]);
    expect(whole.measures.steps_vs_problem.share).toBeCloseTo(
      spans.steps.share / (spans.steps.share + spans.problem.share),
    );
    expect(answer.uniform.reply).toBeCloseTo(4 / (answer.prompt_tokens + 4), 8);
    expect(answer.measures.demonstrations).toBeNull();
  });

  it("names the line that does not fit, after printing those before it", async () => {
    const file = jsonLinesFile({ messages: USER, reply: "Hi" }, { messages: USER, reply: " go".repeat(300) });
    const model = await tinyGguf("gemma2");
    const { code, stdout, stderr } = await command([
      "attention",
      "--model",
      model,
      "--file",
      file,
      "--context",
      "256",
      ...MACHINE,
    ]);
    expect([code, jsonLines(stdout).length]).toEqual([1, 1]);
    expect(stderr).toMatch(/line 2: .* window holds 256/);
  });

  it("warns when a given reply stands where the model would think", async () => {
    const file = jsonLinesFile({ messages: USER, reply: "<think>Hm.</think>Hi" }, { messages: USER, reply: "Hi" });
    const args = ["attention", "--model", await tinyGguf("qwen3"), "--file", file, ...MACHINE];
    expect((await command(args)).stderr).toMatch(/line 2 is measured in the place of its thinking. Use --thinking off/);
    expect((await command([...args, "--thinking", "off"])).stderr).not.toMatch(/warning/);
  });

  it("says why where libllama is not in use", async () => {
    const args = [
      "attention",
      "--model",
      await tinyGguf("gemma2"),
      "--file",
      jsonLinesFile({ messages: USER, reply: "Hi" }),
    ];
    const { code, stdout, stderr } = await cli([...args, ...MACHINE], {
      env: { COTLAB_LLAMA_BINDING: "node-llama-cpp" },
    });
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/error: Attention capture needs libllama.*COTLAB_LLAMA_BINDING/);
  });

  it("generates the missing replies of a benchmark, and reports their shares", async () => {
    const grid = ["--task", "easy-lists", "--method", "direct,countdown:20:forced", "--reply-format", "scaffold"];
    const small = ["--items", "8", "--max-tokens", "64", "--json", ...MACHINE];
    const { code, stdout, stderr } = await cli(["attention", "--model", await realModelPath(), ...grid, ...small]);
    expect(code, stderr).toBe(0);
    const [near, far] = JSON.parse(stdout).attention;
    expect([near.method, near.trace, near.n, far.n]).toEqual(["direct", "own", 1, 1]);
    expect(far.distance).toBeGreaterThan(near.distance + 40);
    expect(far.demonstrations.uniform).toBeLessThan(near.demonstrations.uniform);
  });

  it.each([
    [["--file", "x.jsonl"], /exactly one --model/],
    [["--model", "m", "--file", "x.jsonl", "--task", "scan"], /cannot be used with/],
    [["--model", "m", "--trace", "solver"], /own, reference/],
  ])("refuses %j", async (args, message) => {
    const { code, stderr } = await command(["attention", ...args]);
    expect([code, stderr]).toEqual([2, expect.stringMatching(message)]);
  });
});

describe("a file of conversations", () => {
  it.each([
    [{ messages: USER }, /line 1: reply: expected a string/],
    [{ messages: USER, reply: "" }, /reply: it is empty/],
    [{ messages: USER, reply: [{ label: "instructions", text: "x" }] }, /in both the prompt and the reply/],
    [{ messages: USER, reply: [{ label: "template", text: "x" }] }, /"template" is kept/],
    [{ messages: USER, reply: [{ label: "a,b", text: "x" }] }, /must start with a letter/],
    [{ messages: USER, reply: "x", queries: "answer" }, /no part of the reply has the label "answer"/],
    [{ messages: USER, reply: "x", mask: ["hint"] }, /mask: give one label/],
    [{ messages: [], reply: "x" }, /line 1: messages/],
  ])("refuses %j", async (line, message) => {
    await expect(readConversations(jsonLinesFile(line))).rejects.toThrow(message);
  });
});

describe("--view", () => {
  it("writes a page for one conversation", async () => {
    const page = join(scratch(), "view.html");
    const args = [
      "--file",
      jsonLinesFile({ messages: USER, reply: "One two three" }),
      "--view",
      page,
      "--view-from",
      "1",
    ];
    const { code, stderr } = await command(["attention", "--model", await withAllWords("gemma2"), ...args, ...MACHINE]);
    expect([code, stderr]).toEqual([0, expect.stringMatching(/tokens 1 to 2 of the reply's 3.*Wrote/s)]);
    expect(readFileSync(page, "utf8")).toMatch(/^<!doctype html>/i);
  });
});
