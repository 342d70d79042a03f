import type { Database } from "better-sqlite3";
import type { ItemKnockout } from "../core/attention.ts";
import { ATTENTION_KEY, type AttentionKey } from "./attention.ts";

/** A row with no stretches has no figures. It records that there was nothing to hide, so that a resume need not look. */
export type StoredKnockout = Omit<ItemKnockout, "item" | "trace"> & { readonly source: string };

/** Stores a result, in place of any earlier one. SQLite keeps NaN, the mean of no stretches, as null. */
export function saveKnockout(db: Database, key: AttentionKey, knockout: StoredKnockout): void {
  db.prepare(
    `INSERT OR REPLACE INTO knockouts VALUES (@conditionId, @item, @trace, @intervention, @source, @cluster, @scored,
       @stretches, @logprob, @intervenedLogprob, @changed, @tokens, @distance, @controlLogprob, @controlChanged,
       @controlDistance)`,
  ).run({ ...key, ...knockout });
}

/** What each of an item's stored interventions was measured on. */
export function knockoutSources(db: Database, key: AttentionKey): Map<string, string> {
  const query = `SELECT intervention, source FROM knockouts WHERE ${ATTENTION_KEY}`;
  return new Map(db.prepare<AttentionKey, [string, string]>(query).raw().all(key));
}

/** A condition's results for both traces, by item. `items` keeps only those, as a filter does. */
export function knockoutsOf(
  db: Database,
  conditionId: number,
  items?: Pick<ReadonlySet<number>, "has">,
): ItemKnockout[] {
  return db
    .prepare<[number], ItemKnockout>(
      `SELECT item, trace, intervention, cluster, scored, stretches, logprob, intervened_logprob AS intervenedLogprob,
         changed, tokens, distance, control_logprob AS controlLogprob, control_changed AS controlChanged,
         control_distance AS controlDistance
       FROM knockouts WHERE condition_id = ? AND stretches > 0 ORDER BY item, trace, intervention`,
    )
    .all(conditionId)
    .filter((row) => items?.has(row.item) ?? true);
}
