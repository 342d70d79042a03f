import { z } from "zod";
import type { Model } from "../core/model.ts";
import { openData } from "../download/datasets.ts";
import { resolveModel } from "../engines/resolve.ts";
import { UsageError } from "../errors.ts";
import { SILENT } from "../progress.ts";
import { expandCells } from "./cells.ts";
import type { Experiment, RunOptions } from "./experiment.ts";
import { checkModel, type Job, makeJob, participant } from "./jobs.ts";

const positive = z.int().min(1).optional();

/** The library's callers have not been through the command line's checks. */
const NUMBERS = z.object({
  limit: positive,
  seed: z.int().optional(),
  items: z.array(z.int().min(0)).min(1).optional(),
  shard: z
    .object({ index: z.int().min(1), count: z.int().min(1) })
    .refine(({ index, count }) => index <= count, "the index must not exceed the count")
    .optional(),
  replyFormat: z.enum(["free", "scaffold"]).optional(),
  maxTokens: positive,
  context: positive,
  parallel: positive,
  threads: positive,
  models: z.array(z.unknown()).min(1, "name at least one model"),
});

/** Checks an experiment, fetches its data and models, and expands it into jobs. No weights are loaded. */
export async function prepareJobs(experiment: Experiment, options: RunOptions, weights: boolean): Promise<Job[]> {
  const [issue] = NUMBERS.safeParse({ ...options, ...experiment }).error?.issues ?? [];
  if (issue) throw new UsageError(`The experiment's ${issue.path.join(".")} is wrong: ${issue.message}.`);

  const { progress = SILENT, context } = options;
  const cells = await expandCells(experiment, options.data ?? openData(progress));
  const resolve = (given: string | Model) =>
    typeof given === "string" ? resolveModel(given, { progress, weights }) : given;
  const judged = cells.some(({ task, method }) => task.judged || method.judged?.(task));
  if (experiment.judge !== undefined && !judged) progress.note("Nothing here asks a judge, so --judge is not used.");
  const judge = experiment.judge !== undefined && judged ? await resolve(experiment.judge) : undefined;

  const jobs = new Map<string, Job>();
  for (const given of experiment.models) {
    const model = await resolve(given);
    checkModel(model, experiment.thinking, context, progress);
    const subject = participant(model, experiment.thinking, context);
    for (const cell of cells) {
      const job = await makeJob(cell, subject, participant(judge ?? model, experiment.thinking, context), experiment);
      if (!jobs.has(job.condition.key)) jobs.set(job.condition.key, job);
    }
  }
  return [...jobs.values()];
}
