import { existsSync } from "node:fs";
import type { Registry } from "../core/registry.ts";
import { millisecondsOf } from "../core/values.ts";
import { CotlabError, codeOf } from "../errors.ts";
import { SILENT } from "../progress.ts";
import type { Filter } from "../store/rows.ts";
import { DEFAULT_DB, openStore, type Store, withStore } from "../store/store.ts";
import type { Design } from "./arms.ts";
import { measureAttention } from "./attention/measure.ts";
import { Backlog, type Watcher } from "./backlog.ts";
import { checkCompares } from "./baselines.ts";
import { Caller } from "./caller.ts";
import type { RunnableCondition } from "./condition.ts";
import { EnginePool } from "./engine-pool.ts";
import type { RunOptions } from "./experiment.ts";
import { prepare } from "./prepare.ts";
import { type Invocation, recordRun } from "./record-run.ts";
import { regradeStale } from "./regrade.ts";
import { regradeChanged } from "./rescore-changed.ts";
import { TimeLeft } from "./time-left.ts";
import { NO_TOKENS, type TokenTotals } from "./token-totals.ts";
import { workThrough } from "./work.ts";

export type RunSummary = TokenTotals & {
  /** The attempts that the experiment asks of this shard, those that the database had, and those that this run made. */
  readonly attempts: number;
  readonly attempts_stored: number;
  readonly attempts_made: number;
  /** Those that are still wanted when its time is up. */
  readonly attempts_left: number;
  /** `rule` is `--until` or `--precision`, where that ended an arm early. */
  readonly stopped_by: "time" | "rule" | null;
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
  /** The models' labels in the database, in the experiment's order. */
  readonly models: readonly string[];
}

const TIME_IS_UP = new CotlabError("The run's time is up.");
const ANSWER_IS_KNOWN = new CotlabError("The run has its answer.");
/** Nearly 25 days. A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** When work must end for the engine to be closed, and the result printed, within the experiment's time. */
function deadlineOf({ time }: Design): number {
  if (time === undefined) return Number.POSITIVE_INFINITY;
  const allowed = millisecondsOf(time);
  return performance.now() + allowed - Math.min(allowed / 5, 2000 + allowed / 1000);
}

/** What tells a run to end before all its attempts are made. */
interface Limits {
  readonly deadline: number;
  readonly watcher: Watcher | undefined;
}

/** Runs `work` with engines of its own, which a stop closes at once. Returns whether `deadline` ended it. */
async function withEngines(
  store: Store,
  runId: string,
  options: RunOptions,
  deadline: number,
  work: (pool: EnginePool, stop: AbortController) => Promise<void>,
): Promise<boolean> {
  const { progress = SILENT, signal, db: _db, data: _data, offline: _offline, redo: _redo, ...engineOptions } = options;
  const pool = new EnginePool(engineOptions, progress, (model, engine) => {
    const described = { backend: model.backend, quant: model.quant, ...engine.describe() };
    store.runTable.describe(runId, { engines: { [model.label]: described } });
  });
  const stop = new AbortController();
  const interrupt = () => stop.abort(signal?.reason);
  let closing: Promise<void> | undefined;
  stop.signal.addEventListener("abort", () => {
    closing = pool.close();
  });
  signal?.addEventListener("abort", interrupt);
  const allowedMs = Math.max(0, Math.min(deadline - performance.now(), LONGEST_TIMER_MS));
  const timer = Number.isFinite(deadline) ? setTimeout(() => stop.abort(TIME_IS_UP), allowedMs) : undefined;
  try {
    signal?.throwIfAborted();
    await work(pool, stop);
    stop.signal.throwIfAborted();
  } catch (error) {
    if (![TIME_IS_UP, ANSWER_IS_KNOWN].includes(stop.signal.reason))
      throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", interrupt);
    await (closing ?? pool.close());
  }
  return stop.signal.reason === TIME_IS_UP;
}

