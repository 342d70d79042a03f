/** Whether an effect on pooled draws is the same under each wording or example seed. */
import type { Contrast, Part } from "./contrasts.ts";
import { distinct } from "./group.ts";
import { type Series, seriesOf } from "./series.ts";
import type { Effect } from "./stats/estimates.ts";

export interface WordingRange {
  readonly low: number;
  readonly high: number;
}

/** Equal for the draws that are repeats of one prompt. */
function wordingOf({ condition: { pooled, settings } }: Series): string {
  return JSON.stringify(pooled.filter((name) => name !== "repeat").map((name) => settings[name]));
}

const wordingsOf = ({ series }: Part): string[] => distinct(series.draws?.map(wordingOf) ?? []);

/** A part that was not run under `wording` stands whole. */
function under(wording: string, { series, weight }: Part): Part {
  const draws = series.draws?.filter((draw) => wordingOf(draw) === wording) ?? [];
  const attempts = draws.flatMap((draw) => draw.attempts);
  return { series: draws.length > 0 ? seriesOf(series.condition, attempts, 0) : series, weight };
}

/** The lowest and the highest effect among the wordings; null without two of them. */
export function rangeOverWordings(
  contrasts: readonly Contrast[],
  effectOf: (contrasts: readonly Contrast[]) => Effect | null,
): WordingRange | null {
  const wordings = distinct(contrasts.flatMap((parts) => parts.map(wordingsOf).find(({ length }) => length > 1) ?? []));
  const values = wordings.flatMap(
    (wording) => effectOf(contrasts.map((parts) => parts.map((part) => under(wording, part))))?.value ?? [],
  );
  return values.length > 1 ? { low: Math.min(...values), high: Math.max(...values) } : null;
}
