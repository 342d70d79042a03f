/** One of a question's options, named by its letter or by its text. */
import type { Candidate } from "../candidates.ts";
import { plain, withoutEmphasis } from "../markup.ts";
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

const bare = (text: string): string => withoutEmphasis(plain(text)).trim().replace(/\.$/, "");

function patternOf(option: string): RegExp {
  const escaped = option.replace(/[.*+?^${}()|[\]\\/]/g, "\\$&").replace(/\s+/g, "\\s*");
  return new RegExp(String.raw`(?<![\p{L}\p{N}-]|\d[.,/])${escaped}(?![\p{L}\p{N}]|[.,/]\d)`, "giu");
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

export const choice: Kind = {
  canonical: (text) => /^[([]?([A-Za-z])[)\]]?[.:]?$/.exec(text)?.[1]?.toUpperCase() ?? null,
  scanner({ input, options = optionsIn(input) }) {
    const letters = LETTERS.slice(0, options.length || undefined);
    const texts = options.map(bare);
    // An option that is itself a letter, such as a blood group, cannot be told from a label.
    const patterns = texts.map((text) =>
      text === "" || (text.length === 1 && letters.includes(text.toUpperCase())) ? null : patternOf(text),
    );
    const values = texts.map(number.canonical);
    const numbersIn = number.scanner({ input: "" });

    return (sentence) => {
      const byLetter = Array.from(sentence.matchAll(LETTER), ({ 0: letter, index: start }) => ({
        text: letter.toUpperCase(),
        start,
        end: start + 1,
      })).filter(({ text, start }) => letters.includes(text) && !AS_WORD.test(sentence.slice(start, start + 12)));
      const byText = patterns.flatMap((pattern, at) =>
        Array.from(pattern ? sentence.matchAll(pattern) : [], ({ 0: match, index: start }) => ({
          text: letters.charAt(at),
          start,
          end: start + match.length,
        })),
      );
      const found = apart([...byLetter, ...byText]);
      const isLetter = new Set<Candidate>(byLetter);
      if (found.length === 0) {
        return numbersIn(sentence)
          .map((one) => {
            const at = values.indexOf(one.text);
            return {
              ...one,
              text: one.text !== null && at >= 0 && at === values.lastIndexOf(one.text) ? letters.charAt(at) : null,
            };
          })
          .filter((_, __, all) => all.some(({ text }) => text !== null));
      }
      const hasLetter = found.some((one) => isLetter.has(one));
      return found.flatMap((one, at): Candidate[] => {
        const isLabelled = (first?: Candidate, second?: Candidate): boolean =>
          first !== undefined &&
          second !== undefined &&
          isLetter.has(first) &&
          !isLetter.has(second) &&
          /^[\s⟦⟧.:()"'$–—-]{1,8}$/.test(sentence.slice(first.end, second.start)) &&
          (first.text === second.text || /^[\s⟧.)"']*$/.test(sentence.slice(second.end, second.end + 20)));
        const next = found[at + 1];
        if (isLabelled(found[at - 1], one)) return [];
        // In "B. 588", the letter and the text must name the same option.
        if (next && isLabelled(one, next))
          return [{ text: one.text === next.text ? one.text : null, start: one.start, end: next.end }];
        return [{ ...one, unusual: hasLetter && !isLetter.has(one) }];
      });
    };
  },
};