async function runConditions(
  store: Store,
  runId: string,
  conditions: readonly RunnableCondition[],
  { attention, mask = [], edit = [] }: Design,
  options: RunOptions,
  { deadline, watcher }: Limits,
) {
  const { progress = SILENT, signal = new AbortController().signal } = options;
  const started = performance.now();
  const generated = attention === "reference" ? [] : conditions;
  await regradeStale(generated, store, progress, signal);
  const backlog = new Backlog(generated, store, runId, watcher);
  const errors: string[] = [];
  let totals: Caller["totals"] = { made: 0, stored: 0, tokens: NO_TOKENS };

  // Replies get half of the time where their attention is wanted, or none of it might be measured.
  const repliesBy = attention === undefined ? deadline : (started + deadline) / 2;
  const repliesTimedOut = await withEngines(store, runId, options, repliesBy, async (pool, stop) => {
    if (backlog.size === 0) return;
    const caller = new Caller(pool, { calls: store.callTable, runId, stop });
    totals = caller.totals;
    const timeLeft = new TimeLeft();
    const models = [...new Set(conditions.map(({ subject }) => subject.model))];
    const bar = progress.bar(models.map(({ label }) => label).join(", "), backlog.size, "attempts");
    bar.update(0);
    await workThrough(backlog, {
      ...{ store, stop, pool, caller, runId, deadline: repliesBy, timeLeft },
      onAttempt({ error }, msLeft) {
        if (error !== null) errors.push(error);
        const tokens = totals.tokens.tokens_generated;
        const outlook = { total: backlog.made + backlog.size, msLeft };
        bar.update(backlog.made, tokens ? `${tokens} tokens generated` : undefined, outlook);
        // What is still open is of arms that have ended.
        if (backlog.size === 0 && backlog.hasEndedArms) stop.abort(ANSWER_IS_KNOWN);
      },
    }).finally(() => bar.stop());
    // Calls that the store answered, or that failed, say nothing of this machine's speed.
    const isTimed = totals.made > totals.stored && errors.length < backlog.made / 2;
    const rates = Object.fromEntries(models.map((model) => [model.fingerprint, timeLeft.rateOf(model) ?? null]));
    if (isTimed) store.runTable.describe(runId, { rates });
  });
  const attentionTimedOut = await withEngines(store, runId, options, deadline, async (pool, stop) => {
    if (attention === undefined) return;
    const using = { store, pool, progress, signal: stop.signal, deadline, interventions: [...mask, ...edit] };
    await measureAttention(conditions, attention, { ...using, onFailure: (message) => errors.push(message) });
  });

  const summary: RunSummary = {
    attempts: backlog.asked,
    attempts_stored: backlog.stored,
    attempts_made: backlog.made,
    attempts_left: backlog.size,
    stopped_by: repliesTimedOut || attentionTimedOut ? "time" : backlog.hasEndedArms ? "rule" : null,
    errors: errors.length,
    first_error: errors[0] ?? null,
    calls_made: totals.made,
    calls_from_store: totals.stored,
    ...totals.tokens,
    seconds: Math.round(performance.now() - started) / 1000,
  };
  store.runTable.end(runId, summary);
  return summary;
}

/** Runs what the database lacks of an experiment, committing each call as it finishes. */
export async function run(
  experiment: Design,
  options: RunOptions,
  registry: Registry,
  invocation?: Invocation,
  watcher?: Watcher,
): Promise<RunResult> {
  const { db = DEFAULT_DB } = options;
  const limits = { deadline: deadlineOf(experiment), watcher };
  // A wrong --db should be told before a download of many gigabytes, not after.
  if (existsSync(db)) openStore(db).close();
  const conditions = await prepare(experiment, options, registry, true);
  checkCompares(experiment, conditions);
  return withStore(db, {}, async (store) => {
    await regradeChanged(store, conditions, registry, options);
    const runId = recordRun(store, conditions, experiment, options, invocation);
    const summary = await runConditions(store, runId, conditions, experiment, options, limits).catch(
      (error: unknown) => {
        // A database that has failed cannot record that the run stopped, and its failure is the one to tell.
        if (!codeOf(error)?.startsWith("SQLITE_")) store.runTable.end(runId);
        throw error;
      },
    );
    const filter = { runs: [runId] };
    const labels = new Map(store.conditions(filter).map(({ modelFingerprint, model }) => [modelFingerprint, model]));
    const models = new Set(conditions.flatMap(({ record }) => labels.get(record.modelFingerprint) ?? []));
    return { summary, filter, models: [...models] };
  });
}
