import { cellsOf } from "../analysis/cells.ts";
import { distinct, firstOfEach } from "../analysis/group.ts";
import { besideUnmarked, marksIn } from "../analysis/marks.ts";
import { withBaselines } from "../analysis/pairing.ts";
import type { Study } from "../analysis/study.ts";
import { type Verdicts, verdictsOf } from "../analysis/verdicts.ts";
import { unknownName } from "../errors.ts";
import type { Store } from "../store/store.ts";
import type { Figure } from "./figures/figure.ts";
import { findingsOf } from "./findings.ts";
import { noteIf } from "./layout.ts";
import { withTests } from "./links.ts";
import { loadStudy, readRuns, whyEmpty } from "./load.ts";
import type { PaperReport, ReportedStudy, Result } from "./result.ts";
import { resultsOf } from "./results/index.ts";
import { SEQUENCE_NOTE, sampleNotes } from "./sample-notes.ts";
import type { GeneralData, Report, ReportOptions, Section } from "./types.ts";

function listsOf({ lists }: Result, study: ReportedStudy, asked: boolean): Section["lists"] {
  const rowsOf = (compute: (typeof lists)[string]) => withTests(study, (test) => compute(study, test));
  return Object.fromEntries(Object.entries(lists).map(([name, compute]) => [name, asked ? rowsOf(compute) : []]));
}

function sectionOf(result: Result, lists: Section["lists"], study: ReportedStudy): Section {
  const { name, title, summary, hint } = result;
  const paragraphs = result.paragraphs?.(lists, study) ?? [];
  const tables = result.tables?.(lists, study) ?? [];
  const shown = { name, title, paragraphs, tables, lists, sheet: result.sheet?.(lists) };
  if (tables.length + paragraphs.length === 0) {
    return { ...shown, unfilled: true, summary: `Nothing to show. ${hint}`, notes: [], figures: () => [] };
  }
  const ofPapers = study.papers.flatMap((paper) =>
    study.series.flatMap(({ condition }) => paper.note?.(name, condition) ?? []),
  );
  const figures = (store: Store): Figure[] => result.figures?.(lists, study, store) ?? [];
  const notes = [...(result.notes?.(lists, study) ?? []), ...tables.flatMap(({ legend }) => legend), ...ofPapers];
  return { ...shown, unfilled: false, summary, notes: distinct(notes), figures };
}

const hasIntervals = ({ tables }: Section): boolean =>
  tables.some(({ rows }) => rows.flat().some(({ text }) => /\d\]/.test(text)));

/** Notes that hold for every section are said once, under the first that they apply to. */
function withCommonNotes(sections: readonly Section[], { series }: Study): Section[] {
  const ofSequence = series.some(({ sequential }) => sequential) && sections.find(hasIntervals);
  return sections.map((section, at) => ({
    ...section,
    notes: [
      ...section.notes,
      ...(at === 0 ? sampleNotes(series) : []),
      ...noteIf(section === ofSequence, SEQUENCE_NOTE),
    ],
  }));
}

/** Analyses the stored results that the filter keeps. It loads no model, and may be called while a run is writing. */
export function assembleReport(store: Store, papers: readonly PaperReport[], options: ReportOptions = {}): Report {
  const results = resultsOf(papers);
  const known = results.map(({ name }) => name);
  const names = distinct(options.sections ?? known);
  for (const name of names) if (!known.includes(name)) throw unknownName("table", name, known);
  return store.snapshot(() => {
    const loaded = loadStudy(store, papers, options);
    const decide = (on: Study): Verdicts => verdictsOf(on, papers, options.sections?.includes("claims"));
    const unmarked = (): Study =>
      loadStudy(store, papers, { ...options, filter: { ...options.filter, ignoreMarks: true } });
    const verdicts = marksIn(loaded.series) > 0 ? besideUnmarked(decide(loaded), decide(unmarked())) : decide(loaded);
    const conditions = loaded.series.flatMap((series) => series.draws ?? series).map(({ condition }) => condition);
    const [runs, runIds] = [readRuns(store), new Set(conditions.flatMap(({ id }) => store.runTable.idsFor(id)))];
    const study: ReportedStudy = {
      ...loaded,
      ...verdicts,
      papers,
      baselines: new Map(withBaselines(loaded.sets, loaded.baseline).map((pair) => [pair.series, pair.baseline])),
      cells: cellsOf(loaded.series),
      runs: runs.filter(({ id }) => runIds.has(id)),
      calls: ({ id }, item) => store.callsOf(id, item).filter(({ purpose }) => purpose === "model"),
    };
    const { cells, comparisons, filter } = study;
    const computed = results.map((result) => ({ result, lists: listsOf(result, study, names.includes(result.name)) }));
    const data: Omit<GeneralData, "findings" | "runs"> = Object.assign(
      { cells, comparisons },
      ...computed.map(({ lists }) => lists),
    );
    const nothing = cells.length === 0 && conditions.every((condition) => study.attention(condition).length === 0);
    const sections = (nothing ? [] : names)
      .flatMap((name) => computed.filter(({ result }) => result.name === name))
      .map(({ result, lists }) => sectionOf(result, lists, study))
      .filter(({ unfilled }) => !unfilled || options.sections);
    return {
      ...data,
      findings: findingsOf(study, data.claims, data.summary_rows),
      runs,
      sections: withCommonNotes(sections, study),
      conditions: firstOfEach(conditions, ({ id }) => id),
      series: study.series,
      filter,
      empty: nothing ? whyEmpty(store, filter) : null,
    };
  });
}
