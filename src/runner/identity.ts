/** What the store keeps of a condition: its key, and the settings by which reports name it. */
import type { Request } from "../core/request.ts";
import { ALL_SETTINGS, type ConditionSettings, inEffect } from "../core/settings.ts";
import type { AnswerExtraction } from "../core/task.ts";
import { fingerprint } from "../hash.ts";
import type { NewCondition } from "../store/conditions.ts";
import type { Condition } from "../store/rows.ts";
import type { ConfiguredModel } from "./model.ts";
import type { PlannedCall } from "./request.ts";
import { type ConditionSpec, isJudged } from "./spec.ts";

/** All that a condition's results depend on. Its `settings.set` holds just what differs from the method's defaults. */
export interface Identified extends ConditionSpec {
  readonly subject: ConfiguredModel;
  /** The subject itself where no other judge was named. */
  readonly judge: ConfiguredModel & { readonly maxTokens: number | undefined };
  /** Present where the model is asked for an answer that its reply did not state. */
  readonly extraction: AnswerExtraction | undefined;
}

/** A call about the first item. These stand for the code that words the prompts, which no template's hash covers. */
export type FirstCall = PlannedCall & { readonly request: Request };

type Stored = [key: string, value: string | number];

/*
 * `--stop-loops` and `--extract-answer` are on by default, and were not when schema 2's keys were made. The next three
 * functions keep those keys.
 */

/** `on` is a setting only in a database that has stored it as one, so that its conditions resume and pair with new ones. */
function switchesAsStored(settings: ConditionSettings, stored: readonly Condition[]): ConditionSettings {
  const kept = (value: boolean | undefined, key: string): boolean | undefined =>
    value && !stored.some((one) => one.settings[key] === "on") ? undefined : value;
  const { stopLoops, extractAnswer } = settings;
  return {
    ...settings,
    stopLoops: kept(stopLoops, "stop-loops"),
    extractAnswer: kept(extractAnswer, "extract-answer"),
  };
}

/** Under a stored `stop-loops=on`, the setting is part of each greedy call to the model under test. */
const callKeyIn = ({ settings }: Identified, { key, ifLooping, request }: FirstCall): string =>
  settings.stopLoops && request.role !== "judge" ? (ifLooping?.key ?? key) : key;

/**
 * How asking for the answer shows in a condition's key and name. Released keys have the lead-in for a question task
 * whose reply can be continued, and for any other task only under `--extract-answer on`.
 */
function askingIn({ task, settings, subject }: Identified): { key: unknown[]; shown?: "on" | "off" } {
  if (task.extraction === undefined) return { key: [] };
  const leadIn =
    subject.model.lacks.force === undefined ? [["extraction", task.extraction.lead, task.extraction.stop]] : [];
  const hasLeadIn = task.family === "question" && leadIn.length > 0;
  if (settings.extractAnswer === false) return { key: hasLeadIn ? [] : [["extract-answer", "off"]], shown: "off" };
  if (hasLeadIn) return { key: leadIn };
  return settings.extractAnswer && leadIn.length > 0 ? { key: leadIn, shown: "on" } : { key: [] };
}

/** The settings that are stored as they were given, and the number of each draw. */
function storedSettings({ settings }: Identified): Stored[] {
  return inEffect(settings).flatMap(({ name, key, stored, draw }): Stored[] => {
    const value = settings[draw ?? name];
    if (value === undefined || !(stored || draw)) return [];
    if (typeof value === "boolean") return [[key, value ? "on" : "off"]];
    if (stored === "hash") return [[key, fingerprint(value).slice(0, 6)]];
    return [[draw ?? key, typeof value === "number" ? value : String(value)]];
  });
}

/** A method's own setting that has one of these names is shown with the method's name in front. */
const RESERVED = new Set([
  ...ALL_SETTINGS.flatMap(({ key, draw }) => (key === "temperature" ? [] : (draw ?? key))),
  ...["judge", "revision"],
]);

/** The settings that differ from the defaults, under the names that reports show. */
function shownSettings(condition: Identified): NewCondition["settings"] {
  const { task, method, dataset, settings, subject, judge, prompts } = condition;
  const derived = {
    shots: dataset.shots !== null && dataset.shots !== task.shots?.default && dataset.shots,
    "reply-format": settings.replyFormat !== "free" && settings.replyFormat,
    "max-tokens": settings.maxTokens,
    thinking: subject.model.thinking === "optional" && !subject.thinks && "off",
    judge: isJudged(condition) && judge.model.fingerprint !== subject.model.fingerprint && judge.model.label,
    prompts: prompts.changes,
    "extract-answer": askingIn(condition).shown,
  };
  const own = Object.entries(settings.set ?? {});
  return Object.fromEntries([
    ...own.map(([name, value]) => [RESERVED.has(name) ? `${method.name}.${name}` : name, value]),
    ...Object.entries(derived).filter(([, value]) => Boolean(value) || value === 0),
    ...storedSettings(condition),
  ]);
}

/** Released databases hold these keys, so a new part may be added only where it is not at its default. */
function keyOf(condition: Identified, firstCalls: readonly FirstCall[]): string {
  const { task, method, dataset, prompts, settings, subject, judge } = condition;
  const judged = isJudged(condition);
  const judgeLimit = judge.maxTokens;
  return fingerprint([
    [subject.model.fingerprint, subject.thinks],
    judged && [judge.model.fingerprint, judge.thinks],
    [task.name, dataset.fingerprint, dataset.shots],
    [method.name, method.version ?? "", Object.entries(settings.set ?? {}).sort()],
    [prompts.fingerprint, settings.replyFormat ?? "free", settings.maxTokens ?? null],
    method.givenRule ? dataset.items.map((item) => method.givenRule?.(task, item)) : null,
    firstCalls.map((call) => [callKeyIn(condition, call), call.maxTokens]),
    ...(judged && judgeLimit !== settings.maxTokens ? [["judge", judgeLimit ?? null]] : []),
    ...(task.version ? [["task", task.version]] : []),
    ...askingIn(condition).key,
    ...storedSettings(condition),
  ]);
}

export function recordOf(
  given: Identified,
  firstCalls: readonly FirstCall[],
  stored: readonly Condition[],
): NewCondition {
  const condition = { ...given, settings: switchesAsStored(given.settings, stored) };
  const { task, method, dataset, settings, subject, judge } = condition;
  return {
    key: keyOf(condition, firstCalls),
    modelFingerprint: subject.model.fingerprint,
    judgeFingerprint: isJudged(condition) ? judge.model.fingerprint : null,
    thinking: subject.thinks,
    task: task.name,
    taskSpec: task.path ?? task.name,
    family: task.family,
    taskTraits: task.traits,
    dataFingerprint: dataset.fingerprint,
    itemsFingerprint: condition.itemsFingerprint,
    taskSize: dataset.items.length,
    method: method.name,
    methodTraits: method.traits ?? {},
    arm: condition.arm,
    baselineArm: null,
    pooled: condition.pooled,
    settings: shownSettings(condition),
    shots: dataset.shots,
    replyFormat: settings.replyFormat ?? "free",
  };
}
