import type { Method } from "../core/method.ts";
import type { Prompts } from "../core/prompts.ts";
import type { Ask, DataSource, Reply } from "../core/request.ts";
import type { Answer, Item, Outcome, Task } from "../core/task.ts";
import { endsInLoop } from "../engines/loop.ts";
import { CotlabError } from "../errors.ts";
import type { JsonObject } from "../json.ts";
import type { StoredCall } from "../store/calls.ts";

/** What grading a reply takes. */
export interface Grading {
  readonly task: Task;
  /** Absent for replies made elsewhere. */
  readonly method?: Method;
  readonly prompts: Prompts;
  readonly data: DataSource;
}

export interface Grade {
  readonly outcome: Outcome;
  readonly score: number;
  readonly answer: Answer | null;
  /** Where the answer starts in the reply, or else where one was begun. */
  readonly answerStart?: number;
  readonly details: JsonObject | null;
}

export function expectedOf({ task, method }: Grading, item: Item): string {
  return method?.grader?.(task).expected(item) ?? item.expected;
}

export async function gradeReply(grading: Grading, item: Item, reply: Reply, judge: Ask): Promise<Grade> {
  const { task, method, prompts, data } = grading;
  const own = method?.grader?.(task);
  const grader = own ?? task;
  const read = grader.read({ text: reply.text, cutOff: reply.cutOff }, item.problem);
  const checked = read && (await grader.check(read, item, { judge, prompts }));
  const [answer, verdict] = read?.doubtful && !checked?.correct ? [null, null] : [read, checked];
  const details = {
    ...(own ? {} : task.measure?.(reply, item)),
    ...(await method?.measure?.(reply, item, task, data)),
    ...verdict?.details,
  };
  const score = verdict?.score ?? Number(verdict?.correct ?? false);
  if (!(score >= 0 && score <= 1))
    throw new CotlabError(`${task.name} gave the score ${score}; it must be from 0 to 1.`);
  const unanswered = reply.cutOff ? "cut-off" : "unparsed";
  return {
    outcome: verdict === null ? unanswered : verdict.correct ? "correct" : "wrong",
    score,
    answer,
    answerStart: answer?.start ?? grader.begun?.(reply.text),
    details: Object.keys(details).length > 0 ? details : null,
  };
}

/**
 * Contextual distance: the tokens between the last demonstration (or worked example) and the token in which the answer
 * starts, thinking included. Where none was begun it runs to the end of the reply. Null without a tokenizer, or where
 * the prompt has no demonstrations.
 */
function contextualDistance(call: StoredCall, answerStart: number | undefined): number | null {
  if (call.tokens === null) return null;
  const { promptIds, promptSpans, replyOffsets } = call.tokens;
  const last =
    promptSpans.findLast(({ label }) => label === "demonstrations") ??
    promptSpans.findLast(({ label }) => label === "examples");
  if (last === undefined) return null;
  const rest = promptIds.length - last.end;
  if (answerStart === undefined) return rest + replyOffsets.length;
  const at = call.raw.length - call.text.length + answerStart;
  // The tokens of one character share an offset, and the answer starts in the first of them.
  const offset = replyOffsets.findLast((start) => start <= at);
  return rest + (offset === undefined ? 0 : replyOffsets.indexOf(offset));
}

/** The fields of an attempt that follow from its grade. `call` is the one whose reply was graded. */
export function gradedFields(grade: Grade, reply: Reply, call: StoredCall | undefined, extracted: boolean) {
  return {
    strict: grade.answer && (extracted ? false : (grade.answer.strict ?? null)),
    extracted,
    outcome: grade.outcome,
    score: grade.score,
    answer: grade.answer?.text ?? null,
    details: grade.details,
    distance: call ? contextualDistance(call, grade.answerStart) : null,
    looped: reply.cutOff && endsInLoop(call?.raw ?? reply.text, call?.messages ?? []),
  };
}
