import { renderReport } from "../report/render.ts";
import type { ReportFormat, ReportOptions } from "../report/types.ts";
import { type ResultRow, resultRows } from "../store/results.ts";
import type { Filter } from "../store/rows.ts";
import { DEFAULT_DB, openStore, withStore } from "../store/store.ts";
import { buildReport, type ReportData } from "./results.ts";

type Options = ReportOptions & { readonly db?: string };

/** What `cotlab report --format FORMAT` prints. */
export function formatReport(format: ReportFormat, { db = DEFAULT_DB, ...options }: Options = {}): Promise<string> {
  return withStore(db, { readonly: true }, (store) => renderReport(buildReport(store, options), format, store));
}

/** What `cotlab report --format json` prints, as data. */
export async function report(options: Options = {}): Promise<ReportData> {
  return JSON.parse(await formatReport("json", options));
}

/** The rows of `cotlab export`, one at a time. */
export function* results(options: { readonly db?: string; readonly filter?: Filter } = {}): Generator<ResultRow> {
  const store = openStore(options.db, { readonly: true });
  try {
    yield* resultRows(store, options.filter ?? {});
  } finally {
    store.close();
  }
}
