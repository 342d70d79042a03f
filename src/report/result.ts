/** The two things that extend a report: a result, and a paper. */

import type { ConditionAccuracy } from "../analysis/cells.ts";
import type { Claimant } from "../analysis/claims/definition.ts";
import type { Comparison } from "../analysis/comparisons.ts";
import type { Tester } from "../analysis/corrections.ts";
import type { Series } from "../analysis/series.ts";
import type { Study } from "../analysis/study.ts";
import type { Verdicts } from "../analysis/verdicts.ts";
import type { JsonObject } from "../json.ts";
import type { StoredCall } from "../store/calls.ts";
import type { Condition } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import type { Figure } from "./figures/figure.ts";
import type { Published } from "./published.ts";
import type { Table } from "./table.ts";

type Lists = Record<string, readonly object[]>;

/** What every report holds, whichever results were asked for. */
export interface Accuracies {
  /** One for each condition. */
  readonly cells: readonly ConditionAccuracy[];
  readonly comparisons: readonly Comparison[];
}

export interface Run {
  readonly id: string;
  readonly started_at: string;
  readonly finished_at: string | null;
  readonly experiment: JsonObject;
  readonly environment: JsonObject;
  readonly summary: JsonObject | null;
}

export interface ReportedStudy extends Study, Accuracies, Omit<Verdicts, "comparisons"> {
  readonly papers: readonly PaperReport[];
  /** What each series is compared with. */
  readonly baselines: ReadonlyMap<Series, Series>;
  /** The runs that asked for its conditions. */
  readonly runs: readonly Run[];
  /** The model's calls in one attempt, which show how it was decoded. */
  calls(condition: Condition, item: number): readonly StoredCall[];
}

/** One section of a report: its computation, its tables and its figures. */
export interface Result<Data extends Lists = Lists> {
  /** What `--table` calls it. */
  readonly name: string;
  readonly title: string;
  /** What the tables show, in a sentence or two. */
  readonly summary: string;
  /** What to run when there is nothing to show. */
  readonly hint: string;
  /** Computes each of its lists in the JSON report. What one list gives to `test` is corrected together. */
  readonly lists: { readonly [Name in keyof Data]: (study: ReportedStudy, test: Tester) => Data[Name] };
  /** They go before the first table. */
  paragraphs?(data: Data, study: ReportedStudy): string[];
  tables?(data: Data, study: ReportedStudy): Table[];
  /** They go under the last table. */
  notes?(data: Data, study: ReportedStudy): string[];
  /** Its rows in a CSV file: by default its lists, flattened. */
  sheet?(data: Data): object[];
  figures?(data: Data, study: ReportedStudy, store: Store): Figure[];
}

/** Infers the type of a result's data from its `lists`. */
export const defineResult = <Data extends Lists>(result: Result<Data>): Result<Data> => result;

/** The lists of several results, as one type. */
export type DataOf<Results> = Results extends readonly [Result<infer Data>, ...infer Rest]
  ? Readonly<Data> & DataOf<Rest>
  : unknown;

/** What a paper adds to a report. */
export interface PaperReport extends Claimant {
  /** Its tasks, methods and modalities, in the order of its tables. */
  readonly tasks: readonly string[];
  readonly methods: readonly string[];
  readonly modalities?: readonly string[];
  readonly results: readonly Result[];
  /** Its figures for the models that were run, beside ours. */
  published(study: Study): Omit<Published, "paper">[];
  /** How a condition on one of its tasks differs from what the paper did, a clause for each. */
  departures(condition: Condition): string[];
  /** Each item's cluster, for a task whose results schema 1 stored without, and which no migration can list. */
  clustersOf?(condition: Condition): readonly (string | undefined)[] | undefined;
  /** True where its averages leave a condition out. */
  leavesOut?(condition: Condition): boolean;
  /** True-or-false details that its methods record, to show among the partial scores. */
  readonly methodScores?: readonly string[];
  /** What a reader of the named section must know about a condition. */
  note?(section: string, condition: Condition): string | undefined;
}
