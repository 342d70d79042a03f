/** A short answer in free words. It is read whole, and one that may be a sentence around the answer is doubtful. */
import { emphasisedIn, HEDGE } from "../clause.ts";
import { REFUSAL } from "../final-answer.ts";
import { undressed, withoutEmphasis, wordsOf } from "../markup.ts";
import type { Asked, Kind, Value } from "./kind.ts";
import { isNumber, number } from "./numbers.ts";

/** The prompt's `<answer>`, filled in with its brackets left on. */
const IN_PLACEHOLDER = /^<([\p{L}\p{N}][^<>]*)>\.?$/u;
const LIST_MARK = /(?:^|\n)[ \t]*(?:[-•*]|\d{1,3}[.)]) /g;

function canonicalText(written: string): string | null {
  const items = written.includes("\n")
    ? written
        .replace(LIST_MARK, "\n")
        .trim()
        .split(/,?\s*\n\s*/)
    : [written];
  const text = undressed(items.join(", ")).toLowerCase().replace(/\s+/g, " ").replaceAll("’", "'");
  const core = text.replace(IN_PLACEHOLDER, "$1").replace(/(?<!(?:\d|\b\w)(?=!))[.,;:!?。]{1,3}$/, "");
  return core.replace(/^(?:the|an) (?=[\p{L}\p{N}]{2})/u, "") || text;
}

/** A verdict and then its reason, as in "Yes, it is prime". A list such as "yes, no, yes" is none. */
const VERDICT =
  /^(yes|no|true|false)(?:[,.!;:]| [-–—]) (?!(?:or|and|yes|no|true|false)\b)(?![\s\S]*\b(?:yes|no|true|false)(?:[,.]|$))([^\s,;]+ \S[\s\S]*)/i;
/** Words that are no name: they open as a clause does, or two of them are in lower case. */
const REASON = /^(?:\p{Ll}|The |Because )| \p{Ll}.* \p{Ll}/u;
const EXPLANATION = /,? because\b|, (?:since|as|which)\b|\. (?=(?:It|This|That|They|I) )/;
const VERB = /\b(?:is|are|was|were|has|have|had|does|do|did|can|will|would|means|lies)\b/i;
const PRONOUN = /^(?:it|they|he|she|there|this|that|i|we|so|therefore|thus)\b/i;
/** A remark, an alternative, or a second sentence or line. */
const ADDITION = /\S ?\(|[;:—\n]| [-–] |\. \p{Lu}|, (?:the|an?|not|who|where|in|but)\b/u;

/** Whether a text may hold more than the answer: it takes up the question, or is a sentence about "it". */
function isSentence(text: string, question: string): boolean {
  const asked = new Set(wordsOf(`${question} answer`));
  const words = wordsOf(text).filter((word) => word.length > 3);
  const repeated = words.filter((word) => asked.has(word)).length;
  if (VERB.test(text) && wordsOf(text).length > 2) return repeated > 0 || PRONOUN.test(text);
  // The question's own words and no others, as when they are to be sorted, are no sentence.
  return repeated > 0 && repeated < words.length;
}

/** The name in "The capital of France is Paris", where the words before it only repeat the question. */
function nameIn(clause: string, question: string): string | undefined {
  const [, lead = "", name] = /^([^,;]{1,200}?) (?:is|was) (\p{Lu}[\s\S]*)$/u.exec(clause) ?? [];
  const asked = new Set(wordsOf(`${question} the answer`));
  return wordsOf(lead).length > 1 && wordsOf(lead).every((word) => asked.has(word)) ? name : undefined;
}

function readText(sentence: string, asked: Asked): Value | null {
  const whole = withoutEmphasis(sentence).trim();
  if (/\bI\b/.test(whole) && REFUSAL.test(whole)) return null;
  const [, verdict, reason = ""] = VERDICT.exec(whole) ?? [];
  // "No. 10 Downing Street" and "Yes, Prime Minister" are names.
  const isReason = VERB.test(reason) || PRONOUN.test(reason) || REASON.test(reason);
  if (verdict && isReason) return { text: verdict.toLowerCase(), written: verdict };
  const [clause = ""] = HEDGE.test(whole) ? [sentence] : sentence.split(EXPLANATION, 1);
  const isWordy = (text: string): boolean => isSentence(text, asked.input);
  const emphasised = isWordy(clause) && VERB.test(clause) ? emphasisedIn(clause, asked) : undefined;
  // A title from the question is emphasised too.
  const stressed = emphasised && !asked.input.includes(emphasised) ? emphasised : undefined;
  const written = stressed ?? nameIn(withoutEmphasis(clause), asked.input) ?? withoutEmphasis(clause).trim();
  const text = canonicalText(written);
  const doubtful =
    /^(?:yes|no|true|false),/i.test(written) ||
    isWordy(written) ||
    HEDGE.test(written) ||
    ADDITION.test(written) ||
    /\d \p{L}|=/u.test(written);
  return text ? { text, written, doubtful } : null;
}

/** Files answer yes-or-no questions with booleans, and write a list with commas or without. */
function meaningOf(text: string): string {
  if (text === "true" || text === "false") return text === "true" ? "yes" : "no";
  if (/[\\√π^]|^[([{].*[,:].*[)\]}]$/.test(text))
    return text
      .replace(/\\[dt]frac/g, "\\frac")
      .replaceAll(" ", "")
      .replaceAll('"', "'");
  return text.replace(/(?<=\p{L}), ?/gu, " ").replace(/(?<=\d,) | (?=\()/g, "");
}

export const text: Kind = {
  canonical: canonicalText,
  read: readText,
  equals(answer, target, asked) {
    const [given, wanted] = [answer, canonicalText(target) ?? ""].map(meaningOf);
    // The `A` of a target such as `A minor` is no article.
    if (given === wanted || given === `a ${wanted}` || (/^a /.test(target) && `a ${given}` === wanted)) return true;
    // A file that mixes words with numbers is scored as text.
    return (isNumber(target) || /^-?\\[dt]?frac[{}\d]+$/.test(target)) && number.equals(answer, target, asked);
  },
  freeText: true,
  row: /^ *[^:.\s][^:.\r\n]{0,40}\r?$/,
};
