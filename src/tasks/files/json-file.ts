import { printParseErrorCode, visit } from "jsonc-parser";
import type { Json, JsonObject } from "../../json.ts";
import { MAX_NESTING } from "../answers/answer-kinds.ts";
import { type FileRecord, fault, fieldOf, isObject, MAX_ITEMS, type TaskFile, tooMany } from "./records.ts";

type Open = { readonly list: Json[] } | { readonly entries: Map<string, Json>; readonly line: number; key: string };

/** Where each object that was parsed starts. */
const places = new WeakMap<JsonObject, string>();

export function recordOf(value: Json | undefined, near: string, what: string): FileRecord {
  if (!isObject(value)) throw fault(near, `${what} must be an object, such as {"input": …, "output": …}.`);
  return { where: places.get(value) ?? near, fields: value };
}

/** JSON with comments and trailing commas. It refuses what `JSON.parse` would change silently. */
export function parseJson(text: string, whereIs: (line: number) => string): Json {
  const stack: Open[] = [];
  let root: Json = null;
  const add = (value: Json): void => {
    const top = stack.at(-1);
    if (top === undefined) root = value;
    else if ("list" in top) top.list.push(value);
    else top.entries.set(top.key, value);
  };
  const open = (container: Open, line: number): void => {
    if (stack.push(container) <= MAX_NESTING) return;
    throw fault(whereIs(line), `values are nested more than ${MAX_NESTING} deep. Flatten them.`);
  };
  const close = (): void => {
    const top = stack.pop();
    if (top === undefined || "list" in top) add(top?.list ?? null);
    else {
      const object = Object.fromEntries(top.entries);
      places.set(object, whereIs(top.line));
      add(object);
    }
  };
  visit(
    text,
    {
      onObjectBegin: (_offset, _length, line) => open({ entries: new Map(), line, key: "" }, line),
      onArrayBegin: (_offset, _length, line) => open({ list: [] }, line),
      onObjectEnd: close,
      onArrayEnd: close,
      onObjectProperty(key, _offset, _length, line) {
        const top = stack.at(-1);
        if (top === undefined || "list" in top) return;
        if (top.entries.has(key)) throw fault(whereIs(line), `the key "${key}" appears twice. Keep one.`);
        top.key = key;
      },
      onLiteralValue(value: Json, _offset, _length, line) {
        if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
          throw fault(whereIs(line), "a number is too large to keep exactly. Put it in quotes.");
        }
        add(value);
      },
      onError(code, _offset, _length, line, column) {
        const cause = printParseErrorCode(code).replace(/(?<=.)[A-Z]/g, " $&");
        throw fault(whereIs(line), `this is not valid JSON (${cause.toLowerCase()} at column ${column + 1}). Fix it.`);
      },
    },
    { allowTrailingComma: true },
  );
  return root;
}

/** Whether the file has a value on each line. The content decides, since either kind gets saved under either name. */
function hasLines(text: string, path: string): boolean {
  const [first = "", second = ""] = text.trim().split(/\n\s*/, 2);
  const isWhole = (line: string): boolean => line.startsWith("{") && line.trimEnd().endsWith("}");
  if (/\.(?:jsonl|ndjson)$/i.test(path)) return !first.startsWith("[") && first.trim() !== "{";
  return isWhole(first) && second.startsWith("{");
}

function readLines(text: string, path: string): FileRecord[] {
  const records: FileRecord[] = [];
  for (const [index, line] of text.split("\n").entries()) {
    if (/^\s*(?:$|#|\/\/)/.test(line)) continue;
    const where = `${path}, line ${index + 1}`;
    const value = parseJson(line.trim().replace(/,$/, ""), () => where);
    if (records.push(recordOf(value, where, "each line")) > MAX_ITEMS) throw tooMany(where);
  }
  return records;
}

/** JSON Lines, a list of records, an object with `items`, or one record such as an ARC task. */
export function readJsonFile(text: string, path: string): TaskFile {
  if (hasLines(text, path)) return { records: readLines(text, path) };
  const root = parseJson(text, (line) => `${path}, line ${line + 1}`);
  const header = isObject(root) ? recordOf(root, path, "the file") : undefined;
  const list = header ? fieldOf(header, ["items"]) : root;
  if (header && list === undefined) return { records: [header] };
  if (!Array.isArray(list)) throw fault(header?.where ?? path, 'expected a list of items, alone or under "items".');
  return { header, records: list.map((value, index) => recordOf(value, path, `item ${index}`)) };
}
