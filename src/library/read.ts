import { z } from "zod";
import { fieldsOf, parseFields } from "../fields.ts";
import { renderReport } from "../report/render.ts";
import type { ReportFormat, ReportOptions } from "../report/types.ts";
import { type ResultRow, resultRows } from "../store/results.ts";
import type { Filter } from "../store/rows.ts";
import { DEFAULT_DB, openStore, withStore } from "../store/store.ts";
import { buildReport, type ReportData } from "./results.ts";

type Options = ReportOptions & { readonly db?: string };

const name = z.string().optional();
const names = z.array(z.string()).optional();

/** Checks a filter that a program gives. */
export const FILTER = fieldsOf({
  models: names,
  tasks: names,
  methods: names,
  arms: names,
  variant: name,
  runs: names,
  oldRevisions: z.boolean().optional(),
  ignoreMarks: z.boolean().optional(),
} satisfies Record<keyof Filter, z.ZodType>).optional();

const SOURCE = { db: name, filter: FILTER };
const REPORT_OPTIONS = { ...SOURCE, baseline: name, baselineModel: name, baselineTask: name, sections: names };

/** What `cotlab report --format FORMAT` prints. */
export async function formatReport(format: ReportFormat, given: Options = {}): Promise<string> {
  parseFields("The report's options", given, REPORT_OPTIONS);
  const { db = DEFAULT_DB, ...options } = given;
  return withStore(db, { readonly: true }, (store) => renderReport(buildReport(store, options), format, store));
}

/** What `cotlab report --format json` prints, as data. */
export async function report(options: Options = {}): Promise<ReportData> {
  return JSON.parse(await formatReport("json", options));
}

/** The rows of `cotlab export`, one at a time. */
export function* results(options: { readonly db?: string; readonly filter?: Filter } = {}): Generator<ResultRow> {
  parseFields("The options of results()", options, SOURCE);
  const store = openStore(options.db, { readonly: true });
  try {
    yield* resultRows(store, options.filter ?? {});
  } finally {
    store.close();
  }
}
