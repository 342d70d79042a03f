import * as Plot from "@observablehq/plot";
import { type Axis, formatValue, scaleOf } from "./axis.ts";
import type { Chart, Panel } from "./figure.ts";
import { drawLegend, type SeriesStyle, seriesStyles } from "./legend.ts";
import type { Drawing } from "./plot.ts";
import { drawRows, minRowPanelWidth, rowFrame, valueColumn } from "./row-chart.ts";
import { colour } from "./theme.ts";

export interface Bar {
  readonly row: string;
  /** One for each series. */
  readonly parts: readonly number[];
  /** Written at the right. */
  readonly total: string;
}

const HALF_BAR = 7;

const sum = (values: readonly number[]): number => values.reduce((a, b) => a + b, 0);

/** Horizontal bars whose parts are stacked in the legend's order. */
export function barChart(panels: readonly Panel<Bar>[], axis: Axis, series: readonly string[]): Chart {
  const all = panels.flatMap(({ data }) => data);
  const styles = seriesStyles(series).map((style): SeriesStyle => ({ ...style, symbol: "square" }));
  const scale = scaleOf(
    axis,
    all.map(({ parts }) => sum(parts)),
  );
  const frame = rowFrame(
    axis,
    scale,
    all.map(({ row }) => row),
    all.map(({ total }) => total),
  );

  const drawPanel = (bars: readonly Bar[], width: number): Drawing =>
    drawRows(
      frame,
      bars.map(({ row }) => ({ label: row, slots: 1 })),
      width,
      (middles) => {
        const placed = bars.map((bar, at) => ({ ...bar, y: middles[at] ?? 0 }));
        const parts = styles.map((style, at) =>
          Plot.rect(
            placed.filter((bar) => bar.parts[at]),
            {
              x1: (bar) => sum(bar.parts.slice(0, at)),
              x2: (bar) => sum(bar.parts.slice(0, at + 1)),
              y1: ({ y }) => y - HALF_BAR,
              y2: ({ y }) => y + HALF_BAR,
              fill: style.colour,
              stroke: colour("paper"),
              strokeWidth: 0.75,
              title: (bar) => `${bar.row}, ${style.name}: ${formatValue(axis, bar.parts[at])}`,
            },
          ),
        );
        return [...parts, Plot.text(placed, { ...valueColumn(frame), y: "y", text: "total" })];
      },
    );
  return {
    minPanelWidth: minRowPanelWidth(frame) + 60,
    legend: (width) => drawLegend(styles, width),
    panels: panels.map((panel) => ({ title: panel.title, draw: (width) => drawPanel(panel.data, width) })),
  };
}
