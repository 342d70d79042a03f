/** Reads a sentence of the form `[lead-in] value [remark]`, as in "the output is [1, 2] (reversed)". */
import type { Asked, Value } from "./kinds/kind.ts";
import { withUnit } from "./kinds/units.ts";
import { packed, withoutEmphasis } from "./markup.ts";

/** Words that offer a second answer, or take back or rescale the first. */
export const HEDGE =
  /\b(?:or|otherwise|maybe|perhaps|possibly|alternatively|(?:could|might|may)(?: also)? be|wait|actually|no(?=,)|round(?:s|ed)? (?:\w+ )?to|thousands|[mb]illions)\b|\?/i;
/** Words that make a value a bound, or deny or suppose it. */
export const QUALIFIED =
  /\b(?:not|no|never|cannot|except|than|at (?:least|most)|a (?:minimum|maximum) of|up to|(?:over|under|above|below) \W{0,2}\d|between|if|unless|input is)\b|n['’]t\b/i;

/** Where an explanation starts. A bracket must hold a word, so that the `(II)` of `iron (II)` is no remark. */
const REMARK =
  /,? (?:because|since)\b|, (?:as|which|where|not|\p{L}{2,20}ing)\b|(?:;| [-–]| ?—) ?(?=\p{Ll}{2,20} [\p{L}\d])| \((?=[^()]{0,300}(?<![\\\p{L}])\p{L}?\p{Ll}{3}[^()]{0,300}\)[\s.⟧]*$)/u;
/** A remark that changes the value before it. */
const AMENDS =
  /\b(?:at (?:least|most)|approximately|thousand|[mb]illion)\b|\((?:squared|cubed|negative|max|m(?:ax|in)imum)\)/i;
const COPULA = /\b(?:is|are|be)\b/i;
const LEAD_IN =
  /^[\s\S]{0,4000}(?:[=→]|->|=>|(?<=\p{L}):|\b(?:is|are|(?:would|will|should) be|equals|becomes|gives(?: us)?|we get|(?:translates|maps) to)\b:?)/u;
const SEVERAL_EQUATIONS = /=[^=]{0,200}(?:,\s|\band\b)/;
/** A formula with a variable, as in `2x = 6`, whose value is no answer unless the question asks for it. */
const FORMULA = /(?:\d[a-z]\b|\b[a-z] ?[-+^])[^=]{0,40}/;

const numeralsIn = (text: string): string[] => text.match(/\d+(?:\.\d+)?/g) ?? [];

/** Whether a text has a number that `known` lacks. */
export function hasNewNumber(text: string, known: string): boolean {
  const numerals = new Set(numeralsIn(known));
  return numeralsIn(text).some((numeral) => !numerals.has(numeral));
}

/** Whether the words beside a value leave it as the sentence's only answer. */
const areNeutral = (words: string, { input }: Asked): boolean =>
  !HEDGE.test(words) && !QUALIFIED.test(words) && !hasNewNumber(words, input);

function afterLeadIn(clause: string, asked: Asked): string | undefined {
  const lead = LEAD_IN.exec(clause)?.[0];
  if (lead === undefined) return undefined;
  // An arrow leads from the input, and elsewhere may be a part of the output.
  if (/[→>]$/.test(lead) && asked.demonstrations && !packed(lead).includes(packed(asked.input))) return undefined;
  const formula = FORMULA.exec(lead)?.[0] ?? "";
  const isWorking = !SEVERAL_EQUATIONS.test(lead) && packed(asked.input).includes(packed(formula));
  const isLeadIn = lead.endsWith("=")
    ? isWorking && !HEDGE.test(lead) && !QUALIFIED.test(lead)
    : areNeutral(lead, asked) && lead.split(COPULA).length <= 2;
  return isLeadIn ? clause.slice(lead.length) : undefined;
}

/** The only part of a clause that is bold or boxed. */
export function emphasisedIn(clause: string, asked: Asked): string | undefined {
  const [before = "", part, after = "", other] = clause.split(/⟦([^⟦⟧]*)⟧/);
  const isApart = !/[^\s\p{L},:=$€£(]\s*$/u.test(before) && /^(?:[.,)%]|\s+\p{L}|\s*$)/u.test(after);
  const isListed = /(?:\band|[\d\]]\s*,)\s*$/.test(before) || /^,? and\b|^, ?[\d[]/.test(after);
  const isAlone = other === undefined && isApart && !isListed && areNeutral(before + after, asked);
  return isAlone && part !== undefined ? withUnit(part, after) : undefined;
}

/** The sentence's value, where `parse` accepts only text that is one value and nothing else. */
export function readClause(sentence: string, asked: Asked, parse: (text: string) => Value | null): Value | null {
  const remark = sentence.search(REMARK);
  const clause =
    remark > 0 && ![HEDGE, AMENDS].some((words) => words.test(sentence.slice(remark)))
      ? sentence.slice(0, remark)
      : sentence;
  const parts = [sentence, clause, afterLeadIn(clause, asked), emphasisedIn(clause, asked)];
  const values = parts.flatMap((part, at) => {
    const written = withoutEmphasis(part ?? "").trim();
    const value = written === "" || (at === 1 && part === sentence) ? null : parse(written);
    // "6 more fell, making 11" has not come to its answer by the comma.
    if (value?.embedded && at === 1 && hasNewNumber(sentence, `${asked.input} ${clause}`)) return [];
    return value ? { written, ...value, embedded: value.embedded || at > 1 } : [];
  });
  const sure = values.filter(({ doubtful }) => !doubtful);
  return sure.find(({ embedded }) => !embedded) ?? sure[0] ?? values[0] ?? null;
}
