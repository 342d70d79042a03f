import type { Request } from "../core/method.ts";
import type { AnswerExtraction, Item } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { UNKNOWN_WINDOW, windowGrew } from "../store/calls.ts";
import type { NewCondition } from "../store/conditions.ts";
import { findCondition } from "../store/conditions.ts";
import type { Store } from "../store/store.ts";
import { checkAbilities, Unsupported } from "./abilities.ts";
import { firstRequests } from "./first-requests.ts";
import { itemAt } from "./items.ts";
import type { ConfiguredModel } from "./model.ts";
import { prepareCall } from "./request.ts";
import { type ConditionSpec, isJudged } from "./spec.ts";

/** A condition with all that it takes to run it. */
export interface RunnableCondition extends ConditionSpec {
  readonly subject: ConfiguredModel;
  /** The subject itself where no other judge was named. */
  readonly judge: ConfiguredModel;
  /** Present where a reply with no readable answer is continued. */
  readonly extraction: AnswerExtraction | undefined;
  /** What the store keeps of it. */
  readonly record: NewCondition;
}

type Unrecorded = Omit<RunnableCondition, "record">;

/** The exact call for a request, and whom it goes to. */
export function callFor(condition: Unrecorded, request: Request, item: Item, toJudge = request.role === "judge") {
  const { settings, dataset } = condition;
  const target = toJudge ? condition.judge : condition.subject;
  const own = toJudge ? { maxTokens: condition.judgeSettings.maxTokens } : settings;
  return { target, ...prepareCall(request, target, { ...own, longestAnswer: dataset.longestAnswer }, item.expected) };
}

/** The first item's first calls. They stand for the code that words the prompts, which no template's hash covers. */
async function firstCalls(condition: Unrecorded) {
  const { task, method, dataset, settings } = condition;
  const first = itemAt(task.name, dataset.items, 0);
  const calls = (await firstRequests(condition, first)).map((request) => {
    const { target, call } = callFor(condition, request, first);
    if (target.model.lacks.score !== undefined && request.plan?.some(({ kind }) => kind === "score")) {
      throw new Unsupported(`${method.name} needs log-probabilities: ${target.model.lacks.score}`);
    }
    return call;
  });
  const { instruction = "", temperature } = settings;
  if (temperature !== undefined && !calls.some((call) => call.temperature === temperature)) {
    throw new UsageError(`${method.name} sets its own temperature, so ${temperature} would change nothing.`);
  }
  if (instruction && !calls.some(({ messages }) => messages.some(({ content }) => content.includes(instruction)))) {
    throw new UsageError(
      `${method.name} on ${task.name} has no wording that an instruction can replace. Use --prompts.`,
    );
  }
  return calls;
}

/** The settings that are part of a condition's key only where they are given. */
function optionalSettings({ settings }: Unrecorded) {
  return {
    instruction: settings.instruction && fingerprint(settings.instruction).slice(0, 6),
    wording: settings.wording,
    repeat: settings.repeat,
    "thinking-budget": settings.thinkingBudget,
    effort: settings.effort,
    "stop-loops": settings.stopLoops && "on",
  };
}

const isGiven = ([, value]: readonly [string, unknown]): boolean => Boolean(value) || value === 0;

/** The settings that differ from the defaults, under the names that reports show. */
function shownSettings(condition: Unrecorded): NewCondition["settings"] {
  const { task, method, dataset, settings, subject, judge, prompts, extraction } = condition;
  const extracts = extraction !== undefined;
  const general = {
    shots: dataset.shots !== null && dataset.shots !== task.shots?.default && dataset.shots,
    "reply-format": settings.replyFormat !== "free" && settings.replyFormat,
    "max-tokens": settings.maxTokens,
    thinking: subject.model.thinking === "optional" && !subject.thinks && "off",
    judge: isJudged(condition) && judge.model.fingerprint !== subject.model.fingerprint && judge.model.label,
    prompts: prompts.changes,
    "extract-answer": extracts !== (task.extraction?.byDefault ?? false) && (extracts ? "on" : "off"),
    ...optionalSettings(condition),
    revision: undefined,
  };
  const own = Object.entries(condition.set).map(([name, value]) => [
    Object.hasOwn(general, name) ? `${method.name}.${name}` : name,
    value,
  ]);
  return Object.fromEntries([
    ...own,
    ...Object.entries({ ...general, temperature: settings.temperature }).filter(isGiven),
  ]);
}

async function recordOf(condition: Unrecorded, baselineArm: string | null): Promise<NewCondition> {
  const { task, method, dataset, prompts, settings, subject, judge, extraction } = condition;
  const judged = isJudged(condition);
  const judgeLimit = condition.judgeSettings.maxTokens;
  const replyFormat = settings.replyFormat ?? "free";
  return {
    // Released databases hold these keys, so a new part may be added only where it is not at its default.
    key: fingerprint([
      [subject.model.fingerprint, subject.thinks],
      judged && [judge.model.fingerprint, judge.thinks],
      [task.name, dataset.fingerprint, dataset.shots],
      [method.name, method.version ?? "", Object.entries(condition.set).sort()],
      [prompts.fingerprint, replyFormat, settings.maxTokens ?? null],
      method.givenRule ? dataset.items.map((item) => method.givenRule?.(task, item)) : null,
      (await firstCalls(condition)).map(({ key, maxTokens }) => [key, maxTokens]),
      ...(judged && judgeLimit !== settings.maxTokens ? [["judge", judgeLimit ?? null]] : []),
      ...(task.version ? [["task", task.version]] : []),
      ...(extraction ? [["extraction", extraction.lead, extraction.stop]] : []),
      ...Object.entries({ ...optionalSettings(condition), temperature: settings.temperature }).filter(isGiven),
    ]),
    modelFingerprint: subject.model.fingerprint,
    judgeFingerprint: judged ? judge.model.fingerprint : null,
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
    baselineArm,
    pooled: condition.pooled,
    settings: shownSettings(condition),
    shots: dataset.shots,
    replyFormat,
  };
}

export async function withModels(
  spec: ConditionSpec,
  subject: ConfiguredModel,
  judge: ConfiguredModel,
  baseline: string | undefined,
): Promise<RunnableCondition> {
  const { task, settings } = spec;
  checkAbilities(spec, subject);
  const extracts = (settings.extractAnswer ?? task.extraction?.byDefault) && subject.model.lacks.force === undefined;
  const condition = { ...spec, subject, judge, extraction: extracts ? task.extraction : undefined };
  return { ...condition, record: await recordOf(condition, baseline ?? null) };
}

/** This shard's items that have no attempt, ended in an error, or were stopped by a smaller window than today's. */
export function missingItems(condition: RunnableCondition, store: Store): Item[] {
  const windows = [
    condition.subject.window,
    ...(condition.record.judgeFingerprint === null ? [] : [condition.judge.window]),
  ];
  // An attempt does not say whose window stopped it. One that is exactly a present window's size has not grown.
  const grew = (then: number | null) =>
    (then === UNKNOWN_WINDOW || then === null || !windows.includes(then)) &&
    windows.some((now) => windowGrew(then, now));
  const id = findCondition(store.db, condition.record.key);
  const done = new Set(
    (id === undefined ? [] : store.attemptTable.status(id))
      .filter(({ outcome, fullWindow }) => outcome !== "error" && !grew(fullWindow))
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
