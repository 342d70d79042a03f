/** One number, compared by its exact value and its unit. */
import { HEDGE, hasNewNumber, QUALIFIED, readClause } from "../clause.ts";
import { plain, type Range, withoutEmphasis, wordsOf } from "../markup.ts";
import type { Asked, Kind, Value } from "./kind.ts";
import { isStray, OPERATOR, onlyName, type Unit, unitFit, unitOf, unitsAgree } from "./units.ts";

const DECIMAL = String.raw`(?:(?:[1-9]\d{0,2}(?:,\d{2}){0,9}(?:,\d{3}){1,20}(?!\d)|[1-9]\d{0,2}(?: \d{3}){1,20}(?![\d-])|\d{1,200})(?:\.\d{1,200})?|\.\d{1,200})`;
const NUMBER = new RegExp(
  String.raw`(?<![\w.^])(?<sign>(?<![\w)%])[-–][$€£¥₹]?|\bnegative |^minus |^- )?(?:(?:(?<whole>\d{1,20}) ?)??(?:\\[dt]?frac\{(?<top>-?${DECIMAL})\}\{(?<bottom>${DECIMAL})\}|\\[dt]?frac(?<t>\d)(?<b>\d)|(?<!\d)(?<over>${DECIMAL})\/(?<under>${DECIMAL})|(?<vulgar>[¼-¾⅐-⅞]))|(?<decimal>${DECIMAL})(?:e(?<e>[+-]?\d{1,3})| ?[×x*] ?10\^[{(]?(?<power>-?\d{1,3})[})]?)?)(?: (?<scale>thousand|million|billion|trillion)\b|(?<=[$€£][\d.,]{1,9})(?<short>[km])\b)?`,
  "gi",
);
const SCALES: Readonly<Record<string, number>> = { k: 3, m: 6, thousand: 3, million: 6, billion: 9, trillion: 12 };

