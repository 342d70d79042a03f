/** Finding the rule against applying it, and which of the two CoT's successes rest on. */

import { type Tested, type Tester, testPair } from "../../../analysis/corrections.ts";
import { distinct } from "../../../analysis/group.ts";
import { correct, flag } from "../../../analysis/measures.ts";
import { fixed, NONE, pValue, withInterval } from "../../../analysis/numbers.ts";
import { type MatchedSet, pick } from "../../../analysis/pairing.ts";
import {
  type ConditionRef,
  onCommonItems,
  rateOf,
  refOf,
  type Series,
  type Subject,
  subjectOf,
  where,
} from "../../../analysis/series.ts";
import { sumOf } from "../../../analysis/stats/clusters.ts";
import type { Estimate } from "../../../analysis/stats/estimates.ts";
import type { Study } from "../../../analysis/study.ts";
import { resultCell } from "../../../report/differences.ts";
import { ACCURACY } from "../../../report/figures/axis.ts";
import { barFigures } from "../../../report/figures/bar-chart.ts";
import type { Figure } from "../../../report/figures/figure.ts";
import { methodOf, taskOf } from "../../../report/figures/names.ts";
import { rowFigures } from "../../../report/figures/row-chart.ts";
import {
  ACCURACY_FIELD,
  type Field,
  key,
  METHOD,
  marked,
  number,
  optional,
  orNone,
  perModel,
  TASK,
  text,
} from "../../../report/layout.ts";
import { defineResult } from "../../../report/result.ts";
import type { Condition } from "../../../store/rows.ts";

export const STAGE_METHODS = ["infer", "execute", "infer-execute", "infer-execute-demos"];

/** One of `direct`, `cot`, `infer`, `execute`, `infer-execute` and `infer-execute-demos`. */
export interface Stage extends ConditionRef {
  readonly accuracy: Estimate;
  /** For `infer` where it writes programs: how often the program is right on the item's own input. */
  readonly own_input_accuracy: Estimate | null;
  /** The judge that graded it, and how many of its verdicts could not be read. */
  readonly judge: string | null;
  readonly judged_itself: boolean;
  readonly unreadable_verdicts: number | null;
  /** That judge's accuracy on `judge-check`, where it was run. */
  readonly judge_agreement: Estimate | null;
  readonly complete: boolean;
}

/** CoT's successes, by whether `direct` (implicit) and `infer` (explicit) also succeeded. */
export interface Decomposition extends Subject {
  /** The items that all three methods have. */
  readonly n: number;
  readonly cot_correct: number;
  readonly implicit_only: number;
  readonly explicit_only: number;
  readonly both: number;
  readonly neither: number;
  /** Implicit only ÷ explicit only; null where that is a division by zero. */
  readonly ratio: number | null;
  /** Implicit only minus explicit only, as a share of CoT's successes. */
  readonly difference: Tested | null;
  readonly complete: boolean;
}

export const rightOnOwnInput = flag("own_input_correct");
const unreadable = flag("verdict_unreadable");

/** The accuracy of a condition's judge on `judge-check`: the largest check of those weights. */
export function judgeAgreement({ judgeFingerprint }: Condition, checks: readonly Series[]): Estimate | null {
  const [check] = checks
    .filter(({ condition }) => (condition.judgeFingerprint ?? condition.modelFingerprint) === judgeFingerprint)
    .sort((a, b) => b.attempts.length - a.attempts.length);
  return check ? rateOf(check) : null;
}

function stagesOf({ sets, checks }: Study): Stage[] {
  const isStage = ({ condition }: Series): boolean => STAGE_METHODS.includes(condition.method);
  return sets
    .filter((set) => set.some(isStage))
    .flatMap((set) => set.filter((series) => isStage(series) || ["direct", "cot"].includes(series.condition.method)))
    .flatMap((series) => {
      const { condition, attempts, complete } = series;
      const accuracy = rateOf(series);
      // The other methods may ask the judge to trim a rationale, but only `infer` is graded by it.
      const judged = condition.method === "infer" && condition.judge !== null;
      if (!accuracy) return [];
      return {
        ...refOf(condition),
        accuracy,
        own_input_accuracy: attempts.some((attempt) => rightOnOwnInput(attempt) !== null)
          ? rateOf(series, (attempt) => rightOnOwnInput(attempt) ?? 0)
          : null,
        judge: judged ? condition.judge : null,
        judged_itself: judged && condition.judgeFingerprint === condition.modelFingerprint,
        unreadable_verdicts: judged ? sumOf(attempts, (attempt) => unreadable(attempt) ?? 0) : null,
        judge_agreement: judged ? judgeAgreement(condition, checks) : null,
        complete,
      };
    });
}

/** `direct` and `infer` on the items that all three have and CoT solved, and how many all three have. */
export function amongCotSuccesses(
  set: MatchedSet,
  inferred: Series,
): { n: number; direct: Series; infer: Series } | null {
  const [allDirect, allCot] = [pick(set, "direct", inferred), pick(set, "cot", inferred)];
  if (!allDirect || !allCot) return null;
  // The items are counted, so of pooled draws only the first is used.
  const firstDraw = (series: Series): Series => series.draws?.[0] ?? series;
  const [cot, ...others] = onCommonItems([firstDraw(allCot), firstDraw(allDirect), firstDraw(inferred)]);
  const [direct, infer] = onCommonItems([...others, where(cot, (attempt) => correct(attempt) === 1)]);
  return { n: cot.attempts.length, direct: { ...direct, complete: direct.complete && cot.complete }, infer };
}

