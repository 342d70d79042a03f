/** Which kind of answer a file's targets call for, where the file does not say. */
import { type AnswerKind, canonical } from "../answers/answer-kinds.ts";
import { optionsIn } from "../answers/kinds/choices.ts";
import { isNumber } from "../question/scorers.ts";
import type { QuestionRow } from "../question/types.ts";
import { fault, quoted } from "./records.ts";

/** `(2, 1)` or `3,2,1`, in which the spacing means nothing. */
const isTuple = (text: string): boolean => /^(?:\([^()]*,[^()]*\)|-?[\d.]+(?:, ?-?[\d.]+)+)$/.test(text);
const isLetter = (text: string): boolean => /^\(?[A-Z][).]?$/.test(text);

const all = (rows: readonly QuestionRow[], test: (target: string) => boolean): boolean =>
  rows.every(({ targets }) => targets.every(test));

export function questionKindOf(rows: readonly QuestionRow[]): AnswerKind {
  const hasComma = (text: string): boolean => /^-?\d+,\d+$/.test(text) && !isNumber(text);
  const odd = rows.find(({ targets }) => targets.some(hasComma));
  if (odd && all(rows, (text) => isNumber(text) || hasComma(text))) {
    const target = quoted(odd.targets.join());
    throw fault(
      odd.where,
      `the answer ${target} may be one number or two. Write a decimal point, or set \`scorer\` in a task file.`,
    );
  }
  const isChoice = ({ question, targets }: QuestionRow) => targets.every(isLetter) && optionsIn(question).length > 1;
  if (rows.filter(isChoice).length * 2 > rows.length) return "choice";
  if (all(rows, isNumber)) return "number";
  if (all(rows, isTuple)) return "symbols";
  if (all(rows, (text) => text.startsWith("[") && canonical("list", text) !== null)) return "list";
  // Comparing as text leaves punctuation out, and that is all there is to an answer such as `] ) >`.
  return all(rows, (text) => !/[\p{L}\p{N}]/u.test(text)) ? "symbols" : "text";
}
