import type { Reply } from "../core/method.ts";
import { GRADER_VERSION, type Item } from "../core/task.ts";
import { CallError } from "../errors.ts";
import type { FullAttempt } from "../store/attempts.ts";
import type { Store } from "../store/store.ts";
import { idOf, type RunnableCondition } from "./condition.ts";
import { expectedOf, type Grading, gradedFields, gradeReply } from "./grade.ts";
import { itemAt } from "./items.ts";
import { Overflow, Transcript } from "./transcript.ts";

/** Grades one stored reply again. The judge answers only with what it told this attempt before. */
export async function regrade(store: Store, grading: Grading, item: Item, old: FullAttempt): Promise<FullAttempt> {
  const isGrading = ({ purpose }: { purpose: string }) => purpose === "grading";
  const verdicts = old.links.filter(isGrading).flatMap(({ callId }) => store.callTable.get(callId) ?? []);
  const said = (messages: readonly { role: string; content: string }[]) =>
    JSON.stringify(messages.map(({ role, content }) => [role, content]));
  const transcript = new Transcript(async ({ messages, temperature = 0, sample = 0 }) => {
    const call = verdicts.find(
      (one) => one.sample === sample && one.temperature === temperature && said(one.messages) === said(messages),
    );
    if (call === undefined) throw new CallError("it now needs a call to the judge that was never made");
    return { call, answerScore: -1 };
  });
  const reply: Reply = { text: old.reply, cutOff: old.cutOff, notes: old.notes ?? undefined };
  const grade = await gradeReply(grading, item, reply, transcript.judge);
  const final = old.finalCallId === null ? undefined : store.callTable.get(old.finalCallId);
  return {
    ...old,
    ...gradedFields(grade, reply, final, old.extracted),
    graderVersion: GRADER_VERSION,
    expected: expectedOf(grading, item),
    cluster: item.cluster ?? null,
    columns: item.columns ?? null,
  };
}

/** An overflow or an error left no reply to grade. */
export const hasReply = ({ outcome }: Pick<FullAttempt, "outcome">): boolean =>
  outcome !== "overflow" && outcome !== "error";

/** Grades again what an earlier release graded, so that one condition is not read in two ways. Returns how many. */
export async function regradeStale(condition: RunnableCondition, store: Store, signal: AbortSignal): Promise<number> {
  const id = idOf(condition, store);
  const stale = store.attemptTable.list(id).filter((one) => hasReply(one) && one.graderVersion < GRADER_VERSION);
  let graded = 0;
  for (const { item } of stale) {
    signal.throwIfAborted();
    const old = store.attemptTable.get(id, item);
    try {
      if (old)
        store.attemptTable.put(
          id,
          await regrade(store, condition, itemAt(condition.task.name, condition.dataset.items, item), old),
        );
      graded++;
    } catch (error) {
      // One that needs a new call keeps its grade, and reports go on saying that it is an old one.
      if (!(error instanceof CallError || error instanceof Overflow)) throw error;
    }
  }
  return graded;
}
