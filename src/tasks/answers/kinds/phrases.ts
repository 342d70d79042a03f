/** Answers that are text. Any text could be one, so they are told from talk by the words and marks around them. */
import type { Candidate } from "../candidates.ts";
import { REFUSAL } from "../final-answer.ts";
import { plain, type Range, trimmed, unwrapped, withoutEmphasis } from "../markup.ts";
import { parseValue } from "./json.ts";
import type { Asked, Kind } from "./kind.ts";
import { canonicalNumeral } from "./lists.ts";

const wordSet = (words: string): ReadonlySet<string> => new Set(words.split(" "));

/** Words about the task, which no answer has unless the task itself uses them. */
const TALK = wordSet("answer output input sequence translation translates symbol because cannot sorry i'm don't can't");
/** Words that mark a sentence of English. */
const FUNCTION_WORDS = wordSet("i we you it the this that there is are of not no then please let what how it's let's");

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{M}']+/gu) ?? [];
const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;
const isUnclosed = (text: string): boolean => count(text, /[[({]/g) > count(text, /[\])}]/g) || /^"[^"]*$/.test(text);
const undressed = (text: string): string => unwrapped(withoutEmphasis(plain(text)));

/** Emphasis and quotes set a value apart. */
const SET_APART = /⟦[^⟦⟧]*⟧|"[^"\n]*"|“[^“”\n]*”|(?<![\p{L}\p{N}])'[^'\n]*'(?![\p{L}\p{N}])/gu;
/** So do these. */
const DIVIDER =
  /->|=>|[→=:—]| [-–] (?=[a-z]{2})|(?:^|,? )(?:or(?: maybe| perhaps| possibly)?|because|since|which|where|not|is|(?:would|will|should) be|becomes|gives(?: us)?|we get|yields|(?:translates|maps) to)\b(?= |:|$)|\. (?=[Oo]r )|\bOr\b/g;
/** A remark in brackets at the end. */
const REMARK = / \((?=[^()]{0,300}\p{L}{2})([^()]{1,300})\)[\s.⟧]*$/u;

/** The stretches of `range` between the matches of a pattern, and with `keep` the matches too. */
function split(
  sentence: string,
  range: Range,
  pattern: RegExp,
  isDivider: (match: string) => boolean,
  keep = false,
): Range[] {
  const pieces: Range[] = [];
  let start = range.start;
  for (const { 0: match, index } of sentence.slice(range.start, range.end).matchAll(pattern)) {
    if (!isDivider(match)) continue;
    const from = range.start + index;
    pieces.push({ start, end: from });
    start = from + match.length;
    if (keep) pieces.push({ start: from + 1, end: start - 1 });
  }
  return [...pieces, { start, end: range.end }].map((piece) => trimmed(sentence, piece));
}

