/** Any JSON value, in JSON's or Python's spelling. */
import { jsonrepair } from "jsonrepair";
import type { Json } from "../../../json.ts";
import { readClause } from "../clause.ts";
import { unwrapped } from "../markup.ts";
import { bracketsIn, endOfBrackets } from "../objects.ts";
import type { Kind, Value } from "./kind.ts";

/** Far deeper than any real value, and shallow enough for recursive code. */
export const MAX_NESTING = 64;
/** The repair library is slower than linear on some damage, so it gets only values of a size that models write. */
const MAX_REPAIRED_LENGTH = 20_000;

/** Whether JSON text is nested past `MAX_NESTING`, found without parsing it. */
export function isTooDeep(text: string): boolean {
  for (const { depth } of bracketsIn(text)) if (depth > MAX_NESTING) return true;
  return false;
}

/** Undefined for text that is no JSON, even after `repair`. */
export function parsedJson(text: string, repair: (text: string) => string = String): Json | undefined {
  try {
    return JSON.parse(repair(text));
  } catch {
    return undefined;
  }
}

/** JSON, or a whole list or object in Python's spelling. */
export function parseValue(text: string): Json | undefined {
  if (isTooDeep(text)) return undefined;
  if (/^(?:True|False|None)$/.test(text)) return text === "None" ? null : text === "True";
  const value = parsedJson(text);
  if (value !== undefined || text.length > MAX_REPAIRED_LENGTH) return value;
  // The library would close brackets and drop an ellipsis, which changes the content.
  const whole = /^[[{]/.test(text) && endOfBrackets(text, 0) === text.length && !/\.\.\.|…/.test(text);
  return whole ? parsedJson(text, jsonrepair) : undefined;
}

/** JSON on one line, with a space after each comma and with sorted keys. */
export function writeValue(value: Json): string {
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) {
    const flat = value.every((element) => typeof element === "number");
    return `[${(flat ? value : value.map(writeValue)).join(", ")}]`;
  }
  const entries = Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${entries.map(([key, element]) => `${JSON.stringify(key)}: ${writeValue(element)}`).join(", ")}}`;
}

/** A value as a prompt shows it. */
export const shown = (value: Json): string => (typeof value === "string" ? value : writeValue(value));

function canonicalJson(written: string): string | null {
  const text = written.replace(/\.$/, "");
  const value = parseValue(text.replace(/^'([^'"\\]*)'$/, '"$1"'));
  return value === undefined ? null : writeValue(value);
}

/** A model may quote any value, and may leave the quotes off a string, so a string is doubtful. */
function parseJson(written: string): Value | null {
  const bare = unwrapped(written);
  const isString = /^(["']).*\1\.?$/.test(written) || /^[\p{L}\d _-]+$/u.test(bare);
  const text = canonicalJson(written) ?? canonicalJson(bare) ?? (isString ? JSON.stringify(bare) : null);
  return text === null ? null : { text, doubtful: text.startsWith('"') };
}

export const json: Kind = {
  canonical: canonicalJson,
  read: (sentence, asked) => readClause(sentence.replace(/^(?:\*\*|`)([^`]*?)(?:\*\*|`)$/, "$1"), asked, parseJson),
  literal: true,
};
