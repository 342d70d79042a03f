import type { Transform } from "node:stream";
import { type Options, stringify } from "csv-stringify";
import { stringify as stringifySync } from "csv-stringify/sync";
import { visible } from "../terminal-text.ts";

/** What a spreadsheet takes as the start of a formula, in ASCII or full width, even after blanks. */
const FORMULA = /^(?:\t|\s*[=+\-@＝＋－＠])/u;
const PLAIN_NUMBER = /^-\d+(?:\.\d+)?$/;

/** Text that a spreadsheet or a terminal will show and never run: a formula gets a leading apostrophe. */
export function csvText(text: string): string {
  const shown = visible(text.replaceAll("\r\n", "\n"));
  return FORMULA.test(shown) && !PLAIN_NUMBER.test(shown) ? `'${shown}` : shown;
}

function options(columns: readonly string[]): Options {
  return {
    header: true,
    columns: [...columns],
    // Spreadsheets in many locales split on these, which would let a formula start a cell of its own.
    quoted_match: /[;\t]/,
    cast: { string: csvText, boolean: String, object: (value) => csvText(JSON.stringify(value)) },
  };
}

/** Takes objects and gives CSV with a header. Null is an empty field, and a list or an object is JSON. */
export function csvStream(columns: readonly string[]): Transform {
  return stringify(options(columns));
}

/** As `csvStream`, for rows that are at hand. */
export function csvOf(columns: readonly string[], rows: readonly object[]): string {
  return stringifySync([...rows], options(columns));
}
