/** pass@k and the majority of k, from a condition's stored repeats. */
import { contrastEffect, minus } from "../../analysis/contrasts.ts";
import { groupBy } from "../../analysis/group.ts";
import { points, withInterval } from "../../analysis/numbers.ts";
import { majorityOf, passAt, votesIn } from "../../analysis/samples.ts";
import { type ConditionRef, rateOf, refOf, type Series } from "../../analysis/series.ts";
import { armOf, ownSettings, runKey } from "../../analysis/settings.ts";
import type { Effect, Estimate } from "../../analysis/stats/estimates.ts";
import type { Study } from "../../analysis/study.ts";
import type { Attempt } from "../../store/rows.ts";
import { explained, METHOD, number, optional, perModel, TASK, text } from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";

export interface Samples extends ConditionRef {
  readonly k: number;
  /** How many samples of each item the estimates are from. */
  readonly repeats: number;
  readonly pass: Estimate;
  readonly majority: Estimate;
  /** Null where there is no baseline with k repeats. The differences are paired, and not corrected for their number. */
  readonly baseline: string | null;
  readonly pass_difference: Effect | null;
  readonly majority_difference: Effect | null;
  readonly complete: boolean;
}

const repeatsOf = ({ condition, draws }: Series): number => (draws ? Number(condition.settings.repeats ?? 1) : 1);
const value = ({ score }: Attempt): number => score;

/** For each k, the series with one attempt for each item that has all its repeats, whose `score` is the estimate. */
function estimator(series: Series, study: Study): (k: number) => Record<"pass" | "majority", Series> {
  const n = repeatsOf(series);
  // Wordings and example seeds are other prompts, so their samples do not vote together.
  const prompts = groupBy(series.draws ?? [], ({ condition }) => [
    runKey(condition, ["repeat"]),
    ownSettings(condition, ["repeat"]),
  ]);
  const items = prompts.flatMap((draws) => {
    const all = draws.flatMap(({ condition, attempts }) => attempts.map((attempt) => ({ condition, attempt })));
    return groupBy(all, ({ attempt }) => attempt.item)
      .filter((own) => own.length === n)
      .map((own) => {
        const samples = own.map(({ condition, attempt: { item, outcome } }) => ({
          answer: outcome === "correct" || outcome === "wrong" ? study.answer(condition, item) : null,
          correct: outcome === "correct",
        }));
        const { family, taskTraits } = series.condition;
        const right = samples.filter(({ correct }) => correct).length;
        return { attempt: own[0].attempt, right, votes: votesIn(samples, family === "question", taskTraits.formulas) };
      });
  });
  items.sort((a, b) => a.attempt.item - b.attempt.item);
  const scored = (score: (item: (typeof items)[number]) => number): Series => ({
    ...series,
    attempts: items.map((item) => ({ ...item.attempt, score: score(item) })),
  });
  return (k) => ({
    pass: scored(({ right }) => passAt(k, n, right)),
    majority: scored(({ votes }) => majorityOf(k, n, votes)),
  });
}

/** 1, 2, 4 and so on, and then n. */
const sizesUpTo = (n: number): number[] => [...Array.from({ length: Math.ceil(Math.log2(n)) }, (_, at) => 2 ** at), n];

function samplesOf(study: ReportedStudy): Samples[] {
  const repeated = study.sets.flat().filter((series) => repeatsOf(series) > 1);
  const estimators = new Map(repeated.map((series) => [series, estimator(series, study)]));
  return [...estimators].flatMap(([series, at]) =>
    sizesUpTo(repeatsOf(series)).flatMap((k): Samples | [] => {
      const own = at(k);
      const [pass, majority] = [rateOf(own.pass, value), rateOf(own.majority, value)];
      if (!(pass && majority)) return [];
      const baseline = study.baselines.get(series);
      const other = baseline && repeatsOf(baseline) >= k ? estimators.get(baseline)?.(k) : undefined;
      const difference = (of: keyof typeof own) => (other ? contrastEffect([minus(own[of], other[of])], value) : null);
      return {
        ...refOf(series.condition),
        k,
        repeats: repeatsOf(series),
        pass,
        majority,
        baseline: baseline && other ? armOf(baseline.condition) : null,
        pass_difference: difference("pass"),
        majority_difference: difference("majority"),
        complete: series.complete,
      };
    }),
  );
}

const PAIRED =
  "Differences are paired by item. Each 95% interval stands by itself, with no correction for the other values of k.";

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
      optional(
        explained(
          PAIRED,
          text("Against", ({ baseline }) => baseline ?? ""),
        ),
      ),
      optional(number("pass@k, points", ({ pass_difference }) => withInterval(pass_difference, points))),
      optional(number("Majority, points", ({ majority_difference }) => withInterval(majority_difference, points))),
    ]),
});
