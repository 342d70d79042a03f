/** A question task from the records of a user's file. */
import type { Task } from "../../core/task.ts";
import type { Json } from "../../json.ts";
import { parseValue, shown } from "../answers/answer-kinds.ts";
import { defineQuestionTask } from "../question/define.ts";
import { isNumber, kindScorer, type Scorer } from "../question/scorers.ts";
import { type QuestionRow, splitSolution } from "../question/types.ts";
import { OPTIONS, QUESTION, RATIONALE, SPLIT, TARGET, TRAINING } from "./fields.ts";
import { optionColumns, optionsOf, rightOptions } from "./options.ts";
import {
  checkLength,
  type FileRecord,
  fault,
  fieldName,
  fieldsIn,
  isBlank,
  isObject,
  listed,
  otherColumns,
  quoted,
  textOf,
} from "./records.ts";
import { column, findField, type RowValue } from "./row-template.ts";
import { questionKindOf } from "./targets.ts";
import { SPREADSHEET_ERROR } from "./values.ts";

export interface QuestionLayout {
  readonly question: RowValue;
  readonly target: RowValue;
  readonly options?: RowValue;
  /** Read only from rows that can be demonstrations. */
  readonly rationale?: RowValue;
  readonly cluster?: RowValue;
  readonly examplesBy?: RowValue;
}

export interface QuestionFile {
  readonly name: string;
  readonly path: string;
  readonly records: readonly FileRecord[];
  /** Without them, the rows are each other's demonstrations. */
  readonly examples?: readonly FileRecord[];
  readonly layout: QuestionLayout;
  /** By default it follows from the targets. */
  readonly scorer?: Scorer;
  readonly description?: string;
  readonly by?: string;
}

/** The layout that the names of the fields suggest, as far as they suggest one. */
export function usualLayout(fields: readonly string[]): Partial<QuestionLayout> {
  const named = (names: readonly string[]): RowValue | undefined => {
    const field = names.map((name) => findField(fields, name)).find(Boolean);
    return field === undefined ? undefined : column(field);
  };
  return {
    question: named(QUESTION),
    target: named(TARGET),
    options: named(OPTIONS) ?? optionColumns(fields),
    rationale: named(RATIONALE),
    cluster: named(["cluster"]),
  };
}

export function wholeLayout(layout: Partial<QuestionLayout>, fields: readonly string[], path: string): QuestionLayout {
  const { question, target } = layout;
  if (question && target) return { ...layout, question, target };
  const lacking = question ? 'the answer ("answer", "target" or "output")' : 'the question ("question" or "input")';
  throw fault(
    path,
    `no field holds ${lacking}. The fields are: ${listed(fields)}.\n` +
      "Rename one, or name it as `question` or `target` in a task file (docs/own-tasks.md).",
  );
}

/** Where a file has both training rows and others, the training rows are only demonstrations. */
export function splitRecords(records: readonly FileRecord[]): Pick<QuestionFile, "records" | "examples"> {
  const isTraining = (record: FileRecord): boolean => TRAINING.test(textOf(record, SPLIT) ?? "");
  const [examples, others] = [records.filter(isTraining), records.filter((record) => !isTraining(record))];
  return examples.length > 0 && others.length > 0 ? { records: others, examples } : { records };
}

function required(value: RowValue, record: FileRecord, what: string): Json {
  const found = value.of(record);
  if (found === undefined || isBlank(found) || (Array.isArray(found) && found.length === 0)) {
    throw fault(
      record.where,
      `the ${what} (${listed(value.fields)}) is missing or empty. Fill it in, or remove the row.`,
    );
  }
  checkLength(found, record.where, value.fields[0] ?? what);
  if (typeof found === "string" && SPREADSHEET_ERROR.test(found)) {
    throw fault(record.where, `the ${what} is the spreadsheet error ${found}. Fix the formula.`);
  }
  return typeof found === "string" ? found.trim() : found;
}

/** ARC and CommonsenseQA nest the options in the question, which would be shown as JSON and scored as text. */
function checkNoOptionsInside(question: RowValue, record: FileRecord): void {
  const value = question.of(record);
  if (!isObject(value) || !OPTIONS.some((name) => name in value)) return;
  const advice =
    'In a task file, name its parts, as in question: "{{ question.stem }}" and choices: "{{ question.choices }}"';
  throw fault(record.where, `the question is an object with ${listed(Object.keys(value))}. ${advice}.`);
}

