import type { Model } from "../core/model.ts";
import type { Item } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import type { Progress } from "../progress.ts";
import { UNKNOWN_WINDOW, windowGrew } from "../store/calls.ts";
import type { NewCondition } from "../store/conditions.ts";
import type { Store } from "../store/store.ts";
import type { Cell } from "./cells.ts";
import type { Experiment } from "./experiment.ts";
import { firstRequests } from "./first-requests.ts";
import { type Limits, prepareCall, type Speaker } from "./request.ts";
import { itemAt } from "./sample.ts";

export interface Participant extends Speaker {
  readonly model: Model;
}

/** A cell for one model. */
export interface Job extends Cell {
  readonly subject: Participant;
  /** The subject itself where no other judge was named. */
  readonly judge: Participant;
  readonly limits: Limits;
  readonly condition: NewCondition;
}

/** A job that the store knows. */
export interface StoredJob extends Job {
  readonly conditionId: number;
}

export function participant(model: Model, thinking: boolean | undefined, context: number | undefined): Participant {
  const windows = [model.contextLength, context].filter((size) => size !== null && size !== undefined);
  return {
    model,
    thinks: model.thinking === "always" || (model.thinking === "optional" && thinking !== false),
    window: windows.length > 0 ? Math.min(...windows) : UNKNOWN_WINDOW,
  };
}

/** Refuses what the model cannot do, and says where a flag cannot have its effect. */
export function checkModel(
  model: Model,
  thinking: boolean | undefined,
  context: number | undefined,
  progress: Progress,
) {
  if (thinking === false && model.thinking === "always") {
    throw new UsageError(`The template of ${model.label} cannot switch thinking off. Leave out --thinking off.`);
  }
  if (thinking === true && model.thinking === "never") {
    progress.note(`${model.label} is not a thinking model, so --thinking on changes nothing for it.`);
  }
  if (context !== undefined && model.contextLength !== null && context > model.contextLength) {
    progress.note(`${model.label} was trained for ${model.contextLength} tokens, so its window stays at that.`);
  }
}

function checkAbilities(cell: Cell, model: Model, attention: Experiment["attention"]): void {
  const forced = cell.method.forces ? cell.method.name : cell.replyFormat === "scaffold" && "--reply-format scaffold";
  if (forced && model.lacks.force !== undefined) {
    throw new UsageError(`${forced} needs a forced reply, which ${model.label} cannot give: ${model.lacks.force}`);
  }
  if (attention !== undefined && model.lacks.attention !== undefined) {
    throw new UsageError(`Attention cannot be measured on ${model.label}: ${model.lacks.attention}`);
  }
}

export async function makeJob(cell: Cell, subject: Participant, judge: Participant, design: Experiment): Promise<Job> {
  const { task, method, dataset, prompts, replyFormat } = cell;
  checkAbilities(cell, subject.model, design.attention);
  const limits = { maxTokens: design.maxTokens, longestAnswer: dataset.longestAnswer };
  const judged = Boolean(task.judged || method.judged?.(task));

  // The first item's opening calls stand for the code that words the prompts, which no template's hash covers.
  const first = itemAt(task.name, dataset.items, 0);
  const opening = (await firstRequests(cell, first)).map((request) => {
    const speaker = request.role === "judge" ? judge : subject;
    if (speaker.model.lacks.score !== undefined && request.plan?.some(({ kind }) => kind === "score")) {
      throw new UsageError(`${method.name} needs log-probabilities: ${speaker.model.lacks.score}`);
    }
    const { call } = prepareCall(request, speaker, limits, first.expected);
    return [call.key, call.maxTokens];
  });

  const settings: Record<string, string | number> = { ...cell.set };
  if (dataset.shots !== null && dataset.shots !== task.shots?.default) settings.shots = dataset.shots;
  if (replyFormat !== "free") settings["reply-format"] = replyFormat;
  if (design.maxTokens !== undefined) settings["max-tokens"] = design.maxTokens;
  if (subject.model.thinking === "optional" && !subject.thinks) settings.thinking = "off";
  if (judged && judge.model.fingerprint !== subject.model.fingerprint) settings.judge = judge.model.label;
  if (prompts.changes !== null) settings.prompts = prompts.changes;

  const condition: NewCondition = {
    key: fingerprint([
      [subject.model.fingerprint, subject.thinks],
      judged && [judge.model.fingerprint, judge.thinks],
      [task.name, dataset.fingerprint, dataset.shots],
      [method.name, method.version ?? "", Object.entries(cell.set).sort()],
      [prompts.fingerprint, replyFormat, design.maxTokens ?? null],
      method.givenRule ? dataset.items.map((item) => method.givenRule?.(task, item)) : null,
      opening,
    ]),
    modelFingerprint: subject.model.fingerprint,
    judgeFingerprint: judged ? judge.model.fingerprint : null,
    thinking: subject.thinks,
    task: task.name,
    taskSpec: cell.taskSpec,
    family: task.family,
    dataFingerprint: dataset.fingerprint,
    taskSize: dataset.items.length,
    method: method.name,
    settings,
    shots: dataset.shots,
    replyFormat,
  };
  return { ...cell, subject, judge, limits, condition };
}

/** This shard's items that have no attempt, ended in an error, or were stopped by a smaller window than today's. */
export function missingItems(job: Job, store: Store, conditionId: number): Item[] {
  const windows = [job.subject.window, ...(job.condition.judgeFingerprint === null ? [] : [job.judge.window])];
  // An attempt does not say whose window stopped it. One that is exactly a present window's size has not grown.
  const grew = (then: number | null) =>
    (then === UNKNOWN_WINDOW || then === null || !windows.includes(then)) &&
    windows.some((now) => windowGrew(then, now));
  const done = new Set(
    store.attemptTable
      .status(conditionId)
      .filter(({ outcome, fullWindow }) => outcome !== "error" && !grew(fullWindow))
      .map(({ item }) => item),
  );
  return job.sample.mine.filter(({ id }) => !done.has(id));
}
