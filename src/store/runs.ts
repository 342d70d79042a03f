import { randomUUID } from "node:crypto";
import type { Database } from "better-sqlite3";
import { UsageError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import { settleRevisions } from "./revisions.ts";
import type { RunRecord } from "./rows.ts";
import { BOOLEAN, execute, insert, JSON_TEXT, reader, update, values } from "./sql.ts";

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
  /** `items` in the seeded order in which they are worked. Null for a run from before schema 3, which went in file order. */
  readonly itemOrder: readonly number[] | null;
  /** True where the items were named with `--items`, and so are no random sample. */
  readonly picked: boolean;
  /** The rule under which the run might stop early. */
  readonly stopping: JsonObject | null;
}

const RUN = { experiment: JSON_TEXT, environment: JSON_TEXT, summary: JSON_TEXT, command: JSON_TEXT, hidden: BOOLEAN };
const ITEMS = { items: JSON_TEXT, shardItems: JSON_TEXT, itemOrder: JSON_TEXT, picked: BOOLEAN, stopping: JSON_TEXT };
export const readRuns = reader<RunRecord>(RUN);
const readItems = reader<RunItems>(ITEMS);

/** The `runs` table, and what each run asked for. */
export class Runs {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  /** The whole id of the one run whose id starts with `start`. */
  idOf(start: string): string {
    const [id, other] = values<string>(this.#db, "SELECT id FROM runs WHERE instr(id, ?) = 1", start);
    if (id !== undefined && other === undefined && start !== "") return id;
    const fault = id === undefined ? "No run's id starts" : "More than one run's id starts";
    throw new UsageError(`${fault} with "${start}". \`cotlab runs\` lists them.`);
  }

  hiddenIds(): string[] {
    return values(this.#db, "SELECT id FROM runs WHERE hidden");
  }

  /** Starts a new run, or resumes the one with `id`. */
  start(experiment: JsonObject, environment: JsonObject, given: Partial<RunRecord> = {}): string {
    const { id = randomUUID(), process = null } = given;
    const run = { ...given, id, startedAt: new Date().toISOString(), experiment, environment };
    insert(this.#db, "runs", run, RUN, "keep");
    update(this.#db, "runs", id, { finishedAt: null, summary: null, process }, RUN);
    // A resumed run records its items afresh. Where it no longer asks for a condition, it keeps only what it made.
    execute(
      this.#db,
      `UPDATE run_items SET shard_items = NULL, items = (
         SELECT json_group_array(item) FROM attempts a
         WHERE a.condition_id = run_items.condition_id AND a.run_id = run_items.run_id AND outcome <> 'error'
       ) WHERE run_id = ?`,
      id,
    );
    return id;
  }

  /** Adds to a run's environment, as when an engine has been loaded. */
  describe(id: string, facts: JsonObject): void {
    execute(
      this.#db,
      "UPDATE runs SET environment = json_patch(environment, ?) WHERE id = ?",
      JSON.stringify(facts),
      id,
    );
  }

  /** Without a summary, the run was stopped before its end. */
  end(id: string, summary?: JsonObject): void {
    update(this.#db, "runs", id, { finishedAt: summary && new Date().toISOString(), summary, process: null }, RUN);
  }

  setHidden(id: string, hidden: boolean): void {
    const change = this.#db.transaction(() => {
      update(this.#db, "runs", id, { hidden }, RUN);
      settleRevisions(this.#db);
    });
    change.immediate();
  }

  /** The time for a new run's items: now, or later than all others if the clock says otherwise. */
  nextTime(): number {
    const [latest] = values<number | null>(this.#db, "SELECT max(asked_at) FROM run_items");
    return Math.max(Date.now(), (latest ?? 0) + 1);
  }

  putItems(asked: RunItems): void {
    insert(this.#db, "run_items", asked, ITEMS, "replace");
  }

  /** The runs that asked for anything of a condition. */
  idsFor(conditionId: number): string[] {
    return values(this.#db, "SELECT run_id FROM run_items WHERE condition_id = ?", conditionId);
  }

  itemsFor(conditionId: number): RunItems[] {
    return readItems(this.#db, "SELECT * FROM run_items WHERE condition_id = ?", conditionId);
  }
}
