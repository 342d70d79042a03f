import { CotlabError } from "../../errors.ts";
import type { Json, JsonObject } from "../../json.ts";

/** Twelve times all of the first paper's datasets together, and few enough to hold with their demonstrations. */
export const MAX_ITEMS = 100_000;

/** A row of a table or an object of a JSON file. */
export interface FileRecord {
  /** The file and line, for messages. */
  readonly where: string;
  readonly fields: JsonObject;
}

export interface TaskFile {
  readonly records: readonly FileRecord[];
  /** What a JSON file says about the whole task. */
  readonly header?: FileRecord;
  /** True for tables, where a number is only text that looks like one. */
  readonly untyped?: boolean;
}

export function fault(where: string, problem: string): CotlabError {
  return new CotlabError(`${where}: ${problem}`);
}

export function tooMany(where: string): CotlabError {
  return fault(where, `there are more than ${MAX_ITEMS} items. Split the task.`);
}

export const isObject = (value: Json | undefined): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** `Test Input`, `test_input` and `testInput` are one name. */
export const fieldName = (text: string): string => text.toLowerCase().replace(/[\s_\-.:]/g, "");

const isBlank = (value: Json): boolean => value === null || (typeof value === "string" && value.trim() === "");

/** The one field that has any of `names`. An empty one is absent. */
export function fieldOf({ where, fields }: FileRecord, names: readonly string[]): Json | undefined {
  const [first, second] = Object.entries(fields).filter(
    ([name, value]) => names.includes(fieldName(name)) && !isBlank(value),
  );
  if (first && second) throw fault(where, `"${first[0]}" and "${second[0]}" mean the same. Keep one, or rename one.`);
  return first?.[1];
}

export function textOf(record: FileRecord, names: readonly string[]): string | undefined {
  const value = fieldOf(record, names);
  if (value === undefined) return undefined;
  return typeof value === "string" ? value.trim() : JSON.stringify(value);
}
