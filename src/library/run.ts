/** The runner's functions, with their arguments checked and every task and method at hand. */

import { type Detectable, detectableDifference } from "../analysis/stats/power.ts";
import { openData } from "../download/datasets.ts";
import { allowed, parseFields } from "../fields.ts";
import { SILENT } from "../progress.ts";
import { sizeWork, type WorkSize } from "../runner/dry-run.ts";
import type { Experiment, RunOptions } from "../runner/experiment.ts";
import { prepare } from "../runner/prepare.ts";
import type { Invocation } from "../runner/record-run.ts";
import * as grading from "../runner/rescore.ts";
import * as running from "../runner/run.ts";
import { DEFAULT_DB, withStore } from "../store/store.ts";
import { PAPERS } from "./papers.ts";
import { FILTER } from "./read.ts";
import { REGISTRY } from "./registry.ts";
import { watchRun } from "./stopping.ts";

/** Runs what the database lacks of an experiment, committing each call as it finishes. */
export function run(experiment: Experiment, options: RunOptions = {}): Promise<running.RunResult> {
  return runCommand(experiment, options);
}

/** As `run`, for the command line, whose arguments are recorded so that the run can be resumed. */
export function runCommand(experiment: Experiment, options: RunOptions, invocation?: Invocation) {
  return running.run(experiment, options, REGISTRY, watchRun, invocation);
}

export interface DryRun extends WorkSize {
  /** For each task, the difference that its sample could detect. */
  readonly samples: readonly (Detectable & { readonly task: string })[];
}

/** Sizes up what `run` would do, without writing to the database. It loads weights only with `trial`, to time them. */
export async function dryRun(experiment: Experiment, given: RunOptions & { trial?: boolean } = {}): Promise<DryRun> {
  const { trial = false, ...options } = given;
  const job = await prepare(experiment, options, REGISTRY, false);
  const byTask = new Map(
    job.conditions.map(({ record, task, items }) => [record.taskSpec, { task: task.name, items }]),
  );
  const samples = [...byTask.values()].map(({ task, items }) => ({ task, ...detectableDifference(items.all) }));
  return { ...(await sizeWork(job, trial)), samples };
}

/** Downloads and imports the models and data that an experiment needs, and runs nothing. */
export async function pull(experiment: Experiment, options: RunOptions = {}) {
  const source = options.data ?? openData(options.progress ?? SILENT, options.offline);
  const files = new Set<string>();
  const data = { read: (file: string) => source.read(file).finally(() => files.add(file)) };
  const { conditions } = await prepare(experiment, { ...options, data }, REGISTRY, true);
  // Some files are read only for a solver's traces, or once a reply is graded.
  const later = conditions.flatMap(({ task, method }) => [
    ...(task.files ?? []),
    ...PAPERS.flatMap(({ methodFiles }) => methodFiles?.[method.traits?.dummy?.kind ?? ""] ?? []),
  ]);
  for (const file of new Set(later)) await data.read(file);
  const models = new Set(conditions.flatMap(({ subject, judge }) => [subject.model.label, judge.model.label]));
  return { models: [...models], files: [...files] };
}

/** Grades the stored replies again with today's graders. No model is loaded. */
export async function rescore(options: grading.RescoreOptions = {}): Promise<grading.RescoreSummary> {
  parseFields("The options", options, {
    filter: FILTER,
    ...allowed("db", "tasks", "methods", "prompts", "data", "progress"),
  });
  return withStore(options.db ?? DEFAULT_DB, { mustExist: true }, (store) => grading.rescore(store, options, REGISTRY));
}
