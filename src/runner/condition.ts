import type { Request } from "../core/request.ts";
import { type ConditionSettings, inEffect, type Setting } from "../core/settings.ts";
import type { Item } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import type { AttemptStatus } from "../store/attempts.ts";
import { UNKNOWN_WINDOW, windowGrew } from "../store/calls.ts";
import { findCondition, type NewCondition } from "../store/conditions.ts";
import type { Condition } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { type FirstCall, type Identified, recordOf } from "./identity.ts";
import { itemAt } from "./items.ts";
import { methodSettings } from "./method-settings.ts";
import type { ConfiguredModel } from "./model.ts";
import { checkAbilities, Unsupported } from "./model.ts";
import { kindOf, prepareCall } from "./request.ts";
import type { ConditionSpec } from "./spec.ts";
import { firstRequests } from "./spec.ts";

/** A condition with all that it takes to run it. */
export interface RunnableCondition extends Identified {
  /** The settings that the user gave and that are left out, since none of its calls would carry them. */
  readonly idle: readonly Setting[];
  /** What the store keeps of it. */
  readonly record: NewCondition;
}

/** The exact call for a request, and whom it goes to. */
export function callFor(condition: Identified, request: Request, item: Item, toJudge = request.role === "judge") {
  const { settings, dataset } = condition;
  const target = toJudge ? condition.judge : condition.subject;
  const own = toJudge ? { maxTokens: condition.judge.maxTokens, stopLoops: settings.stopLoops } : settings;
  return prepareCall(request, target, { ...own, longestAnswer: dataset.longestAnswer }, item.expected);
}

/** Refuses a method that the model cannot serve, and a setting that shows in none of the first calls. */
function checkFirstCalls({ task, method, settings }: Identified, calls: readonly FirstCall[]): void {
  for (const { target, request } of calls) {
    if (target.model.lacks.score !== undefined && request.plan?.some(({ kind }) => kind === "score")) {
      throw new Unsupported(`${method.name} needs log-probabilities: ${target.model.lacks.score}`);
    }
  }
  const { instruction = "", temperature } = settings;
  if (temperature && !calls.some((call) => call.temperature === temperature)) {
    throw new UsageError(`${method.name} sets its own temperature, so ${temperature} would change nothing.`);
  }
  if (instruction && !calls.some(({ messages }) => messages.some(({ content }) => content.includes(instruction)))) {
    throw new UsageError(
      `${method.name} on ${task.name} has no wording that an instruction can replace. Use --prompts.`,
    );
  }
}

/** The settings with the model's recommended values filled in, and `set` as this method takes it. */
function resolved(spec: ConditionSpec, { model, thinks }: ConfiguredModel): ConditionSettings {
  const { method, task } = spec;
  const advised = spec.settings.sampling && model.recommendedSampling?.(thinks);
  if (spec.settings.sampling && !advised) {
    throw new UsageError(
      `No recommended sampling is known for ${model.label} with thinking ${thinks ? "on" : "off"}. ` +
        "Leave out `sampling: recommended`, and give its model card's values, such as --temperature 0.6.",
    );
  }
  const given = Object.entries(spec.settings).filter(([, value]) => value !== undefined);
  const settings: ConditionSettings = { ...advised, ...Object.fromEntries(given) };
  const temperature = method.settings?.(task).temperature ? undefined : settings.temperature;
  return { ...settings, temperature, set: methodSettings({ method, task, settings }) };
}

/** `stored` are the conditions that the database has. */
export async function withModels(
  spec: ConditionSpec,
  subject: ConfiguredModel,
  judge: Identified["judge"],
  stored: readonly Condition[],
): Promise<RunnableCondition> {
  const { task, method, dataset } = spec;
  const all = resolved(spec, subject);
  const first = itemAt(task.name, dataset.items, 0);
  const requests = await firstRequests({ ...spec, settings: all }, first);
  const kinds = requests.filter(({ role }) => role !== "judge").map((request) => kindOf(request, all));
  const idle = inEffect(all).filter(({ optional, sent }) => optional && !kinds.some((kind) => sent?.(kind)));
  const settings = { ...all, ...Object.fromEntries(idle.map(({ name }) => [name, undefined])) };
  checkAbilities(method, settings, subject);
  // A method with a grader of its own does not answer the item, so the task's lead-in would not fit.
  const asks = settings.extractAnswer !== false && !method.grader;
  const condition = { ...spec, settings, subject, judge, extraction: asks ? task.extraction : undefined };
  const calls = requests.map((request) => ({ ...callFor(condition, request, first), request }));
  checkFirstCalls(condition, calls);
  const given = idle.filter(({ name }) => spec.settings[name] !== undefined);
  return { ...condition, idle: given, record: recordOf(condition, calls, stored) };
}

/**
 * This shard's items that have no attempt, ended in an error, were stopped by a smaller window than today's, or have a
 * reply with no answer for which the model has not been asked.
 */
export function missingItems(condition: RunnableCondition, store: Store): Item[] {
  const windows = [
    condition.subject.window,
    ...(condition.record.judgeFingerprint === null ? [] : [condition.judge.window]),
  ];
  // An attempt does not say whose window stopped it. One that is exactly a present window's size has not grown.
  const grew = (then: number | null) =>
    (then === UNKNOWN_WINDOW || then === null || !windows.includes(then)) &&
    windows.some((now) => windowGrew(then, now));
  const isUnasked = ({ outcome, extracted, marked, finalCallId }: AttemptStatus): boolean =>
    outcome === "unparsed" && condition.extraction !== undefined && finalCallId !== null && !extracted && !marked;
  const id = findCondition(store.db, condition.record.key);
  const done = new Set(
    (id === undefined ? [] : store.attemptTable.status(id))
      .filter((one) => one.outcome !== "error" && !grew(one.fullWindow) && !isUnasked(one))
      .map(({ item }) => item),
  );
  return condition.items.shard.filter((item) => !done.has(item.id));
}

/** The id of a condition that a run has recorded. */
export function idOf({ record }: RunnableCondition, store: Store): number {
  const id = findCondition(store.db, record.key);
  if (id === undefined) throw new RangeError(`${record.method} on ${record.task} has not been recorded`);
  return id;
}
