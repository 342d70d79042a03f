import { existsSync } from "node:fs";
import type { Registry } from "../core/registry.ts";
import { codeOf } from "../errors.ts";
import { SILENT } from "../progress.ts";
import type { Filter } from "../store/rows.ts";
import { DEFAULT_DB, openStore, type Store, withStore } from "../store/store.ts";
import { measureAttention } from "./attention/measure.ts";
import { Caller } from "./caller.ts";
import type { RunnableCondition } from "./condition.ts";
import { idOf, missingItems } from "./condition.ts";
import { EnginePool } from "./engine-pool.ts";
import type { Experiment, RunOptions } from "./experiment.ts";
import { prepare } from "./prepare.ts";
import type { Invocation } from "./record-run.ts";
import { recordRun } from "./record-run.ts";
import { regradeStale } from "./regrade.ts";
import type { TokenTotals } from "./token-totals.ts";
import { workThrough } from "./work.ts";

export type RunSummary = TokenTotals & {
  /** The attempts that the experiment asks of this shard, and how many of them this run had to make. */
  readonly attempts: number;
  readonly attempts_made: number;
  /** Attempts that ended in `error`, and captures of attention that failed. Running again tries them again. */
  readonly errors: number;
  readonly first_error: string | null;
  readonly calls_made: number;
  readonly calls_from_store: number;
  readonly seconds: number;
};

export interface RunResult {
  readonly summary: RunSummary;
  /** Selects just what this run asked for, in `report` and `results`. It survives JSON. */
  readonly filter: Filter;
}

async function runConditions(
  store: Store,
  runId: string,
  conditions: readonly RunnableCondition[],
  experiment: Experiment,
  options: RunOptions,
) {
  const { progress = SILENT, signal, db: _db, data: _data, offline: _offline, ...engineOptions } = options;
  const started = performance.now();
  const stop = new AbortController();
  const interrupt = () => stop.abort(signal?.reason);
  const counts = { attempts: 0, attempts_made: 0, errors: 0 };
  let firstError: string | null = null;

  const pool = new EnginePool(engineOptions, progress, (model, engine) => {
    const described = { backend: model.backend, quant: model.quant, ...engine.describe() };
    store.runTable.describe(runId, { engines: { [model.label]: described } });
  });
  const caller = new Caller(pool, { calls: store.callTable, runId, stop });
  let closing: Promise<void> | undefined;
  stop.signal.addEventListener("abort", () => {
    closing = pool.close();
  });
  signal?.addEventListener("abort", interrupt);
  try {
    signal?.throwIfAborted();
    for (const model of new Set(conditions.map((condition) => condition.subject.model))) {
      const own = conditions.filter((condition) => condition.subject.model === model);
      const generated = experiment.attention === "reference" ? [] : own;
      let regraded = 0;
      for (const condition of generated) regraded += await regradeStale(condition, store, stop.signal);
      if (regraded > 0) progress.note(`${regraded} replies that an earlier release graded were graded again.`);
      const todos = generated.map((condition) => ({ condition, items: missingItems(condition, store) }));
      const missing = todos.reduce((sum, { items }) => sum + items.length, 0);
      counts.attempts += generated.reduce((sum, condition) => sum + condition.items.shard.length, 0);
      if (missing > 0) {
        const before = counts.attempts_made;
        const bar = progress.bar(model.label, missing, "attempts");
        bar.update(0);
        await workThrough(todos, {
          ...{ store, stop, pool, caller, runId },
          parallel: options.parallel,
          onAttempt({ error }) {
            if (error !== null) counts.errors++;
            firstError ??= error;
            const generated = caller.totals.tokens.tokens_generated;
            bar.update(++counts.attempts_made - before, generated ? `${generated} tokens generated` : undefined);
          },
        }).finally(() => bar.stop());
      }
      stop.signal.throwIfAborted();
      if (experiment.attention !== undefined) {
        const failures = await measureAttention(own, experiment.attention, {
          store,
          pool,
          progress,
          signal: stop.signal,
          interventions: [...(experiment.mask ?? []), ...(experiment.edit ?? [])],
        });
        counts.errors += failures.length;
        firstError ??= failures[0] ?? null;
      }
    }
  } catch (error) {
    throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    signal?.removeEventListener("abort", interrupt);
    await (closing ?? pool.close());
  }

  const summary: RunSummary = {
    ...counts,
    first_error: firstError,
    calls_made: caller.totals.made,
    calls_from_store: caller.totals.stored,
    ...caller.totals.tokens,
    seconds: Math.round(performance.now() - started) / 1000,
  };
  store.runTable.end(runId, summary);
  return summary;
}

/** Runs what the database lacks of an experiment, committing each call as it finishes. */
export async function run(
  experiment: Experiment,
  options: RunOptions,
  registry: Registry,
  invocation?: Invocation,
): Promise<RunResult> {
  const { db = DEFAULT_DB } = options;
  // A wrong --db should be told before a download of many gigabytes, not after.
  if (existsSync(db)) openStore(db).close();
  const conditions = await prepare(experiment, options, registry, true);
  return withStore(db, {}, async (store) => {
    const runId = recordRun(store, conditions, experiment, options, invocation);
    const summary = await runConditions(store, runId, conditions, experiment, options).catch((error: unknown) => {
      // A database that has failed cannot record that the run stopped, and its failure is the one to tell.
      if (!codeOf(error)?.startsWith("SQLITE_")) store.runTable.end(runId);
      throw error;
    });
    const scope = new Map(conditions.map((one) => [idOf(one, store), new Set(one.items.all.map(({ id }) => id))]));
    // Programs may read `scope`, but a Map does not survive JSON, so it is not among the enumerable fields.
    return { summary, filter: Object.defineProperty({ runs: [runId] }, "scope", { value: scope }) };
  });
}
