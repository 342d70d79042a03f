/** Each condition's accuracy, each method against its baseline, and scores that give partial credit. */

import { type ConditionAccuracy, cellsOf } from "../../analysis/cells.ts";
import type { Comparison } from "../../analysis/comparisons.ts";
import { type Tested, type Tester, testPair } from "../../analysis/corrections.ts";
import { distinct, groupBy } from "../../analysis/group.ts";
import { correct, scoreMeasure } from "../../analysis/measures.ts";
import { counted, fixed, interval, NONE, percent, pValue, withInterval } from "../../analysis/numbers.ts";
import { onEqualItems } from "../../analysis/pairing.ts";
import { type ConditionRef, rateOf, refOf, type Series } from "../../analysis/series.ts";
import { armOf } from "../../analysis/settings.ts";
import { sumOf } from "../../analysis/stats/clusters.ts";
import type { Estimate } from "../../analysis/stats/estimates.ts";
import type { Study } from "../../analysis/study.ts";
import { GRADER_VERSION } from "../../core/task.ts";
import type { Attempt } from "../../store/rows.ts";
import { DIFFERENCE_FIELDS, differenceData, directWarnings, testedFields } from "../differences.ts";
import { ACCURACY } from "../figures/axis.ts";
import type { Figure } from "../figures/figure.ts";
import { methodOf, taskOf } from "../figures/names.ts";
import { differenceFigures, rowFigures } from "../figures/row-chart.ts";
import {
  explained,
  type Field,
  key,
  METHOD,
  minor,
  noteIf,
  number,
  optional,
  orNone,
  perModel,
  TASK,
  text,
} from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";
import type { Table } from "../table.ts";

/** A measure that gives partial credit, from 0 to 1. */
export interface Score extends ConditionRef {
  /** `score`, or the name of a detail that a built-in task or method records. */
  readonly measure: "query_accuracy" | "letters" | "words" | "score" | "any_finalist_correct";
  readonly mean: Estimate;
  /** Attempts left out of `mean` because none of the judge's marks could be read. */
  readonly unreadable_verdicts: number;
  readonly baseline: string | null;
  readonly delta: Tested | null;
}

type Data = { scores: Score[] };

function scoreNames({ condition, attempts }: Series): readonly string[] {
  return (
    condition.taskTraits.scores ?? (attempts.some((attempt) => attempt.score !== correct(attempt)) ? ["score"] : [])
  );
}

function scoreOf(test: Tester, series: Series, measure: string, baseline?: Series): Score[] {
  const mean = rateOf(series, scoreMeasure(measure));
  if (!mean) return [];
  const delta = testPair(test, series, baseline, scoreMeasure(measure));
  const against = delta && baseline ? armOf(baseline.condition) : null;
  const unreadable_verdicts = sumOf(series.attempts, (attempt) =>
    Number(scoreMeasure(measure)(attempt, series.condition) === null),
  );
  // Traits are stored as JSON, so their names are plain strings here.
  const name = measure as Score["measure"];
  return [{ ...refOf(series.condition), measure: name, mean, unreadable_verdicts, baseline: against, delta }];
}

function scoresOf({ sets, baselines, papers }: ReportedStudy, test: Tester): Score[] {
  const ofMethods = papers.flatMap(({ methodScores }) => methodScores ?? []);
  return sets.flatMap((set) => {
    const names = distinct(set.flatMap(scoreNames));
    return set.flatMap((series) => [
      ...names.flatMap((name) => scoreOf(test, series, name, baselines.get(series))),
      ...ofMethods
        .filter((name) => series.attempts.some(({ details }) => details?.[name] !== undefined))
        .flatMap((name) => scoreOf(test, series, name)),
    ]);
  });
}

type Count = "overflow" | "error" | "looped" | "extracted" | "marks";

const countOf = (header: string, name: Count): Field<ConditionAccuracy> => ({
  ...number(header, (cell) => String(cell[name])),
  when: (cell) => cell[name] > 0,
});

const shareOf = (header: string, name: "direct_share" | "reasoned_share"): Field<ConditionAccuracy> => ({
  ...number(header, (cell) => orNone(cell[name], percent)),
  when: (cell) => (cell[name] ?? 1) < 1,
});

