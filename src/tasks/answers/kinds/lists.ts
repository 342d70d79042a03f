/** Lists and grids of numbers. */
import { readClause } from "../clause.ts";
import { unwrapped, withoutEmphasis } from "../markup.ts";
import { endOfBrackets } from "../objects.ts";
import type { Kind, Value } from "./kind.ts";

const NUMERAL = /^[+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?$/;
const COMMENT = /(?:\/\/|#)[^\n\]]{0,200}(?=\n)|\/\*[^*]{0,200}\*\//g;

export function canonicalNumeral(text: string): string {
  return /^[+-]?\d{16,1000}$/.test(text) ? BigInt(text).toString() : String(Number(text));
}

function canonicalList(written: string): string | null {
  if (!written.startsWith("[")) return null;
  const text = withoutEmphasis(written).replace(COMMENT, "").replace(/["']/g, " ");
  const end = endOfBrackets(text, 0);
  if (end < 0 || !/^\s*(?:\.\s*)?$/.test(text.slice(end)) || /[[,]\s*,|\d\[/.test(text)) return null;
  const tokens = text.slice(0, end).match(/[[\]]|[^\s[\],]+/g) ?? [];
  if (!tokens.every((token) => "[]".includes(token) || NUMERAL.test(token))) return null;
  const parts = tokens.map((token) => ("[]".includes(token) ? token : canonicalNumeral(token)));
  return parts.join(", ").replace(/(?<=\[), |, (?=\])/g, "");
}

function canonicalGrid(text: string): string | null {
  const list = canonicalList(text.replace(/"(\d+(?:[ ,]{1,2}\d+){1,99})"/g, "[$1]"));
  return list === null || list.startsWith("[[") ? list : `[${list}]`;
}

/** A list without its square brackets, such as `1, 6, 3` or `(1, 6, 3)`. */
const UNBRACKETED = /^[({]?(-?[\d.]+(?:(?:, ?| )-?[\d.]*\d){1,999})[)}]?\.?$/;

function bracketed(written: string): string {
  return unwrapped(written)
    .replace(/^(?:np\.)?array\((\[[\s\S]*\])\)\.?$/, "$1")
    .replace(UNBRACKETED, "[$1]");
}

const ROW_LABEL = String.raw`(?:[-*•] )?(?:[⟦*]{0,2}row ?\d{1,2}[⟧*]{0,2} ?[:=][⟧*]{0,2})?`;
const CELLS = String.raw`\d{1,3}(?:[ ,|\t]{1,4}\d{1,3}){1,99}|\d{3,99}`;
const ROW = new RegExp(
  String.raw`^[ \t]{0,12}${ROW_LABEL}[ \t⟦\x60|]{0,6}(?:\[(${CELLS}|\d)\]|(${CELLS}))[ ⟧\x60|,.]{0,6}(?:(?:\/\/|#|\(|←)[^\n]{0,80})?\r?$`,
  "i",
);
const TABLE_RULE = /^[ |:+-]{3,400}\r?$/;

/** A grid that is written one row to a line, with or without brackets. */
function gridByRows(text: string): string | null {
  const rows: string[] = [];
  for (const line of text.split("\n").filter((one) => !TABLE_RULE.test(one))) {
    const [, inBrackets, bare] = ROW.exec(line) ?? [];
    const cells = inBrackets ?? (bare && (/^\d+$/.test(bare) ? [...bare].join(" ") : bare));
    if (!cells) return null;
    rows.push(`[${cells.replaceAll("|", " ")}]`);
  }
  return rows.length > 1 ? canonicalList(`[${rows.join(",")}]`) : null;
}

const asValue = (text: string | null): Value | null => (text === null ? null : { text });

const parseList = (text: string): Value | null => asValue(canonicalList(bracketed(text)));

function parseGrid(text: string): Value | null {
  const listedRows = /^\[[^[]/.test(text) ? canonicalList(`[${text.replace(/\.$/, "")}]`) : null;
  return asValue(gridByRows(text) ?? canonicalGrid(bracketed(text)) ?? listedRows);
}

export const list: Kind = {
  canonical: canonicalList,
  read: (sentence, asked) => readClause(sentence, asked, parseList),
  row: /^[ \t]{0,8}\[[-\d., ]*\]\r?$/,
  ended: /\]\W*$/,
};
export const grid: Kind = {
  canonical: canonicalGrid,
  read: (sentence, asked) => readClause(sentence, asked, parseGrid),
  row: new RegExp(`${ROW.source}|${TABLE_RULE.source}`, "i"),
  ended: /\]\s*\]\W*$|\n\s*\n$/,
};
