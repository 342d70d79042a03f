import { realpathSync } from "node:fs";
import { UsageError } from "../errors.ts";
import type { FullAttempt } from "./attempts.ts";
import { windowGrew } from "./calls.ts";
import { addCondition, addModel, type ModelRecord, readConditions } from "./conditions.ts";
import { explainDatabaseError } from "./database.ts";
import { settleRevisions } from "./revisions.ts";
import type { Condition } from "./rows.ts";
import { openStore, type Store, withStore } from "./store.ts";

/** Something that both databases have, with different contents. The one that was already there is kept. */
export interface Conflict {
  readonly file: string;
  readonly kind: "call" | "attempt";
  readonly what: string;
}

export interface MergeSummary {
  /** How many of each were added. */
  readonly calls: number;
  readonly attempts: number;
  readonly attention: number;
  readonly conflicts: readonly Conflict[];
}

type Row = Record<string, unknown>;
type Tally = { -readonly [Key in keyof Omit<MergeSummary, "conflicts">]: number } & { conflicts: Conflict[] };

/** Inserts rows of `table` that have the source's columns, bar `id`; a row that is there already stays. */
function inserter(target: Store, table: string): (row: Row) => { changes: number; id: number } {
  const columns = target.db
    .prepare<[string], string>("SELECT name FROM pragma_table_info(?) WHERE NOT (name = 'id' AND type = 'INTEGER')")
    .pluck()
    .all(table);
  const insert = target.db.prepare(
    `INSERT INTO ${table} (${columns.join(", ")}) VALUES (${columns.map((name) => `:${name}`).join(", ")})
     ON CONFLICT DO NOTHING`,
  );
  return (row) => {
    const { changes, lastInsertRowid } = insert.run(row);
    return { changes, id: Number(lastInsertRowid) };
  };
}

/** Maps each of the source's call ids to the target's. A call whose reply conflicts maps to nothing. */
function copyCalls(source: Store, target: Store, tally: Tally): Map<number, number> {
  const insert = inserter(target, "calls");
  const twin = target.db.prepare<[Row], { id: number; same: number }>(
    `SELECT id, raw = :raw AND thinking = :thinking AND stop = :stop AS same FROM calls
     WHERE key = :key AND max_tokens = :max_tokens AND ifnull(full_window, -1) = ifnull(:full_window, -1)`,
  );
  const ids = new Map<number, number>();
  for (const row of source.db.prepare<[], Row & { id: number; key: string }>("SELECT * FROM calls").iterate()) {
    const known = twin.get(row);
    if (known === undefined) tally.calls++;
    if (known?.same === 0) tally.conflicts.push({ file: source.db.name, kind: "call", what: `key ${row.key}` });
    else ids.set(row.id, known?.id ?? insert(row).id);
  }
  return ids;
}

/** An error, or an attempt that a smaller window stopped, is unfinished work that a resume would replace too. */
function supersedes(theirs: FullAttempt, ours: FullAttempt): boolean {
  if (theirs.outcome === "error") return false;
  if (ours.outcome === "error") return true;
  return theirs.fullWindow === null
    ? ours.fullWindow !== null
    : theirs.fullWindow !== ours.fullWindow && windowGrew(ours.fullWindow, theirs.fullWindow);
}

function copyCondition(
  source: Store,
  target: Store,
  from: Condition,
  callIds: Map<number, number>,
  tally: Tally,
): void {
  const id = addCondition(target.db, from);
  target.plan(id, source.plannedItems(from.id));
  for (const asked of source.runTable.itemsFor(from.id)) target.runTable.putItems({ ...asked, conditionId: id });
  const refused = new Set<number>();
  for (const { item } of source.attemptTable.status(from.id)) {
    const theirs = source.attemptTable.get(from.id, item);
    if (theirs === undefined) continue;
    const ours = target.attemptTable.get(id, item);
    const links = theirs.links.flatMap(({ callId, purpose }) => {
      const mapped = callIds.get(callId);
      return mapped === undefined ? [] : [{ callId: mapped, purpose }];
    });
    const wanted = ours === undefined || supersedes(theirs, ours);
    if (wanted && links.length === theirs.links.length) {
      const finalCallId = theirs.finalCallId === null ? null : (callIds.get(theirs.finalCallId) ?? null);
      target.attemptTable.put(id, { ...theirs, links, finalCallId });
      tally.attempts++;
      continue;
    }
    if (!wanted && ours.reply === theirs.reply && ours.outcome === theirs.outcome && ours.score === theirs.score)
      continue;
    refused.add(item);
    if (!wanted && (theirs.outcome === "error" || supersedes(ours, theirs))) continue;
    const what = [from.model, from.task, from.method, from.variant, `item ${item}`].filter(Boolean).join(" ");
    tally.conflicts.push({ file: source.db.name, kind: "attempt", what });
  }

  for (const table of ["attention", "knockouts"] as const) {
    const insert = inserter(target, table);
    const rows = source.db.prepare<[number], Row & { item: number; trace: string }>(
      `SELECT * FROM ${table} WHERE condition_id = ?`,
    );
    for (const row of rows.iterate(from.id)) {
      // What was measured on a reply belongs with that reply.
      if (row.trace === "own" && refused.has(row.item)) continue;
      const { changes } = insert({ ...row, condition_id: id });
      if (table === "attention") tally.attention += changes;
    }
  }
}

function copyAll(source: Store, target: Store, tally: Tally): void {
  const insertRun = inserter(target, "runs");
  const finishRun = target.db.prepare(
    "UPDATE runs SET finished_at = :finished_at, environment = :environment, summary = :summary, process = NULL WHERE id = :id AND finished_at IS NULL",
  );
  for (const run of source.db.prepare<[], Row>("SELECT * FROM runs").all()) {
    if (insertRun(run).changes === 0 && run.finished_at !== null) finishRun.run(run);
  }
  for (const model of source.db.prepare<[], ModelRecord>("SELECT * FROM models ORDER BY rowid").all()) {
    addModel(target.db, model);
  }
  const insertFile = inserter(target, "task_files");
  for (const file of source.db.prepare<[], Row>("SELECT * FROM task_files").iterate()) insertFile(file);
  const callIds = copyCalls(source, target, tally);
  for (const condition of readConditions(source.db)) copyCondition(source, target, condition, callIds, tally);
}

/** Adds what `files` have and `db` lacks, all of it or none. Merging a file again adds nothing. */
export async function merge(db: string, files: readonly string[]): Promise<MergeSummary> {
  const open = <T>(file: string, use: (source: Store) => T): T => {
    const source = openStore(file, { readonly: true });
    try {
      return source.snapshot(() => use(source));
    } finally {
      source.close();
    }
  };
  for (const file of files) {
    try {
      // Damage that showed only during the copy could not be told from damage to the target.
      const check = open(file, (source) => source.db.pragma("quick_check(1)", { simple: true }));
      if (check !== "ok") throw Object.assign(new Error(String(check)), { code: "SQLITE_CORRUPT" });
    } catch (error) {
      throw explainDatabaseError(error, file);
    }
  }
  return withStore(db, {}, (target) => {
    const itself = files.find((file) => realpathSync(file) === realpathSync(db));
    if (itself !== undefined)
      throw new UsageError(`${itself} is the database to merge into. Leave it out, or change --db.`);
    const tally: Tally = { calls: 0, attempts: 0, attention: 0, conflicts: [] };
    target.write(() => {
      for (const file of files) open(file, (source) => copyAll(source, target, tally));
      settleRevisions(target.db);
    });
    return tally;
  });
}
