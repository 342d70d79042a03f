/** Reads an answer that is one value: the last that the reply states, whole, or else none. */
import type { ReplyText } from "../../core/request.ts";
import type { Answer } from "../../core/task.ts";
import { type AnswerKind, KINDS } from "./answer-kinds.ts";
import { hasNewNumber } from "./clause.ts";
import { beforeCut } from "./cut-off.ts";
import { type Found, finalAnswer, type KindReader } from "./final-answer.ts";
import { parsedJson } from "./kinds/json.ts";
import type { Asked, Kind } from "./kinds/kind.ts";
import { verbatim } from "./kinds/outputs.ts";
import { normalized, packed, plain, type Range, trimmed, unwrapped, wordsOf } from "./markup.ts";
import { findObjects, isPlaceholder, memberOf, memberText, type ReplyObject } from "./objects.ts";
import { scaffoldedValue } from "./scaffold.ts";
import { firstSentence } from "./sentences.ts";
import { ANSWER_KEYS, FIELD_KEYS, findStatements, objectsIn, type Statement } from "./statements.ts";

const RATIONALE_KEYS = ["reasoning", "process", "discussion", "recitation", "countdown"];

/** An object such as `{"input": …, "output": …}` for another input is a demonstration that a rationale repeats. */
function isDemonstration(text: string, object: ReplyObject, asked: Asked): boolean {
  const input = memberOf(object, ["input"]);
  if (input === undefined || memberOf(object, ANSWER_KEYS)) return false;
  return packed(memberText(text, input)) !== packed(asked.input);
}

/** What a pattern task's prompt calls the answer. A rationale uses these words too, so "answer" counts for more. */
const OUTPUT_NAMES = "output(?: list| grid| sequence| form)?|missing symbol|translation";
/** After a statement in passing, such a sentence may come to another answer. */
const CONCLUSION = /(?:^|[.!] )\W{0,8}(?:so|therefore|thus|hence|finally)\b/im;

const EMOJI = /[\p{Extended_Pictographic}\p{Regional_Indicator}]/u;
/** An ornament after an answer, where the task has no emoji of its own. */
const LAST_EMOJI = /(?<=[\p{L}\p{N}*.]) (?:[\p{Extended_Pictographic}\p{Regional_Indicator}]\ufe0f?){1,4}$/u;

