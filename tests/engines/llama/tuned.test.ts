/** The way that the engine works on a GPU, run on the CPU against the CPU's own way. */
import { afterEach, expect, test, vi } from "vitest";
import { MODELS } from "../../../scripts/bench/simulation/models.ts";
import { openChat } from "../../../src/engines/chat.ts";
import { cpuBuild } from "../../../src/engines/llama/choose-build.ts";
import { openLlamaEngine } from "../../../src/engines/llama/engine.ts";
import { loadModel } from "../../../src/engines/llama/load.ts";
import { readModelFile, sumOver } from "../../../src/engines/llama/model-file.ts";
import { levelFor } from "../../../src/engines/llama/placement.ts";
import { openRuntime } from "../../../src/engines/llama/runtime.ts";
import { Scheduler } from "../../../src/engines/llama/scheduler.ts";
import { tuningFor } from "../../../src/engines/llama/tuning.ts";
import { SILENT } from "../../../src/progress.ts";
import { seeded } from "../../../src/random.ts";
import { CURRENT_ARCHITECTURES } from "../../support/tiny-architectures.ts";
import { tinyGguf } from "../../support/tiny-gguf.ts";

afterEach(() => vi.unstubAllEnvs());

const runtime = await openRuntime(cpuBuild());

async function withContext(path, tuning, work, shape = {}) {
  const { canRewind } = await readModelFile(path);
  const options = { threads: 1, gpuLayers: 0, onDevice: false, canRewind, tuning: tuningFor("cpu", tuning) };
  const weights = await runtime.loadWeights(path, options);
  const context = await weights.openContext({ slots: 1, capacity: 256, unified: false, windowed: false, ...shape });
  try {
    return await work(context);
  } finally {
    await context.close();
    await weights.close();
  }
}
const piece = (start, length, queries = []) => ({ sequence: 0, start, tokens: Array(length).fill(400), queries });

test.each(CURRENT_ARCHITECTURES)(
  "the memory that a sequence of %s takes is what llama.cpp saves of it",
  async (name) => {
    const path = await tinyGguf(name);
    const { bytesPerToken, layers, slidingWindow, canRewind } = await readModelFile(path);
    const sizes = await withContext(path, "flash=on", async (context) => {
      const saved = [];
      for (const [start, end] of [
        [0, 5],
        [5, 10],
        [10, 200],
        [200, 205],
      ]) {
        await context.evaluate([piece(start, end - start)]);
        saved.push(context.save(0, end));
      }
      return saved;
    });
    const perToken = (at) => (sizes[at + 1].data.byteLength - sizes[at].data.byteLength) / 5;
    // The rest is each token's position and sequence, and each layer's header.
    const within = (found, estimate, slack) => found >= estimate && found <= estimate + slack;
    expect([perToken(0), bytesPerToken]).toSatisfy((sizes) => within(...sizes, 32));
    expect([perToken(2), bytesPerToken - sumOver(layers, "slidingCache")]).toSatisfy((sizes) => within(...sizes, 32));
    expect(slidingWindow > 0).toBe(/gemma|gpt-oss/.test(name));
    if (!canRewind)
      expect([sizes[1].partialBytes, sumOver(layers, "state")]).toSatisfy((sizes) => within(...sizes, 200));
  },
);

