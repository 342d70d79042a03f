/** The papers' figures beside ours. */

import { distinct } from "../../analysis/group.ts";
import { counted, percent, points, withInterval } from "../../analysis/numbers.ts";
import { resultCell } from "../differences.ts";
import { ACCURACY } from "../figures/axis.ts";
import { exactly } from "../figures/estimates.ts";
import type { Figure } from "../figures/figure.ts";
import { methodOf } from "../figures/names.ts";
import { rowFigures } from "../figures/row-chart.ts";
import { type Field, key, METHOD, marked, minor, number, perModel, TASK, text } from "../layout.ts";
import { targetOf } from "../links.ts";
import type { Published } from "../published.ts";
import { type Replication, replicationsOf } from "../replication.ts";
import { defineResult, type ReportedStudy } from "../result.ts";

export function publishedOf(study: ReportedStudy): Published[] {
  const rows = study.papers.flatMap((paper) => paper.published(study).map((row) => ({ ...row, paper: paper.title })));
  return study.series.flatMap(({ condition }) => rows.filter((row) => row.condition === condition.id));
}

/** Each difference once, with the tasks that it is true of unless it is true of every row. */
function differences(rows: readonly Published[]): string[] {
  const all = distinct(rows.flatMap(({ differs }) => differs)).map((difference) => {
    const where = rows.filter(({ differs }) => differs.includes(difference));
    const tasks = distinct(where.map(({ task }) => task)).join(", ");
    return where.length === rows.length ? difference : `${difference} (${tasks})`;
  });
  return [`What differs from the paper: ${all.join("; ")}.`];
}

function figures(published: readonly Published[]): Figure[] {
  const mixed = published.some(({ measure }) => measure !== "accuracy");
  return rowFigures({
    name: "published",
    title: "This run beside the published figures",
    caption: "The papers give no intervals, and their settings differ as the table says.",
    rows: published,
    panel: ({ task, measure, table }) => `${task} · ${measure === "accuracy" ? "" : "attention share, "}Table ${table}`,
    data: (row) => [
      { row: methodOf(row), series: "this run", estimate: row.ours, complete: row.complete },
      { row: methodOf(row), ...exactly("published", row.published) },
    ],
    axis: mixed ? { label: "Accuracy or share (%)", unit: "rate" } : ACCURACY,
  });
}

const FIGURE_FIELDS: readonly Field<Published>[] = [
  TASK,
  METHOD,
  text(
    "Measure",
    ({ measure }) => measure.replace("_", " "),
    ({ measure }) => measure !== "accuracy",
  ),
  number("Table", ({ table }) => table),
  number("Published %", (row) => percent(row.published)),
  number("Ours %", ({ ours, condition }) => ({ text: withInterval(ours), condition })),
];

const REPLICATION_FIELDS: readonly Field<Replication>[] = [
  key("On", ({ tasks }) => (tasks.length > 1 ? counted(tasks.length, "task") : tasks.join())),
  key("Methods", (row) => marked(`${row.arm} - ${row.baseline}`, row)),
  minor(number("Items", ({ delta }) => String(delta.n))),
  number("Paper's, points", ({ published }) => points(published.value)),
  number("Ours, points", ({ delta }) => ({ text: withInterval(delta, points), ...targetOf(delta) })),
  minor(number("Ours minus theirs", ({ discrepancy }) => withInterval(discrepancy, points))),
  text("Result", ({ replication, delta }) => ({ ...resultCell(delta), text: replication })),
];

export const PUBLISHED_RESULT = defineResult({
  name: "published",
  title: "Against the papers",
  summary:
    "The paper's difference between two methods against ours, allowing for the sampling error of both, and then each " +
    'figure. "Replicated" needs a clear difference of our own, or no difference on either side at the paper\'s precision.',
  hint: "The papers give no figure for these models on these tasks.",
  lists: {
    published: publishedOf,
    replications: (study) => replicationsOf(study, publishedOf(study)),
  },
  tables: ({ published, replications }) => [
    ...perModel("Replication", replications, REPLICATION_FIELDS),
    ...perModel(({ paper }) => paper, published, FIGURE_FIELDS, differences),
  ],
  figures: ({ published }) => figures(published),
});