/** The accepted answers. A list is several of them, unless it is of numbers or the scorer compares lists. */
function targetsOf(written: Json, where: string, scorer: Scorer | undefined): string[] {
  if (scorer && ["list", "grid", "json"].includes(scorer.kind)) return [shown(written)];
  const isListText = typeof written === "string" && /^\[\s*["']/.test(written) && scorer?.name !== "regex";
  const value = (isListText ? parseValue(written) : undefined) ?? written;
  if (isObject(value) && scorer === undefined) {
    const advice = 'In a task file, name a part of it, as in target: "{{ answers.text }}", or set `scorer: json`';
    throw fault(where, `the answer is an object with ${listed(Object.keys(value))}. ${advice}.`);
  }
  const isSeveral = Array.isArray(value) && (scorer !== undefined || value.some((one) => typeof one === "string"));
  return isSeveral ? value.map((one) => shown(one).trim()) : [shown(value)];
}

/** Fields that become the prompt or the target. Those that results are told apart by stay columns even so. */
function usedFields({ layout, by }: QuestionFile): Set<string> {
  const { question, target, options, rationale, cluster } = layout;
  const used = new Set([question, target, options, rationale].flatMap((one) => one?.fields.map(fieldName) ?? []));
  for (const name of ["id", by ?? "", ...(cluster?.fields ?? [])]) used.delete(fieldName(name));
  return used;
}

function rowsOf(file: QuestionFile): { rows: QuestionRow[]; naming?: string } {
  const { records, examples, layout, scorer, by } = file;
  const used = usedFields(file);
  const read = [...records, ...(examples ?? [])].map((record, at) => {
    const { where } = record;
    const isItem = at < records.length;
    const text = (value: RowValue | undefined, what: string) => value && shown(required(value, record, what));
    const target = required(layout.target, record, "answer");
    const rationale = (isItem && examples ? undefined : layout.rationale?.of(record)) ?? "";
    checkLength(rationale, where, "rationale");
    if (layout.options === undefined) checkNoOptionsInside(layout.question, record);
    const options = layout.options && optionsOf(required(layout.options, record, "list of options"), where);
    if (isItem && by !== undefined) text(column(by), "value of `by`");
    const row = {
      where,
      question: text(layout.question, "question") ?? "",
      options: options?.texts,
      rationale: splitSolution(rationale)?.rationale ?? (shown(rationale).trim() || undefined),
      cluster: isItem ? text(layout.cluster, "cluster") : undefined,
      group: text(layout.examplesBy, "value of `examples-by`"),
      columns: otherColumns(record, (name) => used.has(fieldName(name))),
      fields: record.fields,
    };
    return { row, options, target: splitSolution(target)?.target ?? target };
  });
  if (layout.options === undefined) {
    return { rows: read.map(({ row, target }) => ({ ...row, targets: targetsOf(target, row.where, scorer) })) };
  }
  const choices = read.flatMap(({ row: { where }, options, target }) => (options ? [{ where, options, target }] : []));
  const { letters, naming } = rightOptions(choices);
  const rows = read.map(({ row }, at) => {
    const letter = letters[at] ?? "";
    // Any scorer but `choice` is handed what the reply says, which may be the option's text.
    const text = scorer && scorer.kind !== "choice" ? row.options?.[letter.charCodeAt(0) - 65] : undefined;
    return {
      ...row,
      targets: text === undefined ? [letter] : [text, letter].slice(0, scorer?.kind === "text" ? 2 : 1),
    };
  });
  return { rows, naming };
}

function checkTargets(rows: readonly QuestionRow[], scorer: Scorer): void {
  for (const row of rows) {
    const problems = row.targets.map((target) => (target === "" ? "is empty" : scorer.fault?.(target, row)));
    if (problems.includes(undefined)) continue;
    const advice = "No reply could match it. Fix the row, or set another `scorer` in a task file";
    throw fault(row.where, `the answer ${quoted(row.targets[0] ?? "")} ${problems[0]}. ${advice}.`);
  }
}

export function questionTask(file: QuestionFile): Task {
  const { name, records, examples, layout, description, by } = file;
  if (records.length === 0) throw fault(file.path, "there are no questions. Add at least one.");
  const { rows, naming } = rowsOf(file);
  const [asked, pool] = [rows.slice(0, records.length), examples ? rows.slice(records.length) : rows];
  const scorer = file.scorer ?? kindScorer(layout.options ? "choice" : questionKindOf(asked));
  checkTargets(rows, scorer);
  // A cluster of all items would leave nothing to estimate an interval from.
  const clusters = new Set(asked.map(({ cluster }) => cluster)).size;
  const items = clusters > 1 ? asked : asked.map((row) => ({ ...row, cluster: undefined }));

  const placed = [layout.question, layout.target, layout.options, layout.rationale].flatMap((one) => one?.fields ?? []);
  const unseen = fieldsIn(records).filter((field) => findField(placed, field) === undefined);
  const form = naming ?? (records.some((one) => splitSolution(layout.target.of(one) ?? "")) ? "after ####" : "");
  const words = asked.filter(({ targets }) => !targets.every(isNumber));
  const isForced = file.scorer === undefined && scorer.kind === "text" && words.length * 2 < asked.length;
  const hasFormulas =
    scorer.name === "text" && asked.some(({ targets }) => targets.some((one) => /\\[a-z]{2}/.test(one)));
  const summary = [
    `${name}: ${items.length} ${items.length === 1 ? "item" : "items"}`,
    `question from ${listed(layout.question.fields)}`,
    layout.options?.fields.length && `options from ${listed(layout.options.fields)}`,
    `answer from ${listed(layout.target.fields)}${form && ` (${form})`}`,
    `scorer ${scorer.name}${isForced ? ` (${words[0]?.where} is not a number)` : ""}`,
    hasFormulas && "formulas are compared as written, so consider `scorer: judge`",
    clusters > 1 && `${clusters} clusters`,
    examples && `${pool.length} examples for --shots, ${pool.filter((row) => row.rationale).length} with a rationale`,
    unseen.length > 0 && `left out of the prompt: ${listed(unseen)}`,
  ];
  return defineQuestionTask({
    name,
    summary: `${summary.filter(Boolean).join("; ")}.`,
    description,
    scorer,
    items: () => items,
    examples: () => pool,
    traits: { by },
  });
}

/** For records whose fields have the usual names. A worked solution is also its row's rationale. */
export function usualQuestionTask(file: Omit<QuestionFile, "layout">): Task {
  const all = [...file.records, ...(file.examples ?? [])];
  const fields = fieldsIn(all);
  const layout = wholeLayout(usualLayout(fields), fields, file.path);
  const isWorked = all.some((record) => splitSolution(layout.target.of(record) ?? ""));
  const rationale = layout.rationale ?? (isWorked ? layout.target : undefined);
  return questionTask({ ...file, layout: { ...layout, rationale } });
}
