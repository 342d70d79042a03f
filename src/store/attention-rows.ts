/** Attention and knockouts as rows of their own, one for each item, for `export` and `show`. */
import type { Database } from "better-sqlite3";
import { CotlabError } from "../errors.ts";
import { actionsAsJson, attentionOf } from "./attention.ts";
import { knockoutsOf } from "./knockouts.ts";
import type { Filter } from "./rows.ts";
import type { Store } from "./store.ts";

type Items = Pick<ReadonlySet<number>, "has">;

function attention(db: Database, conditionId: number, items: Items) {
  return attentionOf(db, conditionId, items).map(({ promptTokens, replyTokens, byDistance, actions, ...row }) => ({
    ...row,
    prompt_tokens: promptTokens,
    reply_tokens: replyTokens,
    by_distance: byDistance ?? null,
    actions: actions ? actionsAsJson(actions) : null,
  }));
}

function knockouts(db: Database, conditionId: number, items: Items) {
  return knockoutsOf(db, conditionId, items).map(
    ({ intervenedLogprob, controlLogprob, controlChanged, controlDistance, ...row }) => ({
      ...row,
      intervened_logprob: intervenedLogprob,
      control_logprob: controlLogprob,
      control_changed: controlChanged,
      control_distance: controlDistance,
    }),
  );
}

export type Measured = ReturnType<typeof measuredOn>;

export function measuredOn(store: Store, conditionId: number, item: number) {
  const only = new Set([item]);
  return { attention: attention(store.db, conditionId, only), knockouts: knockouts(store.db, conditionId, only) };
}

export function measuredRows(store: Store, filter: Filter, table: keyof Measured): [object, ...object[]] {
  const read = { attention, knockouts }[table];
  const [first, ...rest] = store.conditions(filter).flatMap(({ id, model, task, method, arm, variant }) =>
    read(store.db, id, store.itemsOf(id, filter)).map((row) => ({
      model,
      task,
      method,
      arm: arm ?? method,
      variant,
      ...row,
    })),
  );
  if (first !== undefined) return [first, ...rest];
  const command = table === "attention" ? "cotlab attention" : "cotlab attention --mask LABEL";
  throw new CotlabError(`${store.db.name} has no matching rows of ${table}. Change the filter, or run \`${command}\`.`);
}
