/** Decides which of a reply's statements is its final answer. */
import type { Answer } from "../../core/task.ts";
import { type Range, trimmed } from "./markup.ts";
import type { ReplyObject } from "./objects.ts";
import type { Statement } from "./statements.ts";

/** What a task makes of a stretch of the reply. */
export interface Reading extends Range {
  /** Null where there is something of the task's kind, but no one whole answer: two candidates, or half a list. */
  readonly text: string | null;
  /** True when it was picked out of other words, so that it may be a remark on an earlier answer. */
  readonly loose?: boolean;
}

/** The second step of reading, which depends on the kind of answer. Null means that nothing of that kind is there. */
export interface KindReader {
  stated(statement: Statement): Reading | null;
  /** What a stretch of prose that has no statement concludes. */
  implied(prose: Range): Reading | null;
}

/** Words that take back every answer before them. */
const RETRACTION =
  /\b(?:wait|oops|sorry|actually|hmm+|no)\b[,.!…— -]{1,5}(?:(?:no|wait)\b(?=[,.!:…])|(?:that|this|it)(?:['’]s| is| was) (?:wrong|incorrect|not (?:quite )?(?:right|correct)|a mistake)|(?:that|this|it|the \w{1,12}) should be)|\bI(?: have|['’]ve)? made (?:a mistake|an error)|\bI (?:misread|miscalculated|miscounted|forgot|overlooked)\b|\bscratch that\b|^[#* ]{0,8}correction\b/gim;

/** Words that say that there is no answer. */
export const REFUSAL =
  /\b(?:cannot|can['’]t|could not|unable to|impossible to|not possible to) (?:be )?(?:tell|determine|solve|answer|find|found|say|know|work out|help|provide|calculate|infer)|\b(?:not sure|none of the|(?:don['’]t|do not) know|(?:not enough|insufficient|more) information|no (?:solution|answer)|I (?:don['’]t|do not) have)\b|^\W{0,8}(?:none|unknown|n\/a|impossible)\W{0,8}$/im;

/** Second thoughts, and the words with which they come to a conclusion. */
const DOUBT = /(?:^|[.!] )[*_ ]{0,4}(?:but )?(?:wait|hmm+|hold on|on second thought)\b/im;
const CONCLUSION = /\b(?:so|therefore|thus|hence|actually)\b/i;

/** Whether the reply doubts a stated answer and then concludes another, which leaves two candidates. */
function isOverturned(text: string, stated: Reading, afterObjects: number, reader: KindReader): boolean {
  const from = Math.max(stated.start, afterObjects);
  const doubt = text.slice(from).search(DOUBT);
  const later = doubt < 0 ? null : reader.implied({ start: from + doubt, end: text.length });
  if (later?.text == null || later.text === stated.text) return false;
  return CONCLUSION.test(text.slice(text.lastIndexOf("\n", later.start) + 1, later.start));
}

/** The last answer given, with the statement that gives it if there is one. */
export function finalAnswer(
  text: string,
  statements: readonly Statement[],
  reader: KindReader,
  objects: readonly ReplyObject[],
): (Answer & { readonly statement?: Statement }) | null {
  const afterObjects = Math.max(
    objects.at(-1)?.end ?? 0,
    statements.findLast(({ form }) => form === "field")?.end ?? 0,
  );
  const retraction = [...text.slice(afterObjects).matchAll(RETRACTION)].at(-1);
  const retracted = retraction ? afterObjects + retraction.index + retraction[0].length : 0;
  const answerOf = (reading: Reading | null, statement?: Statement) =>
    reading?.text == null ? null : { text: reading.text, start: reading.start, end: reading.end, statement };

  let loose: [Reading, Statement] | undefined;
  let labelled = false;
  for (const statement of statements.toReversed()) {
    if (statement.from < retracted && statement.start < retracted) break;
    if (loose && statement.form === "phrase") continue;
    const reading = reader.stated(statement);
    if (reading?.loose && statement.form === "phrase" && !statement.final) loose = [reading, statement];
    else if (reading) return isOverturned(text, reading, afterObjects, reader) ? null : answerOf(reading, statement);
    else if (statement.form === "field" || (statement.form === "label" && REFUSAL.test(statement.text))) {
      return loose ? answerOf(...loose) : null;
    }
    labelled ||= statement.form !== "phrase" || REFUSAL.test(statement.text.slice(0, 40));
  }
  if (loose) {
    const later = loose[1].start < afterObjects ? null : reader.implied({ start: loose[1].start, end: text.length });
    return later && later.start >= loose[0].end ? answerOf(later) : answerOf(...loose);
  }
  // After a label that holds no answer, anything else would be a draft.
  return labelled
    ? null
    : answerOf(reader.implied(trimmed(text, { start: retracted || afterObjects, end: text.length })));
}