test.each([false, true])(
  "a sliding window scores as the whole cache does, swapped too (unified: %s)",
  async (unified) => {
    const path = await tinyGguf("gemma3");
    const tokens = Array.from({ length: 1010 }, (_, at) => 400 + ((at * at) % 97));
    const chunk = (sequence, start, end, queries = []) => ({
      sequence,
      start,
      tokens: tokens.slice(start, end),
      queries,
    });
    const score = async (context, sequence) =>
      (await context.evaluate([chunk(sequence, 1000, 1010, [{ target: 500 }])]))[0];
    const shape = { slots: 2, capacity: 2048, unified };
    const prefill = async (context) => {
      for (let start = 0; start < 1000; start += 200) await context.evaluate([chunk(1, start, start + 200)]);
      const saved = context.save(1, 1000);
      return { saved, logprob: await score(context, 1), keptOfStart: await context.truncate(1, 100) };
    };
    const whole = await withContext(path, "flash=on", prefill, shape);
    const windowed = await withContext(path, "flash=on", prefill, { ...shape, windowed: true });
    expect([whole.keptOfStart, windowed.keptOfStart]).toEqual([100, 0]);
    const resume = (context) => context.restore(2, windowed.saved) && score(context, 2);
    const resumed = await withContext(path, "flash=on", resume, { ...shape, slots: 3, windowed: true });
    for (const logprob of [windowed.logprob, resumed]) expect(logprob).toBeCloseTo(whole.logprob, 1);
  },
);

test("a 32B model on 24 GiB keeps all its layers for short work, and has room for the longest", () => {
  const file = MODELS["qwen3-32b:q4_k_m"];
  const fit = (tokens) => levelFor(file, tuningFor("cuda", ""), { gpu: 22.5 * 2 ** 30, level: 65 }, tokens);
  expect(fit(4096)).toBe(65);
  expect(fit(33_000)).toBeGreaterThan(45);
  expect(fit(33_000) * (293e6 + 33_000 * 4096)).toBeLessThan(23.5 * 2 ** 30);
});

test("the graph gives JavaScript's best token and log-probabilities, and draws from the softmax", async () => {
  const path = await tinyGguf("qwen3", {
    wholeVocabulary: true,
    control: ["<|im_start|>", "<|im_end|>", "<a>", "<b>", "<c>", "<d>", "<e>", "<f>"],
  });
  const ask = (context, query) =>
    context
      .truncate(0, 0)
      .then(() => context.evaluate([piece(0, 2, [query])]))
      .then(([one]) => one);
  const exact = (context) => async (best) => [
    await ask(context, { target: best }),
    await ask(context, { target: 32_007 }),
  ];
  const greedy = { temperature: 0 };
  const [DRAWS, temperature] = [300, 0.15];
  const measure = async (context) => {
    const best = await ask(context, greedy);
    const random = seeded("draws");
    const drawn = [];
    for (let count = 0; count < DRAWS; count++) drawn.push(await ask(context, { temperature, random }));
    return { best, logprobs: await exact(context)(best), drawn };
  };
  const [host, graph] = [
    await withContext(path, "picks=host", measure),
    await withContext(path, "picks=graph", measure),
  ];
  expect(graph.best).toBe(host.best);
  for (const at of [0, 1]) expect(graph.logprobs[at]).toBeCloseTo(host.logprobs[at], 4);
  // Two samples of one distribution: no share of the tokens up to any id may differ by more than chance allows at 0.1%.
  const upTo = ({ drawn }, token) => drawn.filter((one) => one <= token).length / DRAWS;
  const widest = Math.max(...host.drawn.map((token) => Math.abs(upTo(host, token) - upTo(graph, token))));
  expect(widest).toBeLessThan(1.95 * Math.sqrt(2 / DRAWS));
  const bestShare = ({ drawn, best }) => drawn.filter((one) => one === best).length / DRAWS;
  expect(bestShare(host)).toSatisfy((share) => share > 0.05 && share < 0.9);
  expect(Math.abs(bestShare(graph) - bestShare(host))).toBeLessThan(0.12);
});

