/** A database of each released schema version, written by that release on SmolLM2-135M, and what it exported. */

import { copyFileSync, readFileSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { describe, expect, it } from "vitest";
import { GRADER_VERSION } from "../../src/core/task.ts";
import { results, run } from "../../src/index.ts";
import { packageFile } from "../../src/paths.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { withStore } from "../../src/store/store.ts";
import { jsonLines, scratch } from "../support/cli.ts";
import { inProcess } from "../support/in-process.ts";

const ROWS = {
  1: { runs: 4, models: 1, conditions: 6, planned: 10, calls: 11, attempts: 10, attempt_calls: 14, attention: 1 },
  2: {
    ...{ runs: 3, models: 1, conditions: 7, planned: 14, calls: 16, attempts: 14, attempt_calls: 19, attention: 1 },
    ...{ run_items: 8, task_files: 1, knockouts: 1 },
  },
  3: { runs: 3, models: 1, conditions: 6, attempts: 12, attention: 1, task_files: 1, knockouts: 1, marks: 2 },
};

const schemaOf = (path) =>
  withStore(path, {}, ({ db }) => db.prepare("SELECT name, sql FROM sqlite_schema ORDER BY name").all());

describe.each(MIGRATIONS.map((_, index) => index + 1))("a database of schema version %i", (version) => {
  const fixture = (ending) => packageFile("tests/fixtures", `schema-${version}.${ending}`);
  const exported = () =>
    jsonLines(readFileSync(fixture("export.jsonl"), "utf8")).map((row) =>
      // Schema 1 stored no clusters for these tasks.
      version === 1 ? { ...row, cluster: expect.stringMatching(/^like-\d+$/) } : row,
    );
  function copy() {
    const path = join(scratch(), "released.db");
    copyFileSync(fixture("db"), path);
    return path;
  }

  it("gets the schema of a new one, and keeps every row", async () => {
    const path = copy();
    expect(await schemaOf(path)).toEqual(await schemaOf(join(scratch(), "new.db")));
    await withStore(path, {}, ({ db }) => {
      const count = (table) => [table, db.prepare(`SELECT count(*) FROM ${table}`).pluck().get()];
      expect(Object.fromEntries(Object.keys(ROWS[version]).map(count))).toEqual(ROWS[version]);
      expect(db.pragma("foreign_key_check")).toEqual([]);
    });
  });

  it("exports and reports what it did, also once merged into another", async () => {
    const merged = join(scratch(), "merged.db");
    expect((await inProcess("merge --db", merged, copy())).code).toBe(0);
    for (const db of [copy(), merged]) {
      expect([...results({ db })]).toMatchObject(exported());
      const { cells, attention } = JSON.parse(
        (await inProcess("report --format json --table accuracy,attention --db", db)).stdout,
      );
      expect(cells.reduce((sum, { n }) => sum + n, 0)).toBe(exported().length);
      expect(attention[0].demonstrations.share.value).toBeCloseTo(0.193, 3);
    }
  });

  it("still serves its calls to the command that made them", async () => {
    const experiment = {
      ...{ models: ["smollm2-135m"], tasks: ["easy-lists"], items: [1, 8] },
      methods: ["direct", "cot", "countdown:5:forced", "frontload"],
      ...{ shots: [3], replyFormat: "scaffold", maxTokens: 24 },
    };
    const path = copy();
    const db = new Database(path);
    const grader = version === 1 ? 1 : db.prepare("SELECT max(grader_version) FROM attempts").pluck().get();
    db.close();
    const notes = [];
    const progress = { note: (note) => notes.push(note), bar: () => ({ update() {}, stop() {} }) };
    const { summary } = await run(experiment, { db: path, progress });
    expect(summary).toMatchObject({ attempts: 8, attempts_made: 0, calls_made: 0 });
    expect(notes.join().includes("8 replies graded again")).toBe(grader < GRADER_VERSION);
  });
});
