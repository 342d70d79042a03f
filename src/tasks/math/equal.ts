/** Whether two mathematical answers are equal. Formulas are, when they have the same value at several fixed points. */
import { createRequire } from "node:module";
import { createContext, Script } from "node:vm";
import type { ComputeEngine } from "@cortex-js/compute-engine";
import { memo } from "../../memo.ts";
import { isStray, unitsAgree } from "../answers/kinds/units.ts";
import { type Complex, Evaluator, multiply, size, subtract } from "./evaluate.ts";
import { bracketDepths, respelled, type Shape, shapeOf } from "./latex.ts";

/** Limits that bound the time. Past them, answers are equal only if they are spelled alike. */
const MAX_LENGTH = 600;
const MAX_BRACKET_DEPTH = 8;

/** What has no value here. The parser takes exponential time over some of it, such as nested integrals. */
const UNKNOWN_COMMAND = /\\(?:i+nt|oint|sum|prod|lim|begin)/;
/** A last resort: parsing takes about a millisecond. */
const MAX_PARSE_MS = 5000;
const [PARSE, PARSE_CONTEXT] = [new Script("parse()"), createContext()];

const POINTS = [0, 1, 2];
/** Digits that must agree, and further ones that are computed to absorb rounding. */
const COMPARED_DIGITS = 25;
const SPARE_DIGITS = 15;
/** A decimal of six significant digits stands for whatever rounds to it: 0.333333 is 1/3, and 0.33 is not. */
const ROUNDED = /^-?(?=\d*\.\d)[0.]*[1-9](?:\.?\d){5,}$/;

let engine: ComputeEngine | undefined;

/** The library is loaded on first use, which most commands never come to. Its CommonJS build exports nothing. */
function parser(): ComputeEngine {
  if (engine) return engine;
  const require = createRequire(import.meta.url);
  const path = require.resolve("@cortex-js/compute-engine").replace(/\.js$/, ".esm.js");
  const library: { ComputeEngine: typeof ComputeEngine } = require(path);
  engine = new library.ComputeEngine({ precision: MAX_LENGTH });
  return engine;
}

/** The parser backtracks over round brackets and bars, at a cost that is exponential in their depth. */
function isShallow(latex: string): boolean {
  const depths = bracketDepths(latex).map(({ depth }) => depth);
  const bars = latex.split(/\||\\l(?:floor|ceil|vert)/).length - 1;
  return (depths.at(-1) ?? 0) === 0 && Math.max(bars, ...depths) <= MAX_BRACKET_DEPTH;
}

/** MathJSON, or null for what is no formula. */
function parsed(latex: string): unknown {
  if (!isShallow(latex) || UNKNOWN_COMMAND.test(latex)) return null;
  // The parser takes `a_1` for an index, and some capitals for its own functions.
  const named = latex.replace(/(?<![\\a-zA-Z])[a-zA-Z]_\w|[A-Z]/g, (name) => `\\mathrm{var${name.replace("_", "")}}`);
  const loaded = parser();
  try {
    const parse = () => loaded.parse(named, { canonical: false }).json;
    return PARSE.runInContext(Object.assign(PARSE_CONTEXT, { parse }), { timeout: MAX_PARSE_MS });
  } catch {
    return null;
  }
}

type Comparison = (at: (point: number) => Evaluator, point: number) => readonly [Complex, Complex];

/** Where a step is very large or small, more digits are computed, so that 2^500 is not 2^500 + 1. */
function agreeAt(comparison: Comparison, point: number, isRounded: boolean, extra = 0): boolean {
  const used = new Map<number, Evaluator>();
  const precision = COMPARED_DIGITS + SPARE_DIGITS + 2 * extra;
  const [one, other] = comparison((place) => memo(used, place, () => new Evaluator(precision, place)), point);
  const gap = size(subtract(one, other));
  if (isRounded) return gap.lte(size(other).mul(5e-6));
  const digits = Math.max(...Array.from(used.values(), (evaluator) => evaluator.digits));
  if (extra > 0 || digits < SPARE_DIGITS / 2) return gap.lte(`1e-${COMPARED_DIGITS + extra}`);
  return gap.lte(`1e${digits - COMPARED_DIGITS}`) && agreeAt(comparison, point, false, digits);
}

/** Whether two values agree at every point where they can be computed, and at one at least. */
function agree(comparison: Comparison, isRounded = false): boolean {
  let agreed = false;
  for (const point of POINTS) {
    try {
      if (!agreeAt(comparison, point, isRounded)) return false;
      agreed = true;
    } catch {
      // A logarithm has no value at a negative point, and nonsense has none anywhere.
    }
  }
  return agreed;
}

const isWords = (latex: string): boolean => /^[a-zA-Z ]*[a-zA-Z]{4}[a-zA-Z ]*$|^(?:yes|no|odd)$/i.test(latex);
const squeezed = (latex: string): string => latex.replaceAll(" ", "");
/** A number in a base, as in `52_8`. */
const IN_BASE = /^([\dA-F]+)_\d+$/;

