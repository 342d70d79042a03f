/** Reads an answer that is one value. docs/answers.md has the rules. */
import type { Answer, ReplyText } from "../../core/task.ts";
import { type AnswerKind, KINDS } from "./answer-kinds.ts";
import { chooseValue } from "./candidates.ts";
import { beforeCut } from "./cut-off.ts";
import { isPlaceholder, memberOf } from "./fields.ts";
import { finalAnswer, type KindReader, type Reading } from "./final-answer.ts";
import type { Asked, Kind } from "./kinds/kind.ts";
import { verbatim } from "./kinds/phrases.ts";
import { normalized, plain, type Range, trimmed, unwrapped } from "./markup.ts";
import { findObjects, memberText, type ReplyObject } from "./objects.ts";
import { scaffoldedValue } from "./scaffold.ts";
import { conclusionOf, type SentenceReader, sentencesOf, statedValue } from "./sentences.ts";
import { ANSWER_KEYS, FIELD_KEYS, findStatements, objectsIn, type Statement } from "./statements.ts";

export type { Asked };

const RATIONALE_KEYS = ["reasoning", "process", "discussion", "recitation", "countdown"];

const packed = (text: string): string => text.replace(/[\s"'*]+/g, "");

/** An object such as `{"input": …, "output": …}` for another input is a demonstration that a rationale repeats. */
function isDemonstration(text: string, object: ReplyObject, asked: Asked): boolean {
  const input = memberOf(object, ["input"]);
  if (input === undefined || memberOf(object, ANSWER_KEYS)) return false;
  return packed(memberText(text, input)) !== packed(asked.input);
}

const AN_EXAMPLE =
  /\b(?:(?:example|demonstration|pair) ?#?\d|(?:in|out)put\d|(?:first|second|third|last|each) example)/i;

const EMOJI = /\p{Extended_Pictographic}/u;
/** An ornament after an answer, where the task has no emoji of its own. */
const LAST_EMOJI = /(?<=[\p{L}\p{N}*.]) (?:\p{Extended_Pictographic}\ufe0f?){1,3}$/u;

function sentenceReader(kind: Kind, asked: Asked): SentenceReader {
  const { input, demonstrations = [] } = asked;
  const scan = kind.scanner(asked);
  const own = packed(input);
  // Only a list is sure to be the demonstration's input and not a part of something else.
  const others = demonstrations.map((pair) => packed(pair.input)).filter((other) => /^\[.{3,}\]$/.test(other));
  const hasEmoji = [input, ...demonstrations.map(({ output }) => output)].some((one) => EMOJI.test(one));
  return {
    row: kind.row,
    wholeLines: kind.literal || demonstrations.some(({ output }) => /[.!?] +\p{Lu}/u.test(output)),
    isAboutExample(text) {
      if (demonstrations.length === 0 || packed(text).includes(own)) return false;
      const subject = packed(text.split(/\bis\b|->|→|\boutput\W{0,2}:/i, 1).join(""));
      return AN_EXAMPLE.test(text) || (/input|for|->|→/i.test(text) && others.some((other) => subject.includes(other)));
    },
    read({ text, start, end }) {
      const sentence = normalized(
        kind.literal ? unwrapped(text) : plain(hasEmoji ? text : text.replace(LAST_EMOJI, "")),
      );
      const reading = isPlaceholder(unwrapped(sentence)) ? null : chooseValue(sentence, scan(sentence));
      if (reading === null) return null;
      // Taking marks off moves a value, so it is looked for again. Where that fails, its place is the whole sentence.
      const value = sentence.slice(reading.start, reading.end);
      const at = text.indexOf(value, reading.start);
      return { ...reading, ...(at < 0 ? { start, end } : { start: start + at, end: start + at + value.length }) };
    },
  };
}

const moved = (reading: Reading | null, by: number): Reading | null =>
  reading && { ...reading, start: reading.start + by, end: reading.end + by };

function kindReader({ text, cutOff }: ReplyText, kind: Kind, asked: Asked): KindReader {
  const reader = sentenceReader(kind, asked);
  const isMultiline = asked.demonstrations?.some(({ output }) => output.includes("\n")) ?? false;
  return {
    stated(statement) {
      const { form, from, start, end } = statement;
      const leadIn = (): string => text.slice(Math.max(0, from - 200), start).replace(/^[\s\S]*(?:\n|\. )/, "");
      if (form === "phrase" && reader.isAboutExample(leadIn())) return null;
      const isQuoted = form === "field" && /["'“]/.test(text.charAt(start - 1));
      if (isQuoted && kind === KINDS.exact) return { text: normalized(statement.text), start, end };
      // In a formula a space after the minus sign means nothing, and elsewhere it makes a bullet.
      const written = form === "box" ? statement.text.replace(/^( ?)- (?=\d)/, "$1 -") : statement.text;
      const whole = { text: written, start: 0, end: statement.text.length };
      const reading =
        form === "box" || (form === "field" && isMultiline) ? reader.read(whole) : statedValue(statement, reader);
      // Undoing a field's escapes moves its value.
      return reading && statement.text.length !== end - start
        ? { ...reading, ...trimmed(text, statement) }
        : moved(reading, start);
    },
    implied({ start, end }) {
      if (cutOff) return null;
      const whole = { text: text.slice(start, end), start: 0, end: end - start };
      return moved(
        isMultiline && start === 0 ? reader.read(whole) : conclusionOf(sentencesOf(whole.text, reader), reader),
        start,
      );
    },
  };
}

type Located = Answer & { readonly statement?: Statement };

function locate(reply: ReplyText, asked: Asked, kind: Kind): Located | null {
  const { text, cutOff } = reply;
  // Where answers may be objects themselves, only those with the reply's keys are the reply's own.
  const objects = objectsIn(reply).filter(
    (object) =>
      kind !== KINDS.json || !object.closed || memberOf(object, [...ANSWER_KEYS, "output", ...RATIONALE_KEYS]),
  );
  const all = findStatements(reply, { objects, isDemonstration: (object) => isDemonstration(text, object, asked) });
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
  return member && isJson(text.slice(object.start, object.end)) ? memberText(text, member) : undefined;
}

function isJson(text: string): boolean {
  try {
    JSON.parse(text);
    return true;
  } catch {
    return false;
  }
}

function readAs(kind: Kind, reply: ReplyText, asked: Asked): Answer | null {
  const found = locate(reply, asked, kind);
  if (!found?.text) return null;
  const strict = kind.canonical(normalized(asAsked(reply, asked) ?? "")) === found.text;
  return { text: found.text, start: found.start, end: found.end, strict };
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

/** The final answer as it is written, for a scorer that does its own reading. Only the marks around it come off. */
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
