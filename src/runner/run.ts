import { existsSync } from "node:fs";
import type { Registry } from "../core/registry.ts";
import { millisecondsOf } from "../core/values.ts";
import { codeOf } from "../errors.ts";
import type { Filter } from "../store/rows.ts";
import { DEFAULT_DB, openStore, withStore } from "../store/store.ts";
import type { Design } from "./arms.ts";
import { measureAttention } from "./attention/measure.ts";
import { Backlog, type Watcher } from "./backlog.ts";
import { type CallTotals, NO_CALLS } from "./caller.ts";
import type { Experiment, RunOptions } from "./experiment.ts";
import { prepare } from "./prepare.ts";
import { type Invocation, recordRun } from "./record-run.ts";
import { regradeOutdated } from "./regrade.ts";
import { type ActiveRun, runStage } from "./stage.ts";
import { workThrough } from "./work.ts";

export type RunSummary = CallTotals & {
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
  readonly seconds: number;
};

export interface RunResult {
  readonly summary: RunSummary;
  /** Selects just what this run asked for, in `report` and `results`. It survives JSON. */
  readonly filter: Filter;
  /** The models' labels in the database, in the experiment's order. */
  readonly models: readonly string[];
}

/** Replies get a little less than their measured share of the time, so that attention reaches all of them. */
const CAUTION = 0.9;

/** How long work may go on for the engine to be closed, and the result printed, within the experiment's time. */
function workingMs({ time }: Design): number {
  if (time === undefined) return Number.POSITIVE_INFINITY;
  const allowed = millisecondsOf(time);
  return allowed - Math.min(allowed / 5, 2000 + allowed / 1000);
}

async function runStages(active: ActiveRun, deadline: number, watcher: Watcher): Promise<RunSummary> {
  const { attention } = active.design;
  const started = performance.now();
  const backlog = new Backlog(active, watcher);
  const totals = { ...NO_CALLS };
  /** Gives the replies `share` of the time that is left, and their attention the rest. */
  async function pass(share: number) {
    const began = performance.now();
    const repliesTimedOut = await runStage(active, began + share * (deadline - began), async (stage) => {
      if (backlog.size > 0) await workThrough(backlog, stage, totals);
    });
    const repliesMs = performance.now() - began;
    const attentionTimedOut =
      attention !== undefined && (await runStage(active, deadline, (stage) => measureAttention(stage, attention)));
    return { repliesTimedOut, attentionTimedOut, repliesShare: repliesMs / (performance.now() - began) };
  }
  // The cost of attention is unknown at first, so replies get half of the time. A second pass divides what is left over.
  let last = await pass(attention === undefined ? 1 : 1 / 2);
  if (attention !== undefined && last.repliesTimedOut && !last.attentionTimedOut) {
    last = await pass(CAUTION * last.repliesShare);
  }
  return {
    attempts: backlog.asked,
    attempts_stored: backlog.stored,
    attempts_made: backlog.made,
    attempts_left: backlog.size,
    stopped_by: last.repliesTimedOut || last.attentionTimedOut ? "time" : backlog.hasEndedArms ? "rule" : null,
    errors: active.errors.length,
    first_error: active.errors[0] ?? null,
    ...totals,
    seconds: Math.round(performance.now() - started) / 1000,
  };
}

/** Runs what the database lacks of an experiment, committing each call as it finishes. */
export async function run(
  experiment: Experiment,
  options: RunOptions,
  registry: Registry,
  watcher: Watcher,
  invocation?: Invocation,
): Promise<RunResult> {
  const { db = DEFAULT_DB } = options;
  const started = performance.now();
  // A wrong --db should be told before a download of many gigabytes, not after.
  if (existsSync(db)) openStore(db).close();
  const job = await prepare(experiment, options, registry, true);
  return withStore(db, {}, async (store) => {
    await regradeOutdated(store, job);
    const runId = recordRun(store, job, invocation);
    const deadline = started + workingMs(job.design);
    const summary = await runStages({ ...job, store, runId, errors: [] }, deadline, watcher).catch((error: unknown) => {
      // A database that has failed cannot record that the run stopped, and its failure is the one to tell.
      if (!codeOf(error)?.startsWith("SQLITE_")) store.runTable.end(runId);
      throw error;
    });
    store.runTable.end(runId, summary);
    const filter = { runs: [runId] };
    const labels = new Map(store.conditions(filter).map(({ modelFingerprint, model }) => [modelFingerprint, model]));
    const models = new Set(job.conditions.flatMap(({ record }) => labels.get(record.modelFingerprint) ?? []));
    return { summary, filter, models: [...models] };
  });
}
