import { join } from "node:path";
import { run } from "../../src/library/run.ts";
import { withStore } from "../../src/store/store.ts";
import { scratch } from "./cli.ts";
import { scriptedModel } from "./scripted-model.ts";
import { sharedData } from "./shared.ts";

export { scriptedModel };

/**
 * Runs an experiment through the real runner and store. Give `script` (see `scriptedModel`) or `models`, and any other
 * field of an experiment; `task` and `method` are short for lists of one. Returns the database's path, the run's
 * summary and filter, the first model's `requests`, and every attempt asked for, with its condition's names and text.
 */
export async function runScripted({ script, task, method, db = join(scratch(), "results.db"), options, ...rest }) {
  const models = rest.models ?? [scriptedModel(script)];
  const lists = rest.grids ? {} : { tasks: rest.tasks ?? [task], methods: rest.methods ?? (method && [method]) };
  const { summary, filter } = await run({ ...rest, ...lists, models }, { db, data: sharedData, ...options });
  const attempts = await withStore(db, { readonly: true }, (store) =>
    store
      .conditions(filter)
      .flatMap(({ id, model, task, method, variant }) =>
        store
          .attempts(id, filter)
          .map(({ item }) => ({ model, task, method, variant, ...store.attemptText(id, item) })),
      ),
  );
  return { db, summary, filter, attempts, requests: models[0].requests };
}
