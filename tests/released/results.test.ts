/**
 * What release 0451514 computed, recorded by running that release. The recordings are never made again: where a later
 * release differs on purpose, the difference is listed here with its reason.
 */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import Database from "better-sqlite3";
import { beforeAll, describe, expect, it } from "vitest";
import * as library from "../../src/index.ts";
import { packageFile } from "../../src/paths.ts";
import { scratch } from "../support/cli.ts";
import { describeShared } from "../support/shared.ts";
import { identitiesOf } from "./identities.ts";
import { CHANGED_PROMPTS } from "./prompt-corrections.ts";
import { correctReport } from "./report-corrections.ts";

const fixture = (ending) => readFileSync(packageFile("tests/fixtures", `schema-1.${ending}`));

describeShared("the identity of a result", () => {
  it("is the released one for every task and method, so that a released database resumes", async () => {
    const released = JSON.parse(fixture("identities.json"));
    const now = await identitiesOf(library, scratch());
    const names = Object.keys(released);
    expect(names.filter((name) => now[name] !== released[name])).toEqual(
      names.filter((name) => CHANGED_PROMPTS.some((pattern) => pattern.test(name))),
    );
  });
});

/** Simulated models on every kind of result. Prompts and replies were taken out, since they quote the datasets. */
describe("the report on a released database", () => {
  const released = correctReport(JSON.parse(gunzipSync(fixture("study.json.gz"))));
  let now;
  beforeAll(async () => {
    const db = join(scratch(), "study.db");
    writeFileSync(db, gunzipSync(fixture("study.db.gz")));
    // Some tasks have since been given clusters, which widens their intervals. Here each item stays alone, as it was.
    const database = new Database(db);
    database.exec("UPDATE attempts SET cluster = 'item ' || item WHERE cluster IS NULL");
    database.exec("UPDATE attention SET cluster = 'item ' || item WHERE cluster IS NULL");
    database.close();
    now = await library.report({ db });
  });

  it.each(Object.keys(released))("keeps every field and value of %s", (list) => {
    expect(released[list]).not.toEqual([]);
    expect(now[list]).toMatchObject(released[list]);
  });
});
