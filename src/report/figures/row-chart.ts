import { distinct, groupBy } from "../../analysis/group.ts";
import { type Axis, channelOf, formatValue } from "./axis.ts";
import {
  estimateFields,
  extremes,
  formatEstimate,
  HAS_INTERVAL,
  hollowNote,
  type Plotted,
  pointLayer,
} from "./estimates.ts";
import { type Chart, faceted, gridFor, type Layer, MAX_PANEL_WIDTH, type Panel } from "./figure.ts";
import { LINE_HEIGHT, widest, wrap } from "./labels.ts";
import { seriesChannels } from "./series.ts";
import { colour } from "./theme.ts";

export interface RowDatum extends Plotted {
  readonly row: string;
  /** For a row of one datum: a second line under its label. Its interval is then written under its value. */
  readonly note?: string;
}

const ROW_PADDING = 8;
const LABEL_GAP = 8;
const MIN_PLOT_WIDTH = 112;

/**
 * What charts of labelled rows share: a label at the left, a horizontal axis and a text at the right, lined up across
 * panels. Each datum brings the fields of `rowFields` and a `text`. A row holds up to `slots` data, one under another.
 */
export function rowLayout(
  axis: Axis,
  panels: readonly Panel<Pick<RowDatum, "row" | "note"> & { readonly text: string }>[],
  values: readonly (number | null)[],
  slots = 1,
) {
  const all = panels.flatMap(({ data }) => data);
  const right = widest(all.map(({ text }) => text)) + LABEL_GAP;
  const names = distinct(all.map(({ row }) => row));
  const notes = all.flatMap(({ note }) => note ?? []);
  const fitting = gridFor(panels.length, widest([...names, ...notes]) + LABEL_GAP + MIN_PLOT_WIDTH + right);
  // An interval that is spelt out would otherwise leave the names too little room.
  const grid = notes.length > 0 ? { ...fitting, width: MAX_PANEL_WIDTH } : fitting;
  const room = Math.max(widest(notes), grid.width - right - MIN_PLOT_WIDTH - LABEL_GAP);
  const labels = new Map(names.map((name) => [name, wrap(name, room)]));
  const linesOf = (label: string): number => label.split("\n").length;
  const left = widest([...labels.values(), ...notes]) + LABEL_GAP;
  const length = grid.width - left - right;
  const x = channelOf(axis, values, Math.floor(length / 36), Math.min(grid.width, length + 2 * Math.min(left, right)));
  const y = { field: "position", type: "ordinal", axis: null } as const;
  const lines = Math.max(...[...labels.values()].map(linesOf)) + Math.min(1, notes.length);
  const step = Math.max(slots, lines) * LINE_HEIGHT + ROW_PADDING;
  const ruled = step > 2 * LINE_HEIGHT;
  /** Vega centres a text's first line, so one of several lines is moved up. */
  const text = (at: number, field: string, dy: string) =>
    ({
      mark: {
        type: "text",
        align: "right",
        x: at,
        dy: { expr: `${dy} - (length(split(datum.${field}, '\\n')) - 1) * ${LINE_HEIGHT / 2}` },
      },
      encoding: { text: { field } },
    }) as const;
  const label = text(left - LABEL_GAP, "label", "0");
  return {
    grid,
    x: { ...x, scale: { ...x.scale, range: [left, left + length] }, axis: { ...x.axis, grid: true, ticks: false } },
    rowFields: ({ row, note }: Pick<RowDatum, "row" | "note">, position: number, slot: number) => ({
      position,
      ...(slot === 0 && { row, label: [labels.get(row), note ?? []].flat().join("\n") }),
    }),
    frame: { width: grid.width, height: { step }, encoding: { y } },
    layers: [
      {
        transform: [{ filter: `${ruled} && isValid(datum.label) && datum.position > 0` }],
        mark: { type: "rule", x: 0, x2: grid.width, yOffset: -step / 2, color: colour("rule") },
      },
      {
        transform: [{ filter: "isValid(datum.label)" }],
        mark: label.mark,
        encoding: { ...label.encoding, description: { field: "row" } },
      },
      text(grid.width, "text", "(datum.dy || 0)"),
    ] satisfies Layer[],
  };
}

/** A point and its interval on each labelled row, with the value at the right. Series share a row, one under another. */
export function rowChart(panels: readonly Panel<RowDatum>[], axis: Axis, order: readonly string[] = []): Chart {
  const texts = panels.map(({ title, data }) => ({
    title,
    data: data.map((datum) => ({
      ...datum,
      text:
        datum.note === undefined ? formatValue(axis, datum.estimate.value) : formatEstimate(axis, datum.estimate, "\n"),
    })),
  }));
  const all = texts.flatMap(({ data }) => data);
  const rowsOf = (data: typeof all) => groupBy(data, ({ row }) => row);
  const slots = Math.max(...texts.flatMap(({ data }) => rowsOf(data).map(({ length }) => length)));
  const { grid, x, rowFields, frame, layers } = rowLayout(axis, texts, extremes(all), slots);
  const series = seriesChannels(all, order, grid);
  const placed = texts.map(({ title, data }) => ({
    title,
    data: rowsOf(data).flatMap((members, position) =>
      members
        .toSorted((a, b) => series.keyOf(a.series).localeCompare(series.keyOf(b.series)))
        .map((datum, slot) => ({
          ...rowFields(datum, position, slot),
          ...estimateFields(datum, [datum.row, datum.series].filter(Boolean).join(", "), axis),
          series: series.keyOf(datum.series),
          text: datum.text,
          dy: (slot - (members.length - 1) / 2) * LINE_HEIGHT,
        })),
    ),
  }));
  const points = pointLayer(series);
  const interval = {
    transform: [HAS_INTERVAL],
    mark: { type: "rule", strokeWidth: 1.6, yOffset: { expr: "datum.dy" } },
    encoding: { x: { ...x, field: "low" }, x2: { field: "high" }, stroke: series.color },
  } satisfies Layer;
  const layer = [...layers, interval, { ...points, encoding: { ...points.encoding, x: { ...x, field: "value" } } }];
  return { ...faceted(placed, grid.columns, grid.width, { ...frame, layer }, ["y"]), ...hollowNote(all) };
}
