import { randomUUID } from "node:crypto";
import type { Database } from "better-sqlite3";
import { UsageError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { settleRevisions } from "./revisions.ts";
import type { RunRecord } from "./rows.ts";

type RunRow = Pick<RunRecord, "id" | "startedAt" | "finishedAt" | "folder" | "process"> & {
  experiment: string;
  environment: string;
  summary: string | null;
  command: string | null;
  hidden: number;
};

/** The items that one run asked of one condition. */
export interface RunItems {
  readonly conditionId: number;
  readonly runId: string;
  /** Over all shards. */
  readonly items: readonly number[];
  /** A shard's part of them; null for a run that is no shard. */
  readonly shardItems: readonly number[] | null;
  /** In milliseconds since 1970. */
  readonly askedAt: number;
}

type ItemsRow = Pick<RunItems, "conditionId" | "runId" | "askedAt"> & { items: string; shardItems: string | null };

/** The `runs` table, and what each run asked for. */
export class Runs {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** Oldest first. */
  list(): RunRecord[] {
    return this.#db
      .prepare<[], RunRow>(
        `SELECT id, started_at AS startedAt, finished_at AS finishedAt, experiment, environment, summary, command, folder,
           process, hidden
         FROM runs ORDER BY started_at, rowid`,
      )
      .all()
      .map((row) => ({
        ...row,
        experiment: JSON.parse(row.experiment),
        environment: JSON.parse(row.environment),
        summary: JSON.parse(row.summary ?? "null"),
        command: JSON.parse(row.command ?? "null"),
        hidden: row.hidden === 1,
      }));
  }

  /** The whole id of the one run whose id starts with `start`. */
  idOf(start: string): string {
    const [id, other] = this.#db
      .prepare<{ start: string }, string>("SELECT id FROM runs WHERE substr(id, 1, length(:start)) = :start")
      .pluck()
      .all({ start });
    if (id !== undefined && other === undefined && start !== "") return id;
    const fault = id === undefined ? "No run's id starts" : "More than one run's id starts";
    throw new UsageError(`${fault} with "${start}". \`cotlab runs\` lists them.`);
  }

  hiddenIds(): string[] {
    return this.#db.prepare<[], string>("SELECT id FROM runs WHERE hidden").pluck().all();
  }

  /** Starts a new run, or takes up the one with `id` again. */
  start(
    experiment: JsonObject,
    environment: JsonObject,
    { id = randomUUID(), command = null, folder = null, process = null }: Partial<RunRecord> = {},
  ): string {
    // Its experiment file may have changed. What it made stays its own, and what it no longer asks for is not left to do.
    this.#db
      .prepare(
        `UPDATE run_items SET shard_items = NULL, items = (
           SELECT json_group_array(item) FROM attempts a
           WHERE a.condition_id = run_items.condition_id AND a.run_id = run_items.run_id AND outcome <> 'error'
         ) WHERE run_id = ?`,
      )
      .run(id);
    this.#db
      .prepare(
        `INSERT INTO runs (id, started_at, experiment, environment, command, folder, process) VALUES (?, ?, ?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET finished_at = NULL, summary = NULL, process = excluded.process`,
      )
      .run(
        id,
        new Date().toISOString(),
        JSON.stringify(experiment),
        JSON.stringify(environment),
        command && JSON.stringify(command),
        folder,
        process,
      );
    return id;
  }

  /** Adds to a run's environment, as when an engine has been loaded. */
  describe(id: string, facts: JsonObject): void {
    this.#db
      .prepare("UPDATE runs SET environment = json_patch(environment, ?) WHERE id = ?")
      .run(JSON.stringify(facts), id);
  }

  /** Without a summary, the run was stopped before its end. */
  end(id: string, summary?: JsonObject): void {
    this.#db
      .prepare("UPDATE runs SET finished_at = ?, summary = ?, process = NULL WHERE id = ?")
      .run(summary ? new Date().toISOString() : null, summary ? JSON.stringify(summary) : null, id);
  }

  setHidden(id: string, hidden: boolean): void {
    this.#db
      .transaction(() => {
        this.#db.prepare("UPDATE runs SET hidden = ? WHERE id = ?").run(Number(hidden), id);
        settleRevisions(this.#db);
      })
      .immediate();
  }

  /** The time for a new run's items: now, or later than all others if the clock says otherwise. */
  nextTime(): number {
    const latest = this.#db.prepare<[], number | null>("SELECT max(asked_at) FROM run_items").pluck().get();
    return Math.max(Date.now(), (latest ?? 0) + 1);
  }

  putItems({ conditionId, runId, items, shardItems, askedAt }: RunItems): void {
    this.#db
      .prepare("INSERT OR REPLACE INTO run_items VALUES (?, ?, ?, ?, ?)")
      .run(conditionId, runId, JSON.stringify(items), shardItems && JSON.stringify(shardItems), askedAt);
  }

  /** The runs that asked for anything of a condition. */
  idsFor(conditionId: number): string[] {
    return this.#db
      .prepare<[number], string>("SELECT run_id FROM run_items WHERE condition_id = ?")
      .pluck()
      .all(conditionId);
  }

  itemsFor(conditionId: number): RunItems[] {
    return this.#db
      .prepare<[number], ItemsRow>(
        `SELECT condition_id AS conditionId, run_id AS runId, items, shard_items AS shardItems, asked_at AS askedAt
         FROM run_items WHERE condition_id = ?`,
      )
      .all(conditionId)
      .map((row) => ({ ...row, items: JSON.parse(row.items), shardItems: JSON.parse(row.shardItems ?? "null") }));
  }
}
