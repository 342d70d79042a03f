/**
 * The time per generated token outside llama.cpp, which is what a fast GPU waits for. The model is small and random,
 * with Qwen's vocabulary of 151,936 tokens. It runs on the CPU, tuned as for CUDA unless `COTLAB_TUNING` is set.
 *
 *   npx tsx scripts/speed/token-overhead.ts [--parallel 64] [--tokens 128]
 */
import { parseArgs } from "node:util";
import type { Segment } from "../../src/core/engine.ts";
import { Scheduler } from "../../src/engines/llama/scheduler.ts";
import { loadHere } from "../bench/in-process.ts";
import { randomModel } from "../bench/random-model.ts";

const { values: flags } = parseArgs({
  options: { parallel: { type: "string", default: "64" }, tokens: { type: "string", default: "128" } },
});
process.env.COTLAB_TUNING ??= "as=cuda";
const [parallel, maxTokens] = [Number(flags.parallel), Number(flags.tokens)];

/** CPU time, so that other programs do not count. With one thread, nothing else runs while llama.cpp does. */
function microseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

const { model, chat, file, runtime } = await loadHere(await randomModel("random-tiny"), {
  gpu: "off",
  parallel,
  threads: 1,
});
const { lib } = runtime;
if (lib === null) throw new Error(`libllama is not in use: ${runtime.withoutLibllama}`);
let inside = 0;
const { decode } = lib;
lib.decode = async (...args) => {
  const start = microseconds();
  await decode(...args);
  inside += microseconds() - start;
};

let tokens = 0;
const scheduler = new Scheduler(model, chat, {
  started() {},
  finished(_, result) {
    tokens += result.outputTokens || maxTokens;
  },
  failed(_, error) {
    throw error;
  },
  note: console.error,
});

async function measure(plan: readonly Segment[], temperature: number): Promise<number> {
  [inside, tokens] = [0, 0];
  const start = microseconds();
  for (let seed = 0; seed < parallel; seed++) {
    const messages = [{ role: "user", content: `Continue from ${seed}.` }] as const;
    scheduler.add(seed, { messages, plan, temperature, seed, maxTokens, thinking: false });
  }
  while (scheduler.busy) await scheduler.advance();
  return (microseconds() - start - inside) / tokens;
}

const CASES: readonly [string, Segment[], number][] = [
  ["greedy", [{ kind: "generate" }], 0],
  ["sampled at 0.7", [{ kind: "generate" }], 0.7],
  ["scored", [{ kind: "score", text: "7".repeat(maxTokens) }], 0],
];
// The first round builds the context and lets the compiler settle.
await measure([{ kind: "generate" }], 0);
console.log(`Outside llama.cpp, ${parallel} at a time, vocabulary ${file.vocabulary}:`);
for (const [name, plan, temperature] of CASES) {
  const outside = await measure(plan, temperature);
  console.log(
    `${name.padEnd(16)}${outside.toFixed(0).padStart(6)} µs a token (and ${(inside / tokens).toFixed(0)} inside)`,
  );
}
