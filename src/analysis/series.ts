import type { ConditionRef, Effect, Estimate } from "../report/types.ts";
import type { Attempt, Condition } from "../store/rows.ts";
import { rate, rateDifference } from "./stats/estimates.ts";
import { type Sample, sampleOf } from "./stats/sample.ts";

/** A condition with its attempts, in rising order of item. */
export interface Series {
  readonly condition: Condition;
  readonly attempts: readonly Attempt[];
  readonly planned: number;
  readonly complete: boolean;
  /** Under `--prompts`, the run of its first attempt: the methods of one run read one folder of templates. */
  readonly promptsRun?: string;
}

export function seriesOf(condition: Condition, attempts: readonly Attempt[], planned: number): Series {
  return {
    condition,
    attempts: attempts.toSorted((a, b) => a.item - b.item),
    planned: Math.max(planned, attempts.length),
    complete: attempts.length >= planned && attempts.every(({ outcome }) => outcome !== "error"),
  };
}

export function refOf({ id, model, task, method, variant }: Condition): ConditionRef {
  return { model, task, method, variant, condition: id };
}

/** Reads one number from an attempt, or null where it has none. */
export type Measure = (attempt: Attempt) => number | null;

export const correct = ({ outcome }: Attempt): number => (outcome === "correct" ? 1 : 0);

/** Whether the reply gave an answer that could be graded. On writing the endings decide that, and not the judge. */
export const answered = ({ outcome, details }: Attempt): boolean =>
  (outcome === "correct" || outcome === "wrong") && (details?.verdict_unreadable !== true || "endings" in details);

/** A true-or-false detail as 1 or 0. */
export function flag(name: string): Measure {
  return ({ details }) => (typeof details?.[name] === "boolean" ? Number(details[name]) : null);
}

/** The same series with only the attempts that pass. */
export function where(series: Series, keep: (attempt: Attempt) => boolean): Series {
  return { ...series, attempts: series.attempts.filter(keep) };
}

/** Each series on the items that all of them have, so that equal positions hold the same item. */
export function onCommonItems<T extends readonly Series[]>(all: readonly [...T]): { [K in keyof T]: Series };
export function onCommonItems(all: readonly Series[]): Series[] {
  const first = all[0]?.attempts ?? [];
  const aligned = ({ attempts }: Series): boolean =>
    attempts.length === first.length && attempts.every(({ item }, at) => item === first[at]?.item);
  if (all.every(aligned)) return [...all];
  const counts = new Map<number, number>();
  for (const { attempts } of all) for (const { item } of attempts) counts.set(item, (counts.get(item) ?? 0) + 1);
  return all.map((series) => where(series, ({ item }) => counts.get(item) === all.length));
}

export interface Part {
  readonly series: Series;
  readonly weight: number;
}

/** A weighted sum for each item that all parts have: a difference or a slope. */
export type Contrast = readonly Part[];

export const minus = (series: Series, baseline: Series): Contrast => [
  { series, weight: 1 },
  { series: baseline, weight: -1 },
];

/** An item is left out if any part has no value for it. */
export function contrastSample(
  contrast: Contrast,
  measure: (attempt: Attempt, weight: number) => number | null,
): Sample {
  const aligned = onCommonItems(contrast.map(({ series }) => series));
  return sampleOf(aligned[0]?.attempts ?? [], (_, at) => {
    let sum = 0;
    for (let part = 0; part < aligned.length; part++) {
      const attempt = aligned[part]?.attempts[at];
      const weight = contrast[part]?.weight ?? 0;
      const value = attempt ? measure(attempt, weight) : null;
      if (value === null) return null;
      sum += weight * value;
    }
    return sum;
  });
}

/** `measure`, on answered attempts only. */
export const ifAnswered =
  (measure: Measure): Measure =>
  (attempt) =>
    answered(attempt) ? measure(attempt) : null;

export function rateOf(series: Series, measure: Measure = correct): Estimate | null {
  return rate([sampleOf(series.attempts, measure)]);
}

export function differenceOf(series: Series, baseline: Series | undefined, measure: Measure = correct): Effect | null {
  return baseline ? rateDifference([contrastSample(minus(series, baseline), measure)]) : null;
}
