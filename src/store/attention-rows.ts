/** Attention and knockouts as rows of their own, one for each item, for `export` and `show`. */

import type { Shares } from "../core/attention.ts";
import { CotlabError } from "../errors.ts";
import { ATTENTION_ROWS } from "./attention.ts";
import { KNOCKOUT_ROWS } from "./knockouts.ts";
import type { Filter } from "./rows.ts";
import { JSON_TEXT, reader } from "./sql.ts";
import type { Store } from "./store.ts";

/** The columns that cotlab itself reads. */
export interface Measured {
  readonly attention: (Record<"trace" | "queries", string> & Record<"shares" | "uniform", Shares>)[];
  readonly knockouts: (Record<"trace" | "intervention" | "scored", string> &
    Record<"logprob" | "intervened_logprob", number> & { control_logprob: number | null })[];
}

const QUERIES = { attention: ATTENTION_ROWS, knockouts: KNOCKOUT_ROWS };
const CODECS = { shares: JSON_TEXT, uniform: JSON_TEXT, by_distance: JSON_TEXT, actions: JSON_TEXT };
const read = reader<{ item: number } & Measured["attention"][number] & Measured["knockouts"][number]>(CODECS, String);

export function measuredOn({ db }: Store, id: number, item: number): Measured {
  return { attention: read(db, QUERIES.attention, { id, item }), knockouts: read(db, QUERIES.knockouts, { id, item }) };
}

export function measuredRows(store: Store, filter: Filter, table: keyof Measured): [object, ...object[]] {
  const [first, ...rest] = store.conditions(filter).flatMap(({ id, model, task, method, arm, variant }) => {
    const items = store.itemsOf(id, filter);
    const rows = read(store.db, QUERIES[table], { id, item: null }).filter(({ item }) => items.has(item));
    return rows.map((row) => ({ model, task, method, arm: arm ?? method, variant, ...row }));
  });
  if (first !== undefined) return [first, ...rest];
  const command = table === "attention" ? "cotlab attention" : "cotlab attention --mask LABEL";
  throw new CotlabError(`${store.db.name} has no matching rows of ${table}. Change the filter, or run \`${command}\`.`);
}