function decompositionsOf({ sets }: Study, test: Tester): Decomposition[] {
  return sets.flatMap((set) =>
    set.flatMap((series) => {
      const found = series.condition.method === "infer" ? amongCotSuccesses(set, series) : null;
      if (!found || found.n === 0) return [];
      const { n, direct, infer } = found;
      const explicit = infer.attempts.map(correct);
      const count = (byDirect: number, byInfer: number): number =>
        direct.attempts.filter((attempt, at) => correct(attempt) === byDirect && explicit[at] === byInfer).length;
      return {
        ...subjectOf(series.condition),
        n,
        cot_correct: direct.attempts.length,
        implicit_only: count(1, 0),
        explicit_only: count(0, 1),
        both: count(1, 1),
        neither: count(0, 0),
        ratio: count(0, 1) > 0 ? count(1, 0) / count(0, 1) : null,
        difference: testPair(test, direct, infer),
        complete: direct.complete && infer.complete,
      };
    }),
  );
}

function judgeNotes(rows: readonly Stage[]): string[] {
  const notes = rows.flatMap(({ task, judge, judged_itself, judge_agreement: agreement }) => {
    if (judge === null) return [];
    const who = judged_itself ? `On ${task} the model judges itself.` : `On ${task} the judge is ${judge}.`;
    const check = agreement
      ? `Its agreement on ${agreement.n} generated right and corrupted rules is ${withInterval(agreement)}%.`
      : "Its agreement has not been measured: run the task judge-check with the method judge.";
    return `${who} ${check}`;
  });
  return distinct(notes);
}

const SOURCES = ["implicit_only", "explicit_only", "both", "neither"] as const;
const inWords = (source: string): string => source.replace("_", " ");

function sourceField(source: (typeof SOURCES)[number]): Field<Decomposition> {
  const header = inWords(source).replace(/^./, (letter) => letter.toUpperCase());
  return number(header, ({ [source]: count, cot_correct: all }) =>
    all > 0 ? `${count} (${fixed(0)((100 * count) / all)}%)` : "0",
  );
}

function figures({ stages, decomposition }: { stages: Stage[]; decomposition: Decomposition[] }): Figure[] {
  const seriesOf = (method: string): string =>
    method === "infer"
      ? "states the rule"
      : method.includes("execute")
        ? "applies a stated rule"
        : "answers from the demonstrations";
  return [
    ...rowFigures({
      name: "stages",
      title: "Inference against execution",
      rows: stages,
      panel: ({ task }) => task,
      data: (stage) => {
        const { own_input_accuracy: own, accuracy, complete } = stage;
        const [row, series] = [methodOf(stage), seriesOf(stage.method)];
        return own
          ? [
              { row: `${row}, on all pairs`, series, estimate: accuracy, complete },
              { row: `${row}, on the item's input`, series, estimate: own, complete },
            ]
          : [{ row, series, estimate: accuracy, complete }];
      },
      axis: ACCURACY,
      order: ["direct", "infer", "execute"].map(seriesOf),
    }),
    ...barFigures({
      name: "decomposition",
      title: "Where CoT's successes come from",
      caption:
        "The items that CoT got right, by whether direct (implicit) and infer (explicit) got them right too. Their number is at the right.",
      rows: decomposition.filter(({ cot_correct }) => cot_correct > 0),
      panel: () => "",
      data: (row) => [
        {
          row: taskOf(row) + (row.complete ? "" : ", incomplete"),
          parts: SOURCES.map((source) => row[source] / row.cot_correct),
          total: `n = ${row.cot_correct}`,
        },
      ],
      axis: { label: "Share of CoT's successes (%)", unit: "rate" },
      names: SOURCES.map(inWords),
    }),
  ];
}

export const STAGES_RESULT = defineResult({
  name: "stages",
  title: "Inference against execution",
  summary:
    "Finding the rule (infer), applying the true rule (execute), and applying the rule from CoT's own rationale. " +
    "A success of CoT counts as implicit if direct also succeeds, and as explicit if infer does. " +
    "As in the paper, a program must reproduce every pair of its rule, a harder test than the others take; the verdicts use the item's own input.",
  hint: "Run `cotlab reproduce curse-stages`.",
  lists: { stages: stagesOf, decomposition: decompositionsOf },
  tables: ({ stages, decomposition }) => [
    ...perModel<Stage>(
      "Stages",
      stages,
      [
        TASK,
        METHOD,
        number("Items", ({ accuracy }) => String(accuracy.n)),
        ACCURACY_FIELD,
        optional(number("On the item's own input %", (row) => withInterval(row.own_input_accuracy))),
        optional(number("Unreadable verdicts", (row) => orNone(row.unreadable_verdicts, String))),
      ],
      judgeNotes,
    ),
    ...perModel<Decomposition>("CoT's successes", decomposition, [
      key("Task", (row) => marked(row.task, row)),
      number("CoT right", ({ cot_correct, n }) => `${cot_correct}/${n}`),
      ...SOURCES.map(sourceField),
      text("Ratio", ({ ratio, implicit_only }) =>
        ratio === null ? (implicit_only > 0 ? `${implicit_only} to 0` : NONE) : `${fixed(1)(ratio)}×`,
      ),
      number("p", ({ difference }) => orNone(difference?.p, pValue)),
      text("Implicit is", ({ difference }) => resultCell(difference)),
    ]),
  ],
  figures,
});
