import { cellsOf, comparisonsOf, modelComparisonsOf, scoresOf } from "../analysis/accuracy.ts";
import { attentionComparisonsOf, attentionMeansOf } from "../analysis/attention-means.ts";
import { averagesOf } from "../analysis/averages.ts";
import { claimsOf } from "../analysis/claims/claims.ts";
import { distancePointsOf, distanceSlopesOf } from "../analysis/distance.ts";
import { findingsOf } from "../analysis/findings.ts";
import { frontloadOf } from "../analysis/frontload.ts";
import { panelsOf } from "../analysis/pairing.ts";
import { publishedOf } from "../analysis/published.ts";
import { shotsOf } from "../analysis/shots.ts";
import { decompositionsOf, stagesOf } from "../analysis/stages.ts";
import { stateErrorsOf } from "../analysis/state-errors.ts";
import { costsOf, tokensOf } from "../analysis/tokens.ts";
import { unknownName } from "../errors.ts";
import type { Store } from "../store/store.ts";
import type { SectionLayout } from "./layout.ts";
import { type Loaded, loadResults, whyEmpty } from "./load.ts";
import { ACCURACY, MODELS } from "./sections/accuracy.ts";
import { ATTENTION } from "./sections/attention.ts";
import { DISTANCE, FRONTLOAD, STAGES } from "./sections/diagnostics.ts";
import { GAP, SHOTS } from "./sections/gap.ts";
import { CLAIMS, PUBLISHED } from "./sections/papers.ts";
import { STATE_ERRORS } from "./sections/state-errors.ts";
import { COST, TOKENS } from "./sections/tokens.ts";
import { type Report, type ReportData, type ReportOptions, SECTION_NAMES, type SectionName } from "./types.ts";

const LAYOUTS: Readonly<Record<SectionName, SectionLayout>> = {
  accuracy: ACCURACY,
  gap: GAP,
  models: MODELS,
  shots: SHOTS,
  distance: DISTANCE,
  frontload: FRONTLOAD,
  stages: STAGES,
  cost: COST,
  tokens: TOKENS,
  attention: ATTENTION,
  "state-errors": STATE_ERRORS,
  published: PUBLISHED,
  claims: CLAIMS,
};

function analyse(loaded: Loaded, baseline: string | undefined, names: readonly SectionName[]): ReportData {
  const { series, captured, judgeChecks } = loaded;
  const when = <Row>(name: SectionName, rows: () => Row[]): Row[] => (names.includes(name) ? rows() : []);
  const panels = panelsOf(series.filter(({ attempts }) => attempts.length > 0));
  // Attention over a solver's traces needs no attempts.
  const withTraces = panelsOf(series);
  const cells = cellsOf(series);
  const comparisons = comparisonsOf(panels, baseline);
  const attention = attentionMeansOf(series, captured);
  const claims = when("claims", () => claimsOf(withTraces, { judgeChecks, captured }));
  return {
    cells,
    comparisons,
    scores: when("accuracy", () => scoresOf(panels, baseline)),
    averages: when("gap", () => averagesOf(panels, baseline)),
    model_comparisons: when("models", () => modelComparisonsOf(panels.flat(), loaded.baselineModel)),
    shots: when("shots", () => shotsOf(panels, baseline)),
    distance: when("distance", () => distancePointsOf(panels)),
    distance_slopes: when("distance", () => distanceSlopesOf(panels)),
    frontload: when("frontload", () => frontloadOf(panels)),
    stages: when("stages", () => stagesOf(panels, judgeChecks)),
    decomposition: when("stages", () => decompositionsOf(panels)),
    cost: when("cost", () => costsOf(panels)),
    tokens: when("tokens", () => tokensOf(series)),
    attention: when("attention", () => attention),
    attention_comparisons: when("attention", () => attentionComparisonsOf(withTraces, captured)),
    state_errors: when("state-errors", () => stateErrorsOf(panels)),
    published: when("published", () => publishedOf(series, attention)),
    claims,
    findings: findingsOf(cells, comparisons, claims),
    runs: loaded.runs,
  };
}

export function sectionNamed(name: string): SectionName {
  const known = SECTION_NAMES.find((each) => each === name);
  if (!known) throw unknownName("table", name, SECTION_NAMES);
  return known;
}

/** Analyses the stored results that the filter keeps. It loads no model, and may be called while a run is writing. */
export function buildReport(store: Store, options: ReportOptions = {}): Report {
  const names = [...new Set(options.sections ?? SECTION_NAMES)].map(sectionNamed);
  const withAttention = (["attention", "published", "claims"] as const).some((name) => names.includes(name));
  const loaded = loadResults(store, options, withAttention);
  const data = analyse(loaded, options.baseline, names);
  const nothing = data.cells.length === 0 && loaded.captured.size === 0;
  const sections = (nothing ? [] : names).flatMap((name) => {
    const { title, summary, hint, lay } = LAYOUTS[name];
    const { tables, notes } = lay(data);
    if (tables.length > 0) return { name, title, summary, tables, notes };
    return options.sections ? { name, title, summary: `Nothing to show. ${hint}`, tables, notes: [] } : [];
  });
  const { filter } = loaded;
  const conditions = loaded.series.map(({ condition }) => condition);
  return { ...data, sections, conditions, filter, empty: nothing ? whyEmpty(store, filter) : null };
}
