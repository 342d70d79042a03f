/** Which columns of a question file hold what, and the task file to suggest where their names do not say. */
import { basename } from "node:path";
import { stringify } from "yaml";
import type { Json } from "../../json.ts";
import { parseValue, shown } from "../answers/answer-kinds.ts";
import { letterOf, splitSolution } from "../question/types.ts";
import { CONTEXT, NOT_FOR_THE_MODEL, OPTIONS, QUESTION, RATIONALE, TARGET } from "./fields.ts";
import { isListOfOptions, optionColumns } from "./options.ts";
import { type FileRecord, fault, fieldName, fieldsIn, isBlank, isObject, listed, quoted } from "./records.ts";
import { column, findField, type RowValue } from "./row-template.ts";

export interface QuestionLayout {
  readonly question: RowValue;
  readonly target: RowValue;
  readonly options?: RowValue;
  /** Read only from rows that can be demonstrations. */
  readonly rationale?: RowValue;
  readonly cluster?: RowValue;
  readonly examplesBy?: RowValue;
  /** True when a task file computes the target as an option's index, which then counts from 0. */
  readonly isIndexed?: boolean;
}

/** BIG-bench gives each option a score. Its `target`, if it has one, is then an explanation. */
function scoredOptions(scores: RowValue): Pick<QuestionLayout, "options" | "target"> {
  const entries = (record: FileRecord): [string, Json][] => {
    const value = scores.of(record);
    const object = typeof value === "string" ? parseValue(value) : value;
    return isObject(object) ? Object.entries(object) : [];
  };
  function best(record: FileRecord): string {
    const top = Math.max(0, ...entries(record).map(([, score]) => Number(score)));
    const [only, other] = entries(record).flatMap(([, score], at) => (top > 0 && Number(score) === top ? at : []));
    if (only !== undefined && other === undefined) return `(${letterOf(only)})`;
    throw fault(
      record.where,
      `one option in ${listed(scores.fields)} must have the highest score. Fix or remove the row.`,
    );
  }
  return {
    options: { fields: scores.fields, of: (record) => entries(record).map(([text]) => text) },
    target: { fields: scores.fields, of: best },
  };
}

/** The passages that a question depends on, and then the question. A row without a question has none. */
function withContext(context: readonly RowValue[], question: RowValue): RowValue {
  const written = (value: Json | undefined): string =>
    Array.isArray(value) && value.every((one) => typeof one === "string")
      ? value.join("\n")
      : shown(value ?? "").trim();
  return {
    fields: [...context, question].flatMap(({ fields }) => fields),
    of(record) {
      const parts = [...context, question].map((part) => written(part.of(record)));
      return parts.at(-1) === "" ? undefined : parts.filter(Boolean).join("\n\n");
    },
  };
}

/** A column of worked solutions holds the answers too. One that marks no answer counts as missing. */
function solutionsIn(column: RowValue | undefined, records: readonly FileRecord[]): RowValue | undefined {
  const of = (record: FileRecord) => (splitSolution(column?.of(record)) ? column?.of(record) : undefined);
  return column && records.some(of) ? { ...column, of } : undefined;
}

/** The layout that the names of the fields suggest, as far as they suggest one. */
export function usualLayout(records: readonly FileRecord[]): Partial<QuestionLayout> {
  const fields = fieldsIn(records);
  const all = (names: readonly string[]): RowValue[] =>
    names.flatMap((name) => findField(fields, name) ?? []).map(column);
  const isFilled = (value: RowValue): boolean => records.some((record) => !isBlank(value.of(record)));
  const named = (names: readonly string[]): RowValue | undefined => all(names).find(isFilled) ?? all(names)[0];
  const [question, context, scores] = [named(QUESTION), all(CONTEXT).filter(isFilled), named(["target_scores"])];
  return {
    question: question && context.length > 0 ? withContext(context, question) : question,
    target: named(TARGET) ?? solutionsIn(named(["solution"]), records),
    options: named(OPTIONS) ?? optionColumns(fields),
    rationale: named(RATIONALE),
    cluster: named(["cluster"]),
    ...(scores && scoredOptions(scores)),
  };
}

/** Seven words, or as much in a script without spaces. Names, tags and addresses are shorter. */
function isLongText(value: Json | undefined): boolean {
  const text = shown(value ?? "").slice(0, 1000);
  return (
    text.split(/\s+/).length >= 7 ||
    (text.match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu)?.length ?? 0) >= 15
  );
}

export const placedFields = ({ question, target, options, rationale }: Partial<QuestionLayout>): string[] =>
  [question, target, options, rationale].flatMap((one) => one?.fields ?? []);

