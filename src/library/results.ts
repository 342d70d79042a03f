/** The papers that a report covers. Each brings its own results, claims and published figures. */
import { AOT_PLUS } from "../papers/aot-plus/results/index.ts";
import { CURSE_OF_COT } from "../papers/curse-of-cot/results/index.ts";
import { assembleReport } from "../report/build.ts";
import type { DataOf } from "../report/result.ts";
import { resultsOf } from "../report/results/index.ts";
import type { GeneralData, Report, ReportOptions } from "../report/types.ts";
import type { Store } from "../store/store.ts";
import { knownClusters } from "./clusters.ts";

const PAPERS = [CURSE_OF_COT, AOT_PLUS] as const;

type DataOfPapers<Papers> = Papers extends readonly [{ readonly results: infer Results }, ...infer Rest]
  ? DataOf<Results> & DataOfPapers<Rest>
  : unknown;

/** What `cotlab report --format json` prints. Its fields may grow, and never change. */
export interface ReportData extends GeneralData, DataOfPapers<typeof PAPERS> {}

/** What `--table` takes, in the order of a report. */
export const SECTION_NAMES = resultsOf(PAPERS).map(({ name }) => name);

export function buildReport(store: Store, options?: ReportOptions): Report {
  return assembleReport(store, { papers: PAPERS, knownClusters }, options);
}
