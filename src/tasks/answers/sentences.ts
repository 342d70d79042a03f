/** Finds the sentence that holds the answer, in a statement or in prose that has none. */
import { type Range, trimmed } from "./markup.ts";
import type { Reading, Statement } from "./statements.ts";

export interface Sentence extends Range {
  readonly text: string;
}

/** A value with what its sentence says about it. */
export interface SentenceReading extends Reading {
  /** Nothing stands before it in the sentence. */
  readonly opens: boolean;
  /** Nothing stands after it but a unit or a remark. */
  readonly closes: boolean;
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

const BREAK = /```|\$\$|\\[[\]]|[[\]{}]|\n|[.!?](?:\*\*|["”])?(?= +[\p{Lu}*(])/gu;
const ABBREVIATION = /(?:^|[\s.(*])(?:\p{Lu}|Mrs?|Ms|Dr|St|Mt|Jr|vs)$/u;
const LEAD_IN = /(?:[:=→]|->|\b(?:is|are|be|gives|get|yields|becomes))[*\s]{0,6}$/;
const GOES_ON =
  /\s{0,8}[(*]{0,3}(?:or\b|=|(?:alternatively|but|although|though),? (?:it|the answer) (?:could|might|may)|it (?:could|might|may) also)/iy;
const LIST_MARK = /^(?:[-•>+] |\* (?=\*|\p{Lu})|#{1,6} |\d{1,3}[.)] (?=\S))/u;

/** Sentences and lines. A fence, a formula or a list in brackets is never split, nor parted from its lead-in. */
export function sentencesOf(text: string, { row, wholeLines }: Pick<SentenceReader, "row" | "wholeLines">): Sentence[] {
  const sentences: Sentence[] = [];
  let start = 0;
  let content = text.search(/[^\s*]/);
  let lineStart = 0;
  let depth = 0;
  let block: string | undefined;
  const take = (end: number): void => {
    const range = trimmed(text, { start, end });
    const opensLine = start === 0 ? /^\s*\n|^1\. [^\n]*\n/.test(text) : text[start - 1] === "\n";
    const from = range.start + (opensLine ? (LIST_MARK.exec(text.slice(range.start, range.end))?.[0].length ?? 0) : 0);
    if (
      /[\p{L}\p{N}[({]/u.test(text.slice(from, range.end)) ||
      (sentences.length === 0 && range.end > from && !/^[*_-]+$/.test(text.slice(from, range.end)))
    ) {
      sentences.push({ start: from, end: range.end, text: text.slice(from, range.end) });
    }
    start = end;
    content = end;
  };
  for (const { 0: mark, index } of text.matchAll(BREAK)) {
    const end = index + mark.length;
    if (block !== undefined) block = mark === block ? undefined : block;
    else if (mark === "```" || mark === "$$" || mark === "\\[") block = mark === "\\[" ? "\\]" : mark;
    else if ("[{".includes(mark)) depth++;
    else if ("]}".includes(mark)) depth = Math.max(0, depth - 1);
    else {
      const line = mark === "\n" ? text.slice(lineStart, index) : "";
      if (mark === "\n" && line.trim() === "") depth = 0;
      const before = text.slice(Math.max(start, index - 16), index);
      GOES_ON.lastIndex = end;
      const joined =
        depth > 0 ||
        index < content ||
        GOES_ON.test(text) ||
        (mark === "\n"
          ? LEAD_IN.test(before) ||
            (row?.test(line) &&
              row.test(
                text
                  .slice(end, end + 400)
                  .split("\n", 1)
                  .join(""),
              ))
          : wholeLines ||
            ABBREVIATION.test(before) ||
            /^\s*\d{1,3}$/.test(start === lineStart && start > 0 ? before : ""));
      if (!joined) take(end);
    }
    if (mark === "\n") lineStart = end;
  }
  take(text.length);
  return sentences;
}

