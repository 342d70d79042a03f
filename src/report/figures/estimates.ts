import * as Plot from "@observablehq/plot";
import type { Estimate } from "../../analysis/stats/estimates.ts";
import { type Axis, formatValue } from "./axis.ts";
import { dotOptions, INCOMPLETE, type SeriesStyle, seriesStyles } from "./legend.ts";
import { colour } from "./theme.ts";

/** A value of one series, with its interval. */
export interface Plotted {
  readonly series: string;
  readonly estimate: Estimate;
  readonly complete: boolean;
  readonly reference?: boolean;
}

export const INTERVALS = "Lines are 95% intervals.";

/** A value to compare with, which has no interval and is drawn in grey. */
export function exactly(series: string, value: number): Plotted {
  return { series, estimate: { value, ci_low: null, ci_high: null, n: 0 }, complete: true, reference: true };
}

export function extremes(data: readonly Plotted[]): (number | null)[] {
  return data.flatMap(({ estimate }) => [estimate.value, estimate.ci_low, estimate.ci_high]);
}

export function withInterval<Datum extends Plotted>(data: readonly Datum[]): Datum[] {
  return data.filter(({ estimate }) => estimate.ci_low !== null && estimate.ci_high !== null);
}

export function describeEstimate({ value, ci_low, ci_high, n }: Estimate, axis: Axis): string {
  const interval =
    ci_low === null || ci_high === null ? "" : ` [${formatValue(axis, ci_low)}, ${formatValue(axis, ci_high)}]`;
  return `${formatValue(axis, value)}${interval}${n > 0 ? `, n = ${n}` : ""}`;
}

/** The series' styles, with those in `order` first, and the legend for them. A series without a name needs no key. */
export function stylesOf(
  data: readonly Plotted[],
  order: readonly string[] = [],
): { styles: SeriesStyle[]; keys: SeriesStyle[] } {
  const namesOf = (reference: boolean): Set<string> =>
    new Set(data.filter((datum) => (datum.reference ?? false) === reference).map(({ series }) => series));
  const present = namesOf(false);
  const styles = [
    ...seriesStyles([...order, ...present]).filter(({ name }) => present.has(name)),
    ...[...namesOf(true)].map((name): SeriesStyle => ({ name, colour: colour("faint"), symbol: "square" })),
  ];
  const incomplete = data.some(({ complete }) => !complete) ? [INCOMPLETE] : [];
  return { styles, keys: [...styles.filter(({ name }) => name !== ""), ...incomplete] };
}

export function dots(data: readonly Plotted[], style: SeriesStyle, options: Plot.DotOptions): Plot.Markish[] {
  return [true, false].map((complete) => {
    const some = data.filter((datum) => datum.complete === complete);
    return some.length > 0 ? Plot.dot(some, { ...dotOptions(style, !complete), ...options }) : null;
  });
}
