/** The answer first: for each model, each method against its baseline, as a mean over tasks. */

import type { SummaryRow } from "../../analysis/comparisons.ts";
import { groupBy } from "../../analysis/group.ts";
import { counted, percent } from "../../analysis/numbers.ts";
import { BASELINE_SETTINGS, directWarnings, testedData, testedFields } from "../differences.ts";
import { withVariant } from "../figures/names.ts";
import { differenceFigures } from "../figures/row-chart.ts";
import { key, marked, number, withSettings } from "../layout.ts";
import { defineResult } from "../result.ts";
import type { Table } from "../table.ts";

const titleOf = ({ arm, baseline_arm }: SummaryRow): string => `${arm} minus ${baseline_arm}`;
const scopeOf = ({ tasks }: SummaryRow): string => (tasks.length > 1 ? counted(tasks.length, "task") : tasks.join());

const isZero = ({ accuracy, baseline_accuracy }: SummaryRow): boolean => accuracy + baseline_accuracy === 0;

function table(rows: readonly [SummaryRow, ...SummaryRow[]]): Table {
  return withSettings<SummaryRow>(titleOf(rows[0]), rows, [
    key("Model", (row) => marked(row.model, row)),
    key("On", scopeOf),
    BASELINE_SETTINGS,
    number("Items", ({ n }) => String(n)),
    number(`${rows[0].baseline_arm} %`, (row) => percent(row.baseline_accuracy)),
    number(`${rows[0].arm} %`, (row) => percent(row.accuracy)),
    ...testedFields((row: SummaryRow) => row),
  ]);
}

export const SUMMARY_RESULT = defineResult({
  name: "summary",
  title: "Summary",
  summary: "Each method minus its baseline, for each model. Where there are several tasks, each weighs the same.",
  hint: "Run a method and its baseline, as in `cotlab run --model M --task T --method direct,cot`.",
  lists: { summary_rows: ({ summary }) => summary },
  tables: ({ summary_rows: rows }) => groupBy(rows, titleOf).map(table),
  notes: (_, { series }) => directWarnings(series),
  figures: ({ summary_rows: rows }) =>
    differenceFigures({
      name: "summary",
      title: "Each method minus its baseline",
      caption: "Each row gives the baseline's accuracy and then the method's. Left of zero, the method does worse.",
      // Without a model, the rows of all models share one figure.
      rows: rows
        .toSorted((a, b) => Number(isZero(a)) - Number(isZero(b)))
        .map((row) => ({ ...row, name: row.model, model: "" })),
      panel: (row) => `${titleOf(row)} · ${scopeOf(row)}`,
      apart: ({ result }) => result === "not a sample",
      data(row) {
        const note = `${percent(row.baseline_accuracy)}% → ${percent(row.accuracy)}%`;
        return testedData(withVariant(row.name, row.variant), row, row.complete).map((datum) => ({ ...datum, note }));
      },
    }),
});
