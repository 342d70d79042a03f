/** What `--redo` does before its run is recorded. */

import { UsageError } from "../errors.ts";
import { isRunning, shortId } from "../store/progress.ts";
import { setAsideForRedo } from "../store/redo.ts";
import type { Store } from "../store/store.ts";
import type { Job } from "./prepare.ts";

/** Whether another shard has begun this redo in the same database, and this one has yet to do its part. */
function joinsRedo(store: Store, keys: readonly string[], { shard }: Job["design"]): boolean {
  if (shard === undefined) return false;
  const conditions = store.conditions().filter(({ key }) => keys.includes(key));
  const ids = new Set(conditions.flatMap(({ id }) => store.runTable.idsFor(id)));
  const runs = store.runs().flatMap(({ id, experiment }) => (ids.has(id) ? [experiment] : []));
  const isSibling = (other: unknown) =>
    String(other).endsWith(`/${shard.count}`) && other !== `${shard.index}/${shard.count}`;
  return runs.some((run) => run.redo) && runs.every((run) => isSibling(run.shard));
}

export function beginRedo(store: Store, { design, conditions, progress }: Job): void {
  const keys = conditions.map(({ record }) => record.key);
  if (joinsRedo(store, keys, design)) return;
  // It would go on writing to what is set aside.
  const rival = store.runs().find(isRunning);
  if (rival) throw new UsageError(`Run ${shortId(rival)} is working in this database. Stop it before you use --redo.`);
  const models = conditions.flatMap(({ record }) => [record.modelFingerprint, record.judgeFingerprint ?? []].flat());
  const others = store.conditions().filter(({ key }) => !keys.includes(key));
  const redone = setAsideForRedo(store.db, keys, [...new Set(models)]);
  const names = others
    .filter(({ id }) => redone.includes(id))
    .map(({ arm, method, task }) => `${arm ?? method} on ${task}`);
  if (names.length === 0) return;
  progress.note(
    `The server's weights may have changed, so its other results are set aside too: ${[...new Set(names)].join(", ")}. ` +
      "Run those again without --redo.",
  );
}
