import type { Average, Difference, Report } from "../types.ts";
import type { Axis } from "./axis.ts";
import { exactly } from "./estimates.ts";
import { figuresOf, methodOf, panelsOf, withVariant } from "./facets.ts";
import type { About, Figure } from "./figure.ts";
import { type RowDatum, rowChart } from "./row-chart.ts";

export const ACCURACY: Axis = { label: "Accuracy (%)", unit: "rate" };
export const INTERVALS = "Lines are 95% intervals.";
const DIFFERENCE: Axis = { label: "Difference (points)", unit: "points" };

/** More models than this under one method's name are hard to tell apart. */
const MAX_MODELS_IN_A_ROW = 4;

function meanTitle({ kind, group, tasks, variant }: Average): string {
  const name = kind === "task" ? group : `${kind === "all" ? "pattern" : group}: mean of ${tasks.length} tasks`;
  return withVariant(name, variant);
}

export function accuracyFigures({ cells, comparisons, averages }: Report): Figure[] {
  const about: About = {
    name: "accuracy",
    section: "accuracy",
    title: "Accuracy by task and method",
    caption: INTERVALS,
  };
  const models = new Set(cells.map(({ model }) => model));
  const baselines = new Set(comparisons.map(({ baseline_condition }) => baseline_condition));
  const together = models.size > 1 && models.size <= MAX_MODELS_IN_A_ROW;
  const data = (cell: Report["cells"][number]): RowDatum[] => {
    const role = baselines.size === 0 ? "" : baselines.has(cell.condition) ? "baseline" : "other methods";
    const estimate = { value: cell.accuracy, ci_low: cell.ci_low, ci_high: cell.ci_high, n: cell.n };
    return [{ row: methodOf(cell), series: together ? cell.model : role, estimate, complete: cell.complete }];
  };
  if (together)
    return [
      {
        ...about,
        model: null,
        chart: rowChart(
          panelsOf(cells, ({ task }) => task, data),
          ACCURACY,
        ),
      },
    ];

  const order = ["baseline", "other methods"];
  const means = averages
    .filter(({ model }) => model === null)
    .map((mean) => ({
      ...mean,
      model: `Mean over ${models.size === mean.models.length ? "all " : ""}${mean.models.length} models`,
    }));
  return [
    ...figuresOf(about, {
      rows: means,
      panel: meanTitle,
      data: ({ method, delta, accuracy, complete }) => [
        { row: method, series: delta ? "other methods" : "baseline", estimate: accuracy, complete },
      ],
      chart: (panels) => rowChart(panels, ACCURACY, order),
    }),
    ...figuresOf(about, {
      rows: cells,
      panel: ({ task }) => task,
      data,
      chart: (panels) => rowChart(panels, ACCURACY, baselines.size === 0 ? [] : order),
    }),
  ];
}

const ALL_ITEMS = "all paired items";
const ANSWERED = "items that both sides answered";

/** The difference on the answered items is drawn only where some item went unanswered. */
function differences(row: string, { delta, ci_low, ci_high, n, answered, complete }: Difference): RowDatum[] {
  return [
    { row, series: ALL_ITEMS, estimate: { value: delta, ci_low, ci_high, n }, complete },
    ...(answered && answered.n < n ? [{ row, series: ANSWERED, estimate: answered, complete }] : []),
  ];
}

export function gapFigures({ comparisons, averages }: Report): Figure[] {
  const caption = `Each method's accuracy minus its baseline's, in percentage points, on the same items. Left of zero, the method does worse. ${INTERVALS}`;
  const overall = averages.filter(
    ({ model, kind, delta }) => model !== null && delta && (kind === "all" || kind === "family"),
  );
  const byModel = panelsOf(
    overall,
    (mean) => `${mean.method} − ${mean.baseline} · ${meanTitle(mean)}`,
    ({ model, delta, complete }) => (model && delta ? [{ row: model, series: "", estimate: delta, complete }] : []),
  );
  const across: About = { name: "gap-by-model", section: "gap", title: "The mean difference, by model", caption };
  return [
    ...figuresOf(
      { name: "gap", section: "gap", title: "Each method against its baseline", caption },
      {
        rows: comparisons,
        panel: ({ task, baseline }) => `${task} · against ${baseline}`,
        data: (comparison) => differences(methodOf(comparison), comparison),
        chart: (panels) => rowChart(panels, DIFFERENCE),
      },
    ),
    ...(new Set(overall.map(({ model }) => model)).size > 1
      ? [{ ...across, model: null, chart: rowChart(byModel, DIFFERENCE) }]
      : []),
  ];
}

export function modelFigures({ model_comparisons }: Report): Figure[] {
  const caption = `One model's accuracy minus another's, in percentage points, under the same method on the same items. ${INTERVALS}`;
  return figuresOf(
    { name: "models", section: "models", title: "Model against model", caption },
    {
      rows: model_comparisons.map((row) => ({ ...row, model: `${row.model} − ${row.baseline_model}` })),
      panel: ({ task }) => task,
      data: (comparison) => differences(methodOf(comparison), comparison),
      chart: (panels) => rowChart(panels, DIFFERENCE),
    },
  );
}

export function publishedFigures({ published }: Report): Figure[] {
  const caption = `${INTERVALS} The papers give none, and their settings differ as the table says.`;
  return figuresOf(
    { name: "published", section: "published", title: "This run beside the published figures", caption },
    {
      rows: published,
      panel: ({ task, measure, table }) => `${task} · ${measure === "accuracy" ? "" : "attention share, "}${table}`,
      data: (row) => [
        { row: methodOf(row), series: "this run", estimate: row.ours, complete: row.complete },
        { row: methodOf(row), series: "published", estimate: exactly(row.published), complete: true },
      ],
      chart: (panels) =>
        rowChart(
          panels,
          published.every(({ measure }) => measure === "accuracy")
            ? ACCURACY
            : { label: "Accuracy or share (%)", unit: "rate" },
        ),
    },
  );
}