test("with filters and penalties the graph samples the host's very tokens, beside plain rows and at any width", async () => {
  const path = await tinyGguf("qwen3", { wholeVocabulary: true });
  const settings = [
    { temperature: 0.7, topK: 20, topP: 0.8, presencePenalty: 1.5 },
    { temperature: 0.1, topP: 0.6 },
    // These two need more tokens than the graph shortlists.
    { temperature: 1, topP: 0.9 },
    { temperature: 0.1, presencePenalty: 2 },
    { temperature: 0.3, minP: 0.2 },
    { temperature: 0, presencePenalty: 100 },
    { temperature: 0 },
  ];
  const common = { messages: [{ role: "user", content: "Hi" }], plan: [{ kind: "generate" }], maxTokens: 12 };
  const requests = settings.map((one, seed) => ({ ...common, ...one, seed, thinking: false }));
  const tokens = async (...way) => (await replies(path, ...way, requests)).map(({ tokens }) => tokens.replyIds);
  const host = await tokens("", 1);
  expect(await tokens("picks=graph", 8)).toEqual(host);
  vi.stubEnv("COTLAB_TUNING", "");
  vi.stubEnv("COTLAB_LLAMA_BINDING", "node-llama-cpp");
  expect((await repliesOfEngine(path, 2, requests)).map(({ tokens }) => tokens.replyIds)).toEqual(host);
  expect(host.slice(-2).map((ids) => new Set(ids).size === 12)).toEqual([true, false]);
});

const numbers = (count) => Array.from({ length: count }, (_, n) => (n * n) % 97).join(" ");
const SCORE = { kind: "score", lead: "It is", text: " 1, 2" };
const REQUESTS = ["first", "second one", "third", "the fourth", "fifth", "first"].map((ending, seed) => ({
  messages: [{ role: "user", content: `${numbers(70)} ${ending}` }],
  plan: [SCORE, { kind: "forced", text: "A:" }, SCORE, { kind: "generate" }],
  temperature: seed % 2,
  seed,
  maxTokens: 5,
  thinking: false,
}));

/** Runs the engine's scheduler in this process. `changed` replaces parts of what it asks of a context, `parts` of the model. */
async function replies(path, tuning, parallel, requests = REQUESTS, changed = () => ({}), parts = {}) {
  vi.stubEnv("COTLAB_TUNING", tuning);
  const file = await readModelFile(path);
  const model = await loadModel(runtime, "cpu", file, { threads: 1, parallel }, () => {});
  const results = Object.assign([], { restored: 0 });
  async function open(demand, swapped) {
    const { plan, context } = await model.open({ ...demand, ...changed(demand) }, swapped);
    const restore = (...args) => context.restore(...args) && ++results.restored > 0;
    return { plan, context: { ...context, restore } };
  }
  const backend = { ...model, ...parts, open, plan: (demand) => model.plan({ ...demand, ...changed(demand) }) };
  const settle = (id, result) => results.splice(id, 1, result);
  results.length = requests.length;
  const events = { started() {}, note() {}, finished: settle, failed: settle };
  const scheduler = new Scheduler(backend, openChat(file.template, model.tokenizer), events);
  for (const [id, request] of requests.entries()) scheduler.add(id, request);
  while (scheduler.busy) await scheduler.advance();
  await scheduler.release();
  return results;
}

async function repliesOfEngine(path, parallel, [first, ...rest]) {
  const engine = await openLlamaEngine(path, { threads: 1, gpu: "off", parallel }, SILENT);
  try {
    const made = engine.complete(first);
    // A busy machine can hold the caller up between two calls. The engine must still see them together.
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    return await Promise.all([made, ...rest.map((request) => engine.complete(request))]);
  } finally {
    await engine.close();
  }
}
const replyOf = ({ raw, logprobs }) => ({ raw, logprobs });

test.each(["gemma3", "lfm2", "qwen35"])(
  "%s shares its prompt and scores alike at any width, and in a unified cache",
  async (name) => {
    const path = await tinyGguf(name);
    const [alone, wide, pooled] = [
      await replies(path, "", 1),
      await replies(path, "", 8),
      await replies(path, "as=cuda", 8),
    ];
    expect(wide.map(replyOf)).toEqual(alone.map(replyOf));
    for (const results of [wide, pooled]) {
      expect(results.reduce((sum, one) => sum + one.evaluatedTokens, 0)).toBeLessThan(2.5 * alone[0].promptTokens);
    }
    // Flash attention rounds in another way.
    const gaps = pooled.flatMap(({ logprobs }, id) =>
      logprobs.map((value, at) => Math.abs(value - alone[id].logprobs[at])),
    );
    expect(Math.max(...gaps)).toBeLessThan(0.2);
  },
);

