import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { beforeAll, describe, expect, it, vi } from "vitest";
import { commandReference } from "../../scripts/command-reference.ts";
import { describeProgress, terminalProgress } from "../../src/cli/progress.ts";
import { packageFile } from "../../src/paths.ts";
import { cli, jsonLines, scratch } from "../support/cli.ts";
import { command } from "../support/in-process.ts";
import { runScripted } from "../support/scripted.ts";

const HOSTILE = '=HYPERLINK("x")\n\u001b[2J\u009b31m, "quoted"';
const RUN = ["run", "--model", "smollm2-135m", "--task", "easy-lists", "--method", "direct"];

function file(name, lines) {
  const path = join(scratch(), name);
  writeFileSync(path, lines.map((line) => (typeof line === "string" ? line : JSON.stringify(line))).join("\n"));
  return path;
}

it.each([
  [["frobnicate"], 2, /unknown command/],
  [["run", "--task", "easy-lists"], 2, /--model and --method/],
  [[...RUN, "--limit", "0"], 2, /1 or more/],
  [[...RUN, "--shard", "0/2"], 2, /from 1 to n/],
  [[...RUN, "--set", "samples"], 2, /name=number/],
  [[...RUN, "--method", "aot-plus"], 2, /aot-plus does not suit easy-lists/],
  [["run", "--model", "qwen2.5-7c", "--task", "easy-lists", "--method", "cot"], 2, /Did you mean "qwen2.5-7b"/],
  [["reproduce", "curse-mian"], 2, /Did you mean "curse-main"/],
  [["export"], 1, /does not exist. Run `cotlab demo`/],
  [["rescore"], 1, /does not exist/],
  [["merge", "none.db"], 1, /none.db does not exist/],
  [["generate", "--model", "smollm2-135m", "none.jsonl"], 2, /no file none.jsonl/],
])("%j exits %i with a short error, and leaves no database", async (args, exit, message) => {
  const cwd = scratch();
  const { code, stdout, stderr } = await command(args, { cwd });
  expect(stderr).toMatch(message);
  expect(stderr.trim().split("\n").length).toBeLessThanOrEqual(2);
  expect([code, stdout, existsSync(join(cwd, "results.db"))]).toEqual([exit, "", false]);
});

it.each([
  [["--version"], 0],
  [["export"], 1],
  [["frobnicate"], 2],
])("the built command's process gives %j the same output, and exit code %i", async (args, code) => {
  const cwd = scratch();
  expect(await cli(args, { cwd })).toEqual({ ...(await command(args, { cwd })), code, signal: null });
});

describe("over stored results", () => {
  let db;
  let requests;
  beforeAll(async () => {
    const script = ({ prompt }) =>
      prompt.includes("reasoning") ? { thinking: "hmm", text: HOSTILE } : '{"answer": [9]}';
    ({ db, requests } = await runScripted({ script, task: "easy-lists", methods: ["direct", "cot"], items: [3, 17] }));
  });

  it("export gives the same rows as JSON and as CSV, where a formula stays text", async () => {
    const json = await command(["export", "--db", db]);
    const rows = jsonLines(json.stdout);
    expect(Object.keys(rows[0]).slice(0, 15).join(" ")).toBe(
      "model task item method variant shots outcome score answer expected reply prompt_tokens output_tokens calls distance",
    );
    expect(rows.map(({ method, item, outcome, thinking }) => [method, item, outcome, thinking])).toEqual([
      ["cot", 3, "unparsed", "hmm"],
      ["cot", 17, "unparsed", "hmm"],
      ["direct", 3, "wrong", ""],
      ["direct", 17, "wrong", ""],
    ]);
    expect(rows[0].reply).toBe(HOSTILE);
    const csv = await command(["export", "--db", db, "--format", "csv", "--method", "cot"]);
    expect(parse(csv.stdout, { columns: true }).map(({ item, reply }) => [item, reply.slice(0, 4)])).toEqual([
      ["3", "'=HY"],
      ["17", "'=HY"],
    ]);
    for (const escapeCode of ["\u001b", "\u009b"]) expect(json.stdout + csv.stdout).not.toContain(escapeCode);
  });

  it("export never overwrites a database, and says what a filter could match", async () => {
    expect(await command(["export", "--db", db, "-o", db])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("would overwrite"),
    });
    const { code, stderr } = await command(["export", "--db", db, "--task", "cogs"]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("tasks easy-lists")]);
  });

  it("show puts the methods side by side, with escapes spelled out", async () => {
    const { stdout } = await command(["show", "--db", db, "--item", "17"]);
    expect(stdout).toMatch(/── direct ── +│ ── cot ──/);
    expect(stdout).toContain("\\x1b[2J");
    expect(stdout).not.toContain("\u001b");
    expect((await command(["show", "--db", db, "--item", "4"])).stderr).toMatch(/has not been run.*These have: 3, 17/s);
  });

  it("prompt shows exactly what the model was sent", async () => {
    const { stdout } = await command(["prompt", "--task", "easy-lists", "--method", "cot", "--item", "3", "--json"]);
    const { messages, expected } = JSON.parse(stdout);
    const sent = requests.map((request) => request.messages.map(({ role, content }) => ({ role, content })));
    expect(sent).toContainEqual(messages);
    expect(expected).toBe(jsonLines((await command(["export", "--db", db])).stdout)[0].expected);
  });

  it("rescore changes nothing that today's grader graded", async () => {
    const { code, stdout } = await command(["rescore", "--db", db, "--json"]);
    expect([code, JSON.parse(stdout)]).toEqual([0, { graded: 4, changed: 0, skipped: [] }]);
  });
});

