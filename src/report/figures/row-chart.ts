import * as Plot from "@observablehq/plot";
import { type Axis, formatValue, type Scale, scaleOf, tickOptions, ticksAcross } from "./axis.ts";
import { describeEstimate, dots, extremes, type Plotted, stylesOf, withInterval } from "./estimates.ts";
import { grouped } from "./facets.ts";
import { type Chart, drawText, type Panel } from "./figure.ts";
import { drawLegend } from "./legend.ts";
import { type Drawing, draw, LINES, moved, stacked } from "./plot.ts";
import { LINE_HEIGHT, oneLine, widest, wrap } from "./text-layout.ts";
import { colour } from "./theme.ts";

export interface RowDatum extends Plotted {
  readonly row: string;
}

const ROW_PADDING = 8;
const LABEL_GAP = 10;
const TICK_HEIGHT = 20;
const MIN_PLOT_WIDTH = 110;

export interface RowFrame {
  readonly axis: Axis;
  readonly scale: Scale;
  /** What the longest row label and the longest value of the whole figure need, so that panels line up. */
  readonly labelWidth: number;
  readonly valueWidth: number;
}

export function rowFrame(axis: Axis, scale: Scale, labels: readonly string[], values: readonly string[]): RowFrame {
  return { axis, scale, labelWidth: widest(labels.map(oneLine)) + LABEL_GAP, valueWidth: widest(values) + LABEL_GAP };
}

export function minRowPanelWidth({ labelWidth, valueWidth }: RowFrame): number {
  return Math.min(labelWidth, 260) + MIN_PLOT_WIDTH + valueWidth;
}

/** Labelled rows over a horizontal axis. `marksAt` gets the middle of each row, which is `slots` lines high. */
export function drawRows(
  { axis, scale, labelWidth, valueWidth }: RowFrame,
  rows: readonly { readonly label: string; readonly slots: number }[],
  width: number,
  marksAt: (middles: readonly number[]) => Plot.Markish[],
): Drawing {
  const left = Math.min(labelWidth, Math.round(Math.min(width * 0.5, width - valueWidth - MIN_PLOT_WIDTH)));
  let bottom = 2;
  const placed = rows.map(({ label, slots }) => {
    const lines = wrap(label, left - LABEL_GAP);
    const top = bottom;
    bottom += Math.max(lines.length, slots) * LINE_HEIGHT + ROW_PADDING;
    return { label, lines, top, middle: (top + bottom) / 2 };
  });
  const ticks = ticksAcross(axis, scale, width - left - valueWidth);
  const plot = draw({
    width,
    height: bottom + TICK_HEIGHT,
    marginTop: 2,
    marginBottom: TICK_HEIGHT,
    marginLeft: left,
    marginRight: valueWidth,
    x: { ...scale, axis: null },
    y: { type: "identity", axis: null },
    marks: [
      rows.some(({ slots }) => slots > 1) ? Plot.ruleY(placed.slice(1), { y: "top", stroke: colour("rule") }) : null,
      Plot.ruleX(ticks, { stroke: colour("rule") }),
      Plot.ruleX([0], { stroke: colour("muted") }),
      Plot.axisX({ ...tickOptions(axis, ticks), fill: colour("muted") }),
      Plot.text(placed, {
        ...LINES,
        y: "middle",
        text: ({ lines }) => lines.join("\n"),
        title: "label",
        frameAnchor: "left",
        textAnchor: "end",
        dx: -LABEL_GAP,
      }),
      ...marksAt(placed.map(({ middle }) => middle)),
    ],
  });
  // The label is centred under the axis, as far as the panel's edge allows.
  const indent = Math.max(0, Math.min(left - valueWidth, width - widest([axis.label])));
  const label = drawText(axis.label, width - indent, "axis");
  return stacked([plot, { ...label, svg: moved(label.svg, indent, 0) }]);
}

export function valueColumn({ valueWidth }: RowFrame): Plot.TextOptions {
  return { frameAnchor: "right", textAnchor: "end", dx: valueWidth, fontVariant: "tabular-nums" };
}

/** A point and its interval on each labelled row, with the value at the right. Series share a row, one under another. */
export function rowChart(panels: readonly Panel<RowDatum>[], axis: Axis, order?: readonly string[]): Chart {
  const all = panels.flatMap(({ data }) => data);
  const { styles, keys } = stylesOf(all, order);
  const valueText = ({ estimate }: RowDatum): string => formatValue(axis, estimate.value);
  const frame = rowFrame(
    axis,
    scaleOf(axis, extremes(all)),
    all.map(({ row }) => row),
    all.map(valueText),
  );
  const title = ({ row, series, estimate }: RowDatum): string =>
    `${[row, series].filter(Boolean).join(", ")}: ${describeEstimate(estimate, axis)}`;
  const rank = ({ series }: RowDatum): number => styles.findIndex(({ name }) => name === series);

  const drawPanel = (data: readonly RowDatum[], width: number): Drawing => {
    const rows = [...grouped(data, ({ row }) => row)];
    const sizes = rows.map(([label, members]) => ({ label, slots: members.length }));
    return drawRows(frame, sizes, width, (middles) => {
      const placed = rows.flatMap(([, members], at) =>
        members
          .toSorted((a, b) => rank(a) - rank(b))
          .map((datum, slot) => ({
            ...datum,
            y: (middles[at] ?? 0) + (slot - (members.length - 1) / 2) * LINE_HEIGHT,
          })),
      );
      const series = styles.flatMap((style) => {
        const own = placed.filter((datum) => datum.series === style.name);
        return [
          Plot.ruleY(withInterval(own), {
            y: "y",
            x1: ({ estimate }) => estimate.ci_low,
            x2: ({ estimate }) => estimate.ci_high,
            stroke: style.colour,
            strokeWidth: 1.6,
          }),
          ...dots(own, style, { x: ({ estimate }) => estimate.value, y: "y", title }),
        ];
      });
      return [...series, Plot.text(placed, { ...valueColumn(frame), y: "y", text: valueText })];
    });
  };
  return {
    minPanelWidth: minRowPanelWidth(frame),
    legend: (width) => drawLegend(keys, width),
    panels: panels.map((panel) => ({ title: panel.title, draw: (width) => drawPanel(panel.data, width) })),
  };
}
