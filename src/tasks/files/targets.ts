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

/** A spreadsheet's way with a number, such as `3,5`, `(7)` or `6 500`, or its mark for a missing one. */
const isOddNumber = (text: string): boolean =>
  !isNumber(text) && /^(?:[-(]?\p{Nd}[\p{Nd}\s.,']*[-)]?|n\/?a|nan|null|-?inf(?:inity)?|[-?])$/iu.test(text);

/** One odd cell must not turn a file of numbers into a file of text, where `18 dollars` is not `18`. */
function checkNumbers(rows: readonly QuestionRow[]): void {
  const odd = rows.find(({ targets }) => targets.some(isOddNumber));
  const isMostlyNumbers = rows.filter(({ targets }) => targets.every(isNumber)).length * 2 > rows.length;
  const isNumeric = (text: string): boolean => isNumber(text.normalize("NFKC").replace(/(?<=\d),(?=\d)/, "."));
  if (odd === undefined || !(isMostlyNumbers || all(rows, (text) => isNumber(text) || isNumeric(text)))) return;
  const advice = "Write it as in -6500.5, or set `scorer` in a task file";
  throw fault(odd.where, `the answer ${quoted(odd.targets.join())} is not a plain number. ${advice}.`);
}

/** AIME writes every answer with three digits, as in `025`. Codes are told from those by having no plain number among them. */
function arePadded(rows: readonly QuestionRow[]): boolean {
  const isDecimal = (text: string): boolean => isNumber(text) && /[2-9]/.test(text);
  return all(rows, (text) => /^\d{1,3}$/.test(text)) && rows.some(({ targets }) => targets.some(isDecimal));
}

export function questionKindOf(rows: readonly QuestionRow[]): AnswerKind {
  checkNumbers(rows);
  const isChoice = ({ question, targets }: QuestionRow) => targets.every(isLetter) && optionsIn(question).length > 1;
  if (rows.filter(isChoice).length * 2 > rows.length) return "choice";
  if (all(rows, isNumber)) return "number";
  if (arePadded(rows)) return "number";
  if (all(rows, isTuple)) return "symbols";
  if (all(rows, (text) => text.startsWith("[") && canonical("list", text) !== null)) return "list";
  // Comparing as text leaves punctuation out, and that is all there is to an answer such as `] ) >`.
  return all(rows, (text) => !/[\p{L}\p{N}]/u.test(text)) ? "symbols" : "text";
}
