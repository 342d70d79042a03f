/** Fills a database, through the real runner, with results for every section of the report. */

import { labelIndex } from "../../../src/core/attention.ts";
import { createReducer } from "../../../src/engines/attention/reducer.ts";
import { CallError } from "../../../src/errors.ts";
import { REGISTRY } from "../../../src/library/registry.ts";
import { run } from "../../../src/library/run.ts";
import { seeded } from "../../../src/random.ts";
import { findNames } from "../../../src/runner/names.ts";
import { scriptedModel } from "../../support/scripted-model.ts";
import { referenceTrace } from "../../support/styles.ts";

/** Each message's spans label its words. The weights are made up, and fade with distance in half of the heads. */
export function scriptedAttention({ messages, reply, replySpans, queries }) {
  const words = (content, spans, otherwise) =>
    [...content.matchAll(/\s*\S{1,12}|\s+$/g)].map(({ 0: piece, index }) => ({
      piece,
      label: spans.find(({ start, end }) => index < end && index + piece.length > start)?.label ?? otherwise,
    }));
  const prompt = messages.flatMap(({ content, spans = [] }) => words(content, spans, "instructions"));
  const tokens = [{ piece: "<s>", label: "first_token" }, ...prompt, ...words(reply, replySpans, "commentary")];
  const [promptTokens, keys, heads] = [prompt.length + 1, tokens.length, 3];
  const labels = Uint8Array.from(tokens, ({ label }) => labelIndex(label));
  const pieces = tokens.map(({ piece }) => piece);
  const reducer = createReducer({ pieces, labels, promptTokens, queries });
  for (let layer = 0; layer < 4; layer++) {
    const weights = new Float32Array(heads * (keys - promptTokens) * keys);
    for (let row = 0; row < heads * (keys - promptTokens); row++) {
      const query = promptTokens + (row % (keys - promptTokens));
      const fade = ((Math.floor(row / (keys - promptTokens)) + layer) % 3) / 40;
      let sum = 0;
      for (let key = 1; key <= query; key++) {
        weights[row * keys + key] = pieces[key].length / (1 + fade * (query - key));
        sum += weights[row * keys + key];
      }
      for (let key = 1; key <= query; key++) weights[row * keys + key] *= 0.65 / sum;
      weights[row * keys] = 0.35;
    }
    reducer.add({ layer, firstQuery: promptTokens, queries: keys - promptTokens, keys, heads, weights });
  }
  return reducer.finish();
}

const SKILL = { direct: 0.7, infer: 0.52, execute: 0.85, frontload: 0.6, "aot-plus": 0.75 };

function patternReply({ task, method, item }, right, luck) {
  if (method === "infer") return JSON.stringify({ reasoning: "Compare.", pattern: right ? "RIGHT RULE" : "A guess." });
  if (!right && method !== "direct" && luck > 0.93) return "I am not sure what the pattern is.";
  if (!right && method === "cot" && luck > 0.86)
    return { text: `{"reasoning": "${"Again. ".repeat(60)}`, stop: "length" };
  const answer = right
    ? item.expected
    : item.expected.replace(/\d/, (digit) => (Number(digit) + 1) % 10).replace(/[a-z]/i, "z$&");
  const leak = luck < 0.2 ? ` It is ${answer}` : "";
  const reasoning = `Each output of ${task.name} follows from its input by one rule, which I apply to the new input.${leak}`;
  const fields = /^direct|^frontload|in-prompt/.test(method) ? { answer } : { reasoning, answer };
  const text = method.endsWith(":forced") ? ` ${JSON.stringify(answer)}}` : JSON.stringify(fields, null, 2);
  return { text, logprob: -2 - 2 * luck - Number(method.split(":")[1] ?? 0) / (method.startsWith("son") ? 2 : 150) };
}

/** A solver's reply. A wrong one lacks the first step of its plan and one step of its search. */
async function planReply({ task, method, item, context }, right, luck) {
  const plan = item.expected
    .split("\n")
    .slice(right ? 0 : 1)
    .join("\n");
  if (!method.startsWith("aot")) return plan;
  const { content, spans } = await referenceTrace(task, item, method, { ...context, exampleSeed: 0 });
  if (right) return content;
  const steps = spans.filter(({ label }) => label === "steps");
  const { start, end } = steps[Math.floor(luck * luck * steps.length)];
  const answer = spans.findLast(({ label }) => label === "answer");
  return content.slice(0, start) + content.slice(end, answer.start) + plan;
}