function kindReader({ text, cutOff }: ReplyText, kind: Kind, asked: Asked): KindReader {
  const outputs = asked.demonstrations?.map(({ output }) => output) ?? [];
  const hasEmoji = [asked.input, ...outputs].some((one) => EMOJI.test(one));
  const isMultiline = outputs.some((output) => output.includes("\n"));
  const layout = { row: kind.row, freeText: kind.freeText || outputs.some((output) => /[.!?] +\p{Lu}/u.test(output)) };

  /** The value in the first sentence of `piece`, or in all of it, where `piece` stands at `offset` in the reply. */
  function valueIn(piece: string, offset: number, isWhole: boolean) {
    const { start, end } = isWhole ? trimmed(piece, { start: 0, end: piece.length }) : firstSentence(piece, layout);
    const raw = piece.slice(start, end);
    const sentence = normalized(kind.literal ? raw : plain(hasEmoji ? raw : raw.replace(LAST_EMOJI, "")));
    const value =
      unwrapped(sentence) === "" || isPlaceholder(unwrapped(sentence)) ? null : kind.read(sentence.trim(), asked);
    const rest = piece.slice(end);
    if (value === null || (value.embedded && hasNewNumber(rest, `${asked.input} ${raw}`))) return null;
    // Taking marks off moves a value, so it is looked for again. Where that fails, its place is the whole sentence.
    const written = value.written && raw.includes(value.written) ? value.written : raw;
    const from = offset + start + raw.lastIndexOf(written);
    const { doubtful, confirmed } = value;
    const found: Found = { text: value.text, doubtful, confirmed, start: from, end: from + written.length };
    return { found, rest, embedded: value.embedded, words: wordsOf(sentence).length };
  }

  return {
    same: (one, other) => kind.equals?.(one, other, asked) ?? false,
    stated(statement) {
      const { form, from, start, end, final } = statement;
      const isQuoted = form === "field" && /["'“]/.test(text.charAt(start - 1));
      if (isQuoted && kind === KINDS.exact) return { text: normalized(statement.text), start, end };
      const value = valueIn(statement.text, start, form === "box" || (form === "field" && isMultiline));
      if (value === null) return null;
      // Where the text is not as it was written, its value has no place of its own.
      if (statement.text.length !== end - start) return { ...value.found, ...trimmed(text, statement) };
      if (form !== "phrase" || final) return value.found;
      const opensReply = !/\p{L}/u.test(text.slice(0, from));
      if (!opensReply && CONCLUSION.test(value.rest)) return null;
      // Words after "the answer is" may only describe it, and a demonstration's output may be that example's answer.
      const isExample = outputs.some((output) => kind.canonical(output) === value.found.text);
      return { ...value.found, tentative: value.embedded || isExample || (kind !== KINDS.choice && value.words > 0) };
    },
    unmarked({ start, end }) {
      const isAllThereIs = !cutOff && text.slice(0, start).trim() === "" && !/^\s*\{\s*(?:["']|$)/.test(text);
      const value = isAllThereIs ? valueIn(text.slice(start, end), start, isMultiline) : null;
      if (value === null || value.embedded || /[\p{L}\p{N}]/u.test(value.rest)) return null;
      return { ...value.found, doubtful: value.found.doubtful || (kind === KINDS.text && value.words > 3) };
    },
  };
}

/** A reply's statements of its answer, or else those of its output where that is not a demonstration's. */
function statementsIn(reply: ReplyText, asked: Asked, objects: readonly ReplyObject[]): Statement[] {
  const search = { objects, isDemonstration: (object: ReplyObject) => isDemonstration(reply.text, object, asked) };
  const statements = findStatements(reply, search);
  if (statements.length > 0 || !asked.demonstrations?.length) return statements;
  const isAboutThisItem = ({ from, start, text }: Statement): boolean => {
    const others = asked.demonstrations?.map(({ output }) => output) ?? [];
    if (reply.text.slice(from, start).endsWith("input is")) others.push(asked.input);
    return !others.some((other) => packed(plain(text)).startsWith(packed(other)));
  };
  return findStatements(reply, { ...search, names: OUTPUT_NAMES })
    .slice(-1)
    .filter(isAboutThisItem);
}

type Located = Answer & { readonly statement?: Statement };

function locate(reply: ReplyText, asked: Asked, kind: Kind): Located | null {
  const { text, cutOff } = reply;
  // Where answers may be objects themselves, only those with the reply's keys are the reply's own.
  const mayBeValue = ({ start, closed }: ReplyObject): boolean =>
    closed &&
    (kind === KINDS.json ||
      (asked.format === "line" && /answer\W{0,6}$/i.test(text.slice(Math.max(0, start - 12), start))));
  const objects = objectsIn(reply).filter(
    (object) => !mayBeValue(object) || memberOf(object, [...ANSWER_KEYS, "output", ...RATIONALE_KEYS]),
  );
  const all = statementsIn(reply, asked, objects);
  const unclosed = objects.at(-1);
  const member = unclosed?.closed === false ? memberOf(unclosed, FIELD_KEYS) : undefined;
  const open = member && member.start > (all.at(-1)?.end ?? 0) ? memberText(text, member) : undefined;
  const { statements, begun = open } = cutOff ? beforeCut(text, all, kind) : { statements: all };
  const answer = finalAnswer(text, statements, kindReader(reply, kind, asked), objects);
  // A reply that ends in the middle of another answer has withdrawn this one.
  const isWithdrawn =
    begun !== undefined && !packed(answer?.statement?.text ?? "").startsWith(packed(begun).replace(/,$/, ""));
  return isWithdrawn ? null : answer;
}

/** The value that a reply gives in the very format that was asked for. */
function asAsked(reply: ReplyText, { format = "object" }: Asked): string | undefined {
  const text = reply.text.trimEnd();
  if (format === "line") return /^Answer: ?(.+)$/i.exec(text.slice(text.lastIndexOf("\n") + 1).trim())?.[1];
  const scaffolded = scaffoldedValue(text, "answer");
  if (scaffolded) return memberText(text, { ...scaffolded, quoted: true });
  const object = findObjects(text).findLast((one) => memberOf(one, ["answer"]));
  const member = object && memberOf(object, ["answer"]);
  return member && parsedJson(text.slice(object.start, object.end)) ? memberText(text, member) : undefined;
}

function readAs(kind: Kind, reply: ReplyText, asked: Asked): Answer | null {
  const found = locate(reply, asked, kind);
  if (!found?.text) return null;
  const { text, start, end, doubtful } = found;
  const alone = normalized(asAsked(reply, asked) ?? "");
  const written = kind.canonical(alone);
  // A number's canonical form keeps its unit, which the answer may have lost.
  const strict = written === text || (kind === KINDS.number && written?.split(/[ %]/)[0] === text);
  return { text, start, end, strict, ...(doubtful && { doubtful }) };
}

/** The reply's final answer, in canonical form. It is never shown the expected answer. */
export function readAnswer(reply: ReplyText, asked: Asked, kind: AnswerKind): Answer | null {
  return readAs(KINDS[kind], reply, asked);
}

/** For a task where the answer may be no text at all: a reply that ends on `""` as its answer. */
export function emptyAnswer({ text }: ReplyText): Answer | null {
  const match = /\banswer["*]{0,2}:\*{0,2} ?(?:""|'')(?=(\s*\})?[\s`]*$)/i.exec(text);
  const end = match ? match.index + match[0].length - 1 : 0;
  return match && { text: "", start: end, end, strict: match[1] !== undefined };
}

/** The final answer as it is written, for a scorer that parses it itself. Only the marks around it come off. */
export function statedAnswer(reply: ReplyText, asked: Asked): Answer | null {
  return readAs(verbatim, reply, asked);
}

/** Where the final answer stands. `from` is where its key, label or phrase starts. */
export function locateAnswer(reply: ReplyText, asked: Asked, kind: AnswerKind): (Range & { from: number }) | null {
  const answer = locate(reply, asked, KINDS[kind]);
  if (answer === null) return null;
  const from = answer.statement?.from ?? reply.text.lastIndexOf("\n", answer.start) + 1;
  return { from, start: answer.start, end: answer.end };
}

/** Where the first answer field's value starts, whole or not. `output` is left out, as a rationale may repeat a pair. */
export function begunAnswer(text: string): number | undefined {
  const first = findObjects(text)
    .map((object) => memberOf(object, ANSWER_KEYS))
    .find(Boolean);
  return first?.start;
}
