/**
 * Where the llama engine's time goes on one of the benchmark's workloads.
 *
 *   npx tsx scripts/speed/engine-profile.ts [--workload pairs] [--prompts 200] [--max-tokens N] [--parallel N]
 *                                           [--threads N] [--model smollm2-135m] [--gpu off]
 */
import { parseArgs } from "node:util";
import { z } from "zod";
import type { Backend } from "../../src/engines/llama/backend.ts";
import { Scheduler } from "../../src/engines/llama/scheduler.ts";
import { loadHere } from "../bench/in-process.ts";
import { ggufOf } from "../bench/weights.ts";
import { makeWorkload } from "../bench/workloads.ts";

const count = z.coerce.number().int().positive().optional();
const FLAGS = z.object({
  workload: z.enum(["pairs", "sweep", "planning"]).default("pairs"),
  prompts: count.default(200),
  "max-tokens": count,
  parallel: count,
  threads: count,
  model: z.string().default("smollm2-135m"),
  gpu: z.string().optional(),
});
const options = Object.fromEntries(Object.keys(FLAGS.shape).map((name) => [name, { type: "string" } as const]));
const flags = FLAGS.parse(parseArgs({ options }).values);

const work = await makeWorkload(flags.workload, flags.prompts);
const { model: backend, chat } = await loadHere(await ggufOf(flags.model), flags);

/** On one thread CPU time is the same as time, and other programs do not count. */
function now(): number {
  const { user, system } = process.cpuUsage();
  return backend.threads === 1 && backend.gpuLayers() === 0 ? (user + system) / 1e6 : performance.now() / 1e3;
}

const parts = new Map<string, { calls: number; tokens: number; seconds: number }>();
async function timed<Result>(name: string, tokens: number, run: () => Promise<Result>): Promise<Result> {
  const start = now();
  const result = await run();
  const part = parts.get(name) ?? { calls: 0, tokens: 0, seconds: 0 };
  parts.set(name, { calls: part.calls + 1, tokens: part.tokens + tokens, seconds: part.seconds + now() - start });
  return result;
}

let copies = 0;
const watched: Backend = {
  ...backend,
  async openContext(shape) {
    const context = await timed("open a context", 0, () => backend.openContext(shape));
    const copy = context?.copy;
    return (
      context && {
        ...context,
        copy:
          copy &&
          ((from, to) => {
            copies++;
            copy(from, to);
          }),
        evaluate(pieces) {
          const tokens = pieces.reduce((sum, piece) => sum + piece.tokens.length, 0);
          return timed(tokens > pieces.length ? "read prompts" : "generate", tokens, () => context.evaluate(pieces));
        },
      }
    );
  },
};

const scheduler = new Scheduler(watched, chat, {
  started() {},
  finished() {},
  failed: (_, error) => console.error(error.message),
  note: console.error,
});
const start = now();
const settings = { temperature: 0, seed: 0, maxTokens: flags["max-tokens"] ?? work.maxTokens, thinking: true };
for (const [id, messages] of work.prompts.entries())
  scheduler.add(id, { ...settings, messages, plan: [{ kind: "generate" }] });
while (scheduler.busy) await scheduler.advance();
const seconds = now() - start;

const inside = [...parts.values()].reduce((sum, part) => sum + part.seconds, 0);
parts.set("outside llama.cpp", { calls: 0, tokens: 0, seconds: seconds - inside });
console.table(
  Object.fromEntries([...parts].map(([name, part]) => [name, { ...part, seconds: +part.seconds.toFixed(2) }])),
);
console.log(
  `${work.prompts.length} prompts in ${seconds.toFixed(1)} s. The evaluations include ${copies} copies of a sequence.`,
);