const ACCURACY_FIELDS: readonly Field<ConditionAccuracy>[] = [
  TASK,
  METHOD,
  number("Correct", ({ correct, n }) => `${correct}/${n}`),
  number("Accuracy %", ({ accuracy, condition }) => ({ text: percent(accuracy), condition })),
  number("95% interval", (cell) => interval(cell, percent)),
  minor(number("Wrong", ({ wrong }) => String(wrong))),
  number("Unparsed", ({ unparsed }) => String(unparsed)),
  number("Cut-off", (cell) => String(cell["cut-off"])),
  explained('"Looped" replies were cut off while repeating themselves.', countOf("Looped", "looped")),
  explained(
    '"Second step" counts the replies with no readable answer, which were continued with a lead-in.',
    countOf("Second step", "extracted"),
  ),
  countOf("Marks", "marks"),
  explained(
    '"Direct" is the share of the replies that gave the answer at once, without reasoning first.',
    shareOf("Direct %", "direct_share"),
  ),
  explained(
    '"Reasoned" is the share of the replies that reasoned before the answer, as they were asked to.',
    shareOf("Reasoned %", "reasoned_share"),
  ),
  optional(number("Thinking closed %", (cell) => orNone(cell.thinking_closed, percent))),
  countOf("Overflow", "overflow"),
  countOf("Error", "error"),
  minor(number("Output tokens", ({ output_tokens }) => orNone(output_tokens, fixed(0)))),
];

const SCORE_FIELDS: readonly Field<Score>[] = [
  TASK,
  key("Method", ({ arm }) => arm),
  key("Measure", ({ measure }) => measure.replaceAll("_", " ")),
  number("Mean %", ({ mean, condition }) => ({ text: withInterval(mean), condition })),
  number(
    "Unreadable verdicts",
    (row) => String(row.unreadable_verdicts),
    (row) => row.unreadable_verdicts > 0,
  ),
  optional(text("Baseline", ({ baseline }) => baseline ?? NONE)),
  ...testedFields<Score>(({ delta }) => delta),
  optional(number("p", ({ delta }) => orNone(delta?.p, pValue))),
];

/** Says why a method has no comparison although its baseline was run on that task. */
function unpairedNote(cells: readonly ConditionAccuracy[], comparisons: readonly Comparison[]): string[] {
  const baselines = new Set(comparisons.map(({ baseline }) => baseline).concat("direct", "cot"));
  const paired = new Set(comparisons.flatMap((row) => [row.condition, row.baseline_condition]));
  const lonely = cells.filter(
    (cell) =>
      !paired.has(cell.condition) &&
      cells.some(
        ({ model, task, method, variant }) =>
          model === cell.model &&
          task === cell.task &&
          method !== cell.method &&
          variant !== cell.variant &&
          baselines.has(method),
      ),
  );
  return noteIf(
    lonely.length > 0,
    "A method is compared only with a baseline that has the same data, shots, reply format, token limit and thinking.",
  );
}

const gradedEarlier = ({ graderVersion, outcome }: Attempt): boolean =>
  graderVersion < GRADER_VERSION && outcome !== "error" && outcome !== "overflow";

/** Tasks that are scored by a judge, none of whose marks could be read. */
function unscoredNotes({ sets }: Study, scores: readonly Score[]): string[] {
  const judged = sets.flatMap(([{ condition }]) => (condition.taskTraits.mainScore === "score" ? condition.task : []));
  return distinct(judged)
    .filter((task) => !scores.some((score) => score.task === task))
    .map((task) => `There is no score on ${task}: none of the judge's marks could be read.`);
}

function tables({ scores }: Data, { cells, comparisons }: ReportedStudy): Table[] {
  const [first, second] = distinct(comparisons.map(({ baseline_arm }) => baseline_arm));
  const against = `Against ${second ? "the baseline" : first}`;
  const baseline = second ? [text("Baseline", (row: Comparison) => row.baseline_arm)] : [];
  return distinct(cells.map(({ model }) => model)).flatMap((model) => {
    const own = <Row extends ConditionRef>(rows: readonly Row[]): Row[] => rows.filter((row) => row.model === model);
    const weights = ([cell]: readonly ConditionAccuracy[]): string[] =>
      cell?.quant && !model.endsWith(cell.quant) ? [`Weights: ${cell.quant}.`] : [];
    return [
      ...perModel("Accuracy", own(cells), ACCURACY_FIELDS, weights),
      ...perModel<Comparison>(against, own(comparisons), [TASK, METHOD, ...baseline, ...DIFFERENCE_FIELDS]),
      ...perModel("Partial scores", own(scores), SCORE_FIELDS),
    ];
  });
}

