/**
 * The time per generated token outside llama.cpp, which is what a fast GPU waits for. The model is a small random qwen2
 * with the real vocabulary of 151,936 tokens.
 *
 *   npx tsx scripts/speed/token-overhead.ts [--parallel 64] [--tokens 48]
 */
import { parseArgs } from "node:util";
import type { Segment } from "../../src/core/engine.ts";
import { openChat } from "../../src/engines/chat.ts";
import type { Libllama } from "../../src/engines/llama/libllama.ts";
import { loadBackend } from "../../src/engines/llama/load.ts";
import { readModelFile } from "../../src/engines/llama/model-file.ts";
import { placeModel } from "../../src/engines/llama/resources.ts";
import { openRuntime } from "../../src/engines/llama/runtime.ts";
import { Scheduler } from "../../src/engines/llama/scheduler.ts";
import { tinyGguf } from "../../tests/support/tiny-gguf.ts";

const { values: flags } = parseArgs({
  options: { parallel: { type: "string", default: "64" }, tokens: { type: "string", default: "48" } },
});
const [parallel, maxTokens] = [Number(flags.parallel), Number(flags.tokens)];

/** CPU time, so that other programs do not count. With one thread, nothing else runs while llama.cpp does. */
function microseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

const runtime = await openRuntime("off");
const { lib } = runtime;
if (lib === null) throw new Error(`libllama is not in use: ${runtime.withoutLibllama}`);
let inside = 0;
const timed: Libllama = {
  ...lib,
  async decode(context, pieces) {
    const start = microseconds();
    await lib.decode(context, pieces);
    inside += microseconds() - start;
  },
};

const file = await readModelFile(await tinyGguf("qwen2"), runtime.llama);
const { threads, gpuLayers, resources } = await placeModel(runtime.llama, file, { parallel, threads: 1 });
const { backend } = await loadBackend({ ...runtime, lib: timed }, file, { ...resources, threads, gpuLayers });
let tokens = 0;
const scheduler = new Scheduler(backend, openChat(file.template, backend.tokenizer), resources, {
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
  console.log(`${name.padEnd(16)}${(await measure(plan, temperature)).toFixed(0).padStart(6)} µs a token`);
}