describe("grade", () => {
  it("grades in order, and takes no answer from thinking", async () => {
    const { expected } = JSON.parse(
      (await command(["prompt", "--task", "easy-lists", "--method", "cot", "--json"])).stdout,
    );
    const right = JSON.stringify({ answer: expected });
    const replies = [
      right,
      `<think>${right}</think>I cannot tell.`,
      `${right}</think>Answer: [777]`,
      `<think>${right}`,
    ];
    const rows = [...replies.map((reply) => ({ item: 0, reply })), "", { item: "0", reply: "[1,", stop: "length" }];
    const { stdout } = await command(["grade", "--task", "easy-lists", file("replies.jsonl", rows)]);
    expect(jsonLines(stdout).map(({ item, outcome, answer, score }) => [item, outcome, answer, score])).toEqual([
      [0, "correct", expected, 1],
      [0, "unparsed", null, 0],
      [0, "wrong", "[777]", 0],
      [0, "cut-off", null, 0],
      [0, "cut-off", null, 0],
    ]);
  });

  it.each([
    ['{"item": 0, "reply": ', /line 2: .*JSON/s],
    [{ item: 0 }, /line 2: reply/],
    [{ item: 99_999, reply: "" }, /line 2: easy-lists has no item 99999/],
  ])("names the line of a bad row before it prints anything (%#)", async (row, message) => {
    const { code, stdout, stderr } = await command([
      "grade",
      "--task",
      "easy-lists",
      file("bad.jsonl", [{ item: 0, reply: "" }, row]),
    ]);
    expect([code, stdout, stderr]).toEqual([1, "", expect.stringMatching(message)]);
  });
});

it("lists the presets", async () => {
  const names = JSON.parse((await command(["reproduce", "--json"])).stdout).map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["curse-main", "curse-stages", "aot-main", "aot-attention"]));
});

it("gives progress a rate and the time left", () => {
  expect(describeProgress("attempts", 30, 930, 30, 60)).toBe("30/930 attempts, 30.0/min, 30m left");
  expect(describeProgress("bytes", 6e9, 8e9, 1e9, 10)).toBe("6 GB of 8 GB, 100 MB/s, 20s left");
});

it("counts an estimate down between updates, and shows none once it has run out", () => {
  vi.useFakeTimers({ toFake: ["performance", "setInterval", "clearInterval"] });
  const lines = [];
  const write = vi.spyOn(process.stderr, "write").mockImplementation((line) => lines.push(line.trim()));
  const bar = terminalProgress().bar("model", 10, "attempts");
  bar.update(0);
  bar.update(8, undefined, { total: 10, msLeft: 30_000 });
  vi.advanceTimersByTime(20_000);
  vi.advanceTimersByTime(19_000);
  bar.stop();
  write.mockRestore();
  vi.useRealTimers();
  expect(lines).toEqual(["model: 8/10 attempts, 24.0/min, 10s left", "model: 8/10 attempts, 12.3/min"]);
});

it("counts the model's tokens for each bar, whether or not an attempt has ended", () => {
  const lines = [];
  const write = vi.spyOn(process.stderr, "write").mockImplementation((line) => lines.push(line.trim()));
  const progress = terminalProgress();
  for (const done of [0, 1]) {
    const bar = progress.bar("model", 120, "attempts");
    progress.onTokensProcessed(400);
    progress.onTokensProcessed(27);
    bar.update(done);
    bar.stop();
  }
  write.mockRestore();
  expect(lines).toEqual(["model: 0/120 attempts, 427 tokens processed", "model: 1/120 attempts, 427 tokens processed"]);
});

it("has a current command reference (npx tsx scripts/command-reference.ts)", () => {
  expect(readFileSync(packageFile("docs/commands.md"), "utf8")).toBe(commandReference());
});