/** What may stand around a number: words, punctuation and signs of units, but nothing that makes it part of a formula. */
const BEFORE = /^(?:[\p{L}\s,'’"“:()<]|(?<=\p{L})[-.])*[$€£¥₹~≈+]? ?$/u;
const AFTER = /^[%°$€£¢]?(?:[\p{L}\s,.'’"”)²³]|\/(?= ?\p{L})|(?<=\p{L})(?:[-!]|\^\{?[23]\}?)|[>*]$)*$/u;
/** An exponent, a variable or a step's number. Of single letters, only those of units pass. */
const NO_QUANTITY = /\bstep\b|^\s*(?:[²³]|(?!(?:[mgshlL]|[aAI](?= ))\b)[a-zA-Z]\b)|[π-ω]/u;
/** `40.000` is forty thousand in much of Europe. */
const MAYBE_GROUPED = /(?<![\d.])[1-9]\d{0,2}\.(?:\d\d0(?!\d)|\d{3} ?(?:€|Eur))/i;

const SMALL =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
const IN_WORDS = new RegExp(
  `^(?:(${TENS.join("|")})(?:[- ](${SMALL.slice(1, 10).join("|")}))?|(${SMALL.join("|")}))\\b`,
  "i",
);

type Fraction = readonly [numerator: bigint, denominator: bigint];

function fractionOf(decimal: string): Fraction {
  const [whole = "", part = ""] = decimal.replace(/[, ]/g, "").split(".");
  return [BigInt(whole + part), 10n ** BigInt(part.length)];
}

/** A decimal where one is exact, and otherwise a fraction in lowest terms. */
function written([numerator, denominator]: Fraction): string | null {
  if (denominator === 0n) return null;
  const size = numerator < 0n ? -numerator : numerator;
  let [divisor, rest] = [size, denominator];
  while (rest !== 0n) [divisor, rest] = [rest, divisor % rest];
  const [sign, top, bottom] = [numerator < 0n ? "-" : "", size / divisor, denominator / divisor];
  const places = bottom.toString(2).length;
  const scaled = top * 10n ** BigInt(places);
  if (scaled % bottom !== 0n) return `${sign}${top}/${bottom}`;
  const digits = (scaled / bottom).toString().padStart(places + 1, "0");
  return `${sign}${digits.slice(0, -places)}.${digits.slice(-places)}`.replace(/\.?0*$/, "");
}

function numberOf(groups: Partial<Record<string, string>>, scaled: boolean): string | null {
  const [vulgarTop, vulgarBottom] = groups.vulgar?.normalize("NFKD").split("⁄") ?? [];
  const [a, b] = fractionOf(groups.decimal ?? groups.top ?? groups.t ?? groups.over ?? vulgarTop ?? "");
  const [c, d] = fractionOf(groups.bottom ?? groups.b ?? groups.under ?? vulgarBottom ?? "1");
  const power =
    Number(groups.e ?? groups.power ?? 0) +
    ((scaled && SCALES[(groups.scale ?? groups.short ?? "").toLowerCase()]) || 0);
  const top = (BigInt(groups.whole ?? 0) * b * c + a * d) * (groups.sign ? -1n : 1n);
  return written([top * 10n ** BigInt(Math.max(0, power)), b * c * 10n ** BigInt(Math.max(0, -power))]);
}

/** The numbers in a text, each in canonical form, or null for one such as `1/0`. */
export function numbersIn(text: string, scaled = true): (Range & { readonly text: string | null })[] {
  return Array.from(text.matchAll(NUMBER), ({ 0: match, index: start, groups = {} }) => ({
    text: numberOf(groups, scaled),
    start,
    end: start + match.length,
  }));
}

/** Only a word that opens the text and has at most a unit after it, since "one" is mostly no number. */
function numberInWords(text: string): ReturnType<typeof numbersIn> {
  const [match, tens = "", ones, small] = IN_WORDS.exec(text.toLowerCase()) ?? [];
  if (match === undefined || !/^(?: (?!thousand|[mb]illion|quarter)\p{L}+)?\.?$/u.test(text.slice(match.length)))
    return [];
  const value = (tens === "" ? 0 : 20 + 10 * TENS.indexOf(tens)) + SMALL.indexOf(ones ?? small ?? "zero");
  return [{ text: String(value), start: 0, end: match.length }];
}

interface Quantity {
  readonly value: string;
  readonly unit: Unit | undefined;
  /** The words that say what it counts: all those after it, or in a sentence only the first. */
  readonly nouns: readonly string[];
  /** How many words stand before it, and after it. */
  readonly words: readonly [number, number];
}

/** The only number in a text, unless something around it makes it a bound or part of a formula. */
function quantityIn(text: string, question = ""): Quantity | null {
  // Asked for a figure in millions, "1.5 million" means 1.5.
  const numerals = numbersIn(text, !/\bin (?:thousands|[mb]illions)\b/i.test(question));
  const [only, other] = numerals.length > 0 ? numerals : numberInWords(text);
  if (only?.text == null || other !== undefined) return null;
  const [before, after] = [text.slice(0, only.start), text.slice(only.end)];
  const beside = `${after} . ${before}`;
  const isQualified = QUALIFIED.test(text) || HEDGE.test(text) || OPERATOR.test(beside) || NO_QUANTITY.test(beside);
  if (isQualified || !BEFORE.test(before) || !AFTER.test(after) || before.endsWith("<") !== after.endsWith(">"))
    return null;
  const sign = /[$€£]/.exec(text.slice(Math.max(0, only.start - 2), only.end))?.[0];
  const word = /^\s*(?:(?:more|square|cubic|US) +)?([%°$€£¢]|\p{L}+)/u.exec(after.replace("per cent", "percent"))?.[1];
  // In `3xy` the letters are factors.
  if (/^(?!st|nd|rd|th|mph)[a-z]/.test(after) && !unitOf(word)) return null;
  const count = (words: string): number => words.match(/\p{L}+/gu)?.length ?? 0;
  const nouns = count(before) === 0 ? wordsOf(after) : [word ?? ""];
  return { value: only.text, unit: unitOf(sign ?? word), nouns, words: [count(before), count(after)] };
}

const spelled = ({ value, unit }: Quantity): string => (unit ? `${value} ${unit.name}`.replace(" %", "%") : value);

/** The unit stays in the answer, unless it is the one that the question asks for. With a stray word, all of it stays. */
function parseNumber(text: string, { input }: Asked): Value | null {
  const quantity = quantityIn(text, input);
  if (quantity === null) return null;
  const [before, after] = quantity.words;
  // "It depends on the 16 eggs" only repeats the question.
  if (before > 1 && !hasNewNumber(text, input)) return null;
  const [lead = ""] = wordsOf(text);
  if (before === 1 && isStray(lead, input) && exactValue(lead) !== quantity.value) return null;
  const embedded = before + after > 2;
  const fit = quantity.unit && unitFit(quantity.unit, input);
  const figure = fit === "asked" ? quantity.value : spelled(quantity);
  if (quantity.nouns.some((noun) => isStray(noun, input))) {
    return { text, doubtful: true, confirmed: onlyName(quantity.nouns) ? figure : undefined, embedded };
  }
  return { text: figure, doubtful: fit === "another" || MAYBE_GROUPED.test(text), embedded };
}

/** A number alone, or with its unit, as in `$18` or `5 (pears)`. */
function quantityOf(written: string, question?: string): Quantity | null {
  const quantity = quantityIn(
    withoutEmphasis(plain(written)).replace(/ \((\p{L}[\p{L} ^²³]{0,30})\)$/u, " $1"),
    question,
  );
  return quantity && quantity.words[0] === 0 && quantity.words[1] <= 3 ? quantity : null;
}

const PLAIN =
  /^[-+−]?[$€£]?(?:(?:0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d{1,3}|\/[1-9]\d*| ?%)?(?: \(\p{L}[\p{L} ^²³]{0,30}\))?$/u;

/** A number and nothing else: `-7`, `$6,500`, `.5`, `1/3`, `25%` or `5 (pears)`. A code such as `007` is not one. */
export const isNumber = (text: string): boolean => PLAIN.test(text);

/** A number's exact value, without its unit. */
export const exactValue = (written: string): string | undefined => quantityOf(written)?.value;

function isHundredfold(percentage: Quantity, other: Quantity): boolean {
  const [top = "", bottom = "1"] = percentage.value.split("/");
  return percentage.unit?.name === "%" && !other.unit && exactValue(`${top}/${bottom}00`) === other.value;
}

/** The unit in `18 (cents)` is no remark. */
const withUnitUnbracketed = (sentence: string): string =>
  sentence.replace(/(?<=\d⟧?) \((?:in )?(\p{L}+)\)/u, (remark, word: string) => (unitOf(word) ? ` ${word}` : remark));

export const number = {
  canonical(written) {
    const quantity = quantityOf(written);
    return quantity && spelled(quantity);
  },
  read: (sentence, asked) => readClause(withUnitUnbracketed(sentence), asked, (text) => parseNumber(text, asked)),
  equals(answer, target, { input }) {
    const [given, wanted] = [quantityOf(answer), quantityOf(target, input)];
    if (!given || !wanted || given.nouns.some((noun) => isStray(noun, `${input} ${target}`))) return false;
    if (given.value !== wanted.value) return isHundredfold(given, wanted) || isHundredfold(wanted, given);
    return unitsAgree(given.unit, wanted.unit, input);
  },
  row: /^[ \t*$]{0,8}-?[\d.,/]{1,30}[ \t*$]{0,8}\r?$/,
} satisfies Kind;
