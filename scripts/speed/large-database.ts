/** A made-up database with the shape of the whole first paper, for timing reports. Its results mean nothing. */
import { GRADER_VERSION } from "../../src/core/task.ts";
import { fingerprint } from "../../src/hash.ts";
import { seeded } from "../../src/random.ts";
import { addCondition, addModel } from "../../src/store/conditions.ts";
import { openStore, type Store } from "../../src/store/store.ts";

/** Name, items, and items in a cluster. */
const TASKS = [
  ["arc-agi", 835, 1],
  ["mini-arc", 149, 1],
  ["1d-arc", 901, 1],
  ["scan", 1000, 1],
  ["miniscan", 1000, 10],
  ["cogs", 1000, 1],
  ["salt", 1200, 1],
  ["list-functions", 1250, 5],
  ["raven", 1259, 1],
] as const;
const METHODS = ["direct", "cot", "react", "tot"];
const WORDS = "the output grid keeps each row and moves every coloured cell one step to the right so list".split(" ");

function addTask(store: Store, runId: string, model: string, [task, size, perCluster]: (typeof TASKS)[number]): void {
  const random = seeded(model, task);
  const skill = 0.1 + 0.5 * random.float();
  const conditions = METHODS.map((method) => {
    const id = addCondition(store.db, {
      key: fingerprint([model, task, method]),
      modelFingerprint: fingerprint(model),
      judgeFingerprint: null,
      thinking: false,
      task,
      taskSpec: task,
      family: "pattern",
      taskTraits: { baseline: "direct" },
      methodTraits: {},
      ...{ arm: null, baselineArm: null, pooled: [] },
      dataFingerprint: fingerprint(task),
      taskSize: size,
      method,
      settings: {},
      shots: null,
      replyFormat: "free",
    });
    store.plan(id, Array(size).keys());
    return id;
  });
  const text = Array.from({ length: 2000 }, () => random.pick(WORDS)).join(" ");
  let difficulty = 0;
  // Item by item, as a run writes them.
  for (let item = 0; item < size; item++) {
    if (item % perCluster === 0) difficulty = random.float();
    conditions.forEach((id, at) => {
      // Small gaps are the slow case: a large one needs no resampling.
      const right = (difficulty + random.float()) / 2 < skill - 0.003 * at;
      const cutOff = at > 0 && random.float() < 0.01;
      const length = at === 0 ? 20 : random.int(300, 1500);
      const start = random.int(0, text.length - length);
      store.attemptTable.put(id, {
        item,
        cluster: perCluster > 1 ? `rule ${Math.floor(item / perCluster)}` : null,
        shots: 3,
        outcome: cutOff ? "cut-off" : right ? "correct" : "wrong",
        score: Number(right && !cutOff),
        promptTokens: random.int(200, 900),
        outputTokens: Math.round(length / 4),
        thinkingTokens: 0,
        calls: 1,
        distance: 60 + Math.round(length / 4),
        answerLogprob: at === 0 ? -10 * random.float() : null,
        looped: cutOff,
        details: null,
        ...{ strict: null, extracted: false, columns: null, graderVersion: GRADER_VERSION },
        answer: cutOff ? null : right ? "[1, 2]" : "[2, 1]",
        expected: "[1, 2]",
        reply: text.slice(start, start + length),
        cutOff,
        notes: null,
        error: null,
        runId,
        finalCallId: null,
        fullWindow: null,
        links: [],
      });
    });
  }
}

/** Each model has 34,376 attempts, so the default is 515,640. It stores replies but no calls. */
export function buildLargeDatabase(path: string, models = 15): void {
  const store = openStore(path);
  const runId = store.runTable.start({ tasks: TASKS.map(([task]) => task), methods: METHODS }, {});
  for (let number = 1; number <= models; number++) {
    const name = `model-${number}`;
    store.write(() => {
      addModel(store.db, { fingerprint: fingerprint(name), label: name, name, quant: "q4_k_m", backend: "llama" });
      for (const task of TASKS) addTask(store, runId, name, task);
    });
  }
  store.runTable.end(runId, {});
  store.close();
}
