/** A week of runs, through the command and a mock server. */

import { execFileSync } from "node:child_process";
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, it } from "vitest";
import { writeOutputFile } from "../../src/cli/output-file.ts";
import { rescore, results } from "../../src/index.ts";
import { packageFile } from "../../src/paths.ts";
import { withoutSecrets } from "../../src/secrets.ts";
import { merge } from "../../src/store/merge.ts";
import { progressOfRuns } from "../../src/store/progress.ts";
import { withStore } from "../../src/store/store.ts";
import { mockChatServer } from "../support/chat-server.ts";
import { cli, scratch, startCli } from "../support/cli.ts";
import { inProcess } from "../support/in-process.ts";
import { runScripted } from "../support/scripted.ts";

const PLURALS = "input,output\ncat,cats\ndog,dogs\nhen,hens\n";
const script = () => '{"answer": "cats"}';
const rowsOf = (db, filter) => [...results({ db, filter })];

function fileIn(folder, name, text) {
  mkdirSync(join(folder, name, ".."), { recursive: true });
  writeFileSync(join(folder, name), text);
  return join(folder, name);
}

it("lists a stopped run of a module, resumes it from elsewhere, and hides it", async () => {
  const cwd = scratch();
  const db = join(cwd, "results.db");
  fileIn(cwd, "plurals.csv", PLURALS);
  fileIn(
    cwd,
    "mine.mjs",
    `import { defineMethod, userMessage } from "cotlab";
    export default defineMethod({ name: "mine", run: ({ ask, question }) => ask({ messages: [userMessage(question.whole, "Mine.")] }) });`,
  );
  const stalled = {};
  const reached = new Promise((resolve) => Object.assign(stalled, { resolve }));
  let stall = true;
  const server = await mockChatServer(({ messages }) => {
    if (!stall || !messages.at(-1).content.endsWith("Mine.")) return script();
    stalled.resolve();
    return new Promise(() => {});
  });
  const args = ["run", "--model", server.address, "--task", "plurals.csv", "--method", "./mine.mjs"];
  const first = startCli(args, { cwd });
  await Promise.race([reached, first.done]);
  const stateOf = async () => (await withStore(db, { readonly: true }, progressOfRuns)).map(({ state }) => state);
  expect(await stateOf(), first.output.stderr).toEqual(["running"]);
  first.child.kill("SIGINT");
  await first.done;

  const [run] = JSON.parse((await inProcess("runs --json --db", db)).stdout);
  expect(run).toMatchObject({ command: `cotlab ${args.join(" ")}`, state: "stopped", attempts: 3, left: 3 });
  stall = false;
  const resumed = await cli(["runs", "resume", run.id.slice(0, 6), "--db", db]);
  expect(resumed.stdout, resumed.stderr).toMatch(/mine +1\/3/);
  expect(await stateOf()).toEqual(["finished"]);

  expect((await inProcess("runs hide --db", db, run.id)).code).toBe(0);
  expect([rowsOf(db).length, rowsOf(db, { runs: [run.id] }).length]).toEqual([0, 3]);
  rmSync(join(cwd, "mine.mjs"));
  expect(await rescore({ db, filter: { runs: [run.id] } })).toEqual({ graded: 3, changed: 0, skipped: [] });
});

it("hides only what no other run asked for, until it is asked for again", async () => {
  const ask = (more) => runScripted({ script, task: "easy-lists", methods: ["direct", "cot"], items: [0, 1], ...more });
  const { db } = await ask({ methods: ["direct"], items: [0] });
  const { filter } = await ask({ db });
  await withStore(db, {}, (store) => store.runTable.setHidden(filter.runs[0], true));
  expect(rowsOf(db)).toMatchObject([{ method: "direct", item: 0 }]);
  const merged = join(scratch(), "merged.db");
  await merge(merged, [db]);
  expect(rowsOf(merged)).toEqual(rowsOf(db));
  expect((await ask({ db })).summary.calls_made).toBe(0);
  expect(rowsOf(db)).toHaveLength(4);
});

it("says so when another run is working on the same conditions", async () => {
  const notes = [];
  const progress = { note: (note) => notes.push(note), bar: () => ({ update() {}, stop() {} }) };
  const experiment = { db: join(scratch(), "both.db"), task: "easy-lists", method: "direct", items: [0] };
  await runScripted({
    ...experiment,
    script: () => runScripted({ ...experiment, script, options: { progress } }).then(script),
  });
  expect(notes.join()).toMatch(/is working on the same conditions/);
});

it("stores no secret of a server's address with a command", () => {
  expect(["--model", "http://me:p@ss@host/v1?key=1#m", "--model=https://h/v1?k", "a?b@c"].map(withoutSecrets)).toEqual([
    ...["--model", "http://[hidden]@host/v1?[hidden]#m", "--model=https://h/v1?[hidden]", "a?b@c"],
  ]);
});

