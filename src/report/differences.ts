/** A paired difference as table columns and as points of a figure. */

import { type Difference, resultOf } from "../analysis/differences.ts";
import { interval, NONE, points, pValue } from "../analysis/numbers.ts";
import type { ConditionRef } from "../analysis/series.ts";
import { settingsBeyond, settingsText } from "../analysis/settings.ts";
import type { Axis } from "./figures/axis.ts";
import type { RowDatum } from "./figures/row-chart.ts";
import { type Field, number, text } from "./layout.ts";

const baselineOnly = (row: ConditionRef & Difference): string =>
  settingsText(settingsBeyond(row.baseline_settings, row.settings));

export const DIFFERENCE_FIELDS: readonly Field<ConditionRef & Difference>[] = [
  text("Baseline's own settings", baselineOnly, (row) => baselineOnly(row) !== ""),
  number("Items", ({ n }) => String(n)),
  number("Difference, points", (row) => ({
    text: `${points(row.delta)} ${interval(row, points)}`,
    condition: row.condition,
    baseline: row.baseline_condition,
  })),
  number("p", ({ p }) => pValue(p)),
  number("Holm p", ({ p_adjusted }) => pValue(p_adjusted)),
  text("Result", resultOf),
  number(
    "Both answered",
    ({ answered }) => (answered ? `${points(answered.value)} (${answered.n})` : NONE),
    ({ answered, n }) => answered?.n !== n,
  ),
];

export function differenceNotes(rows: readonly Difference[]): string[] {
  if (rows.length === 0) return [];
  const family = rows.length > 1 ? `, after Holm's correction for these ${rows.length} comparisons` : "";
  return [
    `A difference is paired on the same items, with its 95% interval. "Unclear" means that chance could explain it${family}.`,
    ...(rows.some(({ answered, n }) => answered?.n !== n)
      ? ['"Both answered" is the difference on the items, counted in brackets, where both sides gave an answer.']
      : []),
  ];
}

export const DIFFERENCE: Axis = { label: "Difference (points)", unit: "points" };

export const UNCORRECTED = "Lines are 95% intervals, each by itself; the table corrects for the number of comparisons.";

/** The difference on the answered items is drawn only where some item went unanswered. */
export function differenceData(row: string, { delta, ci_low, ci_high, n, answered, complete }: Difference): RowDatum[] {
  return [
    { row, series: "all paired items", estimate: { value: delta, ci_low, ci_high, n }, complete },
    ...(answered && answered.n < n
      ? [{ row, series: "items that both sides answered", estimate: answered, complete }]
      : []),
  ];
}
