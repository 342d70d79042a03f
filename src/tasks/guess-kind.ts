/** Chooses how a task's answers compare, where the task does not say, from the answers themselves. */
import type { Json } from "../json.ts";
import { type AnswerKind, canonical, shown } from "./answers/answer-kinds.ts";
import { optionsIn } from "./answers/kinds/choices.ts";
import { isNumber } from "./answers/kinds/numbers.ts";
import type { Pair } from "./pattern/types.ts";

/** `(2, 1)` or `3,2,1`, in which the spacing means nothing. */
const isTuple = (text: string): boolean => /^(?:\([^()]*,[^()]*\)|-?[\d.]+(?:, ?-?[\d.]+)+)$/.test(text);

/** LaTeX, a power, or a sum or product with a variable, such as `3y - 12`. */
const isFormula = (text: string): boolean =>
  /\\[a-zA-Z]{2}|[\w)]\^|[√π]/.test(text) ||
  (/^[-+*/=()\d\sa-z.]+$/.test(text) && !/[a-z]{3}/.test(text) && /\d[a-z]\b|\b[a-z] ?[-+=] ?\w/.test(text));

/** A string, or a list or an object that has strings, as Python or JSON writes it. */
export const isLiteral = (text: string): boolean => /^(?:[[{]+\s*)?['"]/.test(text) && canonical("json", text) !== null;

export const isGrid = (value: Json): boolean =>
  Array.isArray(value) && value.length > 0 && value.every((row) => Array.isArray(row) && !row.some(Array.isArray));

const isNumbers = (value: Json): boolean =>
  Array.isArray(value) && value.every((element) => typeof element === "number" || isNumbers(element));

/** The kinds that suit some answers, the most exact first. Each `input` is the question that its `output` answers. */
export function kindsOf(pairs: readonly Pair<string>[]): AnswerKind[] {
  const all = (test: (output: string) => boolean): boolean => pairs.every(({ output }) => test(output));
  const some = (test: (output: string) => boolean): boolean => pairs.some(({ output }) => test(output));
  const most = (test: (pair: Pair<string>) => boolean): boolean => pairs.filter(test).length * 2 > pairs.length;
  // AIME writes every answer with three digits, as in `025`. Longer ones are codes, and so are strings of bits.
  const arePadded = all((text) => /^\d{1,3}$/.test(text)) && some((text) => /[2-9]/.test(text));
  const tests: readonly (readonly [AnswerKind, boolean])[] = [
    ["choice", most(({ input, output }) => /^\(?[A-Z][).]?$/.test(output) && optionsIn(input).length > 1)],
    ["number", all(isNumber) || arePadded],
    ["list", all((text) => text.startsWith("[") && canonical("list", text) !== null)],
    ["math", some(isFormula) && most(({ output }) => isFormula(output) || isNumber(output) || isTuple(output))],
    // Comparing as text leaves punctuation out, and that is all there is to an answer such as `] ) >`.
    ["symbols", all(isTuple) || all((text) => !/[\p{L}\p{N}]/u.test(text))],
    ["json", some(isLiteral) && all((text) => canonical("json", text) !== null)],
  ];
  return tests.flatMap(([kind, suits]) => (suits ? kind : []));
}

/** A rule may turn one formula into an equal one, so a pattern task's outputs are never compared as `math`. */
export function patternKindOf(items: readonly Pair[]): AnswerKind {
  if (items.every(({ output }) => isNumbers(output)))
    return items.every(({ output }) => isGrid(output)) ? "grid" : "list";
  const pairs = items
    .map(({ input, output }) => ({ input: shown(input), output: shown(output) }))
    .filter(({ output }) => output.trim() !== "");
  // Where a rule changes only what a kind ignores, such as case or spacing, a copy of the input would pass.
  const fits = (kind: AnswerKind): boolean =>
    pairs.every(({ input, output }) => {
      const answer = canonical(kind, output);
      return answer !== null && (input === output || canonical(kind, input) !== answer);
    });
  const areTyped = items.every(({ output }) => typeof output !== "string" || canonical("json", output) === output);
  const areLetters = pairs.every(({ output }) => /^\(?[A-Z]\)?$/.test(output));
  const kinds = kindsOf(pairs);
  if (areTyped) kinds.push("json");
  if (areLetters) kinds.push("choice");
  kinds.push("words");
  // Zeros in front are a part of what a rule gives.
  const arePadded = pairs.some(({ output }) => /^0\d/.test(output));
  return kinds.find((kind) => kind !== "math" && !(kind === "number" && arePadded) && fits(kind)) ?? "exact";
}
