import { afterAll, describe, expect, it } from "vitest";
import { meanShares, sharesAlongReply, sharesByLayer } from "../../src/analysis/attention.ts";
import { TOKEN_LABELS } from "../../src/core/attention.ts";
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

describe.each(["llama", "qwen2", "gemma2"])("capture on a random %s model", (architecture) => {
  const attend = async (options) => (await engineFor(architecture)).attend(request(options));

  it("gives shares that sum to 1 for every head and every reply token", async () => {
    const summary = await attend();
    expect(summary).toMatchObject({ layers: 2, heads: 2 });
    for (const values of [summary.byHead, summary.alongReply]) {
      for (let at = 0; at < values.length; at += TOKEN_LABELS.length) {
        expect(sum(values.subarray(at, at + TOKEN_LABELS.length))).toBeCloseTo(1, 4);
      }
    }
    expect(sum(summary.received)).toBeCloseTo(1, 4);
    expect(sum(summary.uniform)).toBeCloseTo(1, 8);
    const along = sharesAlongReply(summary);
    expect(along).toHaveLength(142);
    expect([along[70].states, along[71].states > 0]).toEqual([0, true]);
  });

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
    const last = sharesAlongReply(summary).at(-1);
    for (const [label, share] of Object.entries(meanShares(summary.byHead))) expect(share).toBeCloseTo(last[label], 6);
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
