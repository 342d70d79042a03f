import type { Trace } from "../../core/attention.ts";
import type { Item } from "../../core/task.ts";
import { CallError } from "../../errors.ts";
import { fingerprint } from "../../hash.ts";
import type { Progress } from "../../progress.ts";
import { attentionSource, deleteAttention, saveAttention } from "../../store/attention.ts";
import type { Store } from "../../store/store.ts";
import { idOf, type RunnableCondition } from "../condition.ts";
import type { EnginePool } from "../engine-pool.ts";
import { ownRequest, referenceRequest } from "./requests.ts";

export interface MeasureContext {
  readonly store: Store;
  readonly pool: EnginePool;
  readonly progress: Progress;
  readonly signal: AbortSignal;
}

interface Target {
  readonly condition: RunnableCondition;
  readonly item: Item;
}

/** Neighbours share their longest prefix: a method's worked examples, or where a task has a form an item's demonstrations. */
function inPrefixOrder(targets: readonly Target[]): Target[] {
  const groups = new Map<unknown, Target[]>();
  for (const target of targets) {
    const shared = target.condition.task.form ? target.item : target.condition;
    const group = groups.get(shared) ?? [];
    groups.set(shared, group);
    group.push(target);
  }
  return [...groups.values()].flat();
}

/**
 * Captures and stores the attention that the database lacks for one model's conditions, or holds for another prompt, reply or
 * labelling. The model is loaded only if something is missing. Returns a message for each item that failed.
 */
export async function measureAttention(
  conditions: readonly RunnableCondition[],
  trace: Trace,
  using: MeasureContext,
): Promise<string[]> {
  const { store, pool, progress, signal } = using;
  const keyOf = ({ condition, item }: Target) => ({ conditionId: idOf(condition, store), item: item.id, trace });
  const requestOf = ({ condition, item }: Target) =>
    trace === "own" ? ownRequest(condition, item, store) : referenceRequest(condition, item);

  // Requests are made again when their turn comes: those of a whole benchmark would fill the memory.
  const missing: Target[] = [];
  for (const condition of conditions) {
    const passedOver = new Map<string, number>();
    for (const item of condition.items.shard) {
      signal.throwIfAborted();
      const target = { condition, item };
      const request = await requestOf(target);
      const stored = attentionSource(store.db, keyOf(target));
      if (stored === fingerprint(request)) continue;
      if (stored !== undefined) deleteAttention(store.db, keyOf(target));
      if (typeof request === "string") passedOver.set(request, (passedOver.get(request) ?? 0) + 1);
      else missing.push(target);
    }
    for (const [reason, count] of passedOver) {
      const items = `${count} of ${condition.items.shard.length} items`;
      progress.note(`Attention for ${condition.method.name} on ${condition.task.name} leaves out ${items} ${reason}.`);
    }
  }

  const failures: string[] = [];
  const model = missing[0]?.condition.subject.model;
  if (model === undefined) return failures;
  const bar = progress.bar(`${model.label} attention`, missing.length, "items");
  try {
    for (const [done, target] of inPrefixOrder(missing).entries()) {
      signal.throwIfAborted();
      bar.update(done);
      const { condition, item } = target;
      const request = await requestOf(target);
      if (typeof request === "string") continue;
      try {
        const summary = await pool.use(model, (engine) => engine.attend(request));
        const about = { source: fingerprint(request), cluster: item.cluster ?? null, queries: request.queries };
        saveAttention(store.db, keyOf(target), about, summary);
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        failures.push(
          `Attention for ${condition.method.name} on ${condition.task.name}, item ${item.id}: ${error.message}`,
        );
      }
    }
    bar.update(missing.length);
  } finally {
    bar.stop();
  }
  if (failures.length > 0) progress.note(`${failures.length} of ${missing.length} captures failed. ${failures[0]}`);
  return failures;
}
