/** The report with the results of every paper. */

import { assembleReport } from "../report/build.ts";
import type { DataOf } from "../report/result.ts";
import { resultsOf } from "../report/results/index.ts";
import type { GeneralData, Report, ReportOptions } from "../report/types.ts";
import type { Store } from "../store/store.ts";
import { PAPERS } from "./papers.ts";

export const REPORTS = PAPERS.map(({ report }) => report);

type DataOfPapers<Papers> = Papers extends readonly [
  { readonly report: { readonly results: infer Results } },
  ...infer Rest,
]
  ? DataOf<Results> & DataOfPapers<Rest>
  : unknown;

/** What `cotlab report --format json` prints. Its fields may grow, and never change. */
export interface ReportData extends GeneralData, DataOfPapers<typeof PAPERS> {}

/** What `--table` takes, in the order of a report. */
export const SECTION_NAMES = resultsOf(REPORTS).map(({ name }) => name);

export function buildReport(store: Store, options?: ReportOptions): Report {
  return assembleReport(store, REPORTS, options);
}
