/** The runner's functions, with their arguments checked and every task and method at hand. */
import * as sizing from "../runner/dry-run.ts";
import type { Experiment, RunOptions } from "../runner/experiment.ts";
import { checkExperiment, checkOptions } from "../runner/experiment-schema.ts";
import type { Invocation } from "../runner/record-run.ts";
import * as grading from "../runner/rescore.ts";
import * as running from "../runner/run.ts";
import { REGISTRY } from "./registry.ts";

/** As `run`, for the command line, whose arguments are recorded so that the run can be resumed. */
export async function runCommand(
  experiment: Experiment,
  options: RunOptions,
  invocation?: Invocation,
): Promise<running.RunResult> {
  checkOptions(options);
  return running.run(checkExperiment(experiment), options, REGISTRY, invocation);
}

/** Runs what the database lacks of an experiment, committing each call as it finishes. */
export function run(experiment: Experiment, options: RunOptions = {}): Promise<running.RunResult> {
  return runCommand(experiment, options);
}

/** Sizes up what `run` would do, without loading weights or writing to the database. */
export async function dryRun(experiment: Experiment, options: RunOptions = {}): Promise<sizing.DryRun> {
  checkOptions(options);
  return sizing.dryRun(checkExperiment(experiment), options, REGISTRY);
}

/** Grades the stored replies again with today's graders. No model is loaded. */
export function rescore(options: grading.RescoreOptions = {}): Promise<grading.RescoreSummary> {
  return grading.rescore(options, REGISTRY);
}
