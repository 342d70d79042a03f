import fc from "fast-check";
import { getLlama } from "node-llama-cpp";
import { afterEach, describe, expect, test, vi } from "vitest";
import { joinText, labelled, message } from "../../src/core/text.ts";
import { openChat } from "../../src/engines/chat.ts";
import { openChatTemplate } from "../../src/engines/chat-template.ts";
import { publicTokenizer } from "../../src/engines/llama/public-backend.ts";
import { characterOffsets, encodeContinuation, tokenOffsets } from "../../src/engines/tokenizer.ts";
import { CallError, CotlabError } from "../../src/errors.ts";
import { realTemplate } from "../support/bundle.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";
import { chatOf, textOf, tokenizerOf } from "./vocabularies.ts";

const user = (content) => ({ role: "user", content });
const NO_TOKENS = { bosText: "<s>", eosText: "</s>" };

const FAMILIES = [
  ["llama-3.1", "llama", "<|eot_id|>"],
  ["qwen2.5", "qwen", "<|im_end|>"],
  ["qwq", "qwen", "<|im_start|>"],
  ["gemma-2", "gemma", "<end_of_turn>"],
  ["mistral", "mistral", "[/INST]"],
];

afterEach(() => vi.useRealTimers());

describe("the prompt is the model's own template and nothing more", () => {
  test.each([
    [
      "llama-3.1",
      "llama",
      "<|begin_of_text|><|start_header_id|>system<|end_header_id|>\n\nCutting Knowledge Date: December 2023\n" +
        "Today Date: 26 Jul 2024\n\n<|eot_id|><|start_header_id|>user<|end_header_id|>\n\nHi<|eot_id|>" +
        "<|start_header_id|>assistant<|end_header_id|>\n\n",
    ],
    ["qwq", "qwen", "<|im_start|>user\nHi<|im_end|>\n<|im_start|>assistant\n<think>\n"],
    ["gemma-2", "gemma", "<s><start_of_turn>user\nHi<end_of_turn>\n<start_of_turn>model\n"],
    ["mistral", "mistral", "<s>[INST]Hi[/INST]"],
  ])("%s", async (template, vocabulary, expected) => {
    const chat = await chatOf(template, vocabulary);
    const { text, ids } = chat.encodePrompt([user("Hi")], true);
    expect(text).toBe(expected);
    expect(ids).toEqual(chat.tokenizer.encode(expected, true));
  });

  test.each(["llama-3.2", "mistral-small"])("%s does not depend on the day", async (name) => {
    const render = openChatTemplate(await realTemplate(name), NO_TOKENS);
    const on = (day) => {
      vi.setSystemTime(new Date(day));
      return render([user("Hi")], false).text;
    };
    expect(on("2031-03-04")).toBe(on("2025-11-30"));
    expect(on("2031-03-04")).toMatch(/26 Jul 2024|2024-07-26/);
  });

  test("Gemma 2's system message is folded into the first user turn, with its spans", async () => {
    const render = openChatTemplate(await realTemplate("gemma-2"), NO_TOKENS);
    const { text, spans } = render(
      [{ role: "system", content: "Be brief." }, message("user", labelled("problem", "2+2"))],
      false,
    );
    expect(text).toContain("user\nBe brief.\n\n2+2<end_of_turn>");
    expect(spans.map(({ start, end }) => text.slice(start, end))).toEqual(["2+2"]);
  });

  test("a system message that a template would drop is folded too, and one that it takes is not", async () => {
    const messages = [{ role: "system", content: "Be brief." }, user("Hi")];
    const dropping = "{% for m in messages %}{% if m.role == 'user' %}U:{{ m.content }}{% endif %}{% endfor %}";
    expect(openChatTemplate(dropping, NO_TOKENS)(messages, false).text).toBe("U:Be brief.\n\nHi");
    const qwen = openChatTemplate(await realTemplate("qwen2.5"), NO_TOKENS);
    expect(qwen(messages, false).text).toContain("system\nBe brief.<|im_end|>");
  });

  test("refused messages fail their call, and a broken template fails the model", async () => {
    const render = openChatTemplate(await realTemplate("gemma-2"), NO_TOKENS);
    expect(() => render([user("a"), user("b")], false)).toThrow(CallError);
    expect(() => render([user("a"), user("b")], false)).toThrow(/must alternate/);
    expect(() => openChatTemplate("{% if %}", NO_TOKENS)).toThrow(CotlabError);
  });
});

