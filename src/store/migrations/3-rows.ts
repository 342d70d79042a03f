/** The steps of migration 3 that bring stored rows up to date, and that SQL alone cannot do. */
import { resolve } from "node:path";
import type { Database } from "better-sqlite3";
import { endsInLoop } from "../../engines/loop.ts";
import { packageFile } from "../../paths.ts";
import { readTextFile } from "../../text-file.ts";
import { folderOf, storedPath, withRelativePaths } from "../paths.ts";

/** By task, for each item the first item of its cluster. Frozen, as a migration is: only this one reads it. */
export const CLUSTERS_FILE = packageFile("datasets", "clusters.json");

/** Schema 1 stored no cluster for several built-in tasks. A user's task of the same name has another spec or size. */
export function fillClusters(db: Database): void {
  const firsts = readTextFile(CLUSTERS_FILE);
  for (const table of ["attempts", "attention", "knockouts"]) {
    db.prepare(
      `WITH known AS MATERIALIZED (
         SELECT c.id, first.key AS item, 'like-' || first.value AS cluster
         FROM json_each(?) task, conditions c, json_each(task.value) first
         WHERE c.task = task.key AND c.task_spec = task.key AND c.task_size = json_array_length(task.value)
       )
       UPDATE ${table} AS row SET cluster = known.cluster FROM known
       WHERE row.condition_id = known.id AND row.item = known.item AND row.cluster IS NULL`,
    ).run(firsts);
  }
}

/** Schemas 1 and 2 filled `looped` by a narrower test. */
export function detectLoops(db: Database): void {
  db.function("ends_in_loop", (text: string, messages: string) => Number(endsInLoop(text, JSON.parse(messages))));
  db.exec(`
    UPDATE attempts SET looped = ifnull(
      (SELECT ends_in_loop(raw, messages) FROM calls WHERE id = final_call_id),
      (SELECT ends_in_loop(reply, '[]') FROM attempt_texts WHERE attempt_id = attempts.id)
    ) WHERE id IN (SELECT attempt_id FROM attempt_texts WHERE cut_off)`);
}

export function makePathsRelative(db: Database): void {
  db.function("stored_path", (spec: string) => storedPath(db, spec));
  db.function("stored_command", (command: string, folder: string) =>
    JSON.stringify(withRelativePaths(JSON.parse(command), resolve(folderOf(db), folder))),
  );
  db.exec(`
    UPDATE conditions SET task_spec = stored_path(task_spec);
    UPDATE runs SET command = stored_command(command, ifnull(folder, '')) WHERE command IS NOT NULL;`);
}

/** A knockout does not name its run, so this takes every condition for which a run on a GPU asked for one. */
const FROM_A_GPU = `FROM knockouts WHERE condition_id IN (
  SELECT condition_id FROM run_items JOIN runs ON runs.id = run_id, json_each(environment, '$.engines') engine
  WHERE engine.value ->> 'gpu_layers' > 0 AND ifnull(experiment ->> 'mask', experiment ->> 'edit') IS NOT NULL)`;

/** Schema 2's knockouts were summed in float16 on a GPU, an error as large as the effects that they measure. */
export function setGpuKnockoutsApart(db: Database): void {
  const count = db.prepare(`SELECT count(*) ${FROM_A_GPU}`).pluck().get();
  if (count === 0) return;
  db.exec(`CREATE TABLE float16_knockouts AS SELECT * ${FROM_A_GPU}; DELETE ${FROM_A_GPU}`);
  process.emitWarning(
    `Knockouts that an earlier release measured on a GPU may be off by 0.3 nats, so reports leave them out (${count}, ` +
      "kept in the table float16_knockouts). Run their command again to measure them.",
  );
}
