import { CsvError, type Options, parse } from "csv-parse/sync";
import { letterOf } from "../question/types.ts";
import { DEMONSTRATIONS, INPUT, OUTPUT, QUESTION, TARGET, TEST } from "./fields.ts";
import { taskFileAdvice } from "./layout.ts";
import {
  type DataFile,
  type FileRecord,
  fault,
  fieldName,
  listed,
  MAX_ITEMS,
  MAX_VALUE_LENGTH,
  tooMany,
} from "./records.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down the header may stand, below titles and notes. */
const HEADER_LINES = 50;
/** Stops the parser early, where a cell is sure to be over its own limit. */
const MAX_ROW_BYTES = 8 * MAX_VALUE_LENGTH;

/** What a task file says about its table. */
export interface TableLayout {
  /** The names of the columns, for a table with no header. */
  readonly columns?: readonly string[];
  /** Names to know the header by, beyond the usual ones. */
  readonly expected?: readonly string[];
}

interface Start {
  readonly line: number;
  readonly delimiter: string;
}

const optionsFor = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: "\n",
  relax_quotes: true,
  relax_column_count: true,
  ltrim: delimiter !== "\t",
});

/** The cells of the first row, under the separator that gives it the most. */
function firstRow(text: string, fits = (_cells: readonly string[]) => true): { delimiter: string; cells: string[] } {
  const rows = DELIMITERS.map((delimiter) => {
    const options = { ...optionsFor(delimiter), to: 1, skip_empty_lines: true, skip_records_with_error: true };
    const [cells = []] = parse(text.slice(0, 100_000), options);
    return { delimiter, cells };
  });
  // A tab is seldom part of the text, as the other separators are.
  const rank = ({ delimiter, cells }: (typeof rows)[number]): number =>
    cells.length * (delimiter === "\t" && cells.length > 1 ? 100 : 1) + (fits(cells) ? 1e6 : 0);
  return rows.reduce((best, row) => (rank(row) > rank(best) ? row : best));
}

function findHeader(text: string, path: string, expected: readonly string[]): Start {
  type Has = (wanted: readonly string[]) => boolean;
  const tests: ((has: Has) => boolean)[] = [
    (has) => (has(INPUT) && has(OUTPUT)) || (has(DEMONSTRATIONS) && has(TEST)),
    (has) => has(QUESTION) && has([...TARGET, "solution"]),
    (has) => has(expected.map(fieldName)),
  ];
  const splits = text.split("\n", HEADER_LINES).flatMap((line, index) =>
    DELIMITERS.map((delimiter) => {
      const cells = line.slice(0, 100_000).replaceAll('"', "").split(delimiter);
      return { line: index + 1, delimiter, names: cells.length > 1 ? cells.map(fieldName) : [] };
    }),
  );
  for (const isHeader of tests) {
    const found = splits.find(({ names }) => isHeader((wanted) => names.some((name) => wanted.includes(name))));
    if (found) return found;
  }
  const { cells, delimiter } = firstRow(text);
  const hasUsualName = cells.some((cell) => [...QUESTION, ...TARGET].includes(fieldName(cell)));
  if (expected.length === 0 && cells.length > 1 && hasUsualName) return { line: 1, delimiter };
  const columns = ["question", ...cells.slice(2).map((_, at) => letterOf(at)), "answer"];
  const wanted =
    expected.length > 0 ? `any of ${listed(expected)}` : '"question" and "answer", or "input" and "output",';
  throw fault(
    `${path}, line 1`,
    `no header with ${wanted} is in the first ${HEADER_LINES} lines. The first row is ${listed(cells)}.\n` +
      `Rename the columns, or name them with \`columns\` if there is no header. ${taskFileAdvice(path, { columns })}`,
  );
}

/** A quote that opens a cell and is closed by chance in a later row swallows the rows between. */
function swallowsRows(cells: readonly string[], raw: string, width: number, delimiter: string): boolean {
  const spanning = cells.filter((cell) => cell.includes("\n"));
  const isMalformed = (cell: string): boolean => cell.startsWith('"') && !raw.includes(cell.replaceAll('"', '""'));
  if (spanning.some(isMalformed)) return true;
  // Many programs write TSV with no quoting at all, and then each line is a whole row.
  const lines = raw.replace(/\n$/, "").split("\n");
  return spanning.length > 0 && delimiter === "\t" && lines.every((line) => line.split("\t").length === width);
}

function fieldsOf(cells: readonly string[], header: readonly string[], where: string): FileRecord["fields"] {
  const named = header.findLastIndex(Boolean) + 1;
  if (cells.slice(named).some(Boolean)) {
    const filled = cells.findLastIndex(Boolean) + 1;
    throw fault(where, `the row has ${filled} cells and the header ${named}. Put cells with a separator in quotes.`);
  }
  return Object.fromEntries(header.flatMap((name, index) => (name ? [[name, cells[index] ?? ""]] : [])));
}

/** CSV, TSV or a Markdown table. The separator is whichever one makes the header. */
export function readTableFile(text: string, path: string, { columns, expected = [] }: TableLayout): DataFile {
  const start: Start = columns
    ? { line: 1, delimiter: firstRow(text, (cells) => cells.length === columns.length).delimiter }
    : findHeader(text, path, expected);
  const { delimiter } = start;
  const records: FileRecord[] = [];
  let header = columns;
  let { line } = start;
  const take = (written: readonly string[], raw: string, linesRead: number): null => {
    const where = `${path}, line ${line}`;
    line = start.line + linesRead;
    const cells = written.map((cell) => cell.trim());
    if (header === undefined) {
      const names = cells.filter(Boolean).map(fieldName);
      const twice = names.toSorted().find((name, index, sorted) => name === sorted[index + 1]);
      if (twice !== undefined) throw fault(where, `two columns are called "${twice}". Rename one.`);
      header = cells;
      return null;
    }
    const isRule = delimiter === "|" && records.length === 0 && cells.every((cell) => /^(?::?-+:?)?$/.test(cell));
    if (isRule || !cells.some(Boolean) || cells.join() === header.join()) return null;
    if (swallowsRows(written, raw, header.length, delimiter)) {
      throw fault(where, 'a cell opens a quote that it does not close. Put that cell in quotes, with "" for its own.');
    }
    if (records.push({ where, fields: fieldsOf(cells, header, where) }) > MAX_ITEMS) throw tooMany(where);
    return null;
  };
  try {
    const body = Buffer.from(text.replace(new RegExp(`^(?:[^\\n]*\\n){${start.line - 1}}`), ""));
    let from = 0;
    const onRecord = (cells: string[], { lines, bytes }: { lines: number; bytes: number }): null => {
      const raw = cells.some((cell) => cell.includes("\n")) ? body.toString("utf8", from, bytes) : "";
      from = bytes;
      return take(cells, raw, lines);
    };
    parse(body, { ...optionsFor(delimiter), max_record_size: MAX_ROW_BYTES, on_record: onRecord });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const problem =
      error.code === "CSV_MAX_RECORD_SIZE"
        ? `the row is too long, or a quote is not closed. The limit is ${MAX_VALUE_LENGTH} characters in a cell.`
        : 'a quote is not closed. Close it, and write a quote inside a cell as "".';
    throw fault(`${path}, line ${line}`, problem);
  }
  return { records, untyped: true };
}