/** What a pattern task's demonstrations show of its outputs. */
function styleOf({ input, demonstrations = [] }: Asked, caseMatters: boolean) {
  const outputs = demonstrations.map(({ output }) => output);
  const shown = outputs.join("\n");
  const [vocabulary, ofInput] = [new Set(wordsOf(shown)), new Set(wordsOf(input))];
  const spellings = new Set(shown.split(/\s/));
  const isEnglish = [...vocabulary].some((word) => FUNCTION_WORDS.has(word));
  const isForeign = (word: string): boolean => !vocabulary.has(word) && !ofInput.has(word);
  // Formulas are known by their digits and brackets, and have words only if the demonstrations' have.
  const isFormula =
    caseMatters && outputs.length > 0 && outputs.every((output) => /\d/.test(output) && /[([]/.test(output));
  const isWordless = isFormula && !/[a-z]{2}/.test(shown);
  const mayBeUnclosed = outputs.some(isUnclosed);
  return {
    /** An object, or text that is half written. */
    isBroken: (text: string): boolean => /^(?:null$|\{\s*["'])/.test(text) || (!mayBeUnclosed && isUnclosed(text)),
    isTalk(text: string): boolean {
      const words = wordsOf(text);
      if (isFormula && (!/\d/.test(text) || (isWordless && /[a-z]{2}/.test(text)))) return true;
      if (!isEnglish && words.some(isForeign) && REFUSAL.test(text)) return true;
      const isSentence = !isEnglish && words.length > 2;
      return words.some((word) => isForeign(word) && (TALK.has(word) || (isSentence && FUNCTION_WORDS.has(word))));
    },
    isTypical: (text: string): boolean =>
      isFormula || (/\p{L}/u.test(text) && wordsOf(text).every((word) => vocabulary.has(word))),
    /** The demonstrations' own words with arrows between them, as in `LOOK → WALK`. */
    isChain: (text: string): boolean => text.split(/ ?(?:→|->) ?| /).every((word) => spellings.has(word)),
    /** Whether a word or mark that would divide a sentence may be part of an output. */
    isOwn: (mark: string): boolean =>
      /\p{L}/u.test(mark) ? isEnglish || !wordsOf(mark).some(isForeign) : shown.includes(mark) || input.includes(mark),
    isRemark: (bracketed: string): boolean =>
      !/^or\b/.test(bracketed) && (!shown.includes("(") || (isFormula && /[a-z]{2} [a-z\d]/.test(bracketed))),
    isFormula,
  };
}

function outputScanner(canonical: Kind["canonical"], caseMatters: boolean): Kind["scanner"] {
  return (asked) => {
    const { isBroken, isTalk, isChain, isTypical, isOwn, isRemark, isFormula } = styleOf(asked, caseMatters);
    const given = canonical(asked.input);
    return (sentence) => {
      const remark = REMARK.exec(sentence);
      const whole = trimmed(sentence, {
        start: 0,
        end: remark && isRemark(remark[1] ?? "") ? remark.index : sentence.length,
      });
      const text = sentence.slice(whole.start, whole.end);
      if (isBroken(text)) return [];
      if (isChain(text))
        return [{ ...whole, text: canonical(text.replace(/→|->/g, (arrow) => (isOwn(arrow) ? arrow : " "))) }];
      // Emphasis or quotes on the words of an output do not make them outputs of their own.
      const isOne =
        /^[^\p{L}\p{N}]{0,4}\[/u.test(text) || (isFormula ? !isTalk(text) && !/\bthe\b/i.test(text) : isTypical(text));
      const apart = isOne ? [whole] : split(sentence, whole, SET_APART, (match) => !isOwn(match.charAt(0)), true);
      return apart
        .flatMap((piece) => split(sentence, piece, DIVIDER, (match) => !isOwn(match)))
        .flatMap((range) => {
          const written = sentence.slice(range.start, range.end);
          const piece = undressed(written);
          if (piece === "" || (written !== text && !/[\p{L}\p{N}]/u.test(piece)) || isTalk(piece)) return [];
          const value = canonical(piece);
          return { ...range, text: value, given: value === given, unusual: !isTypical(piece) };
        });
    };
  };
}

function canonicalWords(written: string): string | null {
  const text = undressed(written);
  const list = text.startsWith("[") ? parseValue(text) : undefined;
  const joined = Array.isArray(list) && list.every((word) => typeof word === "string") ? list.join(" ") : text;
  return joined
    .toLowerCase()
    .replace(/\.$/, "")
    .replace(/\s+/g, " ")
    .replace(/ ?, ?/g, " ")
    .replace(/([([]) | ([)\]])/g, "$1$2")
    .trim();
}

const TUPLE = /[([]((?:-?[\d.]{1,30},){1,99}-?[\d.]{1,30})[)\]]/g;

function canonicalSymbols(written: string): string | null {
  const text = undressed(written)
    .replace(/\s+|["']/g, "")
    .replace(/_\{(\w{1,9})\}/g, "_$1")
    .replaceAll("∧", "AND")
    .replace(/(?<=[)\]\d])\.$/, "");
  const tuple = /^-?[\d.]{1,30}(?:,-?[\d.]{1,30}){1,99}$/.test(text) ? `(${text})` : text;
  const numeral = (part: string): string => (/^-?\d+\.\d+$/.test(part) ? canonicalNumeral(part) : part);
  return tuple.replace(TUPLE, (_, parts: string) => `(${parts.split(",").map(numeral).join(",")})`);
}

export const words: Kind = {
  canonical: canonicalWords,
  scanner: outputScanner(canonicalWords, false),
  row: /^ *[A-Z_]{2,30},?\r?$/,
};
export const symbols: Kind = { canonical: canonicalSymbols, scanner: outputScanner(canonicalSymbols, true) };

const asItIs = (text: string): Candidate[] => [{ text, start: 0, end: text.length, unusual: true }];

export const exact: Kind = {
  canonical: (text) => text,
  literal: true,
  scanner(asked) {
    const { isBroken, isTalk } = styleOf(asked, false);
    return (text) => (isBroken(text) || isTalk(text) ? [] : asItIs(text));
  },
};

/** Whatever a statement says. */
export const verbatim: Kind = { ...exact, scanner: () => asItIs };

/** The prompt's `<answer>`, filled in with its brackets left on. */
const IN_PLACEHOLDER = /^<([\p{L}\p{N}][^<>]*)>\.?$/u;

function canonicalText(written: string): string | null {
  const text = undressed(written).toLowerCase().replace(/\s+/g, " ").replaceAll("’", "'").replace(IN_PLACEHOLDER, "$1");
  const core = text.replace(/(?<=\p{L}) \([\p{L} ,]{1,80}\)\.?$/u, "").replace(/[.,;:!?]{1,3}$/, "");
  return number(core) ?? (core.replace(/^(?:the|an?) (?=[\p{L}\p{N}]{2})/u, "") || text);
}

const number = (text: string): string | null => (/^\d{1,3}(?:,\d{3})+$/.test(text) ? text.replaceAll(",", "") : null);

const YES_OR_NO =
  /^[\s⟦"]{0,4}(yes|no|true|false)[⟧"]?(?:[,.!;:]| [-–—])(?! ?(?:or|no|false)\b[\s.]*(?:no|yes|true|false|$))/i;
const CONCLUSION = /^(?:so|therefore|thus|hence),? /i;
const EXPLANATION = /,? (?:because|since)\b|, (?:as|which|who|where|the|an?|not)\b| [–—-] |—|;/;
const COPULA = / (?:is|are|was|were)(?: called| named| \p{Ll}{2,20} by)?:? /gu;

/** A sentence without the "So" before it and the explanation after it. */
function mainClause(sentence: string): Range {
  const start = CONCLUSION.exec(sentence)?.[0].length ?? 0;
  const masked = sentence.replace(SET_APART, (match) => "x".repeat(match.length));
  const remark = REMARK.exec(sentence);
  const end = remark && !/^or\b/.test(remark[1] ?? "") ? remark.index : sentence.length;
  return trimmed(sentence, { start, end: start + (EXPLANATION.exec(masked.slice(start, end))?.index ?? end - start) });
}

/** A short answer in free words. In a sentence, it is the part that does not repeat the question. */
export const text: Kind = {
  canonical: canonicalText,
  scanner({ input }) {
    const asked = new Set([...wordsOf(input), ...TALK]);
    const repeats = (piece: string): boolean => {
      const content = wordsOf(piece).filter((word) => !FUNCTION_WORDS.has(word));
      return content.filter((word) => asked.has(word)).length * 2 >= content.length;
    };
    return (sentence) => {
      const piece = ({ start, end }: Range): string => sentence.slice(start, end);
      const candidates = (ranges: Range[], unusual: boolean): Candidate[] =>
        ranges.flatMap((range) =>
          range.end > range.start ? { ...range, text: canonicalText(piece(range)), unusual } : [],
        );
      const verdict = YES_OR_NO.exec(sentence)?.[1];
      if (verdict) return [{ text: verdict.toLowerCase(), start: 0, end: sentence.length }];
      if (/^\{\s*(?:["']|$)/.test(sentence) || (/\bI\b/.test(sentence) && REFUSAL.test(sentence))) return [];

      const main = mainClause(sentence);
      const alternatives = (range: Range): Range[] => split(sentence, range, /,? \(?[Oo]r /g, () => true);
      const apart = split(sentence, main, SET_APART, () => true, true).filter((_, at) => at % 2 === 1);
      const stressed = apart.filter(
        (range) =>
          (apart.length === 1 && piece(main).length < piece(range).length + 4) ||
          sentence[range.start - 1] === "⟦" ||
          !input.includes(piece(range)),
      );
      if (stressed.length > 0 && !/\bor /i.test(piece(main).replace(SET_APART, ""))) {
        // A title from the question is set in italics too. Only a question with "or" holds its own answer.
        const fresh = /\bor\b/.test(input) ? [] : stressed.filter((range) => !input.includes(piece(range)));
        return candidates(fresh.length > 0 ? fresh : stressed, false);
      }

      const copula = [...piece(main).matchAll(COPULA)].at(-1);
      if (copula === undefined) return candidates(alternatives(main), true);
      const left = { start: main.start, end: main.start + copula.index };
      const right = { start: left.end + copula[0].length, end: main.end };
      const [subject, answer] = repeats(piece(left)) ? [left, right] : repeats(piece(right)) ? [right, left] : [];
      return candidates(alternatives(answer ?? main), !subject || wordsOf(piece(subject)).length < 3);
    };
  },
};
