/** The paired difference in accuracy between two conditions, and whether it can be believed. */
import type { Attempt } from "../store/rows.ts";
import { contrastEffect, contrastSums, minus, worstCase } from "./contrasts.ts";
import { correct, ifAnswered } from "./measures.ts";
import type { Pairing } from "./pairing.ts";
import { onCommonItems, type Series } from "./series.ts";
import { type Settings, variedBy } from "./settings.ts";
import { meanOf, sumOf } from "./stats/clusters.ts";
import { directionOf, type Effect, rateDifference } from "./stats/estimates.ts";
import { holm } from "./stats/significance.ts";
import { disagreeOnSign, rangeOverWordings, type WordingRange } from "./wordings.ts";

/**
 * `unclear`: chance could explain it. `unanswered`: items without an answer could. `depends on wording`: the pooled
 * wordings or example seeds do not agree on its sign.
 */
export type Reading = "better" | "worse" | "unclear" | "unanswered" | "depends on wording";

export interface Difference {
  /** The items that both sides have. */
  readonly n: number;
  readonly delta: number;
  readonly ci_low: number;
  readonly ci_high: number;
  readonly p: number;
  /** Holm's correction, over all rows of the same list. */
  readonly p_adjusted: number;
  readonly result: Reading;
  /** `permutation` flips whole clusters, and is used where items form clusters or have several draws. */
  readonly test: "mcnemar" | "permutation";
  /** Both over the `n` items. */
  readonly accuracy: number;
  readonly baseline_accuracy: number;
  /** Items that only this side got right, and items that only the baseline did. */
  readonly wins: number;
  readonly losses: number;
  /** The difference on the items that both sides answered; null where there are none. */
  readonly answered: Effect | null;
  /** The difference if the losing side's unanswered items had been right; null where all were answered. */
  readonly worst_case: Effect | null;
  /** The difference if only answers in the very format asked for counted; null where the task does not say. */
  readonly strict: Effect | null;
  /** True when that differs in sign or in significance. */
  readonly strict_disagrees: boolean;
  /** The lowest and the highest difference among pooled wordings and example seeds; null without them. */
  readonly wordings: WordingRange | null;
  readonly complete: boolean;
  readonly baseline_variant: string;
  readonly baseline_settings: Settings;
  readonly baseline_condition: number;
}

export type Pair = Omit<Pairing, "set">;

const strictlyCorrect = (attempt: Attempt): number =>
  Number(correct(attempt) === 1 && attempt.strict === true && !attempt.extracted);
const knowsStrict = ({ attempts }: Series): boolean =>
  attempts.every((attempt) => attempt.strict !== null || correct(attempt) === 0);

type Uncorrected = Omit<Difference, "p_adjusted" | "result">;

/** Of one task, or the mean over several. Null where no item has both sides. */
export function pairedDifference(...all: readonly Pair[]): Uncorrected | null {
  const pairs = all.map((pair) => {
    const [series, baseline] = onCommonItems([pair.series, pair.baseline]);
    return { series, baseline };
  });
  const contrasts = pairs.map(({ series, baseline }) => minus(series, baseline));
  const sums = contrasts.map((contrast) => contrastSums(contrast, correct));
  const effect = rateDifference(...sums.map((ofTask) => [ofTask]));
  const [first] = pairs;
  if (!effect || !first) return null;
  const { value: delta, ...limits } = effect;
  const accuracy = (side: keyof Pair): number =>
    meanOf(pairs, (pair) => {
      const { sum, n } = contrastSums([{ series: pair[side], weight: 1 }], correct);
      return n > 0 ? sum / n : null;
    }) ?? 0;
  const sides = pairs.flatMap(({ series, baseline }) => [series, baseline]);
  const worst = worstCase(contrasts, Math.sign(delta));
  const strict = sides.every(knowsStrict) ? contrastEffect(contrasts, strictlyCorrect) : null;
  const pooled = sides.some(({ draws }) => draws !== undefined);
  const { condition } = first.baseline;
  return {
    baseline_variant: condition.variant,
    baseline_settings: variedBy(condition).settings,
    baseline_condition: condition.id,
    delta,
    ...limits,
    test: pooled || sums.length > 1 || sums.some(({ clusters, n }) => clusters.length < n) ? "permutation" : "mcnemar",
    accuracy: accuracy("series"),
    baseline_accuracy: accuracy("baseline"),
    wins: sumOf(sums, ({ positive }) => positive),
    losses: sumOf(sums, ({ positive, sum }) => positive - sum),
    answered: worst === undefined ? effect : contrastEffect(contrasts, ifAnswered(correct)),
    worst_case: worst ?? null,
    strict,
    strict_disagrees: strict !== null && (strict.value * delta < 0 || directionOf(strict) !== directionOf(effect)),
    wordings: rangeOverWordings(contrasts),
    complete: sides.every(({ complete }) => complete),
  };
}

function readingOf(
  { delta, ci_low, ci_high, n, worst_case, wordings }: Uncorrected,
  p: number,
  worstP: number,
): Reading {
  const direction = directionOf({ value: delta, ci_low, ci_high, n, p });
  if (direction === 0) return "unclear";
  if (worst_case && directionOf({ ...worst_case, p: worstP }) !== direction) return "unanswered";
  if (wordings && disagreeOnSign(wordings)) return "depends on wording";
  return direction > 0 ? "better" : "worse";
}

/** Corrects the rows for their number, and reads each. */
export function withHolm<Row extends Uncorrected>(rows: readonly Row[]): (Row & Difference)[] {
  const adjusted = holm(rows.map(({ p }) => p));
  const atWorst = holm(rows.map(({ p, worst_case }) => Math.max(p, worst_case?.p ?? 0)));
  return rows.map((row, at) => {
    const p = adjusted[at] ?? 1;
    return { ...row, p_adjusted: p, result: readingOf(row, p, atWorst[at] ?? 1) };
  });
}
