/** Finds the sentence that holds the answer, in a statement or in prose that has none. */

import type { Reading } from "./final-answer.ts";
import { type Range, trimmed } from "./markup.ts";
import type { Statement } from "./statements.ts";

export interface Sentence extends Range {
  readonly text: string;
}

/** A value with what its sentence says about it. */
export interface SentenceReading extends Reading {
  /** Nothing stands before it in the sentence. */
  readonly opens: boolean;
  /** Nothing stands after it but a unit or a remark. */
  readonly closes: boolean;
  /** It is all that the sentence says. */
  readonly bare: boolean;
  /** It is a number, of which any rationale has many. */
  readonly counted: boolean;
  readonly emphasised: boolean;
  /** It may well be no answer: a number from the question, or words unlike the demonstrations'. */
  readonly doubtful: boolean;
}

export interface SentenceReader {
  read(sentence: Sentence): SentenceReading | null;
  /** Whether a text is about a demonstration. */
  isAboutExample(text: string): boolean;
  /** A line of an answer that is written row by row. */
  readonly row?: RegExp;
  /** True where an answer may itself be several sentences. */
  readonly wholeLines?: boolean;
}

const BREAK = /```|\$\$|\\[[\]]|[[\]{}]|\n|[.!?](?:\*\*|["”])?(?= +[\p{Lu}*(]|(?<!\?) +[\d$])/gu;
const ABBREVIATION = /(?:^|[\s.(*])(?:\p{Lu}|Mrs?|Ms|Dr|St|Mt|Jr|vs)$/u;
const LEAD_IN = /(?:[:=→]|->|\b(?:is|are|be|gives|get|yields|becomes))[*\s]{0,6}$/;
const GOES_ON =
  /\s{0,8}[(*]{0,3}(?:or\b|=|(?:alternatively|but|although|though),? (?:it|the answer) (?:could|might|may)|it (?:could|might|may) also)/iy;
const LIST_MARK = /^(?:[-•>+] |\* (?=\*|\p{Lu})|#{1,6} |\d{1,3}[.)] (?=\S))/u;
/** A text that opens with a numbered list. */
const NUMBERED = /^\s{0,8}1\. [^\n]*\n\s{0,8}2\. /;

/** Longer than a row of any grid. */
const MAX_ROW = 400;

type Layout = Pick<SentenceReader, "row" | "wholeLines">;

/** Whether the text goes on over a line end or a full stop at `index`, as it does after a lead-in or before "or". */
function goesOn(text: string, sentenceStart: number, index: number, end: number, { row, wholeLines }: Layout): boolean {
  GOES_ON.lastIndex = end;
  if (GOES_ON.test(text)) return true;
  const before = text.slice(Math.max(sentenceStart, index - MAX_ROW), index);
  const last = before.slice(-16);
  if (text[index] !== "\n") {
    const opensLine = sentenceStart === 0 ? NUMBERED.test(text.slice(0, MAX_ROW)) : text[sentenceStart - 1] === "\n";
    const isListMark = opensLine && /^\s*\d{1,3}$/.test(before);
    return wholeLines || isListMark || ABBREVIATION.test(last);
  }
  const [next = ""] = text.slice(end, end + MAX_ROW).split("\n", 1);
  return LEAD_IN.test(last) || Boolean(row?.test(next) && row.test(before.slice(before.lastIndexOf("\n") + 1)));
}

/** Where sentences end. A fence, a formula or a list in brackets is never split. */
function sentenceEnds(text: string, layout: Layout): number[] {
  const ends: number[] = [];
  const content = text.search(/[^\s*]/);
  let depth = 0;
  let block: string | undefined;
  for (const { 0: mark, index } of text.matchAll(BREAK)) {
    if (block !== undefined) block = mark === block ? undefined : block;
    else if (mark === "```" || mark === "$$" || mark === "\\[") block = mark === "\\[" ? "\\]" : mark;
    else if ("[{".includes(mark)) depth++;
    else if ("]}".includes(mark)) depth = Math.max(0, depth - 1);
    else {
      // A bracket that is never closed reaches only to the end of its paragraph.
      if (/\n\r?$/.test(text.slice(Math.max(0, index - 2), index))) depth = 0;
      const end = index + mark.length;
      if (depth === 0 && index > content && !goesOn(text, ends.at(-1) ?? 0, index, end, layout)) ends.push(end);
    }
  }
  return [...ends, text.length];
}

