/** A question task from the records of a user's file. */
import type { Task } from "../../core/task.ts";
import type { Json } from "../../json.ts";
import { type AnswerKind, parseValue, shown } from "../answers/answer-kinds.ts";
import { exactValue, isNumber } from "../answers/kinds/numbers.ts";
import { isLiteral, kindsOf } from "../guess-kind.ts";
import { defineQuestionTask } from "../question/define.ts";
import { kindScorer, type Scorer } from "../question/scorers.ts";
import { letterOf, type QuestionRow, splitSolution } from "../question/types.ts";
import { SPLIT, TRAINING } from "./fields.ts";
import { placedFields, type QuestionLayout, unplaced, usualLayout, wholeLayout } from "./layout.ts";
import { optionsOf, rightOptions, shuffledOrder } from "./options.ts";
import {
  checkLength,
  type FileRecord,
  fault,
  fieldName,
  isBlank,
  isObject,
  listed,
  otherColumns,
  quoted,
  textOf,
} from "./records.ts";
import { column, type RowValue } from "./row-template.ts";
import { SPREADSHEET_ERROR } from "./values.ts";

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
  /** Whether options are shuffled. By default they are where the right one always stands in the same place. */
  readonly shuffle?: boolean;
}

/** With four options, six answers are the same by chance in one file of a thousand. */
const SAME_BY_DESIGN = 6;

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

function rowsOf(file: QuestionFile): { rows: QuestionRow[]; naming?: string; isShuffled?: boolean } {
  const { records, examples, layout, scorer, by } = file;
  // Fields that results are told apart by are stored as columns, even if they are in the prompt or the target.
  const used = new Set(placedFields(layout).map(fieldName));
  for (const name of ["id", by ?? "", ...(layout.cluster?.fields ?? [])]) used.delete(fieldName(name));
  const read = [...records, ...(examples ?? [])].map((record, at) => {
    const { where } = record;
    const isItem = at < records.length;
    const text = (value: RowValue | undefined, what: string) => value && shown(required(value, record, what));
    const target = required(layout.target, record, "answer");
    const rationale = (isItem && examples ? undefined : layout.rationale?.of(record)) ?? "";
    checkLength(rationale, where, "rationale");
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
    if (file.shuffle) throw fault(file.path, "`shuffle` needs options. Name them as `choices`, or leave it out.");
    // Beside other literals, `['p', 'q']` is a program's output and not two accepted answers.
    const areLiterals = read.some(
      ({ target }) => typeof target === "string" && /^[{']/.test(target) && isLiteral(target),
    );
    const targets = (target: Json, where: string) => (areLiterals ? [shown(target)] : targetsOf(target, where, scorer));
    return { rows: read.map(({ row, target }) => ({ ...row, targets: targets(target, row.where) })) };
  }
  const choices = read.flatMap(({ row: { where }, options, target }) => (options ? [{ where, options, target }] : []));
  const isOptionColumn =
    layout.options.fields.length > 1 && layout.options.fields.includes(layout.target.fields.join());
  const { positions, naming } = rightOptions(choices, { areTexts: isOptionColumn, isIndexed: layout.isIndexed });
  const isAlwaysSame = records.length >= SAME_BY_DESIGN && new Set(positions.slice(0, records.length)).size === 1;
  const isShuffled = file.shuffle ?? (isOptionColumn || isAlwaysSame);
  const rows = read.map(({ row }, at) => {
    const [texts, right] = [row.options ?? [], positions[at] ?? 0];
    const order = isShuffled ? shuffledOrder(row.question, texts) : [...texts.keys()];
    const letter = letterOf(order.indexOf(right));
    // Any scorer but `choice` is handed what the reply says, which may be the option's text.
    const text = scorer && scorer.kind !== "choice" ? texts[right] : undefined;
    return {
      ...row,
      options: order.map((position) => texts[position] ?? ""),
      targets: text === undefined ? [letter] : [text, letter].slice(0, scorer?.kind === "text" ? 2 : 1),
    };
  });
  return { rows, naming, isShuffled };
}

/** A number that is not written plainly, such as `3,5`, `(7)`, `about 7` or `seven`, or a mark for a missing one. */
const isOddNumber = (text: string): boolean =>
  !isNumber(text) &&
  (/(?<![\p{L}\p{Nd}])\p{Nd}|^(?:n\/?a|nan|null|-?inf(?:inity)?|[-?])$/iu.test(text) || exactValue(text) !== undefined);

const IN_ANY_LOCALE = /^[-+−]?[$€£]?(?!0\d)\d+(?:[ .']\d{3})*(?:[.,]\d+)? ?%?$/;

/** One odd cell must not turn a file of numbers into a file of text, so it is refused. */
function kindOf(rows: readonly QuestionRow[]): AnswerKind {
  const pairs = rows.flatMap(({ question: input, targets, where }) =>
    targets.map((output) => ({ input, output, targets, where })),
  );
  const [kind = "text"] = kindsOf(pairs);
  // Beside a plain number, `twelve` is only another accepted answer.
  const odd = pairs.find(({ output, targets }) => isOddNumber(output) && !targets.some(isNumber));
  if (odd === undefined || kind === "number" || kind === "math") return kind;
  const isMostlyNumbers = pairs.filter(({ output }) => isNumber(output)).length * 2 > pairs.length;
  const isNumeric = (text: string): boolean => isNumber(text) || IN_ANY_LOCALE.test(text.normalize("NFKC"));
  if (!isMostlyNumbers && !pairs.every(({ output }) => isNumeric(output))) return kind;
  const advice = "Write it as in -6500.5, or set `scorer` in a task file: `text` takes both numbers and words";
  throw fault(odd.where, `the answer ${quoted(odd.output)} is not a plain number. ${advice}.`);
}

/** Gives each target to the scorer as a reply. */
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
  const { rows, naming, isShuffled } = rowsOf(file);
  const [asked, pool] = [rows.slice(0, records.length), examples ? rows.slice(records.length) : rows];
  const scorer = file.scorer ?? kindScorer(layout.options ? "choice" : kindOf(asked));
  checkTargets(rows, scorer);
  // A cluster of all items would leave nothing to estimate an interval from.
  const clusters = new Set(asked.map(({ cluster }) => cluster)).size;
  const items = clusters > 1 ? asked : asked.map((row) => ({ ...row, cluster: undefined }));

  const unseen = unplaced(layout, records);
  const form = naming ?? records.map((one) => splitSolution(layout.target.of(one))?.place).find(Boolean);
  const words = asked.filter(({ targets }) => !targets.every(isNumber));
  const isForced = file.scorer === undefined && scorer.kind === "text" && words.length * 2 < asked.length;
  const summary = [
    `${name}: ${items.length} ${items.length === 1 ? "item" : "items"}`,
    `question from ${listed(layout.question.fields)}`,
    layout.options?.fields.length && `options from ${listed(layout.options.fields)}`,
    `answer from ${listed(layout.target.fields)}${form ? ` (${form})` : ""}`,
    `scorer ${scorer.name}${isForced ? ` (${words[0]?.where} is not a number)` : ""}`,
    isShuffled && "options shuffled",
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
export function usualQuestionTask(file: Omit<QuestionFile, "layout">, isFromDisk = false): Task {
  const all = [...file.records, ...(file.examples ?? [])];
  const layout = wholeLayout(usualLayout(all), all, file.path, isFromDisk);
  const isWorked = all.some((record) => splitSolution(layout.target.of(record)));
  const rationale = layout.rationale ?? (isWorked ? layout.target : undefined);
  return questionTask({ ...file, layout: { ...layout, rationale } });
}
