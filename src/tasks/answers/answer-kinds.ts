import { jsonrepair } from "jsonrepair";
import type { Json } from "../../json.ts";
import { endOfBrackets } from "./objects.ts";

export const ANSWER_KINDS = ["list", "grid", "words", "symbols", "exact", "json"] as const;
/**
 * How answers compare. `list`: numbers, nested or not, by value. `grid`: the same, and a flat list is one row.
 * `words`: without regard to case, spacing or a last full stop. `symbols`: without regard to spacing.
 * `exact`: letter for letter. `json`: any JSON, by value.
 */
export type AnswerKind = (typeof ANSWER_KINDS)[number];

/** Far deeper than any real value, and shallow enough for recursive code. */
export const MAX_NESTING = 64;
/** The repair library is slower than linear on some damage, so it gets only values of a size that models write. */
const MAX_REPAIRED_LENGTH = 20_000;

const LIST_TOKEN = /\s*(?:([[\],])|(["']?)([+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)\2(?=[\s,\]]))/y;

function canonicalNumber(text: string): string {
  return /^[+-]?\d{16,1000}$/.test(text) ? BigInt(text).toString() : String(Number(text));
}

function canonicalList(text: string): string | null {
  if (!text.startsWith("[")) return null;
  const parts: string[] = [];
  let depth = 0;
  let previous = "";
  LIST_TOKEN.lastIndex = 0;
  do {
    const match = LIST_TOKEN.exec(text);
    if (match === null) return null;
    const token = match[1] ?? canonicalNumber(match[3] ?? "");
    if (token === ",") {
      if (previous === "[" || previous === ",") return null;
    } else {
      if (token !== "]" && previous !== "[" && previous !== "") parts.push(", ");
      parts.push(token);
      if (token === "[") depth++;
      if (token === "]") depth--;
    }
    previous = token;
  } while (depth > 0);
  return ["", "."].includes(text.slice(LIST_TOKEN.lastIndex)) ? parts.join("") : null;
}

/** The greatest depth of brackets in JSON text, found without parsing it. */
export function nestingOf(text: string): number {
  let deepest = 0;
  let inString = false;
  for (let at = 0, depth = 0; at < text.length; at++) {
    const character = text[at];
    if (character === "\\") at++;
    else if (character === '"') inString = !inString;
    else if (inString) continue;
    else if (character === "[" || character === "{") deepest = Math.max(deepest, ++depth);
    else if (character === "]" || character === "}") depth--;
  }
  return deepest;
}

/** JSON, or a whole list or object in Python's spelling. */
export function parseValue(text: string): Json | undefined {
  if (nestingOf(text) > MAX_NESTING) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    if (/^(?:True|False|None)$/.test(text)) return text === "None" ? null : text === "True";
  }
  // The library would close brackets and drop an ellipsis, which changes the content.
  const whole = /^[[{]/.test(text) && endOfBrackets(text, 0) === text.length && !/\.\.\.|…/.test(text);
  try {
    return whole && text.length <= MAX_REPAIRED_LENGTH ? JSON.parse(jsonrepair(text)) : undefined;
  } catch {
    return undefined;
  }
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

function canonicalWords(text: string): string {
  const list = text.startsWith("[") ? parseValue(text) : undefined;
  const words = Array.isArray(list) && list.every((word) => typeof word === "string") ? list.join(" ") : text;
  // SALT shows its outputs in quotes, which models copy into the string.
  const unquoted = /^(["'])([^"']*)\1$/.exec(words)?.[2] ?? words;
  return unquoted.toLowerCase().replace(/\s+/g, " ").replace(/\.$/, "").trim();
}

const CANONICAL: Readonly<Record<AnswerKind, (text: string) => string | null>> = {
  list: canonicalList,
  grid(text) {
    const list = canonicalList(text);
    return list === null || list.startsWith("[[") ? list : `[${list}]`;
  },
  words: canonicalWords,
  symbols: (text) => text.replace(/\s+/g, ""),
  exact: (text) => text,
  json(text) {
    const value = parseValue(text.replace(/\.$/, ""));
    return value === undefined ? null : writeValue(value);
  },
};

/** The one spelling that all equal answers share; null when the text is no answer of this kind. */
export function canonical(kind: AnswerKind, text: string): string | null {
  return CANONICAL[kind](text.trim().normalize("NFC")) || null;
}

/** Whether prose states an answer, which is given in canonical form. */
export function mentions(kind: AnswerKind, prose: string, answer: string): boolean {
  if (kind === "words" || kind === "exact" || (kind === "json" && !/^[[{]/.test(answer))) {
    const fold = (text: string): string => (kind === "exact" ? text : text.toLowerCase());
    const spaced = (text: string): string =>
      ` ${fold(text)
        .match(/[\p{L}\p{M}\p{N}_]+|[^\s,"']/gu)
        ?.join(" ")} `;
    return spaced(prose.normalize("NFC")).includes(spaced(answer));
  }
  const packed = (text: string): string => text.replace(/[\s"']+/g, "");
  const oneRow = kind === "grid" && !answer.includes("], [");
  return packed(prose).includes(packed(oneRow ? answer.slice(1, -1) : answer));
}