function notes({ scores }: Data, study: ReportedStudy): string[] {
  const { cells, comparisons } = study;
  return [
    ...directWarnings(study.series),
    ...unpairedNote(cells, comparisons),
    ...noteIf(
      study.sets.some((set) => distinct(set.map(({ attempts }) => attempts.length)).length > 1),
      'Some methods ran on more items than others, so their accuracies cannot be subtracted. A difference uses only the "Items" that both have.',
    ),
    ...noteIf(
      cells.some(({ clusters, n }) => clusters < n),
      "Intervals and tests allow for items that share a rule, and for draws of one item.",
    ),
    ...noteIf(
      cells.some(({ accuracy, correct, n }) => percent(accuracy) !== percent(correct / n)),
      'Some items have more draws than others. "Correct" counts the draws, and accuracy weighs every item the same.',
    ),
    ...noteIf(
      study.setAside > 0,
      `Left out: ${counted(study.setAside, "older revision")} of these results. --old-revisions shows them.`,
    ),
    ...noteIf(
      study.series.some(({ attempts }) => attempts.some(gradedEarlier)),
      "An earlier release graded some of these replies, and read fewer forms of answer. `cotlab rescore` grades them again.",
    ),
    ...unscoredNotes(study, scores),
  ];
}

/** More models than this under one method's name are hard to tell apart. */
const MAX_MODELS_IN_A_ROW = 4;

function figures(_: Data, { cells, comparisons, sets }: ReportedStudy): Figure[] {
  const models = new Set(cells.map(({ model }) => model)).size;
  const together = models > 1 && models <= MAX_MODELS_IN_A_ROW;
  const baselines = new Set(comparisons.map(({ baseline_condition }) => baseline_condition));
  const roles = together || baselines.size === 0 ? [] : ["baseline", "other methods"];
  const seriesOf = (cell: ConditionAccuracy): string =>
    together ? cell.model : (roles[baselines.has(cell.condition) ? 0 : 1] ?? "");
  const isBaseline = ({ condition }: Series): boolean => baselines.has(condition.id);
  const rows = sets
    .flatMap((set) =>
      onEqualItems(
        set.filter(isBaseline),
        set.filter((series) => !isBaseline(series)),
      ),
    )
    .flatMap((group) => {
      const items = distinct(group[0]?.attempts.map(({ item }) => item) ?? []);
      return cellsOf(group).map((cell) => ({
        ...cell,
        items,
        series: seriesOf(cell),
        model: together ? "" : cell.model,
      }));
    });
  // A panel for each task would hold one row, so the tasks become the rows of one panel.
  const onePair = groupBy(comparisons, ({ arm, baseline_arm }) => [arm, baseline_arm]).length === 1;
  return [
    ...rowFigures({
      name: "accuracy",
      title: "Accuracy by task and method",
      caption: "The methods of a panel are on the same items.",
      rows,
      panel: ({ task }) => task,
      apart: ({ items }) => items,
      data: ({ series, accuracy: value, ci_low, ci_high, items, complete, ...cell }) => [
        { row: methodOf(cell), series, estimate: { value, ci_low, ci_high, n: items.length }, complete },
      ],
      axis: ACCURACY,
      order: roles,
    }),
    ...differenceFigures({
      name: "difference",
      title: "Each method minus its baseline",
      caption: "Paired on the same items. Left of zero, the method does worse.",
      rows: comparisons,
      panel: ({ task, arm, baseline_arm }) => `${onePair ? arm : task} · against ${baseline_arm}`,
      data: (comparison) => differenceData(onePair ? taskOf(comparison) : methodOf(comparison), comparison),
    }),
  ];
}

export const ACCURACY_RESULT = defineResult({
  name: "accuracy",
  title: "Accuracy",
  summary: "Accuracy over all items: a reply with no answer counts as not correct.",
  hint: "Run `cotlab run` with a model, a task and a method.",
  lists: { scores: scoresOf },
  tables,
  notes,
  figures,
});
