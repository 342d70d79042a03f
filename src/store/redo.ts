/**
 * Sets results aside without deleting them, by adding `/RUN` to their keys: no request can then find them. RUN is the run
 * that made them, so two databases that set the same result aside give it the same key.
 */
import type { Database } from "better-sqlite3";
import { findCondition } from "./conditions.ts";
import { dropPartialsOfModel } from "./partial-replies.ts";
import { execute, reader, values } from "./sql.ts";

const readKeys = reader<{ id: number; key: string }>({});

/** Of a row of `models`: it is a server, and the model or the judge of the condition `c`. */
const SERVES_C = "backend = 'server' AND fingerprint IN (c.model, c.judge)";

/** The key as it was before the result was set aside. */
export const plainKey = (key: string): string => key.split("/", 1)[0] ?? key;

/**
 * `where` chooses among the calls that are in use. The row's id tells apart two that one run made under one key.
 * Returns whether there were any.
 */
export function setCallsAside(db: Database, where: string, ...params: unknown[]): boolean {
  let changes = 0;
  for (const suffix of ["run_id", "run_id || '/' || id"]) {
    const sql = `UPDATE OR IGNORE calls SET key = key || '/' || ${suffix}, unbudgeted_key = NULL
      WHERE instr(key, '/') = 0 AND ${where}`;
    changes += execute(db, sql, ...params).changes;
  }
  return changes > 0;
}

export function setConditionAside(db: Database, id: number, key: string): void {
  const isTaken = findCondition(db, key) !== undefined;
  execute(db, "UPDATE conditions SET key = ? WHERE id = ?", isTaken ? `${key}/${id}` : key, id);
}

/**
 * Makes a run start afresh on the conditions with these keys, and returns the ids of those that it set aside. All earlier
 * calls of their models go too, since another condition may have made a call that these would share. So do all other
 * results of a server among them, whose weights may be what has changed. Call it before the run is recorded.
 */
export function setAsideForRedo(db: Database, keys: readonly string[], models: readonly string[]): number[] {
  for (const model of models) {
    setCallsAside(db, "model = ?", model);
    dropPartialsOfModel(db, model);
  }
  const redone = readKeys(
    db,
    `SELECT c.id, c.key || '/' || min(a.run_id) AS key FROM conditions c JOIN attempts a ON a.condition_id = c.id
     WHERE instr(c.key, '/') = 0 AND (c.key IN (SELECT value FROM json_each(?)) OR EXISTS (
       SELECT 1 FROM models WHERE ${SERVES_C} AND fingerprint IN (SELECT value FROM json_each(?))
     )) GROUP BY c.id`,
    JSON.stringify(keys),
    JSON.stringify(models),
  );
  for (const { id, key } of redone) setConditionAside(db, id, key);
  return redone.map(({ id }) => id);
}

/** The visible runs `r` that asked, in `i`, for a condition `d` which is `c` made afresh, or shares a server with it. */
const RELATED_RUNS = `runs r JOIN run_items i ON i.run_id = r.id JOIN conditions d ON d.id = i.condition_id
  WHERE NOT r.hidden AND (
    instr(c.key, substr(d.key, 1, instr(d.key || '/', '/') - 1)) = 1
    OR EXISTS (SELECT 1 FROM models WHERE ${SERVES_C} AND fingerprint IN (d.model, d.judge))
  )`;

/** The ids of the conditions that a redo has set aside. They count again if all that came after them is hidden. */
export const redoneConditions = (db: Database): number[] =>
  values(
    db,
    `SELECT c.id FROM conditions c WHERE instr(c.key, '/') > 0 AND EXISTS (
       SELECT 1 FROM ${RELATED_RUNS} AND (r.experiment ->> 'redo' OR instr(d.key, '/') = 0)
         AND i.asked_at > (SELECT max(asked_at) FROM run_items WHERE condition_id = c.id)
     )`,
  );

/** The runs whose results are in use although a redo came after them, as only a merge can bring about. */
export const runsBeforeRedo = (db: Database): string[] =>
  values(
    db,
    `WITH redone AS MATERIALIZED (
       SELECT c.id, (
         SELECT min(1000 * unixepoch(r.started_at, 'subsec')) FROM ${RELATED_RUNS}
           AND r.experiment ->> 'redo' AND instr(d.key, '/') = 0
       ) AS time FROM conditions c WHERE instr(c.key, '/') = 0
     )
     SELECT DISTINCT old.run_id FROM redone JOIN run_items old ON old.condition_id = redone.id AND old.asked_at + 1 < time
     WHERE EXISTS (SELECT 1 FROM attempts WHERE condition_id = redone.id AND run_id = old.run_id)`,
  );
