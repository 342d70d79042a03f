/** The options of multiple-choice rows, and which one each target names. */
import type { Json } from "../../json.ts";
import { seeded } from "../../random.ts";
import { parseValue, shown } from "../answers/answer-kinds.ts";
import { letterOf, MAX_OPTIONS } from "../question/types.ts";
import { OPTION_COLUMN } from "./fields.ts";
import { fault, fieldName, isBlank, isObject, quoted } from "./records.ts";
import { column, findField, listOf, type RowValue } from "./row-template.ts";

export interface Options {
  readonly texts: readonly string[];
  /** What the file calls them, where it says. */
  readonly labels?: readonly string[];
  readonly areNumbers: boolean;
}

/** Columns `A`, `B`, … or `option1`, `option2`, …, as far as they go without a gap, or GPQA's right and wrong answers. */
export function optionColumns(fields: readonly string[]): RowValue | undefined {
  const wrong = fields.filter((field) => /^(?:incorrectanswer|distractor)\d$/.test(fieldName(field)));
  const right = findField(fields, "correct answer");
  if (right !== undefined && wrong.length > 0) return listOf([right, ...wrong].map(column));
  const byLabel = new Map(fields.map((field) => [OPTION_COLUMN.exec(fieldName(field))?.slice(1).join(""), field]));
  const labelAt = (index: number): string => (byLabel.has("a") ? letterOf(index).toLowerCase() : `${index + 1}`);
  const found: [string, RowValue][] = [];
  for (let field = byLabel.get(labelAt(0)); field !== undefined; field = byLabel.get(labelAt(found.length))) {
    found.push([labelAt(found.length), column(field)]);
  }
  if (found.length < 2) return undefined;
  return {
    fields: found.flatMap(([, one]) => one.fields),
    of: (record) => found.map(([label, one]) => ({ label, text: one.of(record) ?? null })),
  };
}

/** From `["oak", …]`, `[{label, text}, …]`, `{label: […], text: […]}` or `{"A": "oak", …}`. */
function labelledIn(written: Json | undefined): { text: Json | undefined; label?: Json }[] {
  const value = typeof written === "string" ? parseValue(written.trim()) : written;
  if (Array.isArray(value))
    return value.map((one) => (isObject(one) ? { text: one.text, label: one.label } : { text: one }));
  if (!isObject(value)) return [];
  const { text: texts, label: labels } = value;
  if (!Array.isArray(texts)) return Object.entries(value).map(([label, text]) => ({ label, text }));
  return texts.map((text, index) => ({ text, label: Array.isArray(labels) ? labels[index] : undefined }));
}

export const isListOfOptions = (value: Json | undefined): boolean => labelledIn(value).length > 1;

export function optionsOf(value: Json | undefined, where: string): Options {
  const all = labelledIn(value);
  // A question with fewer options than others leaves the last columns empty.
  const given = all.slice(0, all.findLastIndex(({ text }) => !isBlank(text)) + 1);
  if (given.length < 2 || given.length > MAX_OPTIONS) {
    throw fault(where, `the options must be a list of 2 to ${MAX_OPTIONS}, and are ${quoted(shown(value ?? ""))}.`);
  }
  const blank = given.findIndex(({ text }) => isBlank(text));
  if (blank >= 0) throw fault(where, `option ${letterOf(blank)} is empty. Fill it in.`);
  const labels = given.flatMap(({ label }) => (label === undefined ? [] : shown(label).toUpperCase()));
  const texts = given.map(({ text }) => shown(text ?? "").trim());
  // Options that bring their own letters would be shown as `A. (A) oak`.
  const bare = texts.map((text, index) => new RegExp(`^\\(?${letterOf(index)}[).:]\\s*(.+)$`, "s").exec(text)?.[1]);
  return {
    texts: bare.every((text) => text !== undefined) ? bare : texts,
    labels: labels.length === given.length ? labels : undefined,
    areNumbers: given.some(({ text }) => typeof text === "number"),
  };
}

export interface ChoiceRow {
  readonly where: string;
  readonly options: Options;
  readonly target: Json;
}

