/** The answer first: for each model, each method against its baseline, as a mean over tasks. */

import { type Difference, pairedDifference, withHolm } from "../../analysis/differences.ts";
import { groupBy } from "../../analysis/group.ts";
import { counted, percent } from "../../analysis/numbers.ts";
import { newestOf, type Pairing, withBaselines } from "../../analysis/pairing.ts";
import {
  armKey,
  armOf,
  commonSettings,
  isDiagnostic,
  runKey,
  settingsBeyond,
  settingsText,
  type Varied,
  variedBy,
  variedOverTasks,
} from "../../analysis/settings.ts";
import {
  BASELINE_SETTINGS,
  DELTA,
  DIFFERENCE,
  RESULT,
  resultNotes,
  thinkingWarnings,
  UNCORRECTED,
} from "../differences.ts";
import { figuresOf } from "../figures/facets.ts";
import { withVariant } from "../figures/names.ts";
import { rowChart } from "../figures/row-chart.ts";
import { incompleteNote, key, marked, number, tableOf } from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";
import type { Table } from "../table.ts";

export interface SummaryRow extends Varied, Difference {
  readonly model: string;
  readonly tasks: readonly string[];
  readonly method: string;
  readonly arm: string;
  readonly baseline: string;
  readonly baseline_arm: string;
  /** Present where the row is of one task. */
  readonly condition?: number;
}

/** A row of one task is also among the comparisons, which are corrected for more. It must not read differently here. */
function asCompared(row: SummaryRow, comparisons: ReportedStudy["comparisons"]): SummaryRow {
  const same = comparisons.find(({ condition }) => condition === row.condition);
  return same ? { ...row, p_adjusted: same.p_adjusted, result: same.result } : row;
}

function summaryOf(study: ReportedStudy): SummaryRow[] {
  const all = withBaselines(newestOf(study.sets), study.baseline).filter(
    ({ series: { condition } }) => study.averaged(condition) && (!isDiagnostic(condition) || condition.arm !== null),
  );
  const atDefaultShots = ({ series }: Pairing): boolean =>
    !("shots" in series.condition.settings) || series.condition.arm !== null;
  // Other numbers of demonstrations have a section of their own, and are here only for a model that has nothing else.
  const pairs = groupBy(all, ({ series }) => series.condition.model).flatMap((own) =>
    own.some(atDefaultShots) ? own.filter(atDefaultShots) : own,
  );
  const alike = groupBy(pairs, ({ series: { condition }, baseline }) => [
    [condition.model, condition.family, runKey(condition), armKey(condition)],
    [runKey(baseline.condition), armKey(baseline.condition)],
  ]);
  return withHolm(
    alike.flatMap((all) => {
      // One task may have been marked by two judges, and counts once.
      const own = groupBy(all, ({ series }) => series.condition.task).map(([first]) => first);
      const [{ condition }, baseline] = [all[0].series, all[0].baseline.condition];
      const found = pairedDifference(...own);
      if (!found) return [];
      return {
        model: condition.model,
        tasks: own.map(({ series }) => series.condition.task),
        ...{
          method: condition.method,
          arm: armOf(condition),
          baseline: baseline.method,
          baseline_arm: armOf(baseline),
        },
        ...(own.length > 1 ? variedOverTasks(condition) : { ...variedBy(condition), condition: condition.id }),
        ...found,
        baseline_settings: variedOverTasks(baseline).settings,
      };
    }),
  ).map((row) => asCompared(row, study.comparisons));
}

const comparisonOf = ({ arm, baseline_arm }: SummaryRow): string => `${arm} minus ${baseline_arm}`;
const scopeOf = ({ tasks }: SummaryRow): string => (tasks.length > 1 ? counted(tasks.length, "task") : tasks.join());

function table(rows: readonly [SummaryRow, ...SummaryRow[]]): Table {
  const common = commonSettings(rows);
  return tableOf<SummaryRow>(withVariant(comparisonOf(rows[0]), settingsText(common)), rows, [
    key("Model", (row) => marked(withVariant(row.model, settingsText(settingsBeyond(row.settings, common))), row)),
    key("On", scopeOf),
    BASELINE_SETTINGS,
    number("Items", ({ n }) => String(n)),
    number(`${rows[0].baseline_arm} %`, (row) => percent(row.baseline_accuracy)),
    number(`${rows[0].arm} %`, (row) => percent(row.accuracy)),
    DELTA,
    RESULT,
  ]);
}

const LEGEND = {
  better: "clearly better than the baseline",
  worse: "clearly worse than the baseline",
  other: "no clear difference",
};

export const SUMMARY_RESULT = defineResult({
  name: "summary",
  title: "Summary",
  summary: "Each method minus its baseline, for each model. Where there are several tasks, each weighs the same.",
  hint: "Run a method and its baseline, as in `cotlab run --model M --task T --method direct,cot`.",
  lists: { summary_rows: summaryOf },
  tables: ({ summary_rows: rows }, study) => ({
    tables: groupBy(rows, comparisonOf).map(table),
    notes: [...thinkingWarnings(study.series), ...resultNotes(rows), ...incompleteNote(rows)],
  }),
  figures: ({ summary_rows: rows }) =>
    figuresOf(
      {
        name: "summary",
        title: "Each method minus its baseline",
        caption: `Each row gives the baseline's accuracy and then the method's. Left of zero, the method does worse. ${UNCORRECTED}`,
      },
      {
        // Without a model, the rows of all models share one figure.
        rows: rows.map((row) => ({ ...row, name: row.model, model: "" })),
        panel: (row) => `${comparisonOf(row)} · ${scopeOf(row)}`,
        data: ({ name, variant, accuracy, baseline_accuracy, delta, ci_low, ci_high, n, complete, result }) => [
          {
            row: withVariant(name, variant),
            note: `${percent(baseline_accuracy)}% → ${percent(accuracy)}%`,
            series: result === "better" || result === "worse" ? LEGEND[result] : LEGEND.other,
            estimate: { value: delta, ci_low, ci_high, n },
            complete,
          },
        ],
        chart: (panels) => rowChart(panels, DIFFERENCE, Object.values(LEGEND)),
      },
    ),
});
