/** One number, compared by its exact value. Currency signs, units and `%` are form. */
import type { Candidate } from "../candidates.ts";
import { plain, withoutEmphasis } from "../markup.ts";
import type { Kind } from "./kind.ts";

const DECIMAL = String.raw`(?:(?:[1-9]\d{0,2}(?:,\d{2}){0,9}(?:,\d{3}){1,20}(?!\d)|[1-9]\d{0,2}(?: \d{3}){1,20}(?![\d-])|\d{1,200})(?:\.\d{1,200})?|\.\d{1,200})`;
const NUMBER = new RegExp(
  String.raw`(?<![\w.^]|\^[{(-]|_\{|\bstep )(?<sign>(?<![\w)%])[-–][$€£¥₹]?|\bnegative |(?<=^|⟦|\bis |= )minus |(?<=⟦|= )- )?(?:(?:(?<whole>\d{1,20}) ?)??(?:\\[dt]?frac\{(?<top>-?${DECIMAL})\}\{(?<bottom>${DECIMAL})\}|\\[dt]?frac(?<t>\d)(?<b>\d)|(?<!\d)(?<over>${DECIMAL})\/(?<under>${DECIMAL})|(?<vulgar>[¼-¾⅐-⅞]))|(?<decimal>${DECIMAL})(?:e(?<e>[+-]?\d{1,3})| ?[×x*] ?10\^[{(]?(?<power>-?\d{1,3})[})]?)?)(?: (?<scale>thousand|million|billion|trillion)\b|(?<=[$€£][\d.,]{1,9})(?<short>[km])\b)?`,
  "gi",
);
const SCALES: Readonly<Record<string, number>> = { k: 3, m: 6, thousand: 3, million: 6, billion: 9, trillion: 12 };

/** A power, a root, a logarithm, a bound, a recurring decimal, a time of day or a multiple of π or x, whose digits are not its value. */
const PART_AFTER = /^(?:[\d^²³]|!(?= ?[-+×*/=])| ?[π√]|:\d|\.\d|\.?\\(?:overline|bar|dot)|[xyn]\b)/;
const PART_BEFORE =
  /(?:√[{(]?|\d:|frac\{|\}\{|\\(?:overline|bar|dot)\{|(?:\b(?:log(?:_\{?\w{1,2}\}?)?|ln|sin|cos|tan)|(?<!\d ?)(?:±|\\pm)|\b[a-z] ?(?:[<>≤≥]|\\[lg]eq?)) ?[{(]?)$/;
const UNIT = /^[⟧ ]{0,3}(%|percent\b|(?!(?:or|and|to|if|for|because|since|as|is)\b)\p{L}{1,20})/u;

const SMALL =
  "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen".split(
    " ",
  );
const TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split(" ");
/** Only where it is all of a statement or ends one after "is", since "one" is mostly no number. */
const IN_WORDS = new RegExp(
  String.raw`(?<=(?:^|\b(?:is|are|has|have|or) )[ ⟦"]{0,3})(?!one [a-z]{1,20},)(?:(${TENS.join("|")})(?:[- ](${SMALL.slice(1, 10).join("|")}))?|(${SMALL.join("|")}))(?=(?: (?!hundred|thousand|million|half|third|quarter)[a-z]{1,20})?[⟧"]?(?:[.,]|$| or ))`,
  "gi",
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

function numbersIn(sentence: string, scaled = true): Candidate[] {
  const place = ({ 0: match, index: start }: RegExpExecArray) => {
    const end = start + match.length;
    const unit = UNIT.exec(sentence.slice(end, end + 24))?.[1]?.replace("percent", "%");
    return { start, end, unit: unit ?? (sentence[start - 1] === "$" ? "dollars" : "") };
  };
  const numerals = Array.from(sentence.matchAll(NUMBER), (match) => {
    const at = place(match);
    const after = sentence.slice(at.end, at.end + 12);
    const isPart = PART_AFTER.test(after) || PART_BEFORE.test(sentence.slice(Math.max(0, at.start - 12), at.start));
    const text = isPart ? null : numberOf(match.groups ?? {}, scaled);
    return { ...at, text, unusual: /^(?:st|nd|rd|th)\b/.test(after) };
  });
  if (numerals.length > 0) return numerals;
  return Array.from(sentence.matchAll(IN_WORDS), (match) => {
    const [, tens = "", ones, small] = match.map((word) => word?.toLowerCase());
    const value = (tens === "" ? 0 : 20 + 10 * TENS.indexOf(tens)) + SMALL.indexOf(ones ?? small ?? "zero");
    return { ...place(match), text: String(value), unusual: true };
  });
}

export const number: Kind = {
  canonical(written) {
    const text = withoutEmphasis(plain(written));
    const [only, other] = numbersIn(text);
    if (only === undefined || other !== undefined) return null;
    const isAlone = /^[($€£¥₹+ ]{0,3}$/.test(text.slice(0, only.start));
    return isAlone && /^ ?(?:[%°$€£]?[\p{L}/²³]{0,20})\)?\.?$/u.test(text.slice(only.end)) ? only.text : null;
  },
  scanner({ input }) {
    // Asked for a figure in millions, "1.5 million" means 1.5.
    const scaled = !/\bin (?:thousands|[mb]illions)\b/i.test(input);
    const inWords = (input.toLowerCase().match(/[a-z]+/g) ?? [])
      .map((word) => `${SMALL.indexOf(word)}`)
      .filter((value) => value !== "-1");
    const given = new Set([...numbersIn(plain(input), scaled).map(({ text }) => text), ...inWords]);
    return (sentence) => numbersIn(sentence, scaled).map((one) => ({ ...one, given: given.has(one.text) }));
  },
};
