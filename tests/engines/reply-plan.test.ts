import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { openChat } from "../../src/engines/chat.ts";
import { followPlan } from "../../src/engines/reply-plan.ts";
import { encodeContinuation } from "../../src/engines/tokenizer.ts";
import { realTemplate } from "../support/bundle.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";
import { chatOf, textOf, tokenizerAt } from "./vocabularies.ts";

const END = Symbol("end of turn");
const generate = (...stop) => ({ kind: "generate", stop });
const forced = (text) => ({ kind: "forced", text });

const qwen = await chatOf("qwen2.5", "qwen");
const qwq = await chatOf("qwq", "qwen");
const qwen3 = await chatOf("qwen3", "qwen");
const gemma = await chatOf("gemma-2", "gemma");
const mistral = await chatOf("mistral", "mistral");

const withControl = async (template, control) =>
  openChat(
    await realTemplate(template),
    await tokenizerAt(await tinyGguf("qwen2", { control, wholeVocabulary: true })),
  );
const gptOss = await withControl("openai-gpt-oss-120b", ["<|start|>", "<|channel|>", "<|message|>", "<|constrain|>"]);

const tokensOf = ({ tokenizer, splitAtControl }, text) =>
  splitAtControl(text).flatMap((piece, at) =>
    at % 2 ? tokenizer.encode(piece, true) : encodeContinuation(tokenizer, piece),
  );

/** Follows a plan with a model that writes `script`, and keeps a cache as an engine would. A score is minus its length. */
function follow(chat, plan, script, { window = 1000, ...settings } = {}) {
  const { tokenizer } = chat;
  const end = tokenizer.encode(tokenizer.eosText, true);
  const tokens = script.flatMap((part) => (part === END ? end : tokensOf(chat, part)));
  const request = {
    messages: [{ role: "user", content: "Q" }],
    plan,
    temperature: 0,
    seed: 0,
    maxTokens: 200,
    thinking: true,
  };
  const promptLength = chat.encodePrompt(request.messages, settings.thinking ?? true, settings.effort).ids.length;
  const steps = followPlan(chat, { ...request, ...settings }, window);
  const seen = [];
  const penalised = [];
  let cache = [];
  let next = steps.next();
  while (!next.done) {
    const step = next.value;
    expect(step.tokens.slice(0, step.keep)).toEqual(cache.slice(0, step.keep));
    expect(step.keep).toBeLessThan(step.tokens.length);
    expect(step.tokens.length).toBeLessThan(window);
    cache = [...step.tokens];
    seen.push(textOf(tokenizer, cache.slice(promptLength)));
    penalised.push(step.queries[0].seen?.size);
    next = steps.next("target" in step.queries[0] ? -step.queries.length : (tokens.shift() ?? end[0]));
  }
  const { raw, text, tokens: record } = next.value;
  expect(raw.endsWith(text)).toBe(true);
  expect(record.replyOffsets).toHaveLength(record.replyIds.length);
  return { ...next.value, seen, penalised, promptLength };
}

describe("a free reply", () => {
  test("ends at the end-of-turn token, which is not kept or counted", () => {
    const result = follow(qwen, [generate()], ["one two", END, "never"]);
    expect(result).toMatchObject({ raw: "one two", text: "one two", thinking: "", stop: "end", outputTokens: 2 });
    expect(result.tokens.replyOffsets).toEqual([0, 3]);
  });

  test("may be empty", () => {
    expect(follow(qwen, [generate()], [END, "never"])).toMatchObject({ raw: "", stop: "end", outputTokens: 0 });
  });

  test("is cut by the token limit or the window, and says which", () => {
    const script = ["a b c d e f"];
    const { promptLength } = follow(qwen, [generate()], script);
    expect(follow(qwen, [generate()], script, { maxTokens: 3 })).toMatchObject({
      raw: "a b c",
      stop: "length",
      windowFull: false,
    });
    const window = promptLength + 2;
    expect(follow(qwen, [generate()], script, { window })).toMatchObject({
      raw: "a b",
      stop: "length",
      windowFull: true,
    });
  });

  test("keeps a character that is split over tokens", () => {
    const { raw, tokens } = follow(gemma, [generate()], ["a🙂b"]);
    expect(raw).toBe("a🙂b");
    expect(tokens.replyOffsets).toEqual([0, 1, 1, 1, 1, 3]);
  });
});

