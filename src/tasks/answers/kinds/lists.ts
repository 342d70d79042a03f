/** Lists and grids of numbers. */
import type { Candidate } from "../candidates.ts";
import { withoutEmphasis } from "../markup.ts";
import { endOfBrackets } from "../objects.ts";
import type { Kind } from "./kind.ts";

const TOKEN = /\s*(?:([[\],])|([+-]?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)(?=[\s,\]]))/y;
const COMMENT = /(?:\/\/|#)[^\n\]]{0,200}(?=\n)|\/\*[^*]{0,200}\*\//g;

export function canonicalNumeral(text: string): string {
  return /^[+-]?\d{16,1000}$/.test(text) ? BigInt(text).toString() : String(Number(text));
}

function canonicalList(written: string): string | null {
  if (!written.startsWith("[")) return null;
  const text = withoutEmphasis(written).replace(COMMENT, "").replace(/["']/g, " ");
  const parts: string[] = [];
  let depth = 0;
  let previous = "";
  TOKEN.lastIndex = 0;
  do {
    const match = TOKEN.exec(text);
    if (match === null) return null;
    const token = match[1] ?? canonicalNumeral(match[2] ?? "");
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
  return ["", "."].includes(text.slice(TOKEN.lastIndex)) ? parts.join("") : null;
}

function canonicalGrid(text: string): string | null {
  const list = canonicalList(text.replace(/"(\d+(?:[ ,]{1,2}\d+){1,99})"/g, "[$1]"));
  return list === null || list.startsWith("[[") ? list : `[${list}]`;
}

/** The outermost brackets. One that is never closed runs to the end, so that no part of it passes for a whole. */
export function bracketed(sentence: string, opening: RegExp, canonical: Kind["canonical"]): Candidate[] {
  const found: Candidate[] = [];
  const pattern = new RegExp(opening, "g");
  for (let match = pattern.exec(sentence); match !== null; match = pattern.exec(sentence)) {
    const close = endOfBrackets(sentence, match.index);
    pattern.lastIndex = close < 0 ? sentence.length : close;
    const text = canonical(sentence.slice(match.index, pattern.lastIndex));
    found.push({ text, start: match.index, end: pattern.lastIndex });
  }
  return found;
}

/** Not an index, as in `x[2]`, nor a word in brackets. */
const LIST_OPENING = /(?<!\w)\[(?![A-Za-z])/;
/** A whole statement such as `1, 6, 3` or `(1, 6, 3)`. */
const UNBRACKETED = /^[\s⟦"]*[({]?(-?[\d.]+(?:(?:, ?| )-?[\d.]*\d){1,999})[)}]?[\s⟧".]*$/;
/** A list that something is still to be done to, as in `[1] + [2]` or `sorted([2, 1])`, is not the result. */
const OPERAND_BEFORE = /(?:\] ?\+ ?|\b(?:sorted|reversed?)\()$/;
const OPERAND_AFTER = /^(?: ?\+ ?\[| ?[*×] ?\d|\[-?\d?:| (?:reversed|sorted)\.?$)/;

function listsIn(sentence: string, canonical: Kind["canonical"]): Candidate[] {
  const bare = UNBRACKETED.exec(sentence)?.[1];
  if (bare === undefined) {
    return bracketed(sentence, LIST_OPENING, canonical).map((one) => {
      const [before, after] = [
        sentence.slice(Math.max(0, one.start - 10), one.start),
        sentence.slice(one.end, one.end + 12),
      ];
      return OPERAND_BEFORE.test(before) || OPERAND_AFTER.test(after) ? { ...one, text: null } : one;
    });
  }
  const start = sentence.indexOf(bare);
  return [{ text: canonical(`[${bare}]`), start, end: start + bare.length }];
}

const ROW_LABEL = String.raw`(?:[-*•] )?(?:[⟦*]{0,2}row ?\d{1,2}[⟧*]{0,2} ?[:=][⟧*]{0,2})?`;
const CELLS = String.raw`\d{1,3}(?:[ ,|\t]{1,4}\d{1,3}){1,99}|\d{3,99}`;
const ROW = new RegExp(
  String.raw`^[ \t]{0,12}${ROW_LABEL}[ \t⟦\x60|]{0,6}(?:\[(${CELLS}|\d)\]|(${CELLS}))[ ⟧\x60|,.]{0,6}(?:(?:\/\/|#|\(|←)[^\n]{0,80})?\r?$`,
  "i",
);
const TABLE_RULE = /^[ |:+-]{3,400}\r?$/;

/** Grids that are written one row to a line, with or without brackets. */
function rowsIn(sentence: string): Candidate[] {
  const runs: { rows: string[]; start: number; end: number }[] = [];
  let start = 0;
  for (const line of sentence.split("\n")) {
    const [, inBrackets, bare] = ROW.exec(line) ?? [];
    const cells = inBrackets ?? (bare && (/^\d+$/.test(bare) ? [...bare].join(" ") : bare));
    const run = runs.at(-1);
    const adjoins = run?.end === start - 1;
    const end = start + line.length;
    if (run && adjoins && (cells || TABLE_RULE.test(line))) run.end = end;
    else if (cells) runs.push({ rows: [], start, end });
    if (cells) runs.at(-1)?.rows.push(`[${cells.replaceAll("|", " ")}]`);
    start = end + 1;
  }
  const isGrid = ({ rows }: { rows: string[] }): boolean => rows.length > 1 || !/\[/.test(sentence);
  return runs.filter(isGrid).map(({ rows, ...range }) => ({ ...range, text: canonicalList(`[${rows.join(",")}]`) }));
}

function gridsIn(sentence: string): Candidate[] {
  const lists = listsIn(sentence, canonicalGrid);
  // Rows inside a grid's own brackets are part of that grid.
  const nested = lists.some(({ start }) => /^\[[^\]]{0,99}\[/.test(sentence.slice(start, start + 101)));
  const grids = nested || !/\n|\d \d/.test(sentence) ? [] : rowsIn(sentence);
  if (grids.length > 0) return grids;
  const [first, last] = [lists[0], lists.at(-1)];
  const joined = first && last && lists.length > 1 && canonicalList(`[${sentence.slice(first.start, last.end)}]`);
  return joined && !nested ? [{ text: joined, start: first.start, end: last.end }] : lists;
}

function kindOf(canonical: Kind["canonical"], find: (sentence: string) => Candidate[]): Kind {
  return {
    canonical,
    scanner({ input }) {
      const given = canonical(input);
      return (sentence) => find(sentence).map((one) => ({ ...one, given: given !== null && one.text === given }));
    },
  };
}

export const list: Kind = { ...kindOf(canonicalList, (sentence) => listsIn(sentence, canonicalList)), ended: /\]\W*$/ };
export const grid: Kind = {
  ...kindOf(canonicalGrid, gridsIn),
  ended: /\]\s*\]\W*$|\n\s*\n$/,
  row: new RegExp(`${ROW.source}|${TABLE_RULE.source}`, "i"),
};
