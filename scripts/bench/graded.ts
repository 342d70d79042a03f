/**
 * Times a real, graded run of `direct` and `cot`: in cotlab's engine on its defaults, and through llama-server, which
 * writes every reply to its end or its limit. Both get the same weights, items and limits, and the same reader grades them.
 *
 *   npx tsx scripts/bench/graded.ts [--model smollm3-3b] [--task NAMES] [--limit 6] [--max-tokens 4096]
 *                                   [--slots 4,16] [--flash on] [--stop-loops off] [--prompt-tokens 2048]
 *                                   [--threads N] [--gpu auto] [--keep FOLDER]
 *
 * With `--keep`, a runner that has its result in that folder is not run again, so the turns can be taken one at a time.
 */
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism, tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { z } from "zod";
import { CotlabError } from "../../src/errors.ts";
import { fingerprint } from "../../src/hash.ts";
import { packageFile } from "../../src/paths.ts";
import { describe, withServer } from "./llama-server.ts";
import { openMachine } from "./machine.ts";
import { findLlamaProgram, jsonLinesOf, runProgram } from "./programs.ts";
import { total } from "./types.ts";

const count = z.coerce.number().int().positive();
const FLAGS = z.object({
  model: z.string().default("smollm3-3b"),
  task: z.string().default("list-functions,miniscan,salt,scan"),
  limit: count.default(6),
  "max-tokens": count.default(4096),
  /** The server is timed with each of these counts of slots; `none` times cotlab alone. */
  slots: z.string().default("4,16"),
  flash: z.enum(["on", "off"]).default("on"),
  /** With `on`, cotlab hangs up on the server's loops too, which leaves the engines to compare. */
  "stop-loops": z.enum(["on", "off"]).default("off"),
  /** The room that each of its slots has for a prompt. */
  "prompt-tokens": count.default(2048),
  threads: count.default(availableParallelism()),
  gpu: z.string().default("auto"),
  keep: z.string().optional(),
});
const options = Object.fromEntries(Object.keys(FLAGS.shape).map((name) => [name, { type: "string" } as const]));
const { slots, flash, "stop-loops": stopLoops, keep, ...flags } = FLAGS.parse(parseArgs({ options }).values);

const Attempt = z.object({
  task: z.string(),
  method: z.string(),
  item: z.number(),
  outcome: z.string(),
  output_tokens: z.number().nullable(),
});
const Result = z.object({ seconds: z.number(), attempts: z.array(Attempt) });
type Result = z.infer<typeof Result>;

const scratch = mkdtempSync(join(tmpdir(), "cotlab-bench-"));
const cotlab = (...args: (string | number)[]) =>
  runProgram(process.execPath, [packageFile("dist/cli/main.js"), ...args]);

/** Times `turn` from its start, loading included. It calls `run` with the flags that choose the model. */
async function resultOf(runner: string, turn: (run: typeof cotlab) => Promise<unknown>): Promise<Result> {
  const name = fingerprint([runner, flags]);
  const [kept, db] = [join(keep ?? scratch, `${name}.json`), join(scratch, `${name}.db`)];
  if (existsSync(kept)) return Result.parse(JSON.parse(readFileSync(kept, "utf8")));
  const work = ["--task", flags.task, "--method", "direct,cot", "--limit", flags.limit, "--thinking", "off"];
  const start = performance.now();
  await turn((...model) => cotlab("run", ...work, "--max-tokens", flags["max-tokens"], "--db", db, ...model));
  const seconds = (performance.now() - start) / 1000;
  const result = Result.parse({ seconds, attempts: jsonLinesOf((await cotlab("export", "--db", db)).stdout) });
  mkdirSync(keep ?? scratch, { recursive: true });
  writeFileSync(kept, JSON.stringify(result));
  return result;
}

function row({ seconds, attempts }: Result, ours: Result) {
  const gradeOf = ({ task, method, item, outcome }: Result["attempts"][number]) =>
    `${task} ${method} ${item} ${outcome === "correct"}`;
  const ourGrades = new Set(ours.attempts.map(gradeOf));
  return {
    seconds: Math.round(seconds),
    ratio: Number((seconds / ours.seconds).toFixed(2)),
    generated: total(attempts.map((attempt) => attempt.output_tokens ?? 0)),
    correct: attempts.filter(({ outcome }) => outcome === "correct").length,
    "graded as in cotlab": `${attempts.filter((attempt) => ourGrades.has(gradeOf(attempt))).length} of ${attempts.length}`,
  };
}

try {
  const machine = await openMachine(flags, scratch);
  const ours = await resultOf("cotlab", (run) =>
    run("--model", flags.model, "--threads", flags.threads, "--gpu", machine.gpu),
  );
  const rows = new Map([["cotlab", row(ours, ours)]]);
  for (const width of slots === "none" ? [] : z.array(count).parse(slots.split(","))) {
    const found = findLlamaProgram(machine, "llama-server", "LLAMA_SERVER");
    if ("missing" in found) throw new CotlabError(`llama-server is missing: ${found.missing}.`);
    if (found.warning !== undefined) console.log(`warning: ${found.warning}.`);
    const setting = { slots: width, flash, more: [] };
    const runner = `llama-server ${describe(setting)}${stopLoops === "on" ? ", loops stopped" : ""}`;
    const theirs = await resultOf(runner, (run) =>
      withServer(found.program, machine, setting, flags["prompt-tokens"] + flags["max-tokens"], (address) =>
        run("--model", `${address}/v1`, "--parallel", width, "--stop-loops", stopLoops),
      ),
    );
    rows.set(runner, row(theirs, ours));
  }
  console.table(Object.fromEntries(rows));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
