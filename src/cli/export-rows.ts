import { createWriteStream } from "node:fs";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { csvStream } from "../report/csv.ts";
import { conditionsWithResults, RESULT_COLUMNS, type ResultRow, resultRows } from "../store/results.ts";
import type { Filter } from "../store/rows.ts";
import { withStore } from "../store/store.ts";
import { safeJson } from "../terminal-text.ts";
import { checkOutputFile } from "./output-file.ts";

function* jsonLines(rows: Iterable<ResultRow>): Generator<string> {
  for (const row of rows) yield `${safeJson(row)}\n`;
}

function* flatRows(rows: Iterable<ResultRow>): Generator<object> {
  for (const row of rows)
    yield {
      ...row,
      details: row.details && JSON.stringify(row.details),
      columns: row.columns && JSON.stringify(row.columns),
    };
}

export async function exportResults(
  db: string,
  filter: Filter,
  format: "jsonl" | "csv",
  output?: string,
): Promise<void> {
  if (output !== undefined) checkOutputFile(output);
  await withStore(db, { readonly: true }, async (store) => {
    conditionsWithResults(store, filter);
    const rows = resultRows(store, filter);
    const sink = output === undefined ? process.stdout : createWriteStream(output);
    const options = { end: output !== undefined };
    try {
      if (format === "jsonl") await pipeline(Readable.from(jsonLines(rows)), sink, options);
      else await pipeline(Readable.from(flatRows(rows)), csvStream(RESULT_COLUMNS), sink, options);
    } finally {
      // A query that is left open would keep the database from closing.
      rows.return(undefined);
    }
  });
}
