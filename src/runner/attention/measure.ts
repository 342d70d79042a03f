import type { Trace } from "../../core/attention.ts";
import type { Item } from "../../core/task.ts";
import { CallError } from "../../errors.ts";
import { fingerprint } from "../../hash.ts";
import type { Progress } from "../../progress.ts";
import { attentionSource, deleteAttention, saveAttention } from "../../store/attention.ts";
import type { Store } from "../../store/store.ts";
import type { EnginePool } from "../engine-pool.ts";
import type { StoredJob } from "../jobs.ts";
import { ownRequest, referenceRequest } from "./requests.ts";

export interface Measuring {
  readonly store: Store;
  readonly pool: EnginePool;
  readonly progress: Progress;
  readonly signal: AbortSignal;
}

interface Target {
  readonly job: StoredJob;
  readonly item: Item;
}

/** Neighbours share their longest prefix: a method's worked examples, or on pattern tasks an item's demonstrations. */
function inPrefixOrder(targets: readonly Target[]): Target[] {
  const groups = new Map<unknown, Target[]>();
  for (const target of targets) {
    const shared = target.job.task.family === "pattern" ? target.item : target.job;
    const group = groups.get(shared) ?? [];
    groups.set(shared, group);
    group.push(target);
  }
  return [...groups.values()].flat();
}

/**
 * Captures and stores the attention that the database lacks for one model's jobs, or holds for another prompt, reply or
 * labelling. The model is loaded only if something is missing. Returns a message for each item that failed.
 */
export async function measureAttention(jobs: readonly StoredJob[], trace: Trace, using: Measuring): Promise<string[]> {
  const { store, pool, progress, signal } = using;
  const keyOf = ({ job, item }: Target) => ({ conditionId: job.conditionId, item: item.id, trace });
  const requestOf = ({ job, item }: Target) =>
    trace === "own" ? ownRequest(job, item, store) : referenceRequest(job, item);

  // Requests are made again when their turn comes: those of a whole benchmark would fill the memory.
  const missing: Target[] = [];
  for (const job of jobs) {
    const passedOver = new Map<string, number>();
    for (const item of job.sample.mine) {
      signal.throwIfAborted();
      const target = { job, item };
      const request = await requestOf(target);
      const stored = attentionSource(store.db, keyOf(target));
      if (stored === fingerprint(request)) continue;
      if (stored !== undefined) deleteAttention(store.db, keyOf(target));
      if (typeof request === "string") passedOver.set(request, (passedOver.get(request) ?? 0) + 1);
      else missing.push(target);
    }
    for (const [reason, count] of passedOver) {
      const items = `${count} of ${job.sample.mine.length} items`;
      progress.note(`Attention for ${job.method.name} on ${job.task.name} leaves out ${items} ${reason}.`);
    }
  }

  const failures: string[] = [];
  const model = missing[0]?.job.subject.model;
  if (model === undefined) return failures;
  const bar = progress.bar(`${model.label} attention`, missing.length, "items");
  try {
    for (const [done, target] of inPrefixOrder(missing).entries()) {
      signal.throwIfAborted();
      bar.update(done);
      const { job, item } = target;
      const request = await requestOf(target);
      if (typeof request === "string") continue;
      try {
        const summary = await pool.use(model, (engine) => engine.attend(request));
        const about = { source: fingerprint(request), cluster: item.cluster ?? null, queries: request.queries };
        saveAttention(store.db, keyOf(target), about, summary);
      } catch (error) {
        if (!(error instanceof CallError)) throw error;
        failures.push(`Attention for ${job.method.name} on ${job.task.name}, item ${item.id}: ${error.message}`);
      }
    }
    bar.update(missing.length);
  } finally {
    bar.stop();
  }
  if (failures.length > 0) progress.note(`${failures.length} of ${missing.length} captures failed. ${failures[0]}`);
  return failures;
}