/** Sentences and lines, without their bullets. Only the first may be all punctuation, as a run of brackets is. */
export function sentencesOf(text: string, layout: Layout): Sentence[] {
  return sentenceEnds(text, layout).flatMap((end, at, ends) => {
    const from = ends[at - 1] ?? 0;
    const range = trimmed(text, { start: from, end });
    const opensLine = at === 0 ? /^\s*\n|^1\. [^\n]*\n|^> (?=\*\*|\p{L})/u.test(text) : text[from - 1] === "\n";
    const start = range.start + ((opensLine && LIST_MARK.exec(text.slice(range.start, range.end))?.[0].length) || 0);
    const sentence = { start, end: range.end, text: text.slice(start, range.end) };
    return (at === 0 ? /[^*_-]/ : /[\p{L}\p{N}[({]/u).test(sentence.text) ? sentence : [];
  });
}

/** "The output for [1, 2] is …", "B is correct". */
const NAMES_ANSWER =
  /\b(?:output|missing (?:symbol|panel|element)|translation)\b(?:[^\n]{0,300}?\b(?:is|be|becomes)\b|(?: [^\n:]{0,80})?\**:)|\btranslates to\b|\bis (?:the )?(?:correct|right|best)\b(?!-)|^\W{0,4}[a-j][.)][^\n]{0,200}[:–—-][* ]{1,5}correct\b|\b(?:corresponds to|matches) (?:option|choice)\b|\bis (?:the|my|our) (?:final )?answer\b|\bI(?:'d|'ll| would| will)? (?:choose|pick|go with|select)\b/i;
const CONCLUDES =
  /^\W{0,8}(?:so|therefore|thus|hence|finally|consequently|altogether|in (?:total|all|conclusion|summary)|final \w+|result)\b/i;
/** What follows such words checks or explains an answer. */
const AFTERTHOUGHT =
  /^\W{0,8}(?:(?:let(?:'s| us| me)|to|we can|quick|sanity) )?(?:verif|check|double.check|confirm|note\b|explanation|reasoning\b)/i;
const ASIDE =
  /^\W{0,8}(?:if (?:you(?:'d| have| need| want| would)|the answer)|suppose|(?:for example, )?if the input (?:were|was|had)|confidence(?: level| score)?(?=\**:)|I hope|hope|let me know|feel free|please)\b|\b(?:checks out|(?:which|this|that|it|and) (?:match(?:es)?|confirms)|consistent with)\b|\?\W{0,4}$/i;

/** The sentences that may conclude, from the last to the first: none that is an aside, a check or about an example. */
function* fromTheEnd(sentences: readonly Sentence[], reader: SentenceReader) {
  const afterthought = sentences.findLastIndex(({ text }, at) => at > 0 && AFTERTHOUGHT.test(text));
  for (const [at, sentence] of [...sentences.entries()].reverse()) {
    const { text } = sentence;
    const [named, concludes] = [NAMES_ANSWER.test(text), CONCLUDES.test(text)];
    const previous = sentences[at - 1]?.text ?? "";
    const input = /\binput\W{0,4}:/i.test(previous) && !NAMES_ANSWER.test(previous) ? previous : "";
    const isCheck = afterthought > 0 && at >= afterthought && !concludes && !/^\W{0,8}(?:the )?output/i.test(text);
    const isAside = ASIDE.test(text) && !(named && concludes);
    if (!isCheck && !isAside && !reader.isAboutExample(`${input} ${text}`)) yield { sentence, named, concludes };
  }
}

/**
 * The answer that some sentences come to. In order: the last that a sentence calls the output or draws as a
 * conclusion, a first line that is nothing else, or what they end on.
 */
export function conclusionOf(sentences: readonly Sentence[], reader: SentenceReader): SentenceReading | null {
  let closing: SentenceReading | null = null;
  let [isLast, isSettled, isCounted] = [true, false, false];
  for (const { sentence, named, concludes } of fromTheEnd(sentences, reader)) {
    const reading: SentenceReading | null = !isSettled || (named && !isCounted) ? reader.read(sentence) : null;
    const trusted = reading !== null && (!reading.doubtful || reading.emphasised);
    if (reading && named && (trusted || closing === null)) return reading;
    if (reading && !isSettled) {
      if (concludes && (trusted || reading.closes)) return reading;
      if (trusted && (reading.emphasised || (isLast && reading.closes))) closing = reading;
      // A conclusion before a later value would be only a step.
      [isSettled, isCounted] = [trusted || reading.closes, reading.counted];
    }
    isLast = false;
  }
  return openingOf(sentences, reader) ?? (closing && !hasRival(closing, sentences, reader) ? closing : null);
}

/** Whether a closing value is only the last of a list of candidates, or the reply has opened on another in bold. */
function hasRival(closing: SentenceReading, sentences: readonly Sentence[], reader: SentenceReader): boolean {
  const [first, previous] = [sentences[0], sentences.findLast(({ end }) => end <= closing.start)].map((sentence) => {
    const reading = sentence && reader.read(sentence);
    return reading && reading.text !== closing.text ? reading : null;
  });
  return (
    (closing.opens && previous?.bare === true) || (!closing.emphasised && first?.emphasised === true && !first.doubtful)
  );
}

/** A first line that is nothing but a value, unless it only heads a list of values. */
function openingOf([first, second]: readonly Sentence[], reader: SentenceReader): SentenceReading | null {
  const reading = first ? reader.read(first) : null;
  if (!reading?.bare || (second && (reading.doubtful || reader.read(second)?.bare))) return null;
  return reading;
}

/** A statement's answer is in its first sentence, unless its label only heads the working. */
export function statedValue(statement: Statement, reader: SentenceReader): Reading | null {
  const sentences = sentencesOf(statement.text, reader);
  const first = sentences[0] ? reader.read(sentences[0]) : null;
  const settled = first !== null && (first.emphasised || (first.opens && !first.loose) || statement.final);
  if (statement.form === "phrase") {
    return first && { ...first, loose: !(first.opens || first.emphasised) || (first.doubtful && first.loose) };
  }
  const isList = NUMBERED.test(statement.text);
  if ((settled && !(isList && first.counted)) || sentences.length < 2) return first;
  const concluding = sentences.filter(({ text }, at) => at === 0 || NAMES_ANSWER.test(text) || CONCLUDES.test(text));
  const isWorking = first === null || first.doubtful || isList || /=/.test(sentences[0]?.text ?? "");
  return conclusionOf(isWorking ? sentences : concluding, reader) ?? first;
}
