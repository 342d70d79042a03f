import { randomUUID } from "node:crypto";
import type { Database } from "better-sqlite3";
import type { JsonObject } from "../json.ts";
import { Attempts, type CallPurpose, type FullAttempt } from "./attempts.ts";
import { Calls, type StoredCall } from "./calls.ts";
import { readConditions } from "./conditions.ts";
import { explainDatabaseError, type OpenOptions, openDatabase } from "./database.ts";
import type { Attempt, Condition, Filter, RunRecord } from "./rows.ts";

export const DEFAULT_DB = "results.db";

type RunRow = Pick<RunRecord, "id" | "startedAt" | "finishedAt"> & {
  experiment: string;
  environment: string;
  summary: string | null;
};

/** An open results database. Close it when done. */
export class Store {
  readonly db: Database;
  readonly callTable: Calls;
  readonly attemptTable: Attempts;

  constructor(db: Database) {
    this.db = db;
    this.callTable = new Calls(db);
    this.attemptTable = new Attempts(db);
  }

  /** May include conditions that have no attempt yet, or only attention over reference traces. */
  conditions(filter: Filter = {}): Condition[] {
    return readConditions(this.db, filter);
  }

  /** In the order of their items. */
  attempts(conditionId: number, filter: Filter = {}): Attempt[] {
    const items = filter.scope?.get(conditionId);
    const all = this.attemptTable.list(conditionId);
    return items === undefined ? all : all.filter(({ item }) => items.has(item));
  }

  /** How many items runs have asked for, over all shards. A cell with fewer attempts is incomplete. */
  planned(conditionId: number, filter: Filter = {}): number {
    const items = filter.scope?.get(conditionId);
    const all = this.plannedItems(conditionId);
    return items === undefined ? all.length : all.filter((item) => items.has(item)).length;
  }

  plannedItems(conditionId: number): number[] {
    return this.db
      .prepare<[number], number>("SELECT item FROM planned WHERE condition_id = ?")
      .pluck()
      .all(conditionId);
  }

  plan(conditionId: number, items: Iterable<number>): void {
    const insert = this.db.prepare("INSERT INTO planned VALUES (?, ?) ON CONFLICT DO NOTHING");
    for (const item of items) insert.run(conditionId, item);
  }

  /** One attempt with its text. */
  attemptText(conditionId: number, item: number): FullAttempt | undefined {
    return this.attemptTable.get(conditionId, item);
  }

  /** An attempt's calls in the order in which they were asked. `final` marks the one whose reply was graded. */
  callsOf(conditionId: number, item: number): (StoredCall & { purpose: CallPurpose; final: boolean })[] {
    const attempt = this.attemptTable.get(conditionId, item);
    return (attempt?.links ?? []).flatMap(({ callId, purpose }) => {
      const call = this.callTable.get(callId);
      return call ? [{ ...call, purpose, final: callId === attempt?.finalCallId }] : [];
    });
  }

  runs(): RunRecord[] {
    return this.db
      .prepare<[], RunRow>(
        `SELECT id, started_at AS startedAt, finished_at AS finishedAt, experiment, environment, summary
         FROM runs ORDER BY started_at, id`,
      )
      .all()
      .map((row) => ({
        ...row,
        experiment: JSON.parse(row.experiment),
        environment: JSON.parse(row.environment),
        summary: row.summary === null ? null : JSON.parse(row.summary),
      }));
  }

  startRun(experiment: JsonObject, environment: JsonObject): string {
    const id = randomUUID();
    this.db
      .prepare("INSERT INTO runs VALUES (?, ?, NULL, ?, ?, NULL)")
      .run(id, new Date().toISOString(), JSON.stringify(experiment), JSON.stringify(environment));
    return id;
  }

  /** Adds to a run's environment, as when an engine has been loaded. */
  describeRun(id: string, facts: JsonObject): void {
    this.db
      .prepare("UPDATE runs SET environment = json_patch(environment, ?) WHERE id = ?")
      .run(JSON.stringify(facts), id);
  }

  finishRun(id: string, summary: JsonObject): void {
    this.db
      .prepare("UPDATE runs SET finished_at = ?, summary = ? WHERE id = ?")
      .run(new Date().toISOString(), JSON.stringify(summary), id);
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
