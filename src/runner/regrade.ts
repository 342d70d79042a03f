import { isDeepStrictEqual } from "node:util";
import type { Ask, Reply } from "../core/request.ts";
import { GRADER_VERSION, type Item } from "../core/task.ts";
import { CallError, CotlabError } from "../errors.ts";
import type { Progress } from "../progress.ts";
import type { FullAttempt } from "../store/attempts.ts";
import type { Store } from "../store/store.ts";
import { completionOf, Overflow } from "./caller.ts";
import { idOf, type RunnableCondition } from "./condition.ts";
import type { Dataset } from "./dataset.ts";
import { expectedOf, type Grading, gradedFields, gradeReply } from "./grade.ts";
import { itemAt } from "./items.ts";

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

export interface Regraded {
  graded: number;
  /** Attempts whose outcome, score or answer is now another. */
  changed: number;
  /** Those that had an answer, have none that can be read, and were never asked for it. */
  unread: number;
}

export const describeUnread = (unread: number): string =>
  `${unread} replies state no answer that can be read. Running the experiment asks the model for it.`;

interface Regrading {
  readonly grading: Grading & { readonly dataset: Dataset };
  /** The ids of the condition that has the attempts, and of the one that gets them. */
  readonly from: number;
  readonly into: number;
  readonly items: readonly number[];
  /** Called after each item. With an error, the attempt could not be graded and nothing was written. */
  onItem(error?: CotlabError | Overflow): void;
}

/** Grades stored attempts again, commits each, and adds it to `tally`. */
export async function regradeItems(store: Store, work: Regrading, tally: Regraded): Promise<void> {
  const { grading, from, into } = work;
  for (const id of work.items) {
    const old = store.attemptTable.get(from, id);
    if (old === undefined) continue;
    try {
      const item = itemAt(grading.task.name, grading.dataset.items, id);
      const now = hasReply(old)
        ? await regrade(store, grading, item, old)
        : { ...old, expected: expectedOf(grading, item) };
      if (into !== from || !isDeepStrictEqual(now, old)) store.attemptTable.put(into, now);
      if (hasReply(old)) tally.graded++;
      if (now.outcome !== old.outcome || now.score !== old.score || now.answer !== old.answer) tally.changed++;
      if (old.answer !== null && now.outcome === "unparsed" && !now.extracted) tally.unread++;
    } catch (error) {
      if (!(error instanceof CotlabError || error instanceof Overflow)) throw error;
      work.onItem(error);
      continue;
    }
    work.onItem();
  }
}

/** Regrades attempts with an outdated grader version, so that all of a condition's attempts have the same grader. */
export async function regradeStale(
  conditions: readonly RunnableCondition[],
  store: Store,
  progress: Progress,
  signal: AbortSignal,
): Promise<void> {
  const tally = { graded: 0, changed: 0, unread: 0 };
  function onItem(error?: Error): void {
    // One that needs a new call to the judge keeps its grade, and reports go on saying that it is an old one.
    if (error && !(error instanceof CallError || error instanceof Overflow)) throw error;
    signal.throwIfAborted();
  }
  for (const grading of conditions) {
    const id = idOf(grading, store);
    const stale = store.attemptTable.list(id).filter((one) => hasReply(one) && one.graderVersion < GRADER_VERSION);
    await regradeItems(store, { grading, from: id, into: id, items: stale.map(({ item }) => item), onItem }, tally);
  }
  if (tally.graded > 0) progress.note(`${tally.graded} replies that an earlier release graded were graded again.`);
  if (tally.unread > 0) progress.note(describeUnread(tally.unread));
}
