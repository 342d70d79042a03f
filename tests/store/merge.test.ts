import { join } from "node:path";
import Database from "better-sqlite3";
import { expect, it } from "vitest";
import { CallError } from "../../src/errors.ts";
import { merge } from "../../src/store/merge.ts";
import { resultRows } from "../../src/store/results.ts";
import { withStore } from "../../src/store/store.ts";
import { scratch } from "../support/cli.ts";
import { runScripted } from "../support/scripted.ts";
import { doubles, toyMethod, toyPrompt, toyTask } from "../support/toy.ts";

const twice = toyMethod("twice", async ({ ask, problem }) => {
  const first = await ask({ messages: toyPrompt(problem) });
  return ask({ messages: toyPrompt(problem, first.text), temperature: 0.7 });
});
const toy = (more = {}) => runScripted({ script: doubles, task: toyTask(), methods: [toyMethod(), twice], ...more });
const fresh = () => join(scratch(), "merged.db");
const contents = (db) =>
  withStore(db, { readonly: true }, (store) => ({
    rows: [...resultRows(store, {})],
    planned: store.conditions().map(({ id }) => store.plannedItems(id).length),
    calls: store
      .conditions()
      .flatMap(({ id }) =>
        store.attempts(id).map(({ item }) => store.callsOf(id, item).map((call) => ({ ...call, id: 0 }))),
      ),
  }));

it("makes one whole run out of its shards, and a second merge adds nothing", async () => {
  const shards = [];
  for (const index of [3, 1, 2]) shards.push((await toy({ limit: 8, shard: { index, count: 3 } })).db);
  const db = fresh();
  expect(await merge(db, shards)).toEqual({ calls: 16, attempts: 16, attention: 0, conflicts: [] });
  expect(await merge(db, shards)).toEqual({ calls: 0, attempts: 0, attention: 0, conflicts: [] });
  expect(await contents(db)).toEqual(await contents((await toy({ limit: 8 })).db));
  expect((await toy({ db, limit: 8 })).summary.attempts_made).toBe(0);
});

it("reports conflicts, keeps what was there, and adds the rest", async () => {
  const { db } = await toy({ items: [1], methods: [toyMethod()] });
  const other = await toy({ items: [1, 2], methods: [toyMethod()], script: () => "= 4" });
  const { conflicts, attempts } = await merge(db, [other.db]);
  expect(conflicts.map(({ kind, what }) => (kind === "call" ? kind : what))).toEqual([
    "call",
    "scripted double once item 1",
  ]);
  expect(attempts).toBe(1);
  expect((await contents(db)).rows.map(({ reply }) => reply)).toEqual(["it is = 2", "= 4"]);
});

it("prefers a finished attempt to an error or an overflow, in either order", async () => {
  const failed = await toy({ items: [1], script: () => Promise.reject(new CallError("x")) });
  const narrow = await toy({ items: [1], options: { context: 5 } });
  const whole = await toy({ items: [1] });
  for (const order of [
    [failed, narrow, whole],
    [whole, narrow, failed],
  ]) {
    const db = fresh();
    expect(
      (
        await merge(
          db,
          order.map((one) => one.db),
        )
      ).conflicts,
    ).toEqual([]);
    expect(await contents(db)).toEqual(await contents(whole.db));
  }
});

it("adds nothing when a later file fails", async () => {
  const [good, bad] = [await toy({ items: [1] }), await toy({ items: [2] })];
  const damaged = new Database(bad.db);
  damaged.exec("UPDATE attempt_texts SET notes = '{'");
  damaged.close();
  const { db } = await toy({ items: [3] });
  const before = await contents(db);
  await expect(merge(db, [good.db, bad.db])).rejects.toThrow();
  expect(await contents(db)).toEqual(before);
  await expect(merge(db, [db])).rejects.toThrow(/database to merge into/);
});
