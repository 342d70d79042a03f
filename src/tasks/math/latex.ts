/** Takes a mathematical answer apart into its tuples, sets and equations, down to formulas that have one value. */
import { HEDGE, QUALIFIED } from "../answers/clause.ts";
import { OPERATOR, type Unit, unitOf } from "../answers/kinds/units.ts";

interface Formula {
  readonly latex: string;
  readonly unit?: Unit;
  /** The words after it, of which the first may be its unit. */
  readonly nouns?: readonly string[];
}

export type Shape =
  | ({ readonly type: "formula" } & Formula)
  /** A tuple, an interval or a matrix's row. `brackets` is such as `(]`. */
  | { readonly type: "sequence"; readonly brackets: string; readonly parts: readonly Shape[] }
  /** Several solutions, a set or a union, in any order. Alternatives, joined by "or", may spell one value twice. */
  | { readonly type: "set"; readonly parts: readonly Shape[]; readonly areAlternatives?: boolean }
  | { readonly type: "equation"; readonly left: string; readonly right: string };

const TEXT = String.raw`\\(?:text\w{0,2}|mbox|math(?:rm|bf|it)|operatorname)\s?\{([^{}]*)\}`;
export const FUNCTION_NAMES = "sqrt|pi|(?:arc)?(?:sin|cos|tan)|cot|sec|csc|ln|log";

/** Ways of writing that change no meaning, each with the one way that the parser knows. */
const SPELLINGS: readonly (readonly [RegExp, string])[] = [
  [/\\\\(?:\[\d+(?:pt|mm|ex)\])?/g, " \\cr "],
  [/\{,\}(?:\\!)?|,\\! ?|(?<=\d)\\,(?=\d{3}\b)/g, ""],
  [/\\(?:left|right|[bB]igg?[lr]?|displaystyle|boxed|fbox|boldsymbol)(?![a-zA-Z])|\\?\$|\\[!()[\]]|\*\*(?!\d)/g, ""],
  [/\\[,;: ]|\\q?quad|~/g, " "],
  [new RegExp(TEXT, "g"), " $1 "],
  [/\\[dtc](frac|binom)/g, "\\$1"],
  [/\^\s?(?:\\circ|\{\\circ\})|\\degree/g, "°"],
  [/\\%/g, "%"],
  [/[−–]/g, "-"],
  [/\*\*/g, "^"],
  [/[×·*]/g, "\\times "],
  [/π/g, "\\pi "],
  [/√/g, "\\sqrt "],
  [/∞|(?<!\\)\binfinity\b/g, "\\infty "],
  [/\+\s?(?=\\infty)/g, ""],
  [/±/g, "\\pm "],
  [/∪|(?<=[)\]] )U(?= [([])/g, "\\cup "],
  [/≤|<=|\\leq?(?:slant)?(?![a-z])/g, "≤"],
  [/≥|>=|\\geq?(?:slant)?(?![a-z])/g, "≥"],
  [/²/g, "^2"],
  [/³/g, "^3"],
  [/\\langle/g, "("],
  [/\\rangle/g, ")"],
  [new RegExp(String.raw`(?<![\\a-zA-Z])(${FUNCTION_NAMES})(?![a-zA-Z])`, "g"), "\\$1 "],
  [/\\sqrt\s*\(([^()]*)\)|\\sqrt\s*(\d+)/g, "\\sqrt{$1$2}"],
  [/\^\s*\(([^()]*)\)|\^\s*(-?\d+(?:\.\d+)?)/g, "^{$1$2}"],
  [/\\frac\s*(\w|\\pi)/g, "\\frac{$1}"],
  [/(\\frac\s*\{(?:[^{}]|\{[^{}]*\})*\})\s*(\w|\\pi)/g, "$1{$2}"],
  [/\\binom\s*\{([^{}]*)\}\s*\{([^{}]*)\}/g, "\\frac{($1)!}{($2)!(($1)-($2))!}"],
  [/(?<=\d) (\d+)\/(\d+)/g, "\\frac{$1}{$2}"],
  [/_\s*\{(\w+)\}/g, "_$1"],
  [/\s+/g, " "],
];

export function respelled(text: string): string {
  return SPELLINGS.reduce((latex, [from, to]) => latex.replace(from, to), text)
    .trim()
    .replace(/\.$/, "");
}

/** Splits at the matches of `separator` that no bracket encloses. */
function split(latex: string, separator: RegExp): string[] {
  const parts: string[] = [];
  let [depth, from] = [0, 0];
  const marks = new RegExp(String.raw`(${separator.source})|([([{]|\\begin)|[)\]}]|\\end`, "g");
  for (const { 0: mark, 1: isSeparator, 2: opens, index } of latex.matchAll(marks)) {
    if (isSeparator === undefined) depth += opens ? 1 : -1;
    else if (depth === 0) {
      parts.push(latex.slice(from, index).trim());
      from = index + mark.length;
    }
  }
  return [...parts, latex.slice(from).trim()];
}