/** The columns that no part of the layout reads. */
export const unplaced = (layout: Partial<QuestionLayout>, records: readonly FileRecord[]): string[] =>
  fieldsIn(records).filter((field) => findField(placedFields(layout), field) === undefined);

/** The unplaced columns that have long text in over a tenth of their filled cells, and so may be part of the question. */
export function longColumns(layout: Partial<QuestionLayout>, records: readonly FileRecord[]): string[] {
  return unplaced(layout, records).filter((field) => {
    if (NOT_FOR_THE_MODEL.test(fieldName(field)) || TARGET.includes(fieldName(field))) return false;
    const filled = records.filter(({ fields }) => !isBlank(fields[field]));
    // A copy of the question holds nothing that the model would miss.
    const isLeftOut = (record: FileRecord): boolean =>
      isLongText(record.fields[field]) && record.fields[field] !== layout.question?.of(record);
    return filled.filter(isLeftOut).length * 10 > filled.length;
  });
}

const placeholder = (field: string): string =>
  /^[a-z_]\w*$/i.test(field) ? `{{ ${field} }}` : `{{ row['${field.replace(/['\\]/g, "\\$&")}'] }}`;

type TaskFileKeys = Readonly<Record<string, string | readonly string[] | undefined>>;

/** The end of a message that shows a task file with these keys. */
export function taskFileAdvice(path: string, keys: TaskFileKeys): string {
  const yaml = stringify(
    { data: basename(path), ...keys },
    { lineWidth: 0, blockQuote: false, singleQuote: false, collectionStyle: "block", doubleQuotedAsJSON: true },
  );
  return `Check this task file, save it beside the data as task.yaml, and give that as the task:\n\n${yaml.trimEnd().replace(/^/gm, "  ")}`;
}

/** A best guess at the keys that the names of the columns leave open. */
function suggestedKeys(layout: Partial<QuestionLayout>, records: readonly FileRecord[]) {
  const [first = { where: "", fields: {} }] = records;
  const sizeOf = (field: string): number => shown(first.fields[field] ?? "").length;
  const others = unplaced(layout, records).toSorted((a, b) => sizeOf(b) - sizeOf(a));
  const isList = (field: string): boolean =>
    /^\s*\[/.test(shown(first.fields[field] ?? "")) && isListOfOptions(first.fields[field]);
  const choices = layout.options ? undefined : others.find(isList);
  const rest = others.filter((field) => field !== choices);
  const parts = layout.question
    ? [...longColumns(layout, records).filter((field) => field !== choices), ...layout.question.fields]
    : rest.slice(0, 1);
  const left = rest.filter((field) => !parts.includes(field) && !/id$|^index$/i.test(field));
  return {
    question: parts.length === 1 ? parts[0] : parts.map(placeholder).join("\n\n"),
    choices,
    target: layout.target ? undefined : (left.find((field) => /solution|gold/i.test(field)) ?? left.at(-1)),
  };
}

/**
 * Refuses a layout without a question or an answer, and one whose question is an object with the options inside. Where
 * the question `isGuessed`, so is one that leaves long text out: a model that is not shown it would only seem to fail.
 */
export function wholeLayout(
  layout: Partial<QuestionLayout>,
  records: readonly FileRecord[],
  path: string,
  isGuessed: boolean,
): QuestionLayout {
  const refusal = (problem: string, where = path, keys: TaskFileKeys = suggestedKeys(layout, records)) =>
    fault(where, `${problem}.\n${taskFileAdvice(path, keys)}`);
  const { question, target } = layout;
  if (!(question && target)) {
    const lacking = question ? 'the answer ("answer", "target" or "output")' : 'the question ("question" or "input")';
    throw refusal(`no field holds ${lacking}. The fields are: ${listed(fieldsIn(records))}`);
  }
  const [first] = records;
  const value = first && !layout.options ? question.of(first) : undefined;
  const inside = isObject(value) ? OPTIONS.find((name) => name in value) : undefined;
  if (first && isObject(value) && inside) {
    const part = (name: string): string => `{{ ${question.fields[0]}.${name} }}`;
    const keys = { question: part("stem" in value ? "stem" : "text"), choices: part(inside) };
    throw refusal(`the question is an object with ${listed(Object.keys(value))}`, first.where, keys);
  }
  const others = [layout.cluster, layout.examplesBy].flatMap((one) => one?.fields ?? []);
  const long = isGuessed ? longColumns(layout, records).find((field) => !others.includes(field)) : undefined;
  if (long === undefined) return { ...layout, question, target };
  const advice = "If the question does not depend on it, leave it out of `question` below";
  throw refusal(`the column ${quoted(long)} has long text that the model would not be shown. ${advice}`);
}
