import { distinct, groupBy } from "../../analysis/group.ts";
import { type Axis, channelOf, DIFFERENCE, domainOf, formatValue } from "./axis.ts";
import {
  commonSize,
  estimateFields,
  extremes,
  formatEstimate,
  HAS_INTERVAL,
  hollowNote,
  INTERVALS,
  LINK,
  type Plotted,
  pointLayer,
  withSampleSize,
} from "./estimates.ts";
import { figuresBy } from "./facets.ts";
import { FULL_WIDTH, faceted, gridFor, type Layer, MAX_PANEL_WIDTH, type Panel, type Spec } from "./figure.ts";
import { LINE_HEIGHT, widest, wrap } from "./labels.ts";
import { seriesChannels } from "./series.ts";
import { colour } from "./theme.ts";

export interface RowDatum extends Plotted {
  readonly row: string;
  /** For a row of one datum: a second line under its label. Its interval is then written under its value. */
  readonly note?: string;
  /** On the HTML page, where its mark and its value lead. */
  readonly link?: string;
}

const ROW_PADDING = 8;
const LABEL_GAP = 8;
const MIN_LABEL_WIDTH = 80;
const MIN_PLOT_WIDTH = 112;

/**
 * What charts of labelled rows share: a label at the left, a horizontal axis and a text at the right, lined up across
 * panels. Each datum brings the fields of `rowFields` and a `text`. A row holds up to `slots` data, one under another.
 */
export function rowLayout(
  axis: Axis,
  panels: readonly Panel<Pick<RowDatum, "row" | "note"> & { readonly text: string }>[],
  values: readonly (number | null)[],
  room: number,
  slots = 1,
) {
  const all = panels.flatMap(({ data }) => data);
  const right = widest(all.map(({ text }) => text)) + LABEL_GAP;
  const names = distinct(all.map(({ row }) => row));
  const notes = all.flatMap(({ note }) => note ?? []);
  const fitting = gridFor(panels.length, widest([...names, ...notes]) + LABEL_GAP + MIN_PLOT_WIDTH + right, room);
  // An interval that is spelt out leaves the names little room, so such panels are wider where the page allows.
  const grid = notes.length > 0 && room >= FULL_WIDTH ? { ...fitting, width: MAX_PANEL_WIDTH } : fitting;
  const labelWidth = Math.max(widest(notes), MIN_LABEL_WIDTH, grid.width - right - MIN_PLOT_WIDTH - LABEL_GAP);
  const labels = new Map(names.map((name) => [name, wrap(name, labelWidth)]));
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
        href: LINK,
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

/** An estimate on other items than the panel's `n` gives its own number. */
function valueText({ estimate, note }: RowDatum, axis: Axis, n: number | undefined): string {
  const own = estimate.n > 0 && estimate.n !== n ? ` (n=${estimate.n})` : "";
  return note === undefined ? formatValue(axis, estimate.value) + own : formatEstimate(axis, estimate, `${own}\n`);
}

/** A panel of nothing but zeros, as from a model at the floor, says the least. */
function zerosLast(panels: readonly Panel<RowDatum>[]): Panel<RowDatum>[] {
  const isZero = ({ data }: Panel<RowDatum>): number => Number(data.every(({ estimate }) => estimate.value === 0));
  return panels.toSorted((a, b) => isZero(a) - isZero(b));
}

interface RowOptions {
  readonly axis: Axis;
  readonly order?: readonly string[];
}

/** A point and its interval on each labelled row, with the value at the right. Series share a row, one under another. */
export function rowChart(panels: readonly Panel<RowDatum>[], { axis, order = [] }: RowOptions, room: number): Spec {
  const texts = zerosLast(panels)
    .map(withSampleSize)
    .map(({ title, data }) => ({
      title,
      data: data.map((datum) => ({ ...datum, text: valueText(datum, axis, commonSize(data)) })),
    }));
  const all = texts.flatMap(({ data }) => data);
  const rowsOf = (data: typeof all) => groupBy(data, ({ row }) => row);
  const slots = Math.max(...texts.flatMap(({ data }) => rowsOf(data).map(({ length }) => length)));
  const { grid, x: shared, rowFields, frame, layers } = rowLayout(axis, texts, extremes(all), room, slots);
  // On a shared axis, one large difference would hide the others' intervals under their marks.
  const ownAxes = axis.unit === "points" && panels.length > 1;
  const x = ownAxes ? { ...shared, scale: { ...shared.scale, domain: undefined } } : shared;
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
          link: datum.link,
          extent: domainOf(axis, extremes(data)),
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
  // An unpainted line, which gives each panel's own axis its extent.
  const extent = {
    mark: { type: "rule", stroke: null },
    encoding: { x: { ...x, field: "extent[0]" }, x2: { field: "extent[1]" } },
  } satisfies Layer;
  const marks = { ...points, encoding: { ...points.encoding, x: { ...x, field: "value" } } };
  const layer = [...layers, ...(ownAxes ? [extent] : []), interval, marks];
  return {
    ...faceted(placed, grid.columns, grid.width, { ...frame, layer }, ownAxes ? ["x", "y"] : ["y"]),
    title: [ownAxes && "Each panel has its own axis.", hollowNote(all)].filter(Boolean).join(" "),
  };
}

export const rowFigures = figuresBy(rowChart, INTERVALS);

export const differenceFigures = figuresBy<RowDatum, object>(
  (panels, _, room) => rowChart(panels, { axis: DIFFERENCE }, room),
  "Lines are 95% intervals, each by itself; the table corrects for the number of comparisons.",
);
