import type { Database } from "better-sqlite3";
import type { ItemKnockout } from "../core/attention.ts";
import { ATTENTION_KEY, type AttentionKey } from "./attention.ts";
import type { ItemSet } from "./rows.ts";
import { insert, reader } from "./sql.ts";

/** A row with no stretches has no figures. It records that there was nothing to hide, so that a resume need not look. */
export type StoredKnockout = Omit<ItemKnockout, "item" | "trace"> & { readonly source: string };

const read = reader<ItemKnockout>({});

/** Stores a result, in place of any earlier one. SQLite keeps NaN, the mean of no stretches, as null. */
export function saveKnockout(db: Database, key: AttentionKey, knockout: StoredKnockout): void {
  insert(db, "knockouts", { ...key, ...knockout }, {}, "replace");
}

/** What each of an item's stored interventions was measured on. */
export function knockoutSources(db: Database, key: AttentionKey): Map<string, string> {
  const query = `SELECT intervention, source FROM knockouts WHERE ${ATTENTION_KEY}`;
  return new Map(db.prepare<AttentionKey, [string, string]>(query).raw().all(key));
}

/** As `ATTENTION_ROWS`. */
export const KNOCKOUT_ROWS = `SELECT item, trace, intervention, cluster, scored, stretches, logprob, changed, tokens,
    distance, intervened_logprob, control_logprob, control_changed, control_distance
  FROM knockouts WHERE condition_id = :id AND item = ifnull(:item, item) AND stretches > 0
  ORDER BY item, trace, intervention`;

/** A condition's results for both traces, by item. `items` keeps only those, as a filter does. */
export function knockoutsOf(db: Database, conditionId: number, items?: ItemSet): ItemKnockout[] {
  return read(db, KNOCKOUT_ROWS, { id: conditionId, item: null }).filter((row) => items?.has(row.item) ?? true);
}
