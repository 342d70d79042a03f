/** Units of measure, so that `18 cents` is not taken for 18 dollars. What is only counted, such as eggs, has none. */

/** One quantity to a line. Each unit is its name and then its other spellings; a plural in `s` is understood. */
const QUANTITIES = [
  "dollars dollar $ usd, cents cent ¢ penny pennies, euros euro eur €, £ gbp",
  "seconds second sec, minutes minute min, hours hour hr h, days day, weeks week, months month, years year",
  "mm millimeter millimetre, cm centimeter centimetre, m meter metre, km kilometer kilometre, inches inch, feet foot ft, yards yard, miles mile",
  "mg milligram, g gram, kg kilogram kilo, pounds pound lb, ounces ounce oz, tons ton",
  "ml milliliter millilitre, l liter litre, gallons gallon, quarts quart, pints pint",
  "degrees degree °, radians radian",
  "% percent percentage",
];

/** Words that scale the number beside them, or make it part of a formula. They are no units, and are never dropped. */
export const OPERATOR =
  /\b(?:pi|squared|cubed|factorial|root|sqrt|log|ln|sin|cos|tan|half|halves|double|twice|plus|minus|negative|grand(?! total)|(?:third|(?:four|fif|six|seven|eigh|nin|ten)th|dozen|(?:hundred|thousand)(?:th)?|lakh|crore|(?:m|b|tr)illion)s?)\b/;

export interface Unit {
  readonly name: string;
  readonly quantity: number;
}

const UNITS = new Map(
  QUANTITIES.flatMap((line, quantity) =>
    line.split(", ").flatMap((words) => {
      const spellings = words.split(" ");
      const unit: Unit = { name: spellings[0] ?? "", quantity };
      return spellings.flatMap((one) => (one.length > 1 ? [one, `${one}s`] : one)).map((one) => [one, unit] as const);
    }),
  ),
);

export const unitOf = (word = ""): Unit | undefined => UNITS.get(word.toLowerCase());

/** Words beside a figure that say nothing about its size. */
const NEUTRAL =
  /^(?:an|the|in|of|per|each|every|for|at|on|to|from|by|with|as|and|is|are|was|were|more|left|total|altogether|overall|remain\w*|units?|times|ways|items|pieces|people|person|celsius|fahrenheit|points|all|square|cubic|us|mph|st|nd|rd|th|so|thus|about|around|approximately|roughly|exactly|only|just)$/;
/** Words that say in which way a unit is meant, as in "7 feet tall". */
const DIRECTION = /^(?:tall|high|long|wide|deep|away|apart|old|ago|later|earlier)$/;
/** Words that make a figure a bound, count it in groups or coins, or add to it. */
const RESIZING =
  /^(?:max(?:imum)?|min(?:imum)?|tops|ish|and|gross|bn|mil|(?:pair|couple|score|ten|quarter|dime|nickel)s?)$/i;

/**
 * Whether an English word beside a figure may change it, as in "7 max" and "7 quarters". It cannot if it is a unit, or
 * if `known`, such as the question, has it in some form and so names what is counted.
 */
export function isStray(word: string, known: string): boolean {
  const lower = word.toLowerCase();
  if (!/^[a-z]{2,}$/.test(lower) || unitOf(lower) || NEUTRAL.test(lower) || DIRECTION.test(lower)) return false;
  return !known.toLowerCase().includes(lower.replace(/(?<=...)(?:ies|es|s|y)$/, "").slice(0, 5));
}

/** Whether stray words that the model stands by can only name what is counted, as "7 children" does for 7 kids. */
export const onlyName = (words: readonly string[]): boolean => !words.some((word) => RESIZING.test(word));

/** What is boxed or emphasised, with the unit `after` it if it is a figure, as in `$\boxed{7}$ cents`. */
export function withUnit(marked: string, after: string): string {
  const [, word = ""] = /^(?:\$|\\[), ]|\*\*|\\text\{| ){0,6}\\?(%|[a-z]+\b(?!-))/.exec(after) ?? [];
  return /^-?[\d.,]+$/.test(marked) && (unitOf(word) || OPERATOR.test(word)) ? `${marked} ${word}` : marked;
}

/** A word, or a sign beside a number. `$` around a formula is no sign. */
const WORD = /[a-z]{2,}|(?<=\d ?)[a-z]\b|[%¢€£°]|\$(?= ?\.?\d)/gi;
const REQUEST = /\b(?:how many|number of|in|nearest) (?:(?:more|fewer|total|square|cubic) )?([a-z]+)/gi;

/** Whether a question asks for an answer in this unit, in `another` of the same quantity, or does not say. */
export function unitFit(unit: Unit, question: string): "asked" | "another" | "unsaid" {
  const alike = (words: readonly (string | undefined)[]) =>
    words.map(unitOf).filter((one) => one?.quantity === unit.quantity);
  const lastSentence = question.trim().replace(/^[\s\S]*[.!]\s+(?=\p{Lu}\p{Ll})/u, "");
  const requested = alike(Array.from(lastSentence.matchAll(REQUEST), (match) => match[1]));
  const named = requested.length > 0 ? requested : alike(question.match(WORD) ?? []);
  if (unit.name === "%" && named.length === 0 && /\brate\b/.test(lastSentence)) return "unsaid";
  // A percentage is a hundredth of the bare number, so only a question about percentages may have it dropped.
  if (unit.name === "%")
    return named.length > 0 && !/\bas a (?:\w+ )?(?:decimal|fraction)/i.test(question) ? "asked" : "another";
  return named.includes(unit) ? "asked" : named.length > 0 ? "another" : "unsaid";
}

/** Whether equal figures are equal answers. A bare figure is in the unit that the question asks for. */
export function unitsAgree(given: Unit | undefined, wanted: Unit | undefined, question: string): boolean {
  if (given) return wanted ? given === wanted : unitFit(given, question) !== "another";
  return !wanted || wanted.name === "%" || unitFit(wanted, question) !== "another";
}
