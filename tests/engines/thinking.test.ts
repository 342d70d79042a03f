import fc from "fast-check";
import { expect, test } from "vitest";
import { replyParts, splitThinking, THINKING_FORMATS, writtenThinking } from "../../src/engines/thinking.ts";

// The marks are those of llama.cpp's common/parsers/ and models/templates/.
const MARKS = [
  ["<think>", "</think>"],
  ["[THINK]", "[/THINK]"],
  ["<seed:think>", "</seed:think>"],
  ["<mm:think>", "</mm:think>"],
  ["<think:opensource>", "</think:opensource>"],
  ["<ifm|think_fast>", "</ifm|think>"],
  ["<|channel>thought\n", "<channel|>"],
  ["<|inner_prefix|>", "<|inner_suffix|>"],
  ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>", "<|return|>"],
  ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final <|constrain|>JSON<|message|>"],
  ["<|channel|> analysis<|message|> ", "<|end|><|start|> assistant<|channel|> final<|message|> "],
  ["<|think|>", "<|end|><|begin|>assistant<|content|>", "<|end|>"],
  [" to=self<|message|>", "<|eom|><|start|>assistant to=user<|message|>"],
  ["<|START_THINKING|>", "<|END_THINKING|><|START_TEXT|>", "<|END_TEXT|>"],
  ["<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>", "<|END_RESPONSE|>"],
  ["<|open|>think<|sep|>", "<|close|>think<|sep|><|open|>response<|sep|>", "<|close|>response<|sep|><|close|>message"],
];

test.each(MARKS)("an answer inside %s is not read", (open, close, end = "") => {
  const whole = { thinking: "Answer: 1", text: "Answer: 2", unfinished: false };
  expect(splitThinking(`${open}Answer: 1${close}Answer: 2${end}`)).toMatchObject(whole);
  expect(splitThinking(`Answer: 1${close}Answer: 2${end}`)).toMatchObject(whole);
  expect(splitThinking(`${open}Answer: 1`)).toMatchObject({ thinking: "Answer: 1", text: "", unfinished: true });
  expect(splitThinking(`${open}Answer: 1${close}`)).toMatchObject({ text: "", unfinished: false });
});

test.each([
  ["<|channel|>final<|message|>4", "4"],
  ["<|START_RESPONSE|>4<|END_RESPONSE|>", "4"],
  ["</mm:think>4", "4"],
  ["<|message|>4", "4"],
  [" 4\n", " 4\n"],
  ["Here are my reasoning steps: 4", "Here are my reasoning steps: 4"],
  ["<response>4</response>", "<response>4</response>"],
])("%j has no thinking", (reply, text) => {
  expect(splitThinking(reply)).toMatchObject({ thinking: "", text, unfinished: false });
});

test("what is written for a model is read back, in every format", () => {
  const words = fc.stringMatching(/^[a-z][a-z<>|[\]\n ]{0,20}[a-z]$/);
  const states = fc.constantFrom("open", "possible");
  fc.assert(
    fc.property(fc.constantFrom(...THINKING_FORMATS), states, words, words, (format, state, thinking, text) => {
      const raw = writtenThinking(thinking, { format, state }) + text;
      expect(replyParts(raw + (format.ends[0] ?? ""), { format, state })).toEqual({ raw, thinking, text });
    }),
    { numRuns: 300 },
  );
});
