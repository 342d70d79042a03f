import { isDeepStrictEqual } from "node:util";
import type { Method } from "../core/method.ts";
import type { Registry } from "../core/registry.ts";
import type { Ask, Reply } from "../core/request.ts";
import { GRADER_VERSION, type Item, type Task } from "../core/task.ts";
import { CallError, CotlabError } from "../errors.ts";
import type { FullAttempt } from "../store/attempts.ts";
import { readConditions } from "../store/conditions.ts";
import { type Correction, changeGrader } from "../store/corrections.ts";
import type { Condition } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { withoutTrust } from "../trust.ts";
import { completionOf, Overflow } from "./caller.ts";
import { type Dataset, graderFingerprint, loadDataset, taskAt } from "./dataset.ts";
import { expectedOf, type Grading, gradedFields, gradeReply } from "./grade.ts";
import { itemAt } from "./items.ts";
import { findNames } from "./names.ts";
import type { Job } from "./prepare.ts";

/** Grades one stored reply again. The judge answers only with what it told this attempt before. */
async function regrade(store: Store, grading: Grading, item: Item, old: FullAttempt): Promise<FullAttempt> {
  const isGrading = ({ purpose }: { purpose: string }) => purpose === "grading";
  const verdicts = old.links.filter(isGrading).flatMap(({ callId }) => store.callTable.get(callId) ?? []);
  const said = (messages: readonly { role: string; content: string }[]) =>
    JSON.stringify(messages.map(({ role, content }) => [role, content]));
  const judge: Ask = async ({ messages, temperature = 0, sample = 0 }) => {
    const call = verdicts.find(
      (one) => one.sample === sample && one.temperature === temperature && said(one.messages) === said(messages),
    );
    if (call === undefined) throw new CallError("it now needs a call to the judge that was never made");
    return completionOf(call);
  };
  const reply: Reply = { text: old.reply, cutOff: old.cutOff, notes: old.notes ?? undefined };
  const grade = await gradeReply(grading, item, reply, judge);
  const final = old.finalCallId === null ? undefined : store.callTable.get(old.finalCallId);
  const expected = expectedOf(grading, item);
  return {
    ...old,
    ...gradedFields(grade, reply, final, old.extracted),
    graderVersion: GRADER_VERSION,
    expected,
    // It was measured on the answer that was expected then.
    answerLogprob: expected === old.expected ? old.answerLogprob : null,
    cluster: item.cluster ?? null,
    columns: item.columns ?? null,
  };
}

/** An overflow or an error left no reply to grade. */
const hasReply = ({ outcome }: Pick<FullAttempt, "outcome">): boolean => outcome !== "overflow" && outcome !== "error";

type Regrading = Grading & { readonly dataset: Dataset };

export interface Regraded {
  graded: number;
  /** Attempts whose outcome, score or answer is now another. */
  changed: number;
  /** Those that had an answer, have none that can be read, and were never asked for it. */
  unread: number;
}

export const describeUnread = (unread: number): string =>
  `${unread} replies state no answer that can be read. Running the experiment asks the model for it.`;

/** Grades one stored attempt of the condition `from` again, commits it to `into`, and adds it to `tally`. */
export async function regradeItem(
  store: Store,
  grading: Regrading,
  { from, into }: Correction,
  id: number,
  tally: Regraded,
): Promise<void> {
  const old = store.attemptTable.get(from, id);
  if (old === undefined) return;
  const item = itemAt(grading.task.name, grading.dataset.items, id);
  const now = hasReply(old)
    ? await regrade(store, grading, item, old)
    : { ...old, expected: expectedOf(grading, item) };
  if (into !== from || !isDeepStrictEqual(now, old)) store.attemptTable.put(into, now);
  if (hasReply(old)) tally.graded++;
  if (now.outcome !== old.outcome || now.score !== old.score || now.answer !== old.answer) tally.changed++;
  if (old.answer !== null && now.outcome === "unparsed" && !now.extracted) tally.unread++;
}

/** A user's method takes no part in grading, so its module is not needed. */
export async function methodOf(condition: Condition, task: Task, registry: Registry, methods?: readonly Method[]) {
  const given = methods?.find((one) => one.name === condition.method) ?? condition.method;
  if (typeof given === "string" && condition.methodTraits.own) return undefined;
  const names = await withoutTrust(() => findNames([{ tasks: [], methods: [given] }], registry));
  return names.method(given, task);
}

/** How to grade a current result of a user's task that the run has too, but under another method, model or setting. */
async function gradingBeside(stored: Condition, { conditions, registry, data }: Job): Promise<Regrading | undefined> {
  const ofTask = conditions.filter(({ record }) => record.taskSpec === stored.taskSpec || record.task === stored.task);
  const twin =
    ofTask.find(({ record }) => record.dataFingerprint === stored.dataFingerprint) ??
    ofTask.find(({ record }) => record.itemsFingerprint === stored.itemsFingerprint);
  if (twin === undefined || stored.setAside || !stored.taskTraits.own) return undefined;
  try {
    const { shots } = stored;
    const dataset =
      shots === twin.dataset.shots
        ? twin.dataset
        : await loadDataset(taskAt(twin.task, shots), data, shots ?? undefined);
    if (dataset.fingerprint !== stored.dataFingerprint) return undefined;
    return { ...twin, task: dataset.task, dataset, method: await methodOf(stored, dataset.task, registry) };
  } catch (error) {
    // It keeps its old grader, and so is set aside when the run is recorded.
    if (error instanceof CotlabError) return undefined;
    throw error;
  }
}

/**
 * Before a run is recorded, grades again what another grader graded: another version of cotlab's, or a user's task
 * before its module or a column was edited. That includes the task's other results, with which the run's are compared.
 */
export async function regradeOutdated(store: Store, job: Job): Promise<void> {
  const tally = { graded: 0, changed: 0, unread: 0 };
  for (const stored of readConditions(store.db)) {
    const { id, key, taskTraits } = stored;
    const asked = job.conditions.find(({ record }) => record.key === key);
    const grading = asked ?? (await gradingBeside(stored, job));
    if (grading === undefined) continue;
    if (taskTraits.own) changeGrader(store, stored, graderFingerprint(grading.dataset));
    for (const { item } of store.attemptTable.list(id).filter((one) => one.graderVersion < GRADER_VERSION)) {
      job.signal?.throwIfAborted();
      await regradeItem(store, grading, { from: id, into: id }, item, tally).catch((error: unknown) => {
        // One that needs a new call to the judge keeps its grade, and reports go on saying that it is an old one.
        if (!(error instanceof Overflow || error instanceof (asked ? CallError : CotlabError))) throw error;
      });
    }
  }
  const { graded, changed, unread } = tally;
  if (graded > 0) job.progress.note(`The grader has changed: ${graded} replies graded again; ${changed} changed.`);
  if (unread > 0) job.progress.note(describeUnread(unread));
}
