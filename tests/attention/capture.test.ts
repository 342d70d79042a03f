import { afterAll, describe, expect, it } from "vitest";
import { sharesByLayer } from "../../src/analysis/attention.ts";
import { labelsOf, meanShares, sharesOf, TOKEN_LABELS } from "../../src/core/attention.ts";
import { joinText, labelled, message } from "../../src/core/text.ts";
import { openLlamaEngine } from "../../src/engines/llama/engine.ts";
import { CallError } from "../../src/errors.ts";
import { SILENT } from "../../src/progress.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";

const WINDOW = 96;

const engines = new Map();
function engineFor(architecture) {
  const open = async () =>
    openLlamaEngine(
      await tinyGguf(architecture, { slidingWindow: WINDOW }),
      { threads: 1, context: 2500, gpu: "off" },
      SILENT,
    );
  if (!engines.has(architecture)) engines.set(architecture, open());
  return engines.get(architecture);
}
afterAll(() => Promise.all([...engines.values()].map(async (engine) => (await engine).close())));

const words = (word, count) => ` ${word}`.repeat(count);

function request({ examples = words("one", 300), problem = words("two", 120), reply, queries = "reply" } = {}) {
  const prompt = joinText(["Solve it.", labelled("examples", examples), labelled("problem", problem)]);
  const text = joinText(
    reply ?? [
      "Well",
      labelled("steps", words("go", 70)),
      labelled("states", words("at", 70)),
      labelled("answer", " end"),
    ],
  );
  return { messages: [message("user", prompt)], thinking: false, reply: text.content, replySpans: text.spans, queries };
}

const textOf = ({ pieces, labels }, label) => pieces.filter((_, at) => TOKEN_LABELS[labels[at]] === label).join("");
const sum = (values) => [...values].reduce((a, b) => a + b, 0);

/** Scores the answer. */
async function probe(architecture, options, ...interventions) {
  const asked = request({ examples: words("one", 40), problem: words("two", 9), ...options, queries: "answer" });
  const { start, end } = asked.replySpans.at(-1);
  const probes = [{ lead: start, start, end, interventions }];
  return (await (await engineFor(architecture)).attend({ ...asked, probes })).probes[0];
}

describe.each(["llama", "qwen2", "gemma2", "qwen3moe", "gemma4", "gpt-oss"])("on a random %s model", (architecture) => {
  it("ggml's sums are those of the weights themselves, and each head's shares sum to 1", async () => {
    const engine = await engineFor(architecture);
    const summary = await engine.attend(request());
    const topKeys = { firstQuery: summary.promptTokens, queries: summary.labels.length - summary.promptTokens, top: 4 };
    const onHost = await engine.attend({ ...request(), topKeys });
    for (const part of ["byHead", "received", "uniform", "byDistance"]) {
      expect(Math.max(...summary[part].map((value, at) => Math.abs(value - onHost[part][at])))).toBeLessThan(1e-5);
    }
    expect(summary.layers).toBe(architecture === "gemma4" ? 4 : 2);
    const width = labelsOf(summary).length;
    for (let at = 0; at < summary.byHead.length; at += width) {
      expect(sum(summary.byHead.subarray(at, at + width))).toBeCloseTo(1, 4);
    }
    const { sink = 0 } = sharesOf(summary).shares;
    expect(sink > 0.001).toBe(architecture === "gpt-oss");
    expect(sum(summary.received) + sink).toBeCloseTo(1, 4);
  });

  it("an edit scores as the edited reply does, and a mask leaves nothing behind", async () => {
    const reply = (state) => [labelled("steps", words("go", 110)), state, " so it is", labelled("answer", " the end")];
    const [before, after] = [words("at", 9), words("in", 30)];
    const edit = { replace: [{ start: 330, end: 330 + before.length, text: after }] };
    const { logprob, scores } = await probe(architecture, { reply: reply(before) }, { mask: "steps" }, edit, {
      mask: "steps",
    });
    const edited = await probe(architecture, { reply: reply(after) });
    const gap = Math.abs(edited.logprob - logprob);
    expect(Math.abs(scores[1].logprob - edited.logprob)).toBeLessThan(gap / 10);
    expect(scores[0].logprob).not.toBe(logprob);
    expect(scores[2]).toEqual(scores[0]);
  });
});

it("refuses a model with recurrent layers", async () => {
  await expect((await engineFor("qwen35")).attend(request())).rejects.toThrow(/recurrent layers/);
});

describe("a probe", () => {
  const reply = [
    labelled("steps", words("go", 6)),
    labelled("states", words("at", 5)),
    " so it is",
    labelled("answer", " end"),
  ];

  it("hides as many other tokens in its control, and has none where they are too few", async () => {
    const { tokens, scores } = await probe(
      "qwen2",
      { reply },
      { mask: "states" },
      { mask: "examples" },
      { mask: "hint" },
    );
    expect(tokens).toBe(1);
    // The states stand 4 to 8 tokens back. The control takes the one at 3, and the four at 9 to 12.
    expect(scores).toMatchObject([
      { tokens: 5, distance: 6, control: { tokens: 5, distance: 9 } },
      { control: null },
      null,
    ]);
  });

  it("fills a stretch with as many tokens as it had", async () => {
    const [filled] = (await probe("qwen2", { reply }, { replace: [{ start: 18, end: 33, text: " .", fill: true }] }))
      .scores;
    const written = await probe("qwen2", { reply: reply.with(1, words(".", 5)) });
    expect(filled.logprob).toBeCloseTo(written.logprob, 4);
  });
});

