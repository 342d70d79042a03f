import { CsvError, type Options, parse } from "csv-parse/sync";
import { INPUT, OUTPUT, TEST } from "./fields.ts";
import { type FileRecord, fault, fieldName, MAX_ITEMS, type TaskFile, tooMany } from "./records.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** How far down the header may stand, below titles and notes. */
const HEADER_LINES = 50;

const optionsFor = (delimiter: string): Options => ({
  delimiter,
  record_delimiter: "\n",
  relax_quotes: true,
  relax_column_count: true,
  ltrim: delimiter !== "\t",
});

function isHeader(line: string, delimiter: string): boolean {
  const names = line.split(delimiter).map((cell) => fieldName(cell.replaceAll('"', "")));
  const has = (wanted: readonly string[]): boolean => names.some((name) => wanted.includes(name));
  return (has(INPUT) && has(OUTPUT)) || (has(TEST) && names.length > 1);
}

function findHeader(text: string, path: string): { line: number; offset: number; delimiter: string } {
  let offset = 0;
  for (const [index, line] of text.split("\n", HEADER_LINES).entries()) {
    const delimiter = DELIMITERS.find((candidate) => isHeader(line, candidate));
    if (delimiter !== undefined) return { line: index + 1, offset, delimiter };
    offset += line.length + 1;
  }
  throw fault(
    `${path}, line 1`,
    `no header with the columns "input" and "output" is in the first ${HEADER_LINES} lines. Add one, or rename them.`,
  );
}

function fieldsOf(cells: readonly string[], header: readonly string[], where: string): FileRecord["fields"] {
  // A quote that opens a cell and is closed by chance in a later row swallows the rows between.
  if (cells.some((cell) => cell.startsWith('"') && cell.includes("\n"))) {
    throw fault(where, 'a cell opens a quote that it does not close. Write a quote inside a cell as "".');
  }
  const named = header.findLastIndex(Boolean) + 1;
  if (cells.slice(named).some(Boolean)) {
    const filled = cells.findLastIndex(Boolean) + 1;
    throw fault(where, `the row has ${filled} cells and the header ${named}. Put cells with a separator in quotes.`);
  }
  return Object.fromEntries(header.flatMap((name, index) => (name ? [[name, cells[index] ?? ""]] : [])));
}

/** CSV or TSV with a header. The separator is whichever one makes the header. */
export function readTableFile(text: string, path: string): TaskFile {
  const { line: headerLine, offset, delimiter } = findHeader(text, path);
  const records: FileRecord[] = [];
  let header: readonly string[] | undefined;
  let line = headerLine;
  const take = (raw: readonly string[], linesRead: number): null => {
    const where = `${path}, line ${line}`;
    line = headerLine + linesRead;
    const cells = raw.map((cell) => cell.trim());
    if (header === undefined) {
      const names = cells.filter(Boolean).map(fieldName);
      const twice = names.toSorted().find((name, index, sorted) => name === sorted[index + 1]);
      if (twice !== undefined) throw fault(where, `two columns are called "${twice}". Rename one.`);
      header = cells;
    } else if (cells.some(Boolean) && cells.join() !== header.join()) {
      if (records.push({ where, fields: fieldsOf(cells, header, where) }) > MAX_ITEMS) throw tooMany(where);
    }
    return null;
  };
  try {
    parse(text.slice(offset), { ...optionsFor(delimiter), on_record: (cells, { lines }) => take(cells, lines) });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw fault(`${path}, line ${line}`, 'a quote is not closed. Close it, and write a quote inside a cell as "".');
  }
  return { records, untyped: true };
}
