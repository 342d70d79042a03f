// What the runner and the store cost apart from any model: npx tsx scripts/speed/runner.ts
// It needs `npm run build`, the nine pattern datasets and smollm2-135m, which it never loads.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import type { EngineResult } from "../../src/core/engine.ts";
import type { Model } from "../../src/core/model.ts";
import { resolveModel } from "../../src/engines/resolve.ts";
import { run } from "../../src/library/run.ts";
import { packageFile } from "../../src/paths.ts";
import { SILENT } from "../../src/progress.ts";
import { definePatternTask } from "../../src/tasks/pattern/define.ts";

const NINE = "arc-agi,mini-arc,1d-arc,scan,miniscan,cogs,salt,list-functions,raven".split(",");
const METHODS = ["direct", "cot", "react", "tot"];
const REPLY = `{"reasoning": "${"The rule may be to reverse the list. ".repeat(20)}", "answer": "[1, 2]"}`;
const ids = (length: number) => Array.from({ length }, (_, id) => id);

/** A reply of a usual size, 400 tokens in and 200 out, that takes no time. */
const RESULT: EngineResult = {
  ...{ raw: REPLY, text: REPLY, thinking: "", stop: "end", windowFull: false, logprobs: [] },
  ...{ promptTokens: 400, outputTokens: 200, thinkingTokens: 0, evaluatedTokens: 400, reusedTokens: 0 },
  tokens: { promptIds: ids(400), replyIds: ids(200), replyOffsets: ids(200), promptSpans: [] },
};

function instant(model: Model, onCall: () => void = () => {}): Model {
  const complete = async () => {
    onCall();
    return RESULT;
  };
  const engine = { describe: () => ({}), complete, attend: () => Promise.reject(), close: async () => {} };
  return { ...model, open: async () => engine };
}

function medianMs(args: string[], times: number): number {
  const taken = ids(times).map(() => {
    const start = performance.now();
    execFileSync(process.execPath, args, { stdio: "pipe" });
    return performance.now() - start;
  });
  return Math.round(taken.sort((a, b) => a - b)[times >> 1] ?? 0);
}

setFlagsFromString("--expose-gc");
const collect = runInNewContext("gc");
const folder = mkdtempSync(join(tmpdir(), "cotlab-speed-"));
const main = packageFile("dist/cli/main.js");
try {
  console.log(`--help: ${medianMs([main, "--help"], 21)} ms; Node alone: ${medianMs(["-e", ""], 21)} ms`);
  const model = await resolveModel("smollm2-135m", { progress: SILENT });

  const demonstrations = ids(6).map((n) => ({ input: [n, 7, 31, 5], output: [5, 31, 7, n] }));
  const items = ids(25_000).map((n) => ({ demonstrations, input: [n, 1], output: [1, n] }));
  let calls = 0;
  const counted = instant(model, () => {
    if (++calls !== 10_000 && calls !== 100_000) return;
    collect();
    const { heapUsed, rss } = process.memoryUsage();
    console.log(`At ${calls} calls: heap ${Math.round(heapUsed / 1e6)} MB, resident ${Math.round(rss / 1e6)} MB`);
  });
  const tasks = [definePatternTask({ name: "reverse", items })];
  const { summary } = await run({ models: [counted], tasks, methods: METHODS }, { db: join(folder, "calls.db") });
  console.log(`Runner and store: ${((1000 * summary.seconds) / summary.calls_made).toFixed(2)} ms a call`);

  const db = join(folder, "paper.db");
  const whole = await run({ models: [instant(model)], tasks: NINE, methods: METHODS }, { db });
  const again = [main, "run", "--model", "smollm2-135m", "--task", `${NINE}`, "--method", `${METHODS}`, "--db", db];
  console.log(`Resuming ${whole.summary.attempts} finished attempts, table included: ${medianMs(again, 3)} ms`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
