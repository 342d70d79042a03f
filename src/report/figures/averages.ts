import { counted } from "../../analysis/numbers.ts";
import { scaled } from "../../analysis/stats/estimates.ts";
import type { Average, Report } from "../types.ts";
import { ACCURACY, type Axis } from "./axis.ts";
import { INTERVALS } from "./estimates.ts";
import { figuresOf } from "./facets.ts";
import type { Figure } from "./figure.ts";
import { lineChart } from "./line-chart.ts";
import { subjectOf, withVariant } from "./names.ts";
import { rowChart } from "./row-chart.ts";

const GAP: Axis = { label: "Gap (points)", unit: "points" };
const MEAN = "mean over models";

function groupOf({ kind, group, tasks, variant }: Omit<Average, "model">): string {
  const size = tasks.length === 1 ? tasks[0] : `${tasks.length} tasks`;
  return withVariant(kind === "task" ? group : `${kind === "all" ? "pattern" : group}: ${size}`, variant);
}

export function averageFigures({ averages }: Report): Figure[] {
  // Over models, a group of one task repeats that task's own row.
  const means = averages.filter(({ model, kind, tasks }) => model === null && (kind === "task" || tasks.length > 1));
  const own = averages.filter(({ model }) => model !== null);
  const overall = [...own, ...means].filter(({ kind }) => kind === "all" || kind === "family");
  return [
    ...figuresOf(
      {
        name: "averages",
        section: "gap",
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
        section: "gap",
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
        chart: (panels) => rowChart(panels, GAP),
      },
    ),
  ];
}

export function shotsFigures({ shots }: Report): Figure[] {
  const caption = `On the items that every point has. Above zero, the method does worse. ${INTERVALS}`;
  return figuresOf(
    { name: "shots", section: "shots", title: "The gap by number of demonstrations", caption },
    {
      rows: shots,
      panel: subjectOf,
      data: ({ method, baseline, points, complete }) =>
        points.map((point) => ({ series: `${baseline} − ${method}`, x: point.shots, estimate: point.gap, complete })),
      chart: (panels) => lineChart(panels, { x: { label: "Demonstrations", unit: "count" }, y: GAP, steps: true }),
    },
  );
}
