import type { Database } from "better-sqlite3";
import { Attempts, type CallPurpose, type FullAttempt } from "./attempts.ts";
import { Calls, type StoredCall } from "./calls.ts";
import { matches, readConditions } from "./conditions.ts";
import { explainDatabaseError, type OpenOptions, openDatabase } from "./database.ts";
import { markedOutcomes, withMark } from "./marks.ts";
import type { Attempt, Condition, Filter, ItemSet, RunRecord } from "./rows.ts";
import { Runs, readRuns } from "./runs.ts";
import { values } from "./sql.ts";

export const DEFAULT_DB = "results.db";

/** An open results database. Close it when done. */
export class Store {
  readonly db: Database;
  readonly callTable: Calls;
  readonly attemptTable: Attempts;
  readonly runTable: Runs;

  constructor(db: Database) {
    this.db = db;
    this.callTable = new Calls(db);
    this.attemptTable = new Attempts(db);
    this.runTable = new Runs(db);
  }

  /** May include conditions that have no attempt yet, or only attention over reference traces. */
  conditions(filter: Filter = {}): Condition[] {
    const runs = filter.runs?.map((start) => this.runTable.idOf(start));
    const hidden = this.runTable.hiddenIds();
    const isKept = ({ id, setAside }: Condition): boolean => {
      if (runs) return this.runTable.idsFor(id).some((run) => runs.includes(run));
      if (setAside && !filter.oldRevisions) return false;
      const askers = hidden.length > 0 ? this.runTable.idsFor(id) : [];
      return askers.length === 0 || askers.some((run) => !hidden.includes(run));
    };
    return readConditions(this.db).filter((condition) => matches(condition, filter) && isKept(condition));
  }

  /** Which of a condition's items the filter keeps. An item is hidden when only hidden runs asked for it. */
  itemsOf(conditionId: number, filter: Filter = {}): ItemSet {
    const runs = filter.runs?.map((start) => this.runTable.idOf(start));
    const hidden = this.runTable.hiddenIds();
    const asked = runs || hidden.length > 0 ? this.runTable.itemsFor(conditionId) : [];
    const askedBy = (keep: (run: string) => boolean) =>
      new Set(asked.flatMap(({ runId, items }) => (keep(runId) ? items : [])));
    const wanted = askedBy((run) => runs?.includes(run) ?? !hidden.includes(run));
    const unwanted = askedBy((run) => hidden.includes(run));
    return { has: (item) => wanted.has(item) || !(runs || unwanted.has(item)) };
  }

  /** In the order of their items. */
  attempts(conditionId: number, filter: Filter = {}): Attempt[] {
    const items = this.itemsOf(conditionId, filter);
    const kept = this.attemptTable.list(conditionId).filter(({ item }) => items.has(item));
    const marked = markedOutcomes(this.db, conditionId);
    return filter.ignoreMarks ? kept : kept.map((attempt) => withMark(attempt, marked.get(attempt.item)));
  }

  /** The items of those attempts. It reads only an index. */
  attemptedItems(conditionId: number, filter: Filter = {}): number[] {
    const items = this.itemsOf(conditionId, filter);
    const sql = "SELECT item FROM attempts WHERE condition_id = ? ORDER BY item";
    return values<number>(this.db, sql, conditionId).filter((item) => items.has(item));
  }

  /** The items that runs have asked for, over all shards. */
  plannedItems(conditionId: number): number[] {
    return values(this.db, "SELECT item FROM planned WHERE condition_id = ?", conditionId);
  }

  plan(conditionId: number, items: Iterable<number>): void {
    const insert = this.db.prepare("INSERT INTO planned VALUES (?, ?) ON CONFLICT DO NOTHING");
    for (const item of items) insert.run(conditionId, item);
  }

  /** One attempt with its text. */
  attemptText(conditionId: number, item: number, filter: Filter = {}): FullAttempt | undefined {
    const attempt = this.attemptTable.get(conditionId, item);
    return attempt && !filter.ignoreMarks ? withMark(attempt, markedOutcomes(this.db, conditionId).get(item)) : attempt;
  }

  /** An attempt's calls in the order in which they were asked. `final` marks the one whose reply was graded. */
  callsOf(conditionId: number, item: number): (StoredCall & { purpose: CallPurpose; final: boolean })[] {
    const attempt = this.attemptTable.get(conditionId, item);
    return (attempt?.links ?? []).flatMap(({ callId, purpose }) => {
      const call = this.callTable.get(callId);
      return call ? [{ ...call, purpose, final: callId === attempt?.finalCallId }] : [];
    });
  }

  /** Oldest first. */
  runs(): RunRecord[] {
    return readRuns(this.db, "SELECT * FROM runs ORDER BY started_at, rowid");
  }

  /** Runs `change` as one transaction that holds the write lock from its start. */
  write<T>(change: () => T): T {
    return this.db.transaction(change).immediate();
  }

  /** Runs `read` over one state of the database, whatever a run commits meanwhile. */
  snapshot<T>(read: () => T): T {
    return this.db.inTransaction ? read() : this.db.transaction(read)();
  }

  close(): void {
    this.db.close();
  }
}

export function openStore(path = DEFAULT_DB, options: OpenOptions = {}): Store {
  return new Store(openDatabase(path, options));
}

/** Lends an open store to `use`, closes it after, and explains SQLite's failures. A reader sees one snapshot. */
export async function withStore<T>(
  path: string,
  options: OpenOptions,
  use: (store: Store) => T | Promise<T>,
): Promise<T> {
  let store: Store | undefined;
  try {
    store = openStore(path, options);
    if (options.readonly) store.db.exec("BEGIN");
    return await use(store);
  } catch (error) {
    throw explainDatabaseError(error, path);
  } finally {
    store?.close();
  }
}
