import { Readable, type Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { csvStream } from "../report/csv.ts";
import { type Measured, measuredRows } from "../store/attention-rows.ts";
import { conditionsWithResults, RESULT_COLUMNS, resultRows } from "../store/results.ts";
import type { Filter } from "../store/rows.ts";
import { withStore } from "../store/store.ts";
import { safeJson } from "../terminal-text.ts";
import { checkOutputFile, writeOutputFile } from "./output-file.ts";

function* jsonLines(rows: Iterable<object>): Generator<string> {
  for (const row of rows) yield `${safeJson(row)}\n`;
}

export async function exportResults(
  db: string,
  filter: Filter,
  format: "jsonl" | "csv",
  output: string | undefined,
  kind: "attempts" | keyof Measured,
): Promise<void> {
  if (output !== undefined) checkOutputFile(output);
  await withStore(db, { readonly: true }, async (store) => {
    const measured = kind === "attempts" ? undefined : measuredRows(store, filter, kind);
    if (measured === undefined) conditionsWithResults(store, filter);
    const attempts = resultRows(store, filter);
    const [rows, columns] = measured ? [measured, Object.keys(measured[0])] : [attempts, RESULT_COLUMNS];
    const write = (sink: Writable, end = true) =>
      format === "jsonl"
        ? pipeline(Readable.from(jsonLines(rows)), sink, { end })
        : pipeline(Readable.from(rows), csvStream(columns), sink, { end });
    try {
      await (output === undefined ? write(process.stdout, false) : writeOutputFile(output, write));
    } finally {
      // A query that is left open would keep the database from closing.
      attempts.return(undefined);
    }
  });
}
