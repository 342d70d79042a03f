import { existsSync } from "node:fs";
import type { JsonObject } from "../json.ts";
import { SILENT } from "../progress.ts";
import { addCondition, addModel } from "../store/conditions.ts";
import type { Filter } from "../store/rows.ts";
import { DEFAULT_DB, openStore, type Store, withStore } from "../store/store.ts";
import { measureAttention } from "./attention/measure.ts";
import { Caller } from "./caller.ts";
import { EnginePool } from "./engine-pool.ts";
import { describeEnvironment } from "./environment.ts";
import type { Experiment, RunOptions } from "./experiment.ts";
import { type Job, missingItems, type StoredJob } from "./jobs.ts";
import { prepareJobs } from "./prepare.ts";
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
  /** Selects just what this run asked for, in `report` and `results`. */
  readonly filter: Filter;
}

/** What was asked, by name. A model's spec stays out of the database, since a server's address may hold a secret. */
function describeExperiment(jobs: readonly Job[], experiment: Experiment, options: RunOptions): JsonObject {
  const { limit, seed, items, shard, shots, set, replyFormat, maxTokens, thinking, attention } = experiment;
  const { context, parallel, threads, gpu } = options;
  const distinct = (name: (job: Job) => string) => [...new Set(jobs.map(name))];
  const given = {
    models: distinct((job) => job.subject.model.label),
    tasks: distinct((job) => job.task.name),
    methods: distinct((job) => job.method.name),
    judge: jobs.find((job) => job.condition.settings.judge !== undefined)?.judge.model.label,
    ...{ limit, seed, items, shots, set, thinking, attention, context, parallel, threads, gpu },
    shard: shard && `${shard.index}/${shard.count}`,
    reply_format: replyFormat,
    max_tokens: maxTokens,
  };
  return JSON.parse(JSON.stringify(given));
}

function register(store: Store, jobs: readonly Job[], experiment: Experiment, options: RunOptions): StoredJob[] {
  const models = new Set(jobs.flatMap((job) => [job.subject.model, job.judge.model]));
  return store.write(() => {
    for (const model of models) {
      const label = addModel(store.db, model);
      if (label !== model.label) options.progress?.note(`In this database the weights of ${model.label} are ${label}.`);
    }
    return jobs.map((job) => {
      const conditionId = addCondition(store.db, job.condition);
      const asked = experiment.attention === "reference" ? [] : job.sample.asked;
      store.plan(
        conditionId,
        asked.map(({ id }) => id),
      );
      return { ...job, conditionId };
    });
  });
}

async function runJobs(store: Store, jobs: readonly StoredJob[], experiment: Experiment, options: RunOptions) {
  const { progress = SILENT, signal } = options;
  const started = performance.now();
  const runId = store.startRun(describeExperiment(jobs, experiment, options), describeEnvironment());
  const stop = new AbortController();
  const interrupt = () => stop.abort(signal?.reason);
  const counts = { attempts: 0, attempts_made: 0, errors: 0 };
  let firstError: string | null = null;

  const pool = new EnginePool(options, progress, (model, engine) => {
    const described = { backend: model.backend, quant: model.quant, ...engine.describe() };
    store.describeRun(runId, { engines: { [model.label]: described } });
  });
  const caller = new Caller(store, pool, runId, stop);
  let closing: Promise<void> | undefined;
  stop.signal.addEventListener("abort", () => {
    closing = pool.close();
  });
  signal?.addEventListener("abort", interrupt);
  try {
    signal?.throwIfAborted();
    for (const model of new Set(jobs.map((job) => job.subject.model))) {
      const own = jobs.filter((job) => job.subject.model === model);
      const generated = experiment.attention === "reference" ? [] : own;
      const todos = generated.map((job) => ({ job, items: missingItems(job, store, job.conditionId) }));
      const missing = todos.reduce((sum, { items }) => sum + items.length, 0);
      counts.attempts += generated.reduce((sum, job) => sum + job.sample.mine.length, 0);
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
  store.finishRun(runId, summary);
  return summary;
}

/** Runs what the database lacks of an experiment, committing each call as it finishes. */
export async function run(experiment: Experiment, options: RunOptions = {}): Promise<RunResult> {
  const { db = DEFAULT_DB } = options;
  // A wrong --db should be told before a download of many gigabytes, not after.
  if (existsSync(db)) openStore(db).close();
  const prepared = await prepareJobs(experiment, options, true);
  return withStore(db, {}, async (store) => {
    const jobs = register(store, prepared, experiment, options);
    const summary = await runJobs(store, jobs, experiment, options);
    const scope = new Map(jobs.map((job) => [job.conditionId, new Set(job.sample.asked.map(({ id }) => id))]));
    return { summary, filter: { scope } };
  });
}
