import { CotlabError, UsageError } from "../errors.ts";
import type { CallPurpose } from "./attempts.ts";
import { type Measured, measuredOn } from "./attention-rows.ts";
import type { StoredCall } from "./calls.ts";
import { conditionsWithResults, type ResultRow, resultAt } from "./results.ts";
import { type Filter, IMPORTED } from "./rows.ts";
import { values } from "./sql.ts";
import type { Store } from "./store.ts";

/** How many of a task's stored items an error lists. */
const LISTED_ITEMS = 20;

export interface ShownCall extends Pick<StoredCall, "messages" | "thinking" | "stop"> {
  readonly purpose: CallPurpose;
  /** Whether this is the call whose reply was graded. */
  readonly final: boolean;
  readonly reply: string;
}

export interface ShownAttempt extends ResultRow, Measured {
  readonly transcript: readonly ShownCall[];
}

/** An imported item's id is a hash of its content. This gives it for the id that the item had in its log. */
export function itemNamed(store: Store, filter: Filter, id: number): number {
  const imported = store.conditions(filter).filter(({ family }) => family === IMPORTED);
  const sql = `SELECT DISTINCT item FROM attempts WHERE condition_id IN (SELECT value FROM json_each(?))
    AND CAST(ifnull(columns ->> 'doc_id', columns ->> 'id') AS TEXT) = ?`;
  const [item, other] = values<number>(store.db, sql, JSON.stringify(imported.map((one) => one.id)), String(id));
  const isOurs = store.conditions(filter).some((one) => store.attemptTable.get(one.id, id) !== undefined);
  if (item === undefined || isOurs) return id;
  if (other === undefined) return item;
  throw new UsageError(`Item ${id} is not the same in every log. Choose one with --task, --method or --model.`);
}

/** Every attempt at one item of one task, with its calls. Without `item`, the first that has any. */
export function readItem(store: Store, filter: Filter, item?: number): ShownAttempt[] {
  const conditions = conditionsWithResults(store, filter);
  const tasks = [...new Set(conditions.map(({ task }) => task))];
  if (tasks.length > 1) throw new UsageError(`Choose one task with --task: ${tasks.join(", ")}.`);
  const stored = conditions.flatMap(({ id }) => store.attemptedItems(id, filter));
  const items = [...new Set(stored)].sort((a, b) => a - b);
  const chosen = item ?? items[0];
  if (chosen === undefined || !items.includes(chosen)) {
    if (conditions[0]?.family === IMPORTED) throw new CotlabError(`No log of ${tasks[0]} has an item ${chosen}.`);
    const more = items.length > LISTED_ITEMS ? ` and ${items.length - LISTED_ITEMS} more` : "";
    throw new CotlabError(
      `Item ${chosen} of ${tasks[0]} has not been run. Run it with \`cotlab run --items ${chosen}\`.\n` +
        `These have: ${items.slice(0, LISTED_ITEMS).join(", ")}${more}.`,
    );
  }
  return conditions
    .filter(({ id }) => store.itemsOf(id, filter).has(chosen))
    .flatMap(({ id }) =>
      resultAt(store, id, chosen, filter).map((row) => ({
        ...row,
        ...measuredOn(store, id, chosen),
        transcript: store.callsOf(id, chosen).map(({ purpose, final, messages, thinking, text, stop }) => ({
          purpose,
          final,
          messages: messages.map(({ role, content }) => ({ role, content })),
          thinking,
          reply: text,
          stop,
        })),
      })),
    );
}
