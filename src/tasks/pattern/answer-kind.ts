/** Chooses how a pattern task's answers compare, from its outputs. */
import type { Json } from "../../json.ts";
import { type AnswerKind, canonical, shown } from "../answers/answer-kinds.ts";
import { optionsIn } from "../answers/kinds/choices.ts";
import type { Pair } from "./types.ts";

/** A number as JSON writes it. */
const NUMERAL = /^-?(?:0|[1-9]\d{0,14})(?:\.\d{1,15})?(?:[eE][+-]?\d{1,2})?$/;
/** Or as a spreadsheet does. `007` is text. */
const AMOUNT = /^-?[$€£]?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d{0,14})(?:\.\d{1,15})?%?$/;
const TUPLE = /^\(-?[\d.]+(?:, ?-?[\d.]+)+\)$/;

const isNumbers = (value: Json): boolean =>
  Array.isArray(value) && value.every((element) => typeof element === "number" || isNumbers(element));

export const isGrid = (value: Json): boolean =>
  Array.isArray(value) && value.length > 0 && value.every((row) => Array.isArray(row) && !row.some(Array.isArray));

function isOptionLetter({ input, output }: Pair<string>): boolean {
  const letter = canonical("choice", output);
  const { length } = optionsIn(input);
  return letter !== null && (length > 0 ? letter.charCodeAt(0) - "A".charCodeAt(0) < length : output.includes(letter));
}

export function answerKindOf(items: readonly Pair[]): AnswerKind {
  if (items.every(({ output }) => isNumbers(output))) {
    return items.every(({ output }) => isGrid(output)) ? "grid" : "list";
  }
  const pairs = items.map(({ input, output }) => ({ input: shown(input), output: shown(output) }));
  const filled = pairs.filter(({ output }) => output.trim() !== "");
  const all = (pattern: RegExp): boolean => filled.every(({ output }) => pattern.test(output));
  // Where a rule changes only what a kind ignores, such as case or spacing, a copy of the input would pass.
  const fits = (kind: AnswerKind): boolean =>
    filled.every(({ input, output }) => {
      const answer = canonical(kind, output);
      return answer !== null && (input === output || canonical(kind, input) !== answer);
    });

  if ((all(NUMERAL) || all(AMOUNT)) && fits("number")) return "number";
  if (items.every(({ output }) => typeof output !== "string" || NUMERAL.test(output))) return "json";
  if (filled.every(isOptionLetter) && fits("choice")) return "choice";
  if (all(TUPLE) && fits("symbols")) return "symbols";
  return fits("words") ? "words" : "exact";
}
