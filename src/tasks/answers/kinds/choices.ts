/** One of a question's options, named by its letter or by its text. */
import type { Candidate } from "../candidates.ts";
import { plain, type Range, withoutEmphasis } from "../markup.ts";
import type { Kind } from "./kind.ts";
import { number } from "./numbers.ts";

const LETTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ";

/** The options that a question lists itself, as `(A) oak (B) trout` or one to a line. */
export function optionsIn(question: string): string[] {
  let marks: RegExpExecArray[] = [];
  for (const mark of question.matchAll(/(?<!\S)(?:\(([A-Za-z])\)|([A-Za-z])\)|([A-Z])[.:])(?=\s)/g)) {
    const position = LETTERS.indexOf((mark[1] ?? mark[2] ?? mark[3] ?? "").toUpperCase());
    if (position === 0) marks = [mark];
    else if (position === marks.length) marks.push(mark);
  }
  const texts = marks.map(({ 0: mark, index }, at) => question.slice(index + mark.length, marks[at + 1]?.index));
  return texts.length < 2 ? [] : texts.map((text) => text.trim().split("\n", 1).join("").replace(/[,;]$/, ""));
}

/** A capital on its own, or a small letter in brackets or alone. */
const LETTER =
  /(?<![\p{L}\p{N}'’°_-]|\p{L}\.)[A-Z](?![\p{L}\p{N}'’_+-]|\.\p{L})|(?<=\(|^[\s⟦"]{0,4}|[Oo]ption |\bor )[a-z](?=[).⟧"]|\s*$| or )/gu;
/** What shows that `A` or `I` is an English word. */
const AS_WORD = /^[AI] (?!(?:is|and|or|because|since|as|but|seems|fits|was|with|for)\b)[\p{L}\d]/u;

/** A letter and its full stop, before a sentence that neither hedges nor takes it back. That may name other options. */
const EXPLAINED =
  /^[⟦(]{0,2}[A-Z][⟧)]{0,2}\. (?!.*\b(?:[Oo]r|[Ww]ait|[Aa]ctually|[Mm]aybe|[Pp]erhaps|also|[B-Z][.)] ))(?=\p{Lu}\p{Ll}* \p{L}+ \p{L})/u;

const bare = (text: string): string => withoutEmphasis(plain(text)).trim().replace(/\.$/, "");

/** In lower case, with every character where it was. */
const folded = (text: string): string => text.replace(/[^İ]+/g, (part) => part.toLowerCase());
const packed = (text: string): string => folded(text).replace(/[\s⟦⟧]+|\.$/g, "");

const GOES_ON_BEFORE = /(?:[\p{L}\p{N}-]|\d[.,/])$/u;
const GOES_ON_AFTER = /^(?:[\p{L}\p{N}]|[.,/]\d)/u;

/** Where an option's text stands as words or a number of its own. */
function placesOf(option: string, sentence: string): Range[] {
  const places: Range[] = [];
  for (let start = sentence.indexOf(option); start >= 0; start = sentence.indexOf(option, start + option.length)) {
    const end = start + option.length;
    const isPart =
      GOES_ON_BEFORE.test(sentence.slice(Math.max(0, start - 2), start)) ||
      GOES_ON_AFTER.test(sentence.slice(end, end + 2));
    if (!isPart) places.push({ start, end });
  }
  return places;
}

/** Keeps the first of any that overlap, and the longest of those that start together. */
function apart(found: readonly Candidate[]): Candidate[] {
  const kept: Candidate[] = [];
  for (const one of found.toSorted((a, b) => a.start - b.start || b.end - a.end)) {
    const last = kept.at(-1);
    if (last === undefined || one.start >= last.end) kept.push(one);
    else if (one.start === last.start && one.end === last.end) kept[kept.length - 1] = { ...last, text: null };
  }
  return kept;
}

/** In "B. 588" a letter and a text are one candidate, and must name the same option. Else a letter counts for more. */
function joinLabels(sentence: string, found: readonly Candidate[], letters: ReadonlySet<Candidate>): Candidate[] {
  const isLabel = (letter?: Candidate, text?: Candidate): boolean => {
    if (!letter || !text || !letters.has(letter) || letters.has(text)) return false;
    const adjoins = /^[\s⟦⟧.:()"'$–—-]{1,8}$/.test(sentence.slice(letter.end, text.start));
    return adjoins && (letter.text === text.text || /^[\s⟧.)"']*$/.test(sentence.slice(text.end, text.end + 20)));
  };
  const hasLetter = found.some((one) => letters.has(one));
  return found.flatMap((one, at): Candidate[] => {
    const next = found[at + 1];
    if (isLabel(found[at - 1], one)) return [];
    if (next && isLabel(one, next)) return [{ ...one, text: one.text === next.text ? one.text : null, end: next.end }];
    return [{ ...one, unusual: hasLetter && !letters.has(one) }];
  });
}

export const choice: Kind = {
  canonical: (text) => /^[([]?([A-Za-z])[)\]]?[.:]?$/.exec(text)?.[1]?.toUpperCase() ?? null,
  scanner({ input, options = optionsIn(input) }) {
    const letters = LETTERS.slice(0, options.length || undefined);
    const texts = options.map(bare);
    const letterAt = (at: number, last: number): string | null => (at >= 0 && at === last ? letters.charAt(at) : null);
    // An option that is itself a letter, such as a blood group, cannot be told from a label.
    const isLetter = (text: string): boolean => text.length < 2 && letters.includes(text.toUpperCase());

    const spellings = texts.map(packed);
    const values = texts.map((text) => (/\d/.test(text) && number.canonical(text)) || undefined);
    const numbersIn = number.scanner({ input: "" });

    /** An option that is the whole sentence but for spacing, or is a number that is written another way. */
    function respelled(sentence: string): Candidate[] {
      const whole = letterAt(spellings.indexOf(packed(sentence)), spellings.lastIndexOf(packed(sentence)));
      if (whole !== null) return [{ text: whole, start: 0, end: sentence.length }];
      const numbers = numbersIn(sentence).map((one) => {
        const value = one.text ?? "";
        return { ...one, text: letterAt(values.indexOf(value), values.lastIndexOf(value)) };
      });
      return numbers.some(({ text }) => text !== null) ? numbers : [];
    }

    return (sentence) => {
      const byLetter = Array.from(sentence.matchAll(LETTER), ({ 0: letter, index: start }) => ({
        text: letter.toUpperCase(),
        start,
        end: start + 1,
      })).filter(({ text, start }) => letters.includes(text) && !AS_WORD.test(sentence.slice(start, start + 12)));
      const lower = folded(sentence);
      const byText = texts.flatMap((text, at) =>
        isLetter(text) ? [] : placesOf(folded(text), lower).map((place) => ({ ...place, text: letters.charAt(at) })),
      );
      const found = apart([...byLetter, ...byText]);
      if (found.length === 0) return respelled(sentence);
      const labelled = joinLabels(sentence, found, new Set(byLetter));
      const explanation = EXPLAINED.exec(sentence)?.[0].length ?? 0;
      const isExplained =
        explanation > 0 && labelled.every(({ start, end }) => end < explanation || start > explanation);
      return isExplained ? labelled.slice(0, 1) : labelled;
    };
  },
};
