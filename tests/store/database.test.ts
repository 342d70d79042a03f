import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import fc from "fast-check";
import { expect, it } from "vitest";
import { packageFile } from "../../src/paths.ts";
import { openStore, withStore } from "../../src/store/store.ts";
import { scratch } from "../support/cli.ts";
import { runScripted } from "../support/scripted.ts";
import { doubles, toyMethod, toyTask } from "../support/toy.ts";

const toy = (more) => runScripted({ script: doubles, task: toyTask(2), method: toyMethod(), ...more });

function sqlite(sql, path = join(scratch(), "other.db")) {
  new Database(path).exec(sql).close();
  return path;
}

function text() {
  const path = join(scratch(), "notes.db");
  writeFileSync(path, "not a database, but somebody's notes\n".repeat(20));
  return path;
}

it.each([
  ["a text file", text, /not a SQLite database/],
  ["another program's database", () => sqlite("CREATE TABLE calls (x)"), /not a cotlab database/],
  ["a newer version's", async () => sqlite("PRAGMA user_version = 99", (await toy()).db), /newer version.*Upgrade/],
])("refuses %s, and leaves every byte of it", async (_, make, message) => {
  const db = await make();
  const before = readFileSync(db);
  await expect(toy({ db })).rejects.toThrow(message);
  expect(() => openStore(db, { readonly: true })).toThrow(message);
  expect(readFileSync(db).equals(before)).toBe(true);
});

it("is in WAL mode, and records the run and its engine", async () => {
  const { db } = await toy({ limit: 1 });
  await withStore(db, { readonly: true }, (store) => {
    expect(store.db.pragma("journal_mode", { simple: true })).toBe("wal");
    expect(store.runs()).toMatchObject([
      {
        experiment: { models: ["scripted"], limit: 1 },
        environment: { node: process.version, engines: { scripted: { backend: "llama", quant: "q8_0" } } },
        summary: { calls_made: 1 },
      },
    ]);
    expect(store.db.prepare("SELECT model, method, prompt, outcome FROM results").all()).toEqual([
      { model: "scripted", method: "once", prompt: expect.stringMatching(/^1 -> 2 double \d$/), outcome: "correct" },
    ]);
  });
});

it("gives back any reply and its thinking exactly", async () => {
  const any = fc.oneof(fc.string({ unit: "binary" }), fc.constant("\ufeff\0'); DROP TABLE calls; --"));
  const said = fc.sample(fc.record({ text: any, thinking: any }), 60);
  const script = ({ prompt }) => said[Number(prompt.split(" ").at(-1))];
  const { db } = await toy({ task: toyTask(said.length), script });
  const stored = await withStore(db, {}, (store) => said.map((_, item) => store.callsOf(1, item)[0]));
  expect(stored.map(({ text, thinking }) => ({ text, thinking }))).toEqual(said.map((one) => ({ ...one })));
});

it("has every table and column in the docs", async () => {
  const docs = readFileSync(packageFile("docs/database.md"), "utf8");
  const names = await withStore((await toy()).db, {}, ({ db }) =>
    db
      .prepare(
        "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type IN ('table', 'view')",
      )
      .raw()
      .all(),
  );
  expect(names.length).toBeGreaterThan(50);
  expect([...new Set(names.flat())].filter((name) => !docs.includes(`\`${name}\``))).toEqual([]);
});
