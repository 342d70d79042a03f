/** A task file: YAML that says where the questions are, and how to ask and score them. */

import { basename, dirname, relative, resolve, sep } from "node:path";
import { z } from "zod";
import type { Task } from "../../core/task.ts";
import { messageOf, unknownName } from "../../errors.ts";
import { fieldsOf } from "../../fields.ts";
import { kebabCase } from "../../names.ts";
import { isFolder } from "../../paths.ts";
import { readYamlFile } from "../../yaml-file.ts";
import { moduleScorer } from "../question/module-scorer.ts";
import { replyRegexScorer, SCORERS, type Scorer } from "../question/scorers.ts";
import { filesIn, readDataFile } from "./data-file.ts";
import { usualLayout, wholeLayout } from "./layout.ts";
import { questionTask, splitRecords } from "./question-file.ts";
import { type FileRecord, fault, fieldName, fieldsIn, MAX_ITEMS, tooMany } from "./records.ts";
import { columnsIn, findField, isTemplate, listOf, type RowValue, rowValue } from "./row-template.ts";
import type { TableLayout } from "./table-file.ts";

const isModule = (name: string): boolean => /\.[cm]?[jt]s$/i.test(name);

/** Text that `check` does not throw on. */
function checked(check: (text: string) => unknown, error?: string) {
  return z
    .string({ error })
    .trim()
    .min(1)
    .superRefine((text, context) => {
      try {
        check(text);
      } catch (cause) {
        context.addIssue({ code: "custom", message: messageOf(cause).replace(/\.$/, "") });
      }
    });
}

const TEXT = z.string().trim().min(1);
const VALUE = checked(columnsIn, "it must be a column's name, or a template in quotes");
const SCALAR = z.union([TEXT, z.number().transform(String), z.boolean().transform(String)], "it must be text");
const SCORER = checked((name) => {
  const names = SCORERS.map((scorer) => scorer.name);
  if (!isModule(name) && !names.includes(name)) throw unknownName("scorer", name, [...names, "./yours.mjs"]);
});
const commaList = (value: unknown): unknown =>
  typeof value === "string" && !isTemplate(value) && value.includes(",") ? value.split(",") : value;

const FILE = fieldsOf(
  {
    name: SCALAR.optional(),
    description: TEXT.optional(),
    data: z.string({ error: "it must name the file or folder that has the questions" }).min(1),
    columns: z
      .preprocess(commaList, z.array(SCALAR).min(2))
      .refine((names) => new Set(names.map(fieldName)).size === names.length, "a name appears twice")
      .optional(),
    question: VALUE.optional(),
    target: VALUE.optional(),
    choices: z.preprocess(commaList, z.union([VALUE, z.array(SCALAR.pipe(VALUE)).min(2)])).optional(),
    scorer: z.union([SCORER, z.strictObject({ regex: checked((source) => new RegExp(source)) })]).optional(),
    shuffle: z.union([z.boolean(), z.stringbool()], "it must be on or off").optional(),
    examples: TEXT.optional(),
    examplesBy: TEXT.optional(),
    rationale: VALUE.optional(),
    by: TEXT.optional(),
    cluster: VALUE.optional(),
  },
  kebabCase,
);

/** A folder's rows gain the column `file`, since benchmarks often name the subject only in the file's name. */
async function readRecords(path: string, layout: TableLayout): Promise<{ records: FileRecord[]; files: string[] }> {
  if (!isFolder(path)) return { records: [...(await readDataFile(path, layout)).records], files: [path] };
  const files = filesIn(path, /\.(?:(?:[ct]sv|jsonl?)(?:\.gz)?|parquet)$/i);
  if (files.length === 0) throw fault(path, "the folder has no CSV, TSV, JSON, JSON Lines or Parquet file.");
  const records: FileRecord[] = [];
  for (const one of files) {
    const stem = relative(path, one)
      .replaceAll(sep, "/")
      .replace(/\.\w+(?:\.gz)?$/i, "");
    // `law_test.csv` and `law_dev.csv` are of one subject.
    const file = stem.replace(/_(?:test|dev|val|train)$/, "");
    for (const { where, fields } of (await readDataFile(one, layout)).records) {
      if (records.push({ where, fields: { file, ...fields } }) > MAX_ITEMS) throw tooMany(path);
    }
  }
  return { records, files };
}

/** A list in which nothing is a column or a template is the same options for every row. */
function listOfOptions(choices: readonly string[], fields: readonly string[], where: string): RowValue {
  if (!choices.some((one) => isTemplate(one) || findField(fields, one))) return { fields: [], of: () => choices };
  return listOf(choices.map((one) => rowValue(one, fields, where)));
}

export async function openTaskFile(path: string): Promise<Task> {
  const file = readYamlFile(path, FILE);
  const { columns, choices, scorer: named } = file;
  const beside = (given: string): string => resolve(dirname(path), given);
  const expected = [file.question, file.target].flatMap((source) =>
    source === undefined ? [] : isTemplate(source) ? columnsIn(source).names : [source],
  );
  const data = await readRecords(beside(file.data), { columns, expected });
  const examples =
    file.examples === undefined ? undefined : await readRecords(beside(file.examples), { columns, expected });
  if (data.records.length === 0) throw fault(beside(file.data), "there are no questions. Add at least one.");

  const all = [...data.records, ...(examples?.records ?? [])];
  const fields = fieldsIn(all);
  const value = (key: string, source: string | undefined): RowValue | undefined =>
    source === undefined ? undefined : rowValue(source, fields, `${path}, ${key}`);
  const usual = usualLayout(all);
  const question = value("question", file.question) ?? usual.question;
  // A question that places the options itself must not have them added again.
  const unplaced = usual.options?.fields.some((field) => question?.fields.includes(field)) ? undefined : usual.options;
  const given = {
    question,
    target: value("target", file.target) ?? usual.target,
    options: Array.isArray(choices)
      ? listOfOptions(choices, fields, `${path}, choices`)
      : (value("choices", choices) ?? unplaced),
    rationale: value("rationale", file.rationale),
    cluster: value("cluster", file.cluster) ?? usual.cluster,
    examplesBy: value("examples-by", file.examplesBy),
    isIndexed: /\|\s*int\b/.test(file.target ?? ""),
  };
  const layout = wholeLayout(given, all, beside(file.data), file.question === undefined);
  let scorer: Scorer | undefined = SCORERS.find(({ name }) => name === named);
  if (typeof named === "object") scorer = replyRegexScorer(named.regex);
  else if (named !== undefined && isModule(named)) scorer = await moduleScorer(beside(named), named);

  const task = questionTask({
    name: file.name ?? basename(path),
    path,
    ...(examples ? { records: data.records, examples: examples.records } : splitRecords(data.records)),
    layout,
    shuffle: file.shuffle,
    scorer,
    description: file.description,
    by: value("by", file.by)?.fields[0],
  });
  return { ...task, sources: [resolve(path), ...data.files, ...(examples?.files ?? [])] };
}