test("a prompt that does not fit, with its forced text, overflows before anything is evaluated", () => {
  const plan = [forced("a b"), generate('"'), forced(" c d")];
  const { promptLength } = follow(qwen, plan, []);
  expect(follow(qwen, [generate()], [], { window: promptLength })).toMatchObject({ stop: "overflow", seen: [] });
  expect(follow(qwen, plan, [], { window: promptLength + 3 })).toMatchObject({
    stop: "overflow",
    raw: "",
    windowFull: true,
  });
  expect(follow(qwen, plan, [], { window: promptLength + 4 })).toMatchObject({ stop: "end", raw: "a b c d" });
});

describe("a scaffold", () => {
  const plan = [forced('{"why": "'), generate('"'), forced('", "answer": "'), generate('"', "\n"), forced('"}')];

  test("cuts a stop string out of the middle of a token", () => {
    expect(encodeContinuation(qwen.tokenizer, ']",')).toHaveLength(1);
    const { raw, seen, outputTokens } = follow(qwen, plan, ["so", ']",', "7", "\n"]);
    expect(raw).toBe('{"why": "so]", "answer": "7"}');
    expect(seen).toContain('{"why": "so]", "answer": "');
    expect(outputTokens).toBe(4);
  });

  test("goes on after an end-of-turn token, but not after the limit", () => {
    expect(follow(qwen, plan, ["so", END, "7", END]).raw).toBe('{"why": "so", "answer": "7"}');
    expect(follow(qwen, plan, ["a b c"], { maxTokens: 2 })).toMatchObject({ raw: '{"why": "a b', stop: "length" });
  });

  test("gains no space from SentencePiece, except at the start after a control token", () => {
    const script = ["so", '"', "7", '"'];
    for (const [chat, space] of [
      [gemma, ""],
      [mistral, " "],
    ]) {
      const { raw, tokens } = follow(chat, plan, script);
      expect(raw).toBe('{"why": "so", "answer": "7"}');
      expect(textOf(chat.tokenizer, tokens.replyIds)).toBe(space + raw);
    }
  });

  test("does not find a stop in its own forced text", () => {
    expect(follow(qwen, [forced("a"), generate("ab")], ["b c"]).raw).toBe("ab c");
  });

  test.each([
    ["qwen", qwen],
    ["gemma", gemma],
  ])("keeps exactly the text before the stop, wherever tokens end (%s)", (_, chat) => {
    const text = fc.array(fc.constantFrom("a", "ab", " ", "\n", '"', "é", "語", "龘", "🙂", "🙃"), {
      minLength: 1,
      maxLength: 8,
    });
    fc.assert(
      fc.property(text, text, (parts, stopParts) => {
        const [written, stop] = [parts.join(""), stopParts.slice(0, 2).join("")];
        const { raw, tokens } = follow(chat, [forced("<"), generate(stop), forced(">")], [written]);
        expect(raw).toBe(`<${written.split(stop)[0]}>`);
        expect(textOf(chat.tokenizer, tokens.replyIds)).toBe(raw);
      }),
      { numRuns: 300 },
    );
  });
});

test("a score sees the reply and its lead, and leaves nothing behind", () => {
  const plan = [forced("x"), { kind: "score", lead: " is", text: " a b c" }, { kind: "score", text: "" }, generate()];
  const result = follow(qwen, plan, [" y"]);
  expect(result).toMatchObject({ raw: "x y", logprobs: [-3, 0], outputTokens: 1 });
  expect(result.seen).toEqual(["x is a b", "x", "x y"]);
});

