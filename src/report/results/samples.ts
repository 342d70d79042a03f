/** pass@k and the majority of k, from a condition's stored repeats. */
import { contrastEffect, type Estimator, minus, type Part } from "../../analysis/contrasts.ts";
import type { Tested, Tester } from "../../analysis/corrections.ts";
import { distinct, groupBy } from "../../analysis/group.ts";
import { correct, type Measure } from "../../analysis/measures.ts";
import { withInterval } from "../../analysis/numbers.ts";
import { majorityOf, passAt, type Sample, type Vote, votesIn } from "../../analysis/samples.ts";
import { type ConditionRef, rateOf, refOf, type Series } from "../../analysis/series.ts";
import { armOf, ownSettings, runKey } from "../../analysis/settings.ts";
import type { Estimate } from "../../analysis/stats/estimates.ts";
import type { Study } from "../../analysis/study.ts";
import { memo, memoised } from "../../memo.ts";
import type { Attempt } from "../../store/rows.ts";
import { resultCell, testedFields } from "../differences.ts";
import { METHOD, number, optional, perModel, TASK, text } from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";

export interface Samples extends ConditionRef {
  readonly k: number;
  /** How many samples of each item the estimates are from. */
  readonly repeats: number;
  readonly pass: Estimate;
  readonly majority: Estimate;
  /** Null where there is no baseline with k repeats. */
  readonly baseline: string | null;
  readonly pass_difference: Tested | null;
  readonly majority_difference: Tested | null;
  readonly complete: boolean;
}

const repeatsOf = ({ condition, draws }: Series): number => (draws ? Number(condition.settings.repeats ?? 1) : 1);
const value = ({ score }: Attempt): number => score;

/** One prompt's repeats on one item, with what each answered. */
type Repeats = readonly { readonly attempt: Attempt; readonly answer: string | null }[];
type Statistic = "pass" | "majority";

/** For each attempt on an item that has all its repeats, those repeats. */
function repeatsByAttempt(series: Series, study: Study): [Attempt, Repeats][] {
  // Wordings and example seeds are other prompts, so their samples do not vote together.
  const prompts = groupBy(series.draws ?? [], ({ condition }) => [
    runKey(condition, ["repeat"]),
    ownSettings(condition, ["repeat"]),
  ]);
  return prompts.flatMap((draws) => {
    const all = draws.flatMap(({ condition, attempts }) =>
      attempts.map((attempt) => {
        const isGraded = attempt.outcome === "correct" || attempt.outcome === "wrong";
        return { attempt, answer: isGraded ? study.answer(condition, attempt.item) : null };
      }),
    );
    return groupBy(all, ({ attempt }) => attempt.item)
      .filter((own) => own.length === repeatsOf(series))
      .flatMap((own) => own.map(({ attempt }): [Attempt, Repeats] => [attempt, own]));
  });
}

/** `values` says which of the repeats count as right. A null leaves one out. */
function samplesIn(own: Repeats, values: readonly (number | null)[]): Sample[] {
  const rightAnswer = own.find(({ attempt }) => correct(attempt))?.answer ?? null;
  return own.flatMap(({ answer }, at): Sample | [] => {
    if (values[at] === null) return [];
    return values[at] ? { answer: answer ?? rightAnswer, correct: true } : { answer, correct: false };
  });
}

/**
 * The series with one attempt for each item that has k samples, whose `score` is the statistic. A comparison's guards
 * give a `measure` that counts unanswered samples as right, or leaves out doubtful ones.
 */
function scorer(all: ReadonlyMap<Attempt, Repeats>) {
  const votes = memoised((_: Repeats) => new Map<string, Vote[]>());
  return (series: Series, of: Statistic, k: number, measure: Measure = correct): Series => {
    const { condition } = series;
    const attempts = distinct(series.attempts.map((attempt) => all.get(attempt))).flatMap((own = []) => {
      const values = own.map(({ attempt }) => measure(attempt, condition));
      const samples = samplesIn(own, values);
      const n = samples.length;
      if (own[0] === undefined || n < k) return [];
      const right = samples.filter((sample) => sample.correct).length;
      const count = () => votesIn(samples, condition.family === "question", condition.taskTraits.formulas);
      const score = of === "pass" ? passAt(k, n, right) : majorityOf(k, n, memo(votes(own), values.join(), count));
      return { ...own[0].attempt, score };
    });
    return { ...series, attempts };
  };
}

/** 1, 2, 4 and so on, and then n. */
const sizesUpTo = (n: number): number[] => [...Array.from({ length: Math.ceil(Math.log2(n)) }, (_, at) => 2 ** at), n];

function samplesOf(study: ReportedStudy, test: Tester): Samples[] {
  const repeated = study.sets.flat().filter((series) => repeatsOf(series) > 1);
  const scored = scorer(new Map(repeated.flatMap((series) => repeatsByAttempt(series, study))));
  const estimatorOf =
    (of: Statistic, k: number): Estimator =>
    (contrasts, measure) => {
      const scoredPart = ({ series, weight }: Part): Part => ({
        series: scored(series, of, k, (attempt, condition) => measure(attempt, condition, weight)),
        weight,
      });
      return contrastEffect(
        contrasts.map((parts) => parts.map(scoredPart)),
        value,
      );
    };
  return repeated.flatMap((series) =>
    sizesUpTo(repeatsOf(series)).flatMap((k): Samples | [] => {
      const [pass, majority] = [rateOf(scored(series, "pass", k), value), rateOf(scored(series, "majority", k), value)];
      if (!(pass && majority)) return [];
      const baseline = study.baselines.get(series);
      const other = baseline && repeated.includes(baseline) && repeatsOf(baseline) >= k ? baseline : undefined;
      const difference = (of: Statistic) =>
        other ? test({ contrasts: [minus(series, other)], estimator: estimatorOf(of, k) }) : null;
      return {
        ...refOf(series.condition),
        k,
        repeats: repeatsOf(series),
        pass,
        majority,
        baseline: other ? armOf(other.condition) : null,
        pass_difference: difference("pass"),
        majority_difference: difference("majority"),
        complete: series.complete,
      };
    }),
  );
}

function differenceFields(name: string, read: (row: Samples) => Tested | null) {
  const [size] = testedFields(read, `${name}, points`);
  return [size, optional(text(`${name}, result`, (row: Samples) => resultCell(read(row))))];
}

export const SAMPLES_RESULT = defineResult({
  name: "samples",
  title: "Several samples",
  summary: "The chance that one of k samples is right (pass@k), and that their commonest answer is, from the repeats.",
  hint: "Run with --repeats 4 or more, and a --temperature.",
  lists: { samples: samplesOf },
  tables: ({ samples }) =>
    perModel<Samples>("Several samples", samples, [
      TASK,
      METHOD,
      number("k", ({ k }) => String(k)),
      number("Items", ({ pass }) => String(pass.n)),
      number("pass@k %", ({ pass }) => withInterval(pass)),
      number("Majority %", ({ majority }) => withInterval(majority)),
      optional(text("Against", ({ baseline }) => baseline ?? "")),
      ...differenceFields("pass@k", ({ pass_difference }) => pass_difference),
      ...differenceFields("Majority", ({ majority_difference }) => majority_difference),
    ]),
});
