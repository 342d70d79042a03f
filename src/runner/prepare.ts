import { existsSync } from "node:fs";
import type { EngineOptions } from "../core/engine.ts";
import type { Model } from "../core/model.ts";
import type { Registry } from "../core/registry.ts";
import type { DataSource } from "../core/request.ts";
import { openData } from "../download/datasets.ts";
import { resolveModel } from "../engines/resolve.ts";
import { UsageError } from "../errors.ts";
import { parseFields } from "../fields.ts";
import { type Progress, SILENT, withoutRepeats } from "../progress.ts";
import { readConditions } from "../store/conditions.ts";
import { DEFAULT_DB, withStore } from "../store/store.ts";
import { asSuccessor } from "../store/successor.ts";
import type { Design } from "./arms.ts";
import { checkAttends, checkInterventions } from "./attention/check.ts";
import { linkedToBaselines } from "./baselines.ts";
import { type RunnableCondition, withModels } from "./condition.ts";
import { expand } from "./expand.ts";
import type { Experiment, RunOptions } from "./experiment.ts";
import { checkExperiment, RUN_OPTIONS } from "./experiment-schema.ts";
import { checkedModel, configure, Unsupported } from "./model.ts";
import { isJudged } from "./spec.ts";

/** A setting that some conditions cannot use gets a notice. One that none can use is an error. */
function noteIdle(conditions: readonly RunnableCondition[], progress: Progress): void {
  for (const { idle, arm, method } of conditions) {
    for (const { name, key } of idle) {
      const fault = `${arm ?? method.name} is greedy, so --${key} changes nothing`;
      if (conditions.some(({ settings }) => settings[name] !== undefined)) progress.note(`${fault} for it.`);
      else throw new UsageError(`${fault}. Give it a --temperature, or leave that out.`);
    }
  }
}

/** Says where a switch that was turned on does nothing. */
function noteSwitches({ task, method, arm, settings }: RunnableCondition, progress: Progress): void {
  const temperature = settings.temperature ?? settings.set?.temperature ?? method.settings?.(task).temperature?.default;
  if (settings.extractAnswer && task.extraction === undefined) {
    progress.note(`${task.name} has no lead-in, so a reply with no readable answer is not asked for one.`);
  }
  if (settings.stopLoops && temperature) {
    progress.note(
      `--stop-loops ends only greedy replies, so it leaves the samples of ${arm ?? method.name} as they are.`,
    );
  }
}

/** A condition that is asked for twice is run once, under its arm's name if it has one. */
function addDistinct(conditions: Map<string, RunnableCondition>, condition: RunnableCondition): void {
  const { arm, record, subject } = condition;
  const twin = conditions.get(record.key);
  if (arm !== null && twin?.arm && twin.arm !== arm) {
    throw new UsageError(
      `The arms ${twin.arm} and ${arm} are the same for ${subject.model.label} on ${record.task}. Remove or change one.`,
    );
  }
  if (twin === undefined || arm !== null) conditions.set(record.key, condition);
}

/** A checked experiment with its conditions, and its options with their defaults. */
export interface Job extends Pick<RunOptions, "signal" | "redo" | "offline"> {
  readonly design: Design;
  readonly conditions: readonly RunnableCondition[];
  readonly registry: Registry;
  readonly db: string;
  readonly progress: Progress;
  readonly data: DataSource;
  readonly engine: EngineOptions;
}

async function conditionsOf(job: Omit<Job, "conditions">, weights: boolean): Promise<RunnableCondition[]> {
  const { design, db, progress, offline, engine } = job;
  if (design.models.length === 0) throw new UsageError("The experiment: models: name at least one model.");
  const specs = await expand(design, job.registry, job.data, progress);
  for (const { task } of specs) if (task.summary !== undefined) progress.note(task.summary);
  async function resolve(given: string | Model, chatTemplate?: string): Promise<Model> {
    const model =
      typeof given === "string" ? await resolveModel(given, { progress, weights, chatTemplate, offline }) : given;
    if (model.formerFingerprints === undefined || !existsSync(db)) return model;
    return withStore(db, { readonly: !weights }, (store) => asSuccessor(store.db, model, weights, progress));
  }
  const judged = specs.some(isJudged);
  if (design.judge !== undefined && !judged) progress.note("Nothing here asks a judge, so --judge is not used.");
  const judge = design.judge !== undefined && judged ? await resolve(design.judge) : undefined;

  const needsStore = existsSync(db) && specs.some(({ settings }) => settings.stopLoops || settings.extractAnswer);
  const stored = needsStore ? await withStore(db, { readonly: true }, (store) => readConditions(store.db)) : [];
  const conditions = new Map<string, RunnableCondition>();
  const skipped: Unsupported[] = [];
  const servers = new Set<string>();
  for (const given of new Set(design.models)) {
    const model = await resolve(given, design.chatTemplate);
    if (servers.has(model.fingerprint)) {
      throw new UsageError(`Two servers' models are both ${model.label}. Give each its own label, with ADDRESS=LABEL.`);
    }
    if (model.backend === "server") servers.add(model.fingerprint);
    if (design.attention !== undefined) checkAttends(model, false);
    // Under the experiment's own settings, whatever the arm's, so that every arm meets the same judge.
    const judging = { ...configure(judge ?? model, design.thinking, engine.context), maxTokens: design.maxTokens };
    for (const spec of specs) {
      const { thinking } = spec.settings;
      const mustThink = design.skipUnsupported && thinking === false && model.thinking === "always";
      if (mustThink) progress.note(`${model.label} cannot switch thinking off, so it thinks under every method.`);
      const subject = checkedModel(model, mustThink ? undefined : thinking, engine.context, progress);
      try {
        const condition = await withModels(spec, subject, judging, stored);
        noteSwitches(condition, progress);
        addDistinct(conditions, condition);
      } catch (error) {
        if (!(design.skipUnsupported && error instanceof Unsupported)) throw error;
        skipped.push(error);
      }
    }
  }
  if (conditions.size === 0) throw skipped[0];
  for (const { message } of skipped) progress.note(`Left out: ${message}`);
  noteIdle([...conditions.values()], progress);
  await checkInterventions(design, [...conditions.values()]);
  return linkedToBaselines([...conditions.values()], design);
}

/** Fetches an experiment's data and models, and expands it into conditions. Without `weights`, only their headers. */
export async function prepare(
  experiment: Experiment,
  options: RunOptions,
  registry: Registry,
  weights: boolean,
): Promise<Job> {
  parseFields("The options", options, RUN_OPTIONS);
  const { db = DEFAULT_DB, progress = SILENT, data: source, signal, redo, offline, ...engine } = options;
  const data = source ?? openData(progress, offline);
  const job = { design: checkExperiment(experiment), registry, db, progress, signal, redo, offline, data, engine };
  return { ...job, conditions: await conditionsOf({ ...job, progress: withoutRepeats(progress) }, weights) };
}
