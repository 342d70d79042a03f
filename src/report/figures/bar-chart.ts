import { type Axis, formatValue } from "./axis.ts";
import { figuresBy } from "./facets.ts";
import { faceted, type Layer, type Panel } from "./figure.ts";
import { rowLayout } from "./row-chart.ts";
import { seriesChannels } from "./series.ts";
import { colour } from "./theme.ts";

export interface Bar {
  readonly row: string;
  /** One for each series. */
  readonly parts: readonly number[];
  /** Written at the right. */
  readonly total: string;
}

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

/** Horizontal bars whose parts are stacked in the order of `names`. */
export function barChart(
  panels: readonly Panel<Bar>[],
  { axis, names }: { axis: Axis; names: string[] },
  room: number,
) {
  const { grid, x, rowFields, frame, layers } = rowLayout(
    axis,
    panels.map(({ title, data }) => ({ title, data: data.map(({ row, total }) => ({ row, text: total })) })),
    panels.flatMap(({ data }) => data.map(({ parts }) => sum(parts))),
    room,
  );
  const { keyOf, color } = seriesChannels(
    names.map((series) => ({ series })),
    names,
    grid,
  );
  const placed = panels.map(({ title, data }) => ({
    title,
    data: data.flatMap(({ row, parts, total }, position) =>
      names.map((name, at) => ({
        ...rowFields({ row }, position, at),
        series: keyOf(name),
        text: at === 0 ? total : "",
        low: sum(parts.slice(0, at)),
        high: sum(parts.slice(0, at + 1)),
        tooltip: `${row}, ${name}: ${formatValue(axis, parts[at] ?? 0)}`,
      })),
    ),
  }));
  const bars = {
    transform: [{ filter: "datum.high > datum.low" }],
    mark: { type: "bar", size: 14, stroke: colour("paper"), strokeWidth: 0.75 },
    encoding: { x: { ...x, field: "low" }, x2: { field: "high" }, fill: color, description: { field: "tooltip" } },
  } satisfies Layer;
  return faceted(placed, grid.columns, grid.width, { ...frame, layer: [...layers, bars] }, ["y"]);
}

export const barFigures = figuresBy(barChart);