describe("a user's data file", () => {
  it("is the plain row once corrected, with every older result set aside and still rescorable", async () => {
    const task = fileIn(scratch(), "plurals.csv", PLURALS.replace("hens", "henz"));
    const { db } = await runScripted({ script, task, methods: ["direct", "cot"] });
    writeFileSync(task, PLURALS);
    await runScripted({ script, task, method: "direct", db });
    expect(rowsOf(db).map(({ method, variant, expected }) => [method, variant, expected])).toEqual(
      ["cats", "dogs", "hens"].map((expected) => ["direct", "", expected]),
    );
    const filter = { oldRevisions: true };
    expect(rowsOf(db, filter).filter(({ variant }) => variant === "revision=1")).toHaveLength(6);
    expect(await rescore({ db, filter })).toEqual({ graded: 9, changed: 0, skipped: [] });
  });

  it("is another task than a file of the same name elsewhere", async () => {
    const folder = scratch();
    const tasks = [fileIn(folder, "a/test.csv", PLURALS), fileIn(folder, "b/test.csv", `${PLURALS}ox,oxen\n`)];
    const { db } = await runScripted({ script, tasks, method: "direct" });
    await runScripted({ script, tasks: tasks.toReversed(), method: "cot", db });
    const count = (task) => rowsOf(db, { tasks: [task] }).length;
    expect([count("test.csv"), count("b/test.csv")]).toEqual([6, 8]);
  });

  it("is not needed to rescore, and a bad path in its copy is not followed", async () => {
    const task = fileIn(scratch(), "plurals.csv", PLURALS);
    const { db } = await runScripted({ script, task, method: "direct" });
    renameSync(task, `${task}.gone`);
    expect(await rescore({ db })).toEqual({ graded: 3, changed: 0, skipped: [] });
    new Database(db).exec("UPDATE task_files SET path = '../plurals.csv'").close();
    expect((await rescore({ db })).skipped[0].reason).toMatch(/bad path/);
  });
});

it("reads a released database in a read-only folder, and leaves it as it is", () => {
  const folder = scratch();
  const db = join(folder, "sent.db");
  copyFileSync(packageFile("tests/fixtures/schema-1.db"), db);
  const bytes = readFileSync(db);
  chmodSync(db, 0o444);
  chmodSync(folder, 0o555);
  // Root may write anywhere, so it reads as nobody.
  const script = `
    const { results } = await import(${JSON.stringify(packageFile("dist/library/read.js"))});
    const { openStore } = await import(${JSON.stringify(packageFile("dist/store/store.js"))});
    openStore(":memory:").close();
    if (process.getuid?.() === 0) process.setuid(65534);
    console.log([...results({ db: process.argv[1] })].length);`;
  try {
    expect(execFileSync(process.execPath, ["--input-type=module", "-e", script, db], { encoding: "utf8" })).toBe(
      "10\n",
    );
    expect([readdirSync(folder), readFileSync(db).equals(bytes)]).toEqual([["sent.db"], true]);
  } finally {
    chmodSync(folder, 0o755);
  }
});

it("blames a damaged shard, and not the database that it is merged into", async () => {
  const { db: shard } = await runScripted({ script, task: "easy-lists", method: "direct", limit: 20 });
  const damaged = new Database(shard);
  const page = damaged.prepare("SELECT rootpage FROM sqlite_schema WHERE name = 'calls'").pluck().get();
  damaged.close();
  writeFileSync(shard, readFileSync(shard).fill(0xff, 4096 * (page - 1), 4096 * page));
  await expect(merge(join(scratch(), "healthy.db"), [shard])).rejects.toThrow(`${shard} is damaged`);
});

it("keeps the old output file when the new one cannot be finished", async () => {
  const folder = scratch();
  const path = fileIn(folder, "report.md", "old");
  const failing = async (sink) => {
    await new Promise((written) => sink.end("half", written));
    throw new Error("ENOSPC");
  };
  await expect(writeOutputFile(path, failing)).rejects.toThrow("ENOSPC");
  expect([readdirSync(folder), readFileSync(path, "utf8")]).toEqual([["report.md"], "old"]);
  await writeOutputFile(path, "new");
  expect(readFileSync(path, "utf8")).toBe("new");
});

it("lists the replies of one outcome", async () => {
  const replies = ({ prompt }) => (prompt.includes("reasoning") ? "No idea." : script());
  const { db } = await runScripted({ script: replies, task: "easy-lists", methods: ["cot"], items: [0, 1, 2] });
  const { stdout, stderr } = await inProcess("show --outcome unparsed --limit 2 --db", db);
  expect(stdout.match(/No idea\./g)).toHaveLength(2);
  expect(stderr).toMatch(/Listed 2 of 3/);
});