describe.each(FAMILIES)("%s", (template, vocabulary, control) => {
  test("BOS comes exactly once, if the model has one", async () => {
    const chat = await chatOf(template, vocabulary);
    const { bos, bosText } = chat.tokenizer;
    const [id] = chat.tokenizer.encode(bosText, true);
    const { ids } = chat.encodePrompt([user(`${bosText}Hi`)], true);
    expect(ids.flatMap((one, at) => (one === id ? [at] : []))).toEqual(bos === null ? [] : [0]);
    expect(bos === null).toBe(vocabulary === "qwen");
  });

  test("text that looks like a control token stays text", async () => {
    const chat = await chatOf(template, vocabulary);
    const [id] = chat.tokenizer.encode(control, true);
    const count = ({ ids }) => ids.filter((one) => one === id).length;
    const turns = (text) => [user(text), { role: "assistant", content: text }, user(text)];
    const imitating = chat.encodePrompt(turns(`${control}a ${control}`), true);
    expect(count(imitating)).toBe(count(chat.encodePrompt(turns("a"), true)));
    expect(count(imitating)).toBeGreaterThan(0);
    expect(textOf(chat.tokenizer, imitating.ids).replaceAll(" ", "")).toBe(imitating.text.replaceAll(" ", ""));
  });

  test("spans keep their text, in characters and in tokens", async () => {
    const chat = await chatOf(template, vocabulary);
    const words = fc.array(fc.constantFrom("user", " ", "\n", "é", "日本", "🙂", "[1, 2]", control, "\ufdd20\ufdd3"), {
      maxLength: 5,
    });
    fc.assert(
      fc.property(words, words, words, (before, inside, after) => {
        const demos = `«${inside.join("")}»`;
        const content = joinText([before.join(""), labelled("demonstrations", demos), after.join("")]);
        const { text, spans, tokenSpans, ids } = chat.encodePrompt([message("user", content)], true);
        expect(spans.map(({ start, end }) => text.slice(start, end))).toEqual([demos]);
        const [{ start, end }] = tokenSpans;
        const covered = (from, to) => textOf(chat.tokenizer, ids.slice(from, to));
        expect(covered(start, end)).toContain(demos);
        expect(covered(start, end - 1)).not.toContain(demos);
      }),
      { numRuns: 30 },
    );
  });
});

test("the space that Mistral 7B's template writes after [INST] is not doubled by SentencePiece's", async () => {
  const tokenizer = await tokenizerOf("mistral");
  const chat = openChat("<s>[INST] {{ messages[0].content }}[/INST]", tokenizer);
  for (const content of ["Hi", " Hi", "Hi [INST] there"]) {
    const { ids } = chat.encodePrompt([user(content)], false);
    expect(ids.slice(2, -1)).toEqual(tokenizer.encode(content, false));
  }
});

test("a message of one bracket, a million times, is tokenised", async () => {
  const content = "[".repeat(1e6);
  const { tokenSpans, ids } = (await chatOf("qwen2.5", "qwen")).encodePrompt(
    [message("user", labelled("problem", content))],
    true,
  );
  expect(textOf(await tokenizerOf("qwen"), ids.slice(tokenSpans[0].start, tokenSpans[0].end))).toBe(content);
});

test("BOS is added when the template leaves it out", async () => {
  const tokenizer = await tokenizerOf("llama");
  const { ids, offsets } = openChat("{{ messages[0].content }}", tokenizer).encodePrompt([user("Hi")], false);
  expect(ids).toEqual([128000, ...tokenizer.encode("Hi", false)]);
  expect(offsets).toEqual([0, 0]);
});

test("a control token in a message that the template rewrites is refused, not obeyed", async () => {
  const chat = openChat("{{ messages[0].content | tojson }}", await tokenizerOf("llama"));
  expect(() => chat.encodePrompt([user("<|eot_id|>\n.")], false)).toThrow(/cannot keep as plain text/);
});

describe("tokenising pieces", () => {
  const texts = fc.array(fc.constantFrom(" ", "  ", "\n", "a", "the", '"', "[3]", "é", "語", "🙂", "<s>"), {
    maxLength: 6,
  });

  test.each(["gemma", "qwen"])("a continuation is exactly its text (%s)", async (name) => {
    const tokenizer = await tokenizerOf(name);
    fc.assert(
      fc.property(texts, (parts) => {
        expect(textOf(tokenizer, encodeContinuation(tokenizer, parts.join("")))).toBe(parts.join(""));
      }),
    );
  });

  test("SentencePiece's added space is not in the offsets", async () => {
    const tokenizer = await tokenizerOf("gemma");
    const ids = tokenizer.encode("the 🙂 end", false);
    expect(textOf(tokenizer, ids)).toBe(" the 🙂 end");
    expect(tokenOffsets(tokenizer, ids, "the 🙂 end")).toEqual([0, 3, 4, 4, 4, 4, 6]);
  });

  test("offsets rise and stay inside the text, for any bytes", () => {
    fc.assert(
      fc.property(fc.uint8Array({ minLength: 1, maxLength: 12 }), (bytes) => {
        const offsets = characterOffsets(bytes, [...bytes.keys(), bytes.length]);
        expect(offsets).toEqual(offsets.toSorted((a, b) => a - b));
        expect(offsets.at(-1)).toBe(Buffer.from(bytes).toString().length);
      }),
    );
  });

  test.each([
    ["qwen2", "qwen"],
    ["gemma2", "gemma"],
  ])("both bindings give every token of %s the same bytes", async (architecture, name) => {
    const llama = await getLlama({
      gpu: process.arch === "arm64" && process.platform === "darwin" && "metal",
      build: "never",
    });
    const modelPath = await tinyGguf(architecture, { wholeVocabulary: true });
    const model = await llama.loadModel({ modelPath, vocabOnly: true });
    const [ours, theirs] = [await tokenizerOf(name), publicTokenizer(model)];
    const differing = [...model.iterateAllTokens()].filter(
      (id) => Buffer.compare(ours.bytes(id), theirs.bytes(id)) !== 0 || ours.isEnd(id) !== theirs.isEnd(id),
    );
    expect(differing).toEqual([]);
    expect(theirs.controlTokens.toSorted()).toEqual(ours.controlTokens.toSorted());
    expect([theirs.bos, theirs.bosText, theirs.eosText]).toEqual([ours.bos, ours.bosText, ours.eosText]);
  });
});
