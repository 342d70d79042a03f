/** Mean accuracy over tasks and models, and its gap from the baseline. */

import { type Average, averagesOf } from "../../analysis/averages.ts";
import { groupBy } from "../../analysis/group.ts";
import { counted, fixed, points, pValue, withInterval } from "../../analysis/numbers.ts";
import { scaled } from "../../analysis/stats/estimates.ts";
import { ACCURACY, type Axis } from "../figures/axis.ts";
import { INTERVALS } from "../figures/estimates.ts";
import { figuresOf } from "../figures/facets.ts";
import type { Figure } from "../figures/figure.ts";
import { withVariant } from "../figures/names.ts";
import { rowChart } from "../figures/row-chart.ts";
import { incompleteNote, key, METHOD, number, orNone, perModel } from "../layout.ts";
import { defineResult } from "../result.ts";

function coverage(rows: readonly Average[]): string[] {
  const list = (names: readonly string[]): string => names.join(", ");
  const spanning = rows.filter(({ kind }) => kind !== "task");
  const notes = [
    ...spanning.map(({ group, tasks }) => `${group}: ${list(tasks)}.`),
    ...spanning.map(({ left_out }) =>
      left_out.length > 0 ? `Left out, since not every method has it: ${list(left_out)}. Narrow with --method.` : "",
    ),
    ...groupBy(rows, ({ model, models }) => model ?? models).map((alike, at) => {
      const groups = [...new Set(alike.map(({ group }) => group))];
      return alike[0].model === null ? `Models${at > 0 ? ` for ${list(groups)}` : ""}: ${list(alike[0].models)}.` : "";
    }),
  ];
  return [...new Set(notes.filter(Boolean))];
}

export const GAP_AXIS: Axis = { label: "Gap (points)", unit: "points" };

const MEAN = "mean over models";

function groupOf({ kind, group, tasks, variant }: Omit<Average, "model">): string {
  const size = tasks.length === 1 ? tasks[0] : `${tasks.length} tasks`;
  return withVariant(kind === "task" ? group : `${kind === "all" ? "pattern" : group}: ${size}`, variant);
}

function figures({ averages }: { averages: Average[] }): Figure[] {
  // Over models, a group of one task repeats that task's own row.
  const means = averages.filter(({ model, kind, tasks }) => model === null && (kind === "task" || tasks.length > 1));
  const own = averages.filter(({ model }) => model !== null);
  const overall = [...own, ...means].filter(({ kind }) => kind === "all" || kind === "family");
  return [
    ...figuresOf(
      {
        name: "averages",

        title: "Mean accuracy",
        caption: `Tasks and models weigh the same. ${INTERVALS}`,
      },
      {
        rows: [...means, ...own].map((row) => ({ ...row, model: row.model ?? MEAN })),
        panel: (row) => groupOf(row) + (row.models.length > 1 ? ` · ${row.models.length} models` : ""),
        data: ({ method, delta, accuracy, complete }) => [
          { row: method, series: delta ? "other methods" : "baseline", estimate: accuracy, complete },
        ],
        chart: (panels) => rowChart(panels, ACCURACY, ["baseline", "other methods"]),
      },
    ),
    ...figuresOf(
      {
        name: "gap",

        title: "The gap, by model",
        caption: `The baseline minus the method. Right of zero, the method does worse. ${INTERVALS}`,
      },
      {
        // One model's gap is a single number, which the table gives.
        rows: means.length === 0 ? [] : overall.map((row) => ({ ...row, name: row.model ?? MEAN, model: "" })),
        panel: ({ kind, group, variant }) => withVariant(`${kind === "all" ? "pattern" : group} tasks`, variant),
        data: ({ name, tasks, method, baseline, delta, complete }) =>
          delta
            ? [
                {
                  row: `${name} (${counted(tasks.length, "task")})`,
                  series: `${baseline} − ${method}`,
                  estimate: scaled(delta, -1),
                  complete,
                },
              ]
            : [],
        chart: (panels) => rowChart(panels, GAP_AXIS),
      },
    ),
  ];
}

export const GAP_RESULT = defineResult({
  name: "gap",
  title: "Averages and the gap",
  summary:
    "Means in which every task weighs the same, on the tasks and items that every compared method has. " +
    "The gap is the baseline minus the method, and the relative gap is that divided by the method.",
  hint: "Run `cotlab reproduce curse-main`, or keep with --method the methods that share some tasks.",
  lists: { averages: averagesOf },
  tables: ({ averages }) => ({
    tables: perModel<Average>(
      "Averages",
      averages,
      [
        key("Tasks", ({ group, kind, tasks }) => (kind === "task" ? group : `${group} (${tasks.length})`)),
        METHOD,
        number("Accuracy %", ({ accuracy }) => withInterval(accuracy)),
        number("Gap, points", ({ delta }) => withInterval(delta && scaled(delta, -1), points)),
        number("Relative gap %", ({ relative_gap }) => orNone(relative_gap, points)),
        number("p", ({ delta }) => orNone(delta?.p, pValue)),
        number("Output tokens", ({ output_tokens }) => orNone(output_tokens, fixed(0))),
      ],
      coverage,
    ),
    notes: incompleteNote(averages),
  }),
  figures,
});
