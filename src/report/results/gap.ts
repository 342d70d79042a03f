/** Mean accuracy over tasks and models, and its gap from the baseline. */

import { type Average, averagesOf } from "../../analysis/averages.ts";
import { distinct, groupBy } from "../../analysis/group.ts";
import { counted, fixed, points, pValue } from "../../analysis/numbers.ts";
import { testedData, testedFields } from "../differences.ts";
import { ACCURACY } from "../figures/axis.ts";
import type { Figure } from "../figures/figure.ts";
import { withVariant } from "../figures/names.ts";
import { differenceFigures, rowFigures } from "../figures/row-chart.ts";
import { ACCURACY_FIELD, key, METHOD, minor, number, orNone, perModel } from "../layout.ts";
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
      const groups = distinct(alike.map(({ group }) => group));
      return alike[0].model === null ? `Models${at > 0 ? ` for ${list(groups)}` : ""}: ${list(alike[0].models)}.` : "";
    }),
  ];
  return distinct(notes.filter(Boolean));
}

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
    ...rowFigures({
      name: "averages",
      title: "Mean accuracy",
      caption: "Tasks and models weigh the same.",
      rows: [...means, ...own].map((row) => ({ ...row, model: row.model ?? MEAN })),
      panel: (row) => groupOf(row) + (row.models.length > 1 ? ` · ${row.models.length} models` : ""),
      data: ({ arm, delta, accuracy, complete }) => [
        { row: arm, series: delta ? "other methods" : "baseline", estimate: accuracy, complete },
      ],
      axis: ACCURACY,
      order: ["baseline", "other methods"],
    }),
    ...differenceFigures({
      name: "gap",
      title: "The mean difference, by model",
      caption: "The method minus the baseline. Left of zero, the method does worse.",
      // One model's gap is a single number, which the table gives.
      rows: means.length === 0 ? [] : overall.map((row) => ({ ...row, name: row.model ?? MEAN, model: "" })),
      panel: ({ kind, group, variant, arm, baseline }) =>
        withVariant(`${arm} minus ${baseline} · ${kind === "all" ? "pattern" : group} tasks`, variant),
      data: ({ name, tasks, delta, complete }) =>
        testedData(`${name} (${counted(tasks.length, "task")})`, delta, complete),
    }),
  ];
}

export const GAP_RESULT = defineResult({
  name: "gap",
  title: "Averages",
  summary:
    "Means in which every task weighs the same, on the tasks and items that every compared method has. " +
    "The difference is the method minus the baseline, and the relative one is that divided by the method's accuracy.",
  hint: "Run the same methods on several tasks, or keep with --method the methods that share some tasks.",
  lists: { averages: (study, test) => averagesOf({ ...study, test }) },
  tables: ({ averages }) =>
    perModel<Average>(
      "Averages",
      averages,
      [
        key("Tasks", ({ group, kind, tasks }) => (kind === "task" ? group : `${group} (${tasks.length})`)),
        METHOD,
        ACCURACY_FIELD,
        ...testedFields<Average>(({ delta }) => delta),
        number("Relative %", ({ relative_delta }) => orNone(relative_delta, points)),
        minor(number("p", ({ delta }) => orNone(delta?.p, pValue))),
        minor(number("Output tokens", ({ output_tokens }) => orNone(output_tokens, fixed(0)))),
      ],
      coverage,
    ),
  figures,
});