describe("thinking", () => {
  test("that the template opened is stored and counted apart", () => {
    const result = follow(qwq, [generate()], ["hmm hmm\n</think>", "\n\nIt is 4"]);
    const thinkingTokens = encodeContinuation(qwq.tokenizer, "hmm hmm\n</think>").length;
    expect(result).toMatchObject({
      raw: "hmm hmm\n</think>\n\nIt is 4",
      thinking: "hmm hmm",
      text: "It is 4",
      thinkingTokens,
    });
    expect(result.outputTokens).toBe(thinkingTokens + 5);
  });

  test.each([
    ["qwen3", qwen3],
    ["a template that knows of none", qwen],
  ])("that the model opens is found (%s)", (_, chat) => {
    expect(follow(chat, [generate()], ["\n<think>\nhmm</think>\n\n4"])).toMatchObject({ thinking: "hmm", text: "4" });
    expect(follow(chat, [generate()], ["<b>4</b>"])).toMatchObject({ thinking: "", text: "<b>4</b>" });
  });

  test("that never ends leaves no answer", () => {
    const cut = follow(qwq, [generate()], ["the answer is 4 or"], { maxTokens: 3 });
    expect(cut).toMatchObject({ text: "", thinking: "the answer is", thinkingTokens: 3, stop: "length" });
    expect(follow(qwq, [forced("A:"), generate()], ["4", END])).toMatchObject({ raw: "4", text: "", stop: "end" });
  });

  test.each([
    ["qwq", qwq, ""],
    ["qwen3", qwen3, "<think>"],
  ])("comes before forced and scored text, and ignores the plan's stops (%s)", (_, chat, opening) => {
    const plan = [forced('A: "'), { kind: "score", text: "4" }, generate('"')];
    const result = follow(chat, plan, [opening, 'say "4"</think>', "4", '"']);
    expect(result).toMatchObject({ raw: `${opening}say "4"</think>\n\nA: "4`, text: 'A: "4', logprobs: [-1] });
  });

  test("a model that could think and does not starts the plan afresh", () => {
    expect(follow(qwen3, [forced("A:"), generate()], ["Well", " 4"])).toMatchObject({ raw: "A: 4", outputTokens: 2 });
  });

  test.each([
    ["qwq", qwq],
    ["qwen3", qwen3],
  ])("can be switched off (%s)", (_, chat) => {
    const result = follow(chat, [forced("A:"), generate()], [" 4"], { thinking: false });
    expect(result).toMatchObject({ raw: "A: 4", text: "A: 4", thinkingTokens: 0 });
    expect(textOf(chat.tokenizer, result.tokens.promptIds)).toMatch(/<\/think>\s*$/);
  });
});

describe("thinking that nobody expected", () => {
  const score = { kind: "score", lead: "A:", text: " 4" };

  test.each([
    ["a free reply", [generate()]],
    ["a reply with a stop", [generate("\n")]],
    ["a scored reply", [score, generate()]],
  ])("is taken off %s", (_, plan) => {
    for (const script of ["<think>\nA: 5\n</think>", "[THINK]A: 5[/THINK]"]) {
      expect(follow(qwen, plan, [script, "4"])).toMatchObject({ thinking: "A: 5", text: "4" });
    }
    expect(follow(qwen, plan, ["<think>A: 5"], { maxTokens: 6 })).toMatchObject({ text: "", stop: "length" });
  });

  test("is found by its closing mark alone, or when it is taken up again", () => {
    expect(follow(qwen, [generate()], ["five", "</think>", " four"])).toMatchObject({
      thinking: "five",
      text: "four",
      thinkingTokens: 1 + tokensOf(qwen, "</think>").length,
    });
    expect(follow(qwq, [generate()], ["a</think>4<think>or 5"])).toMatchObject({ thinking: "a\n\nor 5", text: "" });
  });

  test("does not hide a stop in what might have been a mark, and forced text is never one", () => {
    expect(follow(qwen, [generate("t")], ["<th", "e"]).raw).toBe("<");
    expect(follow(qwen, [forced("a</think>"), generate()], ["b"])).toMatchObject({ thinking: "", text: "a</think>b" });
  });
});

const ANALYSIS = "<|channel|>analysis<|message|>hmm<|end|><|start|>assistant";
const FINAL = "<|channel|>final<|message|>";

describe("gpt-oss", () => {
  test.each([
    [ANALYSIS + FINAL, "hmm"],
    [`${ANALYSIS}<|channel|>final <|constrain|>JSON<|message|>`, "hmm"],
    [`${ANALYSIS}<|channel|>final json<|message|>`, "hmm"],
    [`<|channel|>commentary${ANALYSIS}<|channel|>commentary to=assistant${FINAL}`, "hmm"],
    [FINAL, ""],
    ["<|channel|>final <|constrain|>JSON<|message|>", ""],
  ])("answers after %s", (head, thinking) => {
    expect(follow(gptOss, [generate()], [head, "4", "<|end|>", "never"])).toMatchObject({ thinking, text: "4" });
    const scaffold = follow(gptOss, [forced("A:"), generate()], [head, " 4"]);
    expect(scaffold).toMatchObject({ raw: `${head}A: 4`, thinking, text: "A: 4" });
    expect(scaffold.thinkingTokens > 0).toBe(thinking !== "");
  });

  test("is told its effort, and no other model is", () => {
    const { promptIds } = follow(gptOss, [generate()], [], { effort: "high" }).tokens;
    expect(textOf(gptOss.tokenizer, promptIds)).toContain("Reasoning: high");
    expect(() => follow(qwen3, [generate()], [], { effort: "high" })).toThrow(/does not take the effort "high"/);
  });
});

