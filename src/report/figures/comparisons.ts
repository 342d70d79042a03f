import type { Cell, Difference, Report } from "../types.ts";
import { ACCURACY, type Axis } from "./axis.ts";
import { exactly, INTERVALS } from "./estimates.ts";
import { figuresOf } from "./facets.ts";
import type { Figure } from "./figure.ts";
import { methodOf } from "./names.ts";
import { type RowDatum, rowChart } from "./row-chart.ts";

const DIFFERENCE: Axis = { label: "Difference (points)", unit: "points" };

const UNCORRECTED = "Lines are 95% intervals, each by itself; the table corrects for the number of comparisons.";

/** More models than this under one method's name are hard to tell apart. */
const MAX_MODELS_IN_A_ROW = 4;

/** The difference on the answered items is drawn only where some item went unanswered. */
function differences(row: string, { delta, ci_low, ci_high, n, answered, complete }: Difference): RowDatum[] {
  return [
    { row, series: "all paired items", estimate: { value: delta, ci_low, ci_high, n }, complete },
    ...(answered && answered.n < n
      ? [{ row, series: "items that both sides answered", estimate: answered, complete }]
      : []),
  ];
}

export function accuracyFigures({ cells, comparisons }: Report): Figure[] {
  const models = new Set(cells.map(({ model }) => model)).size;
  const together = models > 1 && models <= MAX_MODELS_IN_A_ROW;
  const baselines = new Set(comparisons.map(({ baseline_condition }) => baseline_condition));
  const roles = together || baselines.size === 0 ? [] : ["baseline", "other methods"];
  const seriesOf = (cell: Cell): string =>
    together ? cell.model : (roles[baselines.has(cell.condition) ? 0 : 1] ?? "");
  return [
    ...figuresOf(
      { name: "accuracy", section: "accuracy", title: "Accuracy by task and method", caption: INTERVALS },
      {
        rows: cells.map((cell) => ({ ...cell, series: seriesOf(cell), model: together ? "" : cell.model })),
        panel: ({ task }) => task,
        data: ({ series, accuracy: value, ci_low, ci_high, n, complete, ...cell }) => [
          { row: methodOf(cell), series, estimate: { value, ci_low, ci_high, n }, complete },
        ],
        chart: (panels) => rowChart(panels, ACCURACY, roles),
      },
    ),
    ...figuresOf(
      {
        name: "difference",
        section: "accuracy",
        title: "Each method minus its baseline",
        caption: `Paired on the same items. Left of zero, the method does worse. ${UNCORRECTED}`,
      },
      {
        rows: comparisons,
        panel: ({ task, baseline }) => `${task} · against ${baseline}`,
        data: (comparison) => differences(methodOf(comparison), comparison),
        chart: (panels) => rowChart(panels, DIFFERENCE),
      },
    ),
  ];
}

export function modelFigures({ model_comparisons }: Report): Figure[] {
  const caption = `Paired on the same items, under the same method. ${UNCORRECTED}`;
  return figuresOf(
    { name: "models", section: "models", title: "One model minus another", caption },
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
  const mixed = published.some(({ measure }) => measure !== "accuracy");
  return figuresOf(
    { name: "published", section: "published", title: "This run beside the published figures", caption },
    {
      rows: published,
      panel: ({ task, measure, table }) =>
        `${task} · ${measure === "accuracy" ? "" : "attention share, "}Table ${table}`,
      data: (row) => [
        { row: methodOf(row), series: "this run", estimate: row.ours, complete: row.complete },
        { row: methodOf(row), ...exactly("published", row.published) },
      ],
      chart: (panels) => rowChart(panels, mixed ? { label: "Accuracy or share (%)", unit: "rate" } : ACCURACY),
    },
  );
}
