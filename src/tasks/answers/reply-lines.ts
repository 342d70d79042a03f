/** Reads an answer that is written as lines, such as a crossword's rows. */
import type { ReplyText } from "../../core/request.ts";
import type { Answer } from "../../core/task.ts";
import { finalAnswer } from "./final-answer.ts";
import { trimmed } from "./markup.ts";
import { memberOf } from "./objects.ts";
import { FIELD_KEYS, findStatements, objectsIn, type Statement } from "./statements.ts";

export interface ReplyLine {
  /** Without the white space around it. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** The lines of `text` that are not blank, placed as if it started at `from`. */
export function replyLines(text: string, from = 0): ReplyLine[] {
  const lines: ReplyLine[] = [];
  for (const { 0: raw, index } of text.matchAll(/\S[^\n]*/g)) {
    const line = raw.trimEnd();
    lines.push({ text: line, start: from + index, end: from + index + line.length });
  }
  return lines;
}

/** True when the token limit may have ended the reply inside the line that ends at `end`. */
export function cutInLine({ text, cutOff }: ReplyText, end: number): boolean {
  return cutOff && !text.includes("\n", end);
}

export interface LineKind {
  /** A pattern for what the task calls its answer. */
  readonly names?: string;
  /** The answer in some lines. `labelled` is true when a label, a box or a field leads to them. */
  find(lines: readonly ReplyLine[], labelled: boolean): Answer | null;
  /** Whether a statement says nothing new, and is passed over. */
  isEmpty?(statement: Statement): boolean;
  /** Shows that an answer is whole, even if the token limit ended the reply inside its last line. */
  readonly ended?: RegExp;
}

/**
 * The last answer that `kind` finds. It is strict when it follows a line's `Answer:` and ends the reply. One that
 * nothing announces must end the reply, or open it if the reply was cut off.
 */
export function answerInLines(reply: ReplyText, kind: LineKind): Answer | null {
  const { text, cutOff } = reply;
  const objects = objectsIn(reply).filter((object) => memberOf(object, [...FIELD_KEYS, "reasoning"]));
  const all = findStatements(reply, { names: kind.names, objects });
  const statements = all.filter((one) => !kind.isEmpty?.(one));
  const found = finalAnswer(
    text,
    statements,
    {
      stated(statement) {
        const answer = kind.find(replyLines(statement.text, statement.start), statement.form !== "phrase");
        return answer && statement.form === "field" ? { ...answer, ...trimmed(text, statement) } : answer;
      },
      unmarked({ start, end }) {
        const answer = kind.find(replyLines(text.slice(start, end), start), false);
        const words = cutOff
          ? text.slice(0, answer?.start)
          : text.slice(answer?.end, all.find(({ from }) => answer && from >= answer.end)?.from);
        return /\p{L}/u.test(words) ? null : answer;
      },
    },
    objects,
  );
  if (found === null) return null;
  if (cutInLine(reply, found.end) && !kind.ended?.test(text.slice(found.start, found.end))) return null;
  const lead = found.statement && text.slice(text.lastIndexOf("\n", found.statement.from) + 1, found.start);
  const strict = lead?.trim() === "Answer:" && text.slice(found.end).trim() === "";
  return { text: found.text, start: found.start, end: found.end, strict };
}

/** The last line that is not blank, without Markdown's marks; empty when the reply was cut off before its verdict. */
export function lastLine({ text, cutOff }: ReplyText): string {
  const trimmed = cutOff ? "" : text.replace(/[*`#]/g, "").trimEnd();
  return trimmed.slice(trimmed.lastIndexOf("\n") + 1).trim();
}
