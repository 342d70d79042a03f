/** A pattern task from a user's own file or folder. docs/own-tasks.md has the layouts. */
import { readdirSync, statSync } from "node:fs";
import { basename, join, resolve, sep } from "node:path";
import type { Task } from "../../core/task.ts";
import { UsageError } from "../../errors.ts";
import { MAX_TEXT_FILE_BYTES, readTextFile } from "../../text-file.ts";
import { ANSWER_KINDS, type AnswerKind, canonical, shown } from "../answers/answer-kinds.ts";
import { definePatternTask } from "../pattern/define.ts";
import { type Entry, entriesOf } from "./entries.ts";
import { itemsOf } from "./items.ts";
import { readJsonFile } from "./json-file.ts";
import { type FileRecord, fault, MAX_ITEMS, type TaskFile, textOf, tooMany } from "./records.ts";
import { readTableFile } from "./table-file.ts";
import { typeValues } from "./values.ts";

function readFile(path: string): TaskFile {
  if (/\.(?:xlsx?|ods|numbers|parquet|zip|gz)$/i.test(path)) {
    throw new UsageError(`${path} is not a text file. Save it as CSV, TSV, JSON or JSON Lines.`);
  }
  const text = readTextFile(path).normalize("NFC");
  if (text.trim() === "") throw fault(path, "the file is empty. Add some items.");
  const isJson = /\.(?:json[lc]?|ndjson)$/i.test(path) || (!/\.[ct]sv$/i.test(path) && /^\s*[[{]/.test(text));
  return isJson ? readJsonFile(text, path) : readTableFile(text, path);
}

/** Every `.json` file in it and below it, in the order of their names. */
function readFolder(path: string): TaskFile {
  const files = readdirSync(path, { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll(sep, "/"))
    .filter((file) => /\.json$/i.test(file) && !/(?:^|\/)(?:\.|__MACOSX)/.test(file))
    .sort()
    .map((file) => join(path, file));
  if (files.length === 0) {
    throw new UsageError(`${path} has no .json or .pddl file. Name a folder of ARC-format files, or one task file.`);
  }
  if (files.length > MAX_ITEMS) throw tooMany(path);
  const bytes = files.reduce((sum, file) => sum + (statSync(file, { throwIfNoEntry: false })?.size ?? 0), 0);
  if (bytes > MAX_TEXT_FILE_BYTES) {
    throw fault(path, `its files have ${bytes} bytes and the limit is ${MAX_TEXT_FILE_BYTES}. Split the folder.`);
  }
  return { records: files.flatMap((file) => readFile(file).records) };
}

/** A setting of the whole task: given once at the top of a JSON file, or the same in every record that has it. */
function settingOf({ header, records }: TaskFile, name: string): { value: string; where: string } | undefined {
  const having = (header ? [header, ...records] : records).flatMap((record: FileRecord) => {
    const value = textOf(record, [name]);
    return value === undefined ? [] : [{ value, where: record.where }];
  });
  const other = having.find(({ value }) => value !== having[0]?.value);
  if (other) throw fault(other.where, `"${name}" differs from ${having[0]?.where}. Give one for the whole task.`);
  return having[0];
}

function answerKindIn(file: TaskFile, entries: readonly Entry[]): AnswerKind | undefined {
  const given = settingOf(file, "answers");
  const kind = ANSWER_KINDS.find((name) => name === given?.value.toLowerCase());
  if (given && !kind) throw fault(given.where, `"answers" must be one of ${ANSWER_KINDS.join(", ")}.`);
  const misfit = kind && entries.find(({ pair }) => canonical(kind, shown(pair.output)) === null);
  if (misfit) throw fault(misfit.pair.where, `the output cannot be compared as "${kind}". Change it, or "answers".`);
  return kind;
}

/** The name keeps the extension, or a folder's slash, so that it is never taken for a built-in task's. */
export function openOwnTask(path: string): Task {
  const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
  const file = isFolder ? readFolder(path) : readFile(path);
  const entries = file.records.flatMap(entriesOf);
  if (entries.length > MAX_ITEMS) throw tooMany(path);
  const pairs = new Set(entries.flatMap(({ demonstrations = [], pair }) => [...demonstrations, pair]));
  typeValues([...pairs], file.untyped ?? false);
  const name = basename(resolve(path));
  return definePatternTask({
    name: isFolder ? `${name}/` : name.includes(".") ? name : `./${name}`,
    description: settingOf(file, "description")?.value,
    answers: answerKindIn(file, entries),
    ...itemsOf(entries, path),
  });
}