const textOf = ({ target }: ChoiceRow): string => shown(target).trim();
const indexOf = (row: ChoiceRow): string => textOf(row).replace(/^(\d+)\.0+$/, "$1");

/** The ways in which files name the right option, in order of preference. Each gives its position. */
const NAMINGS: Readonly<Record<string, (row: ChoiceRow) => number>> = {
  "a letter": (row) => (/^\(?([A-Z])[).]?$/.exec(textOf(row).toUpperCase())?.[1]?.charCodeAt(0) ?? 0) - 65,
  "an option's label": (row) => row.options.labels?.indexOf(indexOf(row).toUpperCase()) ?? -1,
  "an index from 0": (row) => (/^\d+$/.test(indexOf(row)) ? Number(indexOf(row)) : -1),
  "an option's text": (row) => row.options.texts.findIndex((text) => text.toLowerCase() === textOf(row).toLowerCase()),
};

const FROM_ONE = `If they count from 1, write target: "{{ answer | int - 1 }}" in a task file, with your column for \`answer\`.`;

/** The position of each row's right option. One way of naming it must fit the whole file, since `2` alone may mean three. */
export function rightOptions(
  rows: readonly ChoiceRow[],
  { areTexts, isIndexed }: { readonly areTexts: boolean; readonly isIndexed?: boolean },
): { positions: number[]; naming: string } {
  const candidates = Object.entries(NAMINGS)
    .slice(areTexts ? -1 : 0)
    .map(([naming, positionIn]) => {
      const positions = rows.map(positionIn);
      const misfits = rows.filter(({ options }, at) => options.texts[positions[at] ?? -1] === undefined);
      return { naming, positions, misfits };
    });
  const best = candidates.reduce((one, other) => (other.misfits.length < one.misfits.length ? other : one));
  const [misfit] = best.misfits;
  if (misfit) {
    const usual =
      best.misfits.length < rows.length
        ? `Other rows give ${best.naming}`
        : "Give a letter, an index from 0 or its text";
    const shift = /^\d+$/.test(indexOf(misfit)) ? ` ${FROM_ONE}` : "";
    const count = misfit.options.texts.length;
    throw fault(
      misfit.where,
      `the answer ${quoted(textOf(misfit))} names none of the ${count} options. ${usual}.${shift}`,
    );
  }
  // A number among options that are text is an index, as on the hub.
  const isTyped = rows.every(({ target, options }) => typeof target === "number" && !options.areNumbers);
  const asText = candidates.at(-1);
  const twofold = rows.find((_, at) => asText?.positions[at] !== best.positions[at]);
  if (twofold && !isTyped && asText?.misfits.length === 0) {
    throw fault(
      twofold.where,
      `the answer ${quoted(textOf(twofold))} may be ${best.naming} or an option's text. Give letters in brackets, such as (B).`,
    );
  }
  const [first] = rows;
  if (first && best.naming === "an index from 0" && !isIndexed && !best.positions.includes(0)) {
    const problem = `no answer is 0, so ${quoted(textOf(first))} may count the options from 0 or from 1`;
    throw fault(first.where, `${problem}. ${FROM_ONE} If from 0, write "{{ answer | int }}". Or give letters.`);
  }
  return { positions: best.positions, naming: best.naming };
}

/** An option that names others by their letters, and one that names all before it. */
const BY_LETTER = /\b(?:(?:both|neither) \(?[A-Z]\)? (?:and|nor)|^[A-Z] and [A-Z]\b)/i;
const ABOVE = /\bof the above\b/i;

/** The options' positions in an order that depends only on the row. Options that refer to others keep their meaning. */
export function shuffledOrder(question: string, texts: readonly string[]): number[] {
  const order = [...texts.keys()];
  if (texts.some((text) => BY_LETTER.test(text))) return order;
  const above = texts.findIndex((text) => ABOVE.test(text));
  const free = above < 0 ? order.length : above;
  return [...seeded("options", question, ...texts).shuffle(order.slice(0, free)), ...order.slice(free)];
}
