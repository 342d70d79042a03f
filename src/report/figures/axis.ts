import { fixed, percent, points } from "../../analysis/numbers.ts";
import { wrap } from "./labels.ts";

export interface Axis {
  readonly label: string;
  /** `rate` and `points` are fractions, shown in percent and as a signed difference in percentage points. */
  readonly unit: "rate" | "points" | "count" | "number";
  readonly log?: boolean;
}

export const ACCURACY: Axis = { label: "Accuracy (%)", unit: "rate" };
export const DIFFERENCE: Axis = { label: "Difference (points)", unit: "points" };
export const DISTANCE: Axis = { label: "Distance (tokens)", unit: "count" };

/** The tables' own formatters, so that a figure and a table never differ in the last digit. */
export const WORDINGS = { rate: percent, points, count: fixed(0), number: fixed(2) };

export const formatValue = ({ unit }: Axis, value: number): string => WORDINGS[unit](value).replace("-", "−");

/** Vega expressions. */
const TICK_LABELS: Readonly<Record<Axis["unit"], string>> = {
  rate: "format(100 * datum.value, '~f')",
  points: "format(100 * datum.value, datum.value ? '+~f' : 'd')",
  count: "format(datum.value, datum.value < 1e4 ? ',~f' : '~s')",
  number: "format(datum.value, ',~f')",
};

/** The range of `values`. Only a `number` or a log scale may leave out zero. */
export function domainOf({ unit, log }: Axis, values: readonly (number | null)[]): [number, number] {
  const known = values.filter((value): value is number => Number.isFinite(value));
  if (unit !== "number" && !log) known.push(0);
  const low = known.reduce((a, b) => Math.min(a, b), known[0] ?? 1);
  const high = known.reduce((a, b) => Math.max(a, b), low);
  if (log) return [low / 1.6, high * 1.6];
  if (high - low > 1e-9) return [low, high];
  if (unit === "points") return [-0.05, 0.05];
  return unit === "number" ? [low - 1, high + 1] : [0, 1];
}

/** A Vega-Lite channel for `axis`, on one scale for all panels. Its title may be `titleWidth` pixels long. */
export function channelOf(axis: Axis, values: readonly (number | null)[], tickCount: number, titleWidth: number) {
  return {
    type: "quantitative",
    scale: { type: axis.log ? "log" : "linear", domain: domainOf(axis, values), nice: !axis.log },
    axis: {
      title: wrap(axis.label, titleWidth),
      tickCount,
      labelOverlap: axis.log ? "greedy" : "parity",
      // Vega leaves the label of a log scale's minor tick empty.
      labelExpr: `datum.label && ${TICK_LABELS[axis.unit]}`,
      ...(axis.unit === "count" && { tickMinStep: 1 }),
    },
  } as const;
}
