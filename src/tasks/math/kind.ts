/** A mathematical answer, such as `\frac{3\sqrt{3}}{4}`, `(2, \infty)` or `y = 2x + 3`. It is read as it is written. */
import { readClause } from "../answers/clause.ts";
import { REFUSAL } from "../answers/final-answer.ts";
import type { Kind, Value } from "../answers/kinds/kind.ts";
import { number } from "../answers/kinds/numbers.ts";
import { isStray, onlyName, unitFit } from "../answers/kinds/units.ts";
import { plain, unwrapped } from "../answers/markup.ts";
import { equalMath } from "./equal.ts";
import { FUNCTION_NAMES, respelled, withoutUnit } from "./latex.ts";

/** Longer than any formula that is compared by its value. */
const MAX_SENTENCE = 2000;
const NO_PROSE = new RegExp(String.raw`\\(?:begin|end)\{\w+\}|\\[a-zA-Z]+|\b(?:and|or|${FUNCTION_NAMES})\b`, "g");
const PROSE = /\b(?:[Ii][sft]|[Ss]o|[Ww]e|be|at|of|to|in)\b|(?<![\d^_])\b\p{L}{3,}\b(?![\^_])/u;

/** A formula with at most a unit after it, or a word or two such as "east". */
function parseMath(written: string, question: string): Value | null {
  const text = unwrapped(written).replace(/\.$/, "");
  const latex = respelled(text);
  if (latex === "" || (/\bI\b/.test(latex) && REFUSAL.test(latex))) return null;
  const isName = /^\p{L}+(?: \p{L}+)?$/u.test(latex);
  const { latex: formula, unit, nouns = [] } = withoutUnit(latex);
  const isProse = !isName && (PROSE.test(formula.replace(NO_PROSE, " ")) || /[≈`]|__|\\approx/.test(latex));
  const isOtherUnit = unit !== undefined && unitFit(unit, question) === "another";
  if (isProse || isOtherUnit) return { text, doubtful: true };
  if (!nouns.some((noun) => isStray(noun, question))) return { text, doubtful: false };
  return { text, doubtful: true, confirmed: onlyName(nouns) ? `${formula} ${unit ? nouns[0] : ""}`.trim() : undefined };
}

export const math: Kind = {
  canonical: (text) => unwrapped(text),
  read(sentence, asked) {
    if (sentence.length > MAX_SENTENCE) return { text: sentence, doubtful: true };
    const marked = unwrapped(sentence)
      .replace(/^(?:so|therefore|thus|hence),? /i, "")
      .replace(/(?<!\\)\$|\\[()]|(?<!\\)\\[[\]]/g, "")
      .replace(/(?<![\w)])\*\*([^*]+)\*\*/g, "⟦$1⟧");
    const formula = readClause(marked, asked, (text) => parseMath(text, asked.input));
    if (!formula?.doubtful) return formula;
    const figure = number.read(plain(sentence), asked);
    return figure?.doubtful === false ? figure : formula;
  },
  equals: (answer, target, { input }) => equalMath(answer, target, input),
  literal: true,
  row: /^[ \t]{0,8}(?:\$[^$\n]+\$|[-\w =]{1,12}\d),?\r?$/,
};