function sameFormula(one: string, other: string): boolean {
  if (isWords(one) || isWords(other)) return squeezed(one).toLowerCase() === squeezed(other).toLowerCase();
  const [a, b] = [squeezed(one), squeezed(other)];
  if (a === b || IN_BASE.exec(a)?.[1] === b || IN_BASE.exec(b)?.[1] === a) return true;
  if ([a, b].every((text) => /^(?:-?[1-9]\d*|[A-Z])$/.test(text))) return false;
  const trees = [parsed(one), parsed(other)];
  // Two decimals, or a decimal and a whole number, must be equal as they stand.
  const isRounded = (ROUNDED.test(a) && !/^[-\d.]+$/.test(b)) || (ROUNDED.test(b) && !/^[-\d.]+$/.test(a));
  return agree((at, point) => [at(point).value(trees[0]), at(point).value(trees[1])], isRounded);
}

type Equation = Extract<Shape, { type: "equation" }>;

/** Two equations are one if, with all terms on one side, each is a multiple of the other. */
function sameEquation(one: Equation, other: Equation): boolean {
  const [a, b] = [one, other].map(({ left, right }) => ["Subtract", parsed(left), parsed(right)]);
  const isIdentity = (tree: unknown) => agree((at, point) => [at(point).value(tree), at(point).value(0)]);
  const areMultiples = agree((at, point) => [
    multiply(at(point).value(a), at(point + 2).value(b)),
    multiply(at(point).value(b), at(point + 2).value(a)),
  ]);
  return areMultiples && !isIdentity(a) && !isIdentity(b);
}

/** `x = 5`, `f(x) = 2x` and `(a, b) = (1, 2)` name their value. */
const isAssignment = ({ left }: Equation): boolean =>
  /^(?:(?:[a-zA-Z]+|\\[a-z]+ ?[a-zA-Z]{0,3})(?:_\w)?(?:\([a-z]\))?|\([a-zA-Z, ]+\))$/.test(left);

function sameShape(answer: Shape, target: Shape, question: string): boolean {
  const same = (one: Shape, other: Shape): boolean => sameShape(one, other, question);
  if (answer.type === "equation" && target.type === "equation") {
    const isRestated = squeezed(answer.left) === squeezed(target.left);
    return (isRestated && same(shapeOf(answer.right), shapeOf(target.right))) || sameEquation(answer, target);
  }
  if (answer.type === "set" || target.type === "set") {
    const [given = [], wanted = []] = [answer, target].map((shape) => (shape.type === "set" ? shape.parts : [shape]));
    if (answer.type === "set" && answer.areAlternatives && target.type !== "set")
      return given.every((one) => same(one, target));
    // Each item needs a match of its own, so that `1, 2, 2` is not `1, 2`.
    const unmatched = [...wanted];
    for (const one of given) {
      const at = unmatched.findIndex((other) => same(one, other));
      if (at < 0) return false;
      unmatched.splice(at, 1);
    }
    return unmatched.length === 0;
  }
  if (answer.type === "equation") return isAssignment(answer) && same(shapeOf(answer.right), target);
  if (target.type === "equation") return isAssignment(target) && same(answer, shapeOf(target.right));
  if (answer.type === "sequence" && target.type === "sequence") {
    const isAlike = answer.brackets === target.brackets && answer.parts.length === target.parts.length;
    return isAlike && target.parts.every((part, at) => same(answer.parts[at] ?? part, part));
  }
  if (answer.type !== "formula" || target.type !== "formula") return false;
  if (answer.nouns?.some((noun) => isStray(noun, `${question} ${target.nouns?.join(" ") ?? ""}`))) return false;
  const isPercentage = [answer, target].map(({ unit }) => unit?.name === "%");
  const [a = "", b = ""] = [answer, target].map(({ latex }, at) =>
    isPercentage[at] ? `\\frac{${latex}}{100}` : latex,
  );
  if (isPercentage[0] !== isPercentage[1] && sameFormula(a, b)) return true;
  return unitsAgree(answer.unit, target.unit, question) && sameFormula(answer.latex, target.latex);
}

const UNIT_LETTERS: Readonly<Record<string, string>> = { m: "meter", g: "gram", h: "hour", s: "second", L: "liter" };

/** The last letter of `160 m` may be a variable or a unit. This reads it as the unit, unless the question names it. */
function withUnitSpelled(latex: string, question: string): string {
  return latex.replace(/(?<=[\d}] )\w(?=(?: ?\^\{[23]\}|\/[a-z]+)?$)/, (letter) => {
    const isVariable = new RegExp(
      String.raw`(?:(?<![\w}])\$|\\\(|\b(?:of|mass|length|side|height) ) ?${letter}\b`,
    ).test(question);
    return isVariable ? letter : (UNIT_LETTERS[letter] ?? letter);
  });
}

export function equalMath(answer: string, target: string, question: string): boolean {
  if (Math.max(answer.length, target.length) > MAX_LENGTH) return squeezed(answer) === squeezed(target);
  const [given, wanted] = [respelled(answer), respelled(target)];
  if (squeezed(given) === squeezed(wanted) || sameShape(shapeOf(given), shapeOf(wanted), question)) return true;
  const [one, other] = [withUnitSpelled(given, question), withUnitSpelled(wanted, question)];
  return (one !== given || other !== wanted) && sameShape(shapeOf(one), shapeOf(other), question);
}