/**
 * Runs `grids` with a model for each of `models` (fields of a scripted model). An item has one difficulty for every
 * method, so outcomes are correlated as real ones are. `reply(call)` may replace any reply.
 */
export async function runMadeUp({ db, data, grids, models = [{}], reply = () => undefined, ...rest }) {
  const itemOf = new WeakMap();
  const asked = new Map();
  const keyOf = ({ messages, plan = [] }) => JSON.stringify([messages, plan.some(({ kind }) => kind === "forced")]);
  const watchedTask = (task) => ({
    ...task,
    async load(...args) {
      const items = await task.load(...args);
      for (const item of items) itemOf.set(item.problem, item);
      return items;
    },
  });
  const watchedMethod = (method) => ({
    ...method,
    run: (context) =>
      method.run({
        ...context,
        ask(request) {
          const call = { task: context.task, method: method.name, item: itemOf.get(context.problem), context };
          if (!asked.has(keyOf(request))) asked.set(keyOf(request), { ...call, judge: request.role === "judge" });
          return context.ask(request);
        },
      }),
  });
  const script = (model) => async (request) => {
    const call = asked.get(keyOf(request));
    if (!call) return `{"verdict": "${request.prompt.includes("RIGHT RULE") ? "correct" : "incorrect"}"}`;
    if (call.judge)
      return (
        request.messages
          .at(-1)
          .content.split("\n")
          .find((line) => line.includes("Each output")) ?? ""
      );
    const { task, method, item } = call;
    const luck = seeded(model, task.name, method, item.id, item.shots ?? 0).float();
    const difficulty = 0.6 * seeded(task.name, item.id).float() + 0.4 * seeded(luck).float();
    const skill = (SKILL[method] ?? 0.5) + 0.2 * (seeded(model, task.name).float() - 0.7);
    const right = difficulty < skill + (method === "direct" ? 0.01 : -0.005) * ((item.shots ?? 5) - 5);
    const given = reply({ ...call, model, right });
    if (given instanceof Error) throw new CallError(given.message);
    return given ?? (task.family === "pattern" ? patternReply : planReply)(call, right, luck);
  };
  const names = await findNames(grids, REGISTRY);
  return run(
    {
      ...rest,
      maxTokens: 100_000,
      models: models.map((fields) =>
        scriptedModel(script(fields.label ?? fields.name ?? ""), {
          attend: async (request) => scriptedAttention(request),
          ...fields,
        }),
      ),
      grids: grids.map(({ tasks, methods, ...grid }) => ({
        ...grid,
        tasks: tasks.map((task) => watchedTask(names.task(task))),
        methods: methods.map((method) => watchedMethod(names.method(method, tasks[0]))),
      })),
    },
    { db, data },
  );
}

const DUMMIES = ["sonnets:1:forced", "sonnets:4:forced", "countdown:50:in-prompt", "countdown:400:in-prompt"];

/** `models` should hold two versions of a model of the papers, for the sections that compare with those. */
export async function fillEverySection({ limit, ...given }) {
  const grids = [
    { tasks: ["mini-arc", "cogs", "miniscan"], methods: ["direct", "cot", "react"] },
    { tasks: ["mini-arc"], methods: [...DUMMIES, "frontload"] },
    { tasks: ["cogs"], methods: ["direct", "cot"], shots: [3, 15] },
    { tasks: ["miniscan"], methods: ["infer", "execute", "infer-execute"] },
    { tasks: ["blocksworld"], methods: ["cot", "aot", "aot-plus"] },
  ];
  await runMadeUp({ ...given, grids, limit });
  const measured = { ...given, models: given.models.slice(0, 1), limit: 3 };
  await runMadeUp({
    ...measured,
    attention: "own",
    grids: [{ tasks: ["mini-arc"], methods: ["direct", "cot", DUMMIES[1]] }],
  });
  await runMadeUp({
    ...measured,
    attention: "reference",
    grids: [{ tasks: ["blocksworld"], methods: ["aot", "aot-m"] }],
  });
}
