import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it } from "vitest";
import { committed, until } from "../../scripts/faults/processes.ts";
import { packageFile } from "../../src/paths.ts";
import { cli, jsonLines, scratch, startCli } from "../support/cli.ts";
import { command } from "../support/in-process.ts";
import { realModelPath } from "../support/real-model.ts";
import { describeShared, oracle } from "../support/shared.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";

const MODEL = ["--model", "smollm2-135m", "--threads", "1"];

beforeAll(() => realModelPath());

it("runs the demo's grid, evaluates a shared prefix once, and then has nothing left to do", async () => {
  const cwd = scratch();
  const args = ["demo", ...MODEL, "--limit", "2", "--max-tokens", "24", "--json"];
  const first = await cli(args, { cwd });
  expect(first.stderr).toMatch(/only shows the machinery.*cotlab run --model qwen2.5-7b/s);
  const { cells, summary } = JSON.parse(first.stdout);
  expect(cells).toMatchObject([
    { model: "smollm2-135m", task: "easy-sums", method: "direct", n: 2, error: 0 },
    { method: "cot", n: 2, error: 0 },
  ]);
  // A lower limit reuses no call, and the run has stored the rates that spare a trial.
  const plan = JSON.parse((await command([...args, "--max-tokens", "23", "--dry-run"], { cwd })).stdout).models[0];
  expect(plan).toMatchObject({ calls: summary.calls_made, overflows: 0, rates_from: "stored" });
  expect(summary.tokens_reused).toBeGreaterThan(0.25 * plan.prompt_tokens);

  // That is no address, so any use of the hub would fail.
  const again = JSON.parse((await cli(args, { cwd, env: { HF_ENDPOINT: "offline" } })).stdout);
  expect(again.summary).toMatchObject({ attempts_made: 0, tokens_evaluated: 0 });
  expect(again.cells).toEqual(cells);
});

it("times a model in a trial where no rates are stored", async () => {
  const grid = ["--task", "easy-lists", "--method", "direct", "--parallel", "1", "--threads", "1"];
  const { stdout } = await command(["run", "--model", await tinyGguf("gemma2"), ...grid, "--dry-run", "--json"]);
  expect(JSON.parse(stdout).models).toMatchObject([{ rates_from: "trial", seconds: expect.any(Number) }]);
});

it("stops on Ctrl-C with exit code 130 and says how to resume", async () => {
  const cwd = scratch();
  const { child, done } = startCli(
    [
      "run",
      "--model",
      await tinyGguf("gemma2", { wholeVocabulary: true }),
      "--task",
      "easy-lists",
      "--method",
      "direct",
      "--parallel",
      "1",
      "--max-tokens",
      "64",
      "--threads",
      "1",
    ],
    { cwd },
  );
  await until({ child }, () => committed(join(cwd, "results.db"), "SELECT id FROM attempts").length > 0);
  child.kill("SIGINT");
  const { code, stderr } = await done;
  expect([code, stderr]).toEqual([130, expect.stringContaining("run the same command again to resume")]);
  const rows = jsonLines((await cli(["export"], { cwd })).stdout);
  expect(rows.filter(({ outcome }) => outcome === "error")).toEqual([]);
});

it("runs the library's example", async () => {
  const args = [
    "--import",
    import.meta.resolve("tsx"),
    packageFile("examples/own-task-and-method.ts"),
    await tinyGguf("gemma2"),
  ];
  const printed = execFileSync(process.execPath, args, { cwd: scratch(), encoding: "utf8" });
  expect(printed).toMatch(/say-twice.*direct.*rule-first/s);
});

describeShared("generate", () => {
  it("prints the reference's tokens, in order, and overflow for what does not fit", async () => {
    const clear = oracle("smollm2-135m.jsonl")
      .filter(({ margins }) => margins?.length < 48 && Math.min(...margins) > 0.5)
      .slice(0, 2);
    expect(clear).toHaveLength(2);
    const file = join(scratch(), "in.jsonl");
    const long = { messages: [{ role: "user", content: "word ".repeat(9000) }] };
    writeFileSync(file, [long, ...clear, clear[0]].map(({ messages }) => JSON.stringify({ messages })).join("\n"));
    const [overflow, ...rows] = jsonLines((await cli(["generate", ...MODEL, "--max-tokens", "48", file])).stdout);
    expect(overflow).toMatchObject({ stop: "overflow", reply: "", reply_ids: [] });
    expect(rows).toMatchObject(
      [...clear, clear[0]].map(({ prompt_ids, reply_ids, reply }) => ({ prompt_ids, reply_ids, reply, stop: "end" })),
    );
  });
});