test("Muse's thinking is not closed by the end of its own opening mark", async () => {
  const muse = await withControl("muse-glimmer", ["<|start|>", "<|message|>", "<|eom|>"]);
  const thinking = "~".repeat(170);
  const script = [" to=self<|message|>", ...thinking, "<|eom|><|start|>assistant to=user<|message|>", " 4"];
  expect(follow(muse, [forced("A:"), generate()], script, { maxTokens: 400 })).toMatchObject({
    thinking,
    text: "A: 4",
  });
});

describe("a thinking budget", () => {
  test("closes the thinking and lets the model answer", () => {
    const result = follow(qwq, [generate()], ["a b c", "4"], { thinkingBudget: 3 });
    expect(result).toMatchObject({ raw: "a b c\n</think>\n\n4", thinking: "a b c", text: "4", stop: "end" });
    expect(result).toMatchObject({ thinkingTokens: 3, outputTokens: 4, budgetReached: true });
    expect(follow(qwq, [generate()], ["4"], { thinkingBudget: 0 })).toMatchObject({ thinking: "", text: "4" });
  });

  test("that is not reached changes nothing", () => {
    const script = ["a</think>", "b c d e f g h"];
    expect(follow(qwq, [generate()], script, { thinkingBudget: 5 })).toEqual(follow(qwq, [generate()], script));
  });

  test("writes control tokens as such, and finishes a mark that the model had begun", () => {
    const thinkingBudget = tokensOf(gptOss, ANALYSIS).length;
    const { raw, tokens } = follow(gptOss, [generate()], [ANALYSIS, "4"], { thinkingBudget });
    expect([raw, tokens.replyIds]).toEqual([`${ANALYSIS}${FINAL}4`, tokensOf(gptOss, raw)]);
  });

  test("reads its thinking from a longer one, to the same reply", () => {
    const words = ["<think>", " a", " b", " c", " d", " e"];
    const opening = tokensOf(qwen3, words[0]).length;
    for (const plan of [[generate()], [forced("A:"), generate()]]) {
      const within = (count, script, more) => follow(qwen3, plan, script, { thinkingBudget: opening + count, ...more });
      const knownTokens = within(5, [...words, " 5"]).tokens.replyIds;
      for (let count = 0; count <= 5; count++) {
        const { seen, penalised, ...reused } = within(count, ["4"], { knownTokens });
        const generated = within(count, [...words.slice(0, count + 1), "4"]);
        expect(generated).toMatchObject(reused);
        // Only the steps after the thinking are left, with the same presence penalty.
        expect(seen).toHaveLength(2);
        expect(penalised).toEqual(generated.penalised.slice(-2));
      }
    }
  });
});

test.each([
  [qwq, "hmm", "hmm\n</think>\n\n"],
  [qwq, "", "</think>\n\n"],
  [qwen3, "hmm", "<think>\nhmm\n</think>\n\n"],
  [qwen3, "", ""],
  [gptOss, "hmm", ANALYSIS + FINAL],
  [gptOss, "", FINAL],
  [qwen, "", ""],
])("given thinking is put back, and the model does not think again (%#)", (chat, givenThinking, head) => {
  const result = follow(chat, [forced("So it is"), generate()], [" four"], { givenThinking });
  expect(result).toMatchObject({ thinking: givenThinking, text: "So it is four", outputTokens: 1, thinkingTokens: 0 });
  expect(result.seen[0].replace(/^\n/, "")).toBe(`${head}So it is`);
});

test("a loop ends a greedy reply like the token limit, but not thinking that a budget will close", () => {
  const looping = (more) =>
    follow(qwq, [generate()], [" no".repeat(450)], { maxTokens: 999, stopLoops: true, ...more });
  expect(looping()).toMatchObject({ stop: "length", windowFull: false, outputTokens: 320 });
  expect(looping({ thinkingBudget: 400 })).toMatchObject({ stop: "end", thinkingTokens: 400 });
  expect(looping({ stopLoops: false })).toMatchObject({ stop: "end", outputTokens: 450 });
});

test("forced text that repeats itself is not the model's loop", () => {
  const settings = { window: 2000, stopLoops: true };
  const result = follow(qwen, [forced(" no".repeat(450)), generate()], [" no".repeat(100), END], settings);
  expect(result).toMatchObject({ stop: "end", outputTokens: 100 });
});

test("the presence penalty counts the tokens that the model has generated since the last forced text", () => {
  const { penalised } = follow(qwen, [forced("A"), generate(), forced("B"), generate()], [" a b a", END, " a", END]);
  expect(penalised).toEqual([0, 1, 2, 2, 0, 1]);
});
