import type { Answer, ReplyText } from "../../core/task.ts";
import type { PatternProblem } from "../pattern/types.ts";
import { type AnswerKind, canonical } from "./answer-kinds.ts";
import { fieldValues, isPlaceholder, memberOf } from "./fields.ts";
import { endOfBrackets, findObjects, memberText, type ReplyObject } from "./objects.ts";
import { answerLines, bareStatement, closingStatement, type Range, type Statement, unwrapped } from "./statements.ts";

/** In order of preference within one object. */
export const ANSWER_KEYS = ["final answer", "answer", "output"] as const;
const RATIONALE_KEYS = ["reasoning", "process", "discussion", "recitation", "countdown"];

/** Words that mark a sentence of English, unless the task itself uses them. */
const PROSE_WORDS = new Set(
  "i we you it the this that there is are of not no cannot sorry please let what how i'm don't can't it's let's".split(
    " ",
  ),
);

const packed = (text: string): string => text.replace(/\s+/g, "");
const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}']+/gu) ?? [];
const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** For these kinds any text could be an answer, so being well formed says nothing. */
const isTextual = (kind: AnswerKind): boolean => kind === "words" || kind === "symbols" || kind === "exact";

/** Whether text outside an object is talk about the task, or half written. The demonstrations say what is usual. */
function isUnlikeAnOutput(text: string, { demonstrations, input }: PatternProblem): boolean {
  const outputs = demonstrations.map(({ output }) => output).join(" ");
  const isUnclosed = (piece: string): boolean =>
    count(piece, /[[({]/g) > count(piece, /[\])}]/g) || /^(?:```|"[^"]*$)/.test(piece);
  if (isUnclosed(text) && !demonstrations.some(({ output }) => isUnclosed(output))) return true;
  if (text.includes("\n") && !outputs.includes("\n") && endOfBrackets(text, 0) !== text.length) return true;
  if (wordsOf(outputs).filter((word) => PROSE_WORDS.has(word)).length > 2) return false;
  const known = new Set(wordsOf(`${outputs} ${input}`));
  const words = wordsOf(text);
  return words.length > 2 && words.some((word) => PROSE_WORDS.has(word) && !known.has(word));
}

/** An object such as `{"input": …, "output": …}` for another input is a demonstration that a rationale repeats. */
function isDemonstration(text: string, object: ReplyObject, problem: PatternProblem): boolean {
  const input = memberOf(object, ["input"]);
  if (input === undefined || memberOf(object, ANSWER_KEYS)?.key !== "output") return false;
  return packed(memberText(text, input)) !== packed(problem.input);
}

/** The objects that are the reply's own. Where answers may be objects themselves, the others are values. */
function replyObjects(text: string, kind: AnswerKind): ReplyObject[] {
  const keys = [...ANSWER_KEYS, ...RATIONALE_KEYS];
  return findObjects(text).filter((object) => kind !== "json" || !object.closed || memberOf(object, keys));
}

/** The stretches between the objects. */
export function proseRanges(text: string, objects: readonly ReplyObject[]): Range[] {
  return [...objects, undefined].map((object, index) => ({
    start: objects[index - 1]?.end ?? 0,
    end: object?.start ?? text.length,
  }));
}

/** Whether the reply ends in an object that has begun to give another answer than `last`. */
function isWithdrawn(text: string, last: Statement, objects: readonly ReplyObject[]): boolean {
  const open = objects.at(-1);
  const begun = open && !open.closed && open.start > last.start ? memberOf(open, ANSWER_KEYS) : undefined;
  if (begun === undefined) return false;
  const [whole, partial] = [packed(last.text), packed(memberText(text, begun)).replace(/["'],?$/, "")];
  return !whole.startsWith(partial);
}

/** Where the reply gives its last whole answer, whether or not that is a value of the right kind. */
export function locateAnswer(reply: ReplyText, problem: PatternProblem, kind: AnswerKind): Statement | null {
  const { text, cutOff } = reply;
  const objects = replyObjects(text, kind);
  const prose = proseRanges(text, objects);
  const isValue = ({ text: value }: Statement): boolean =>
    !isPlaceholder(value) && canonical(kind, value) !== null && !(isTextual(kind) && isUnlikeAnOutput(value, problem));

  const replies = objects.filter((object) => !isDemonstration(text, object, problem));
  const field = fieldValues(reply, ANSWER_KEYS, replies).at(-1);
  // In a reply that was cut off, a line with text after it may be one step of a rationale, and the last line may be
  // half written.
  const contentEnd = text.trimEnd().length;
  const endsWhole = text.includes("\n", contentEnd) || (text.endsWith("]", contentEnd) && !isTextual(kind));
  const line = prose
    .flatMap((range) => answerLines(text, range))
    .findLast(
      (found) =>
        found.from >= (field?.end ?? 0) && (!cutOff || (found.lineEnd >= contentEnd && endsWhole)) && isValue(found),
    );
  const labelled = line ?? field;
  if (labelled) return isWithdrawn(text, labelled, objects) ? null : labelled;
  if (cutOff) return null;

  const closing = closingStatement(text, prose.at(-1) ?? { start: 0, end: 0 });
  const unlabelled = closing ?? (objects.length === 0 ? bareStatement(text) : null);
  return unlabelled && isValue(unlabelled) ? unlabelled : null;
}

/** Where the first answer field's value starts, whole or not. `output` is left out, as a rationale may repeat a pair. */
export function begunAnswer(text: string): number | undefined {
  const keys = ANSWER_KEYS.filter((key) => key !== "output");
  const first = findObjects(text)
    .map((object) => memberOf(object, keys))
    .find(Boolean);
  return first?.start;
}

/** The answer of a reply to a pattern task. It is never shown the expected answer. */
export function readAnswer(reply: ReplyText, problem: PatternProblem, kind: AnswerKind): Answer | null {
  const found = locateAnswer(reply, problem, kind);
  if (found === null) return null;
  const isQuoted = /["'“]/.test(reply.text.charAt(found.start - 1));
  if (isTextual(kind) && !isQuoted && /^(?:null$|\{\s*["'])/.test(found.text)) return null;
  const value = kind === "symbols" && !isQuoted ? found.text.replace(/(?<=[)\]])\.$/, "") : found.text;
  const inner = unwrapped(value, { start: 0, end: value.length });
  const text = canonical(kind, value) ?? canonical(kind, value.slice(inner.start, inner.end));
  return text === null ? null : { text, start: found.start, end: found.end };
}