describe.each(["llama", "gemma2"])("capture on a random %s model", (architecture) => {
  const attend = async (options) => (await engineFor(architecture)).attend(request(options));

  it("labels multi-byte text to the character", async () => {
    const [problem, steps, states] = ["積み木🧱 é𝔸 ← ב", "1. 🜁→🜂 naïve", "状態：𝔹\u0301✓"];
    const summary = await attend({
      examples: "\nexample\n",
      problem,
      reply: ["So\n", labelled("steps", steps), "\n", labelled("states", states), "\n", labelled("answer", "7")],
    });
    const texts = ["problem", "steps", "states", "answer"].map((label) => textOf(summary, label).trim());
    expect(texts).toEqual([problem, steps, states, "7"]);
    expect(summary.pieces.filter((piece) => piece === "").length).toBeGreaterThan(2);
    expect(textOf(summary, "instructions")).toMatch(/^Solve it\.?$/);
    expect(textOf(summary, "template")).toMatch(/user/);
  });

  it("gives the same figures whatever was measured before, and after its cache has grown", async () => {
    await attend({ examples: "Nothing in common." });
    const fresh = await attend();
    await attend({ problem: words("three", 400) });
    expect(await attend()).toEqual(fresh);
    await attend({ problem: words("three", 1700) });
    expect(await attend()).toEqual(fresh);
  });
});

describe("capture", () => {
  it("sees only the window in gemma2's sliding layers, and so does uniform attention", async () => {
    const summary = await (await engineFor("gemma2")).attend(request({ queries: "answer" }));
    const [sliding, global] = sharesByLayer(summary);
    expect([sliding.first_token, sliding.examples, sliding.problem]).toEqual([0, 0, 0]);
    expect(global.examples).toBeGreaterThan(0.1);
    const tokens = summary.labels.length;
    const uniform = meanShares(summary.uniform);
    expect(uniform.examples).toBeCloseTo(300 / tokens / 2, 8);
    expect(uniform.states).toBeCloseTo((70 / WINDOW + 70 / tokens) / 2, 8);
  });

  it("averages over the answer's tokens alone when asked to", async () => {
    const summary = await (await engineFor("qwen2")).attend(request({ queries: "answer" }));
    const last = { firstQuery: summary.labels.length - 1, queries: 1, top: summary.labels.length };
    const { topKeys } = await (await engineFor("qwen2")).attend({ ...request(), topKeys: last });
    for (const [index, share] of Object.values(meanShares(summary.byHead)).entries()) {
      const onLabel = topKeys.weights.filter((_, at) => summary.labels[topKeys.keys[at]] === index);
      expect(share).toBeCloseTo(sum(onLabel) / 4, 5);
    }
  });

  it("gives a view of a few tokens as the view of the whole reply has them", async () => {
    const engine = await engineFor("qwen2");
    const { promptTokens, labels } = await engine.attend(request());
    const viewOf = async (firstQuery, queries) =>
      (await engine.attend({ ...request(), topKeys: { firstQuery, queries, top: 4 } })).topKeys.weights;
    const whole = await viewOf(promptTokens, labels.length - promptTokens);
    const perToken = whole.length / (labels.length - promptTokens);
    // A piece ends at 512, and these end at it, straddle it and start at it.
    for (const first of [510, 511, 512]) {
      const from = (first - promptTokens) * perToken;
      expect(await viewOf(first, 2)).toEqual(whole.slice(from, from + 2 * perToken));
    }
  });

  it("measures the tokens that the model wrote, not a fresh tokenisation", async () => {
    const engine = await engineFor("qwen2");
    const { messages } = request({ examples: "", problem: "x" });
    const plan = [{ kind: "generate" }];
    const { raw, tokens } = await engine.complete({
      messages,
      plan,
      temperature: 1,
      seed: 1,
      maxTokens: 20,
      thinking: false,
    });
    const replyTokens = { ids: tokens.replyIds, offsets: tokens.replyOffsets };
    const summary = await engine.attend({
      messages,
      thinking: false,
      reply: raw,
      replyTokens,
      replySpans: [],
      queries: "reply",
    });
    expect([summary.promptTokens, summary.labels.length]).toEqual([
      tokens.promptIds.length,
      tokens.promptIds.length + 20,
    ]);
    expect(summary.pieces.slice(summary.promptTokens).join("")).toBe(raw);
  });

  it("refuses a conversation longer than the window, and goes on working", async () => {
    const engine = await engineFor("qwen2");
    const refusal = await engine.attend(request({ problem: words("two", 2500) })).catch((error) => error);
    expect(refusal).toBeInstanceOf(CallError);
    expect(refusal.message).toMatch(/window holds 2500/);
    expect((await engine.attend(request())).layers).toBe(2);
  });
});
