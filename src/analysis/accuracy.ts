import type { Cell, Comparison, Difference, ModelComparison, Score } from "../report/types.ts";
import type { Attempt } from "../store/rows.ts";
import { armOf, groupBy, likeSettings, type Panel, withBaselines } from "./pairing.ts";
import {
  contrastSample,
  correct,
  differenceOf,
  ifAnswered,
  type Measure,
  minus,
  onCommonItems,
  rateOf,
  refOf,
  type Series,
} from "./series.ts";
import { rate, rateDifference } from "./stats/estimates.ts";
import { meanOf, sampleOf, sumOf } from "./stats/sample.ts";
import { holm } from "./stats/significance.ts";

export function cellsOf(all: readonly Series[]): Cell[] {
  return all.flatMap(({ condition, attempts, planned, complete }) => {
    const sample = sampleOf(attempts, correct);
    const accuracy = rate([sample]);
    if (!accuracy) return [];
    const counts = { correct: 0, wrong: 0, unparsed: 0, "cut-off": 0, overflow: 0, error: 0 };
    for (const { outcome } of attempts) counts[outcome]++;
    return {
      ...refOf(condition),
      quant: condition.quant,
      backend: condition.backend,
      shots: condition.shots,
      reply_format: condition.replyFormat,
      n: attempts.length,
      accuracy: accuracy.value,
      ci_low: accuracy.ci_low,
      ci_high: accuracy.ci_high,
      ...counts,
      looped: sumOf(attempts, ({ looped }) => Number(looped)),
      clusters: sample.clusters.length,
      planned,
      complete,
      prompt_tokens: meanOf(attempts, promptTokens),
      output_tokens: meanOf(attempts, outputTokens),
    };
  });
}

/** An attempt that never reached the model has no count; a zero would pull the mean down. */
export const promptTokens: Measure = (attempt) => (wasServed(attempt) ? attempt.promptTokens : null);
export const outputTokens: Measure = (attempt) => (wasServed(attempt) ? attempt.outputTokens : null);

function wasServed({ outcome, outputTokens }: Attempt): boolean {
  return outcome !== "error" && (outcome !== "overflow" || (outputTokens ?? 0) > 0);
}

function difference(pair: readonly [Series, Series]): Difference | null {
  const [series, baseline] = onCommonItems(pair);
  const sample = contrastSample(minus(series, baseline), correct);
  const effect = rateDifference([sample]);
  if (!effect) return null;
  return {
    baseline_variant: baseline.condition.variant,
    baseline_condition: baseline.condition.id,
    n: effect.n,
    delta: effect.value,
    ci_low: effect.ci_low,
    ci_high: effect.ci_high,
    p: effect.p,
    p_adjusted: effect.p,
    test: sample.clusters.length < sample.n ? "permutation" : "mcnemar",
    accuracy: sumOf(series.attempts, correct) / effect.n,
    baseline_accuracy: sumOf(baseline.attempts, correct) / effect.n,
    wins: sample.positive,
    losses: sample.positive - sample.sum,
    answered: differenceOf(series, baseline, ifAnswered(correct)),
    complete: series.complete && baseline.complete,
  };
}

function corrected<Row extends Difference>(rows: readonly Row[]): Row[] {
  const adjusted = holm(rows.map(({ p }) => p));
  return rows.map((row, at) => ({ ...row, p_adjusted: adjusted[at] ?? 1 }));
}

export function comparisonsOf(panels: readonly Panel[], chosen: string | undefined): Comparison[] {
  return corrected(
    withBaselines(panels, chosen).flatMap(([series, baseline]) => {
      const found = baseline && difference([series, baseline]);
      return found ? { ...refOf(series.condition), baseline: baseline.condition.method, ...found } : [];
    }),
  );
}

/** Bits for each weight, read from a name such as `q4_k_m` or `f16`. */
const bitsOf = ({ condition }: Series): number => Number(/\d+/.exec(condition.quant ?? "")?.[0] ?? 0);

/** Every model against `chosen`; without it, the versions of each model against its most precise one. */
export function modelComparisonsOf(all: readonly Series[], chosen: string | undefined): ModelComparison[] {
  const groups = groupBy(all, ({ condition }) => [
    chosen ?? condition.modelName,
    condition.task,
    condition.dataFingerprint,
    condition.shots,
    // A chosen pair may be a thinking model and a plain one.
    likeSettings(condition, chosen ? ["thinking"] : []),
    armOf(condition),
    condition.judgeFingerprint === condition.modelFingerprint ? "itself" : condition.judgeFingerprint,
  ]);
  return corrected(
    groups.flatMap((group) => {
      const baseline = chosen
        ? group.find(({ condition }) => condition.model === chosen)
        : group.reduce((best, series) => (bitsOf(series) > bitsOf(best) ? series : best));
      if (!baseline) return [];
      return group.flatMap((series) => {
        const found = series.condition.model !== baseline.condition.model && difference([series, baseline]);
        return found ? { ...refOf(series.condition), baseline_model: baseline.condition.model, ...found } : [];
      });
    }),
  );
}

const SCORES_BY_TASK: Readonly<Record<string, readonly Score["measure"][]>> = {
  acre: ["query_accuracy"],
  "list-programs": ["query_accuracy"],
  crosswords: ["letters", "words"],
  writing: ["score"],
};

/** A reply with no answer scores 0, so that a score, like accuracy, is over all attempts that could be graded. */
export function scoreMeasure(name: Score["measure"]): Measure {
  if (name === "score") return ({ score, details }) => (details?.verdict_unreadable === true ? null : score);
  return ({ details }) => Number(details?.[name] ?? 0);
}

function scoreNames({ condition, attempts }: Series): readonly Score["measure"][] {
  if (Object.hasOwn(SCORES_BY_TASK, condition.task)) return SCORES_BY_TASK[condition.task] ?? [];
  return attempts.some((attempt) => attempt.score !== correct(attempt)) ? ["score"] : [];
}

function scoreOf(series: Series, measure: Score["measure"], baseline?: Series): Score[] {
  const mean = rateOf(series, scoreMeasure(measure));
  if (!mean) return [];
  const delta = differenceOf(series, baseline, scoreMeasure(measure));
  const against = delta && baseline ? baseline.condition.method : null;
  const unreadable_verdicts = series.attempts.length - mean.n;
  return [{ ...refOf(series.condition), measure, mean, unreadable_verdicts, baseline: against, delta }];
}

export function scoresOf(panels: readonly Panel[], chosen: string | undefined): Score[] {
  return panels.flatMap((panel) => {
    const names = new Set(panel.flatMap(scoreNames));
    return withBaselines([panel], chosen).flatMap(([series, baseline]) => {
      const finalists = series.attempts.some(({ details }) => details?.any_finalist_correct !== undefined);
      return [
        ...[...names].flatMap((name) => scoreOf(series, name, baseline)),
        ...(finalists ? scoreOf(series, "any_finalist_correct") : []),
      ];
    });
  });
}
