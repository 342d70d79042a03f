import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { csvStream } from "../report/csv.ts";
import { conditionsWithResults, RESULT_COLUMNS, type ResultRow, resultRows } from "../store/results.ts";
import type { Filter } from "../store/rows.ts";
import { withStore } from "../store/store.ts";
import { safeJson } from "../terminal-text.ts";
import { checkOutputFile, writeOutputFile } from "./output-file.ts";

function* jsonLines(rows: Iterable<ResultRow>): Generator<string> {
  for (const row of rows) yield `${safeJson(row)}\n`;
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
    const write = (sink: Writable, end = true) =>
      format === "jsonl"
        ? pipeline(Readable.from(jsonLines(rows)), sink, { end })
        : pipeline(Readable.from(rows), csvStream(RESULT_COLUMNS), sink, { end });
    try {
      await (output === undefined ? write(process.stdout, false) : writeOutputFile(output, write));
    } finally {
      // A query that is left open would keep the database from closing.
      rows.return(undefined);
    }
  });
}