test("calls made together reach the engine together, and so share their prompt", async () => {
  const results = await repliesOfEngine(await tinyGguf("lfm2"), 8, REQUESTS);
  expect(results.reduce((sum, one) => sum + one.evaluatedTokens, 0)).toBeLessThan(2.5 * results[0].promptTokens);
});

test.each(["gemma3", "qwen35"])("%s is swapped out of a full unified cache and back, with its scores", async (name) => {
  const path = await tinyGguf(name);
  const plan = Array.from({ length: 6 }, () => [{ kind: "forced", text: numbers(30) }, SCORE]).flat();
  const requests = ["A", "B"].map((content) => ({ ...REQUESTS[0], messages: [{ role: "user", content }], plan }));
  const ample = await replies(path, "as=cuda", 2, requests, () => ({ capacity: 2048, total: 2048 }));
  const tight = await replies(path, "as=cuda", 2, requests, () => ({ capacity: 768, total: 768 }));
  expect([ample.restored, tight.restored]).toEqual([0, 1]);
  for (const [id, { logprobs, evaluatedTokens }] of tight.entries()) {
    expect(logprobs).toEqual(ample[id].logprobs.map((value) => expect.closeTo(value, 1)));
    expect(evaluatedTokens).toBeLessThan(1.2 * ample[id].evaluatedTokens);
  }
});

test("seeded draws in the graph are the same at any width", async () => {
  const path = await tinyGguf("qwen3");
  const [alone, wide] = [await replies(path, "picks=graph", 1), await replies(path, "picks=graph", 8)];
  expect(wide.map(replyOf)).toEqual(alone.map(replyOf));
  expect(new Set(wide.map(({ raw }) => raw)).size).toBeGreaterThan(3);
});

test.each(["", "picks=graph"])(
  "a sampled reply with a penalty is the same after it is swapped out, or recomputed (tuning: %s)",
  async (tuning) => {
    const path = await tinyGguf("qwen3");
    const sampling = { temperature: 0.7, topK: 20, topP: 0.8, presencePenalty: 1.5, maxTokens: 60 };
    const requests = [0, 1].map((seed) => ({
      ...REQUESTS[0],
      ...sampling,
      seed,
      messages: [{ role: "user", content: numbers(75) }],
      plan: [{ kind: "generate" }, SCORE],
    }));
    const alone = await replies(path, tuning, 1, requests);
    // The cache has to grow in the middle of both replies.
    expect(alone[0].promptTokens).toSatisfy((tokens) => tokens < 250 && tokens > 206);
    const tight = ({ need }) => ({ capacity: need, total: need });
    const swapped = await replies(path, tuning, 2, requests, tight);
    const recomputed = await replies(path, tuning, 2, requests, tight, { freeBytes: () => 0 });
    expect([alone.restored, swapped.restored, recomputed.restored]).toEqual([0, 2, 0]);
    for (const results of [swapped, recomputed]) expect(results.map(replyOf)).toEqual(alone.map(replyOf));
  },
);

test("a cache that cannot be restored leaves nothing in its slot", async () => {
  await withContext(await tinyGguf("gemma3"), "", async (context) => {
    const score = () => context.evaluate([piece(0, 5, [{ target: 500 }])]);
    const expected = await score();
    await context.evaluate([piece(5, 20)]);
    const saved = context.save(0, 25);
    await context.truncate(0, 0);
    // The sliding-window layers come last.
    expect(context.restore(0, { ...saved, data: saved.data.slice(0, -4) })).toBe(false);
    expect(context.save(0, 0).data.byteLength).toBeLessThan(100);
    expect(await score()).toEqual(expected);
  });
});
