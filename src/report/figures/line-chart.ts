import { groupBy } from "../../analysis/group.ts";
import { type Axis, channelOf, formatValue } from "./axis.ts";
import {
  estimateFields,
  extremes,
  HAS_INTERVAL,
  hollowNote,
  INTERVALS,
  type Plotted,
  pointLayer,
  withSampleSize,
} from "./estimates.ts";
import { figuresBy } from "./facets.ts";
import { faceted, gridFor, type Layer, type Panel, type Spec } from "./figure.ts";
import { seriesChannels } from "./series.ts";

export interface PointDatum extends Plotted {
  readonly x: number;
  /** Names the point in its tooltip, where the series does not. */
  readonly name?: string;
}

export interface LineOptions {
  readonly x: Axis;
  readonly y: Axis;
  readonly order?: readonly string[];
  /** For x that takes a few set values: ticks stand at those, and series move aside so that their intervals show. */
  readonly steps?: boolean;
}

/** With more steps than this, intervals are bands, and only `MAX_MARKERS` points of a series are marked. */
const MAX_STEPS = 12;
const MAX_MARKERS = 20;
const Y_AXIS_WIDTH = 52;

/** Points with intervals over a numeric x. Those of one series are joined. */
export function lineChart(panels: readonly Panel<PointDatum>[], axes: LineOptions, room: number): Spec {
  const all = panels.flatMap(({ data }) => data);
  const grid = gridFor(panels.length, panels.length > 6 ? 215 : 300, room);
  const [width, height] = [grid.width - Y_AXIS_WIDTH, grid.columns === 1 ? 220 : 180];
  const series = seriesChannels(all, axes.order ?? [], grid);
  const xs = [...new Set(all.map(({ x }) => x))].sort((a, b) => a - b);
  const dense = axes.steps === true && xs.length > MAX_STEPS;
  const stepped = axes.steps === true && xs.length > 1 && !dense;
  const placed = panels.map(withSampleSize).map(({ title, data }) => ({
    title,
    data: groupBy(data, (datum) => datum.series).flatMap((points, at, lines) =>
      points
        .toSorted((a, b) => a.x - b.x)
        .map((point, index) => ({
          ...estimateFields(point, `${point.name ?? point.series} at ${formatValue(axes.x, point.x)}`, axes.y),
          series: series.keyOf(point.series),
          x: point.x,
          dx: stepped ? (at - (lines.length - 1) / 2) * Math.min(5, 20 / lines.length) : 0,
          banded: dense && points.length > 1,
          marked: !dense || index % Math.ceil(points.length / MAX_MARKERS) === 0,
        })),
    ),
  }));
  const across = channelOf(axes.x, xs, Math.floor(width / 50), width);
  const x = {
    ...across,
    field: "x",
    scale: {
      ...across.scale,
      range: [14, width - 14],
      ...(stepped && { domain: [xs[0] ?? 0, xs.at(-1) ?? 0], nice: false }),
    },
    axis: { ...across.axis, ...(stepped && { values: xs }) },
  };
  const up = channelOf(axes.y, extremes(all), 5, height);
  const y = { ...up, field: "value", axis: { ...up.axis, grid: true, ticks: false } };
  const limits = { y: { ...y, field: "low" }, y2: { field: "high" } };
  const xOffset = { expr: "datum.dx" };
  const bands = {
    transform: [HAS_INTERVAL, { filter: "datum.banded" }],
    mark: { type: "area", fillOpacity: 0.11 },
    encoding: { ...limits, fill: series.color },
  } satisfies Layer;
  const layer = [
    ...(dense ? [bands] : []),
    {
      transform: [HAS_INTERVAL, { filter: "!datum.banded" }],
      mark: { type: "rule", strokeWidth: 1.3, xOffset },
      encoding: { ...limits, stroke: series.color },
    },
    { mark: { type: "line", strokeWidth: 1.6, xOffset }, encoding: { stroke: series.color } },
    { transform: [{ filter: "datum.marked" }], ...pointLayer(series) },
  ] satisfies Layer[];
  return {
    ...faceted(placed, grid.columns, width, { width, height, encoding: { x, y }, layer }),
    title: hollowNote(all),
  };
}

export const lineFigures = figuresBy(lineChart, INTERVALS);