/** Where each bracket stands, and the depth after it. */
export function bracketDepths(latex: string): { index: number; depth: number }[] {
  let depth = 0;
  return Array.from(latex.matchAll(/[([{]|[)\]}]/g), ({ 0: mark, index }) => {
    depth = Math.max(0, depth + ("([{".includes(mark) ? 1 : -1));
    return { index, depth };
  });
}

const MATRIX = /^[([]?\s*\\begin\{(?:[pb]?matrix|array)\}(?:\{[lcr]+\})?(.*)\\end\{\w+\}\s*[)\]]?$/;
const GROUPED_DIGITS = /^-?[1-9]\d{0,2}(?:,\d{3})+(?![\d,])/;
const TRAILING_WORDS = /^(.*?[\d})]|.*?\\pi) ?(?:([%°])| ([a-zA-Z]{2,}(?:[ /][a-zA-Z]+){0,3})(?: ?\^\{?[23]\}?)?)$/;
const BOUNDS = /^(?:([^<≤]+)([<≤]))?\s*[a-zA-Z]\s*(?:([<≤])([^<≤]+))?$/;

/** A formula without the unit after it. Other words, such as a product `ab` or "or more", stay in it. */
export function withoutUnit(latex: string): Formula {
  const [, formula, sign, words = ""] = TRAILING_WORDS.exec(latex) ?? [];
  const nouns = words.replace(/^(?:square|cubic|sq) /, "").split(/[ /]/);
  const unit = unitOf(sign ?? nouns[0]);
  const changesValue = HEDGE.test(words) || QUALIFIED.test(words) || (!unit && OPERATOR.test(words));
  return formula === undefined || changesValue || (!unit && words.length < 4 && words !== "mph")
    ? { latex }
    : { latex: formula.trim(), unit, nouns };
}

/** `1 < x ≤ 3` is the interval `(1, 3]`. */
function asInterval(latex: string): string | undefined {
  const rising = /[>≥]/.test(latex)
    ? latex
        .split(/([>≥])/)
        .reverse()
        .join("")
        .replaceAll(">", "<")
        .replaceAll("≥", "≤")
    : latex;
  const [, low = "-\\infty", from, to, high = "\\infty"] = BOUNDS.exec(rising) ?? [];
  return from || to ? `${from === "≤" ? "[" : "("}${low},${high}${to === "≤" ? "]" : ")"}` : undefined;
}

const sequence = (brackets: string, parts: readonly Shape[]): Shape => ({ type: "sequence", brackets, parts });

function setOf(parts: readonly string[]): Extract<Shape, { type: "set" }> {
  return { type: "set", parts: parts.map(shapeOf).flatMap((part) => (part.type === "set" ? part.parts : part)) };
}

/** A column is a vector, which may also be written as a tuple. */
function matrixOf(body: string): Shape {
  const rows = body.split("\\cr").flatMap((row) => (row.trim() === "" ? [] : [row.split("&").map(shapeOf)]));
  return sequence(
    "()",
    rows.every((row) => row.length === 1) || rows.length === 1 ? rows.flat() : rows.map((row) => sequence("()", row)),
  );
}

/** The shape of LaTeX that has been `respelled`. */
export function shapeOf(written: string): Shape {
  const latex = written.trim().replace(GROUPED_DIGITS, (digits) => digits.replaceAll(",", ""));
  const listed = split(latex, /(?:, ?)?\b(?:and|or)\b(?! (?:more|less|fewer))|[,;]|\\cup/);
  if (listed.length > 1) return { ...setOf(listed), areAlternatives: /\bor\b/.test(latex) };
  const sides = split(latex, /=|\\in\b/);
  const [left = "", right = ""] = [sides[0], sides.at(-1)];
  // Working such as `3 × 8 = 24` gives its last value.
  if (sides.length > 1)
    return /(?<![\\a-zA-Z])[a-zA-Z]|\\theta/.test(left) ? { type: "equation", left, right } : shapeOf(right);
  const interval = asInterval(latex);
  if (interval !== undefined) return shapeOf(interval);
  const matrix = MATRIX.exec(latex)?.[1];
  if (matrix !== undefined) return matrixOf(matrix);
  const isEnclosed = bracketDepths(latex).find(({ depth }) => depth === 0)?.index === latex.length - 1;
  const [, open, inside = "", close] = (isEnclosed && /^(\\?\{|[([])(.*?)(\\?\}|[)\]])$/.exec(latex)) || [];
  const parts = split(inside, /,/);
  if (open?.endsWith("{")) return open === "{" ? shapeOf(inside) : setOf(parts);
  if (open) return parts.length > 1 ? sequence(open + close, parts.map(shapeOf)) : shapeOf(inside);
  if (latex.includes("\\pm")) return setOf(["+", "-"].map((sign) => latex.replaceAll("\\pm", sign)));
  const isAngle = /°./.test(latex) && !/\\(?:sin|cos|tan)/.test(latex);
  return { type: "formula", ...withoutUnit(isAngle ? `{${latex.replaceAll("°", "")}}°` : latex) };
}
