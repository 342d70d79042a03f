/** Accuracy for each value of the column that a task names in `by`, such as a subject. */

import { alsoCorrected } from "../../analysis/corrections.ts";
import { compare, contrastsOf, type Difference, describeDifference, judgementsOf } from "../../analysis/differences.ts";
import { groupBy, naturalOrder } from "../../analysis/group.ts";
import { withInterval } from "../../analysis/numbers.ts";
import { type ConditionRef, groupsBy, rateOf, refOf } from "../../analysis/series.ts";
import type { Estimate } from "../../analysis/stats/estimates.ts";
import { testedFields } from "../differences.ts";
import { ACCURACY } from "../figures/axis.ts";
import { methodOf } from "../figures/names.ts";
import { rowFigures } from "../figures/row-chart.ts";
import { key, METHOD, number, perModel } from "../layout.ts";
import { leadingTo } from "../links.ts";
import { defineResult, type ReportedStudy } from "../result.ts";

export interface Breakdown extends ConditionRef {
  readonly by: string;
  /** The column's value, as text; empty for the items that have none. */
  readonly group: string;
  readonly accuracy: Estimate;
  /** Against the baseline on these items, corrected over the model's rows; null on the baseline's own. */
  readonly difference: Difference | null;
  readonly complete: boolean;
}

function breakdownOf(study: ReportedStudy): Breakdown[] {
  const { sets, baselines, corrections: known } = study;
  const parts = sets.flat().flatMap((whole) => {
    const { by } = whole.condition.taskTraits;
    if (by === undefined) return [];
    return groupsBy(whole, by).map(({ group, part: series }) => {
      const baseline = baselines.get(whole);
      return { by, group, series, found: baseline && compare({ series, baseline })[0] };
    });
  });
  const corrections = alsoCorrected(known, judgementsOf(parts.flatMap(({ found }) => found ?? [])));
  const rows = parts.flatMap(({ by, group, series, found }) => {
    const accuracy = rateOf(series);
    const difference = found
      ? leadingTo(describeDifference(found, corrections), contrastsOf(found.pairs), study)
      : null;
    return accuracy ? { ...refOf(series.condition), by, group, accuracy, difference, complete: series.complete } : [];
  });
  return groupBy(rows, ({ model, task }) => [model, task]).flatMap((own) =>
    own.sort((a, b) => naturalOrder(a.group, b.group)),
  );
}

const nameOfGroup = ({ group }: Breakdown): string => (group === "" ? "(none)" : group);

export const BREAKDOWN_RESULT = defineResult({
  name: "breakdown",
  title: "Breakdown",
  summary: "Accuracy, and the method minus its baseline, for each value of a column.",
  hint: "Name a column with `by` in a task file, and run that task.",
  lists: { breakdown: breakdownOf },
  tables: ({ breakdown }) =>
    groupBy(breakdown, ({ task, by }) => [task, by]).flatMap((rows) =>
      perModel<Breakdown>(`${rows[0].task} by ${rows[0].by}`, rows, [
        key(rows[0].by, nameOfGroup),
        METHOD,
        number("Items", ({ accuracy }) => String(accuracy.n)),
        number("Accuracy %", ({ accuracy }) => withInterval(accuracy)),
        ...testedFields<Breakdown>(({ difference }) => difference),
      ]),
    ),
  figures: ({ breakdown }) =>
    rowFigures({
      name: "breakdown",
      title: "Accuracy by group",
      rows: breakdown,
      panel: ({ task, by }) => `${task} by ${by}`,
      data: (row) => [{ row: nameOfGroup(row), series: methodOf(row), estimate: row.accuracy, complete: row.complete }],
      axis: ACCURACY,
    }),
});