/** "The output for [1, 2] is …", "B is correct". */
const NAMES_ANSWER =
  /\b(?:output|missing (?:symbol|panel|element)|translation)\b(?:[^\n]{0,300}?\b(?:is|be|becomes)\b|(?: [^\n:]{0,80})?\**:)|\btranslates to\b|\bis (?:the )?(?:correct|right|best)\b|\bis (?:the|my|our) (?:final )?answer\b|\bI(?:'d|'ll| would| will)? (?:choose|pick|go with|select)\b/i;
const CONCLUDES =
  /^\W{0,8}(?:so|therefore|thus|hence|finally|consequently|altogether|in (?:total|all|conclusion|summary)|final \w+|result)\b/i;
/** What follows such words checks or explains an answer. */
const AFTERTHOUGHT =
  /^\W{0,8}(?:(?:let(?:'s| us| me)|to|we can|quick|sanity) )?(?:verif|check|double|confirm|note\b|explanation|reasoning\b)/i;
const ASIDE =
  /^\W{0,8}(?:if|suppose|I hope|hope|let me know|feel free|please)\b|\b(?:checks out|match(?:es)?|consistent with|confirms?)\b|\?\W{0,4}$/i;

const isBare = (reading?: SentenceReading | null): boolean => Boolean(reading?.opens && reading.closes);

/** The answer that some sentences come to: the last that is called the output, or else what they end or open on. */
export function conclusionOf(sentences: readonly Sentence[], reader: SentenceReader): SentenceReading | null {
  const afterthought = sentences.findLastIndex(({ text }, at) => at > 0 && AFTERTHOUGHT.test(text));
  let closing: SentenceReading | null = null;
  let isLast = true;
  for (let at = sentences.length - 1; at >= 0; at--) {
    const sentence = sentences[at];
    if (sentence === undefined) break;
    const { text } = sentence;
    const [named, concludes] = [NAMES_ANSWER.test(text), CONCLUDES.test(text)];
    const previous = sentences[at - 1]?.text ?? "";
    if (
      reader.isAboutExample(
        /\binput\W{0,4}:/i.test(previous) && !NAMES_ANSWER.test(previous) ? `${previous} ${text}` : text,
      )
    )
      continue;
    if (ASIDE.test(text) && !(named && concludes)) continue;
    if (afterthought > 0 && at >= afterthought && !concludes && !/^\W{0,8}(?:the )?output/i.test(text)) continue;
    const reading: SentenceReading | null =
      named || concludes || isLast || closing === null ? reader.read(sentence) : null;
    const trusted = reading !== null && (!reading.doubtful || reading.emphasised);
    if (reading && named && (trusted || closing === null)) return reading;
    if (reading && closing === null) {
      if (concludes && (trusted || reading.closes)) return reading;
      if (trusted && (reading.emphasised || (isLast && reading.closes))) closing = reading;
      else if (trusted) return openingOf(sentences, reader);
    }
    isLast = false;
  }
  // Values that stand bare on one line after another are a list of candidates.
  const beforeClosing = closing?.opens ? sentences.findLast(({ end }) => end <= closing.start) : undefined;
  const listed = beforeClosing && reader.read(beforeClosing);
  return openingOf(sentences, reader) ?? (isBare(listed) && listed?.text !== closing?.text ? null : closing);
}

/** A first line that is nothing but a value, unless it only heads a list of values. */
function openingOf([first, second]: readonly Sentence[], reader: SentenceReader): SentenceReading | null {
  const reading = first ? reader.read(first) : null;
  if (!isBare(reading) || (second && (reading?.doubtful || isBare(reader.read(second))))) return null;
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
  if (settled || sentences.length < 2) return first;
  const concluding = sentences.filter(({ text }, at) => at === 0 || NAMES_ANSWER.test(text) || CONCLUDES.test(text));
  const isWorking = first === null || first.doubtful || /=/.test(sentences[0]?.text ?? "");
  return conclusionOf(isWorking ? sentences : concluding, reader) ?? first;
}
