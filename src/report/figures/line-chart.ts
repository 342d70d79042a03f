import * as Plot from "@observablehq/plot";
import { type Axis, formatTick, formatValue, type Scale, scaleOf, tickOptions, ticksAcross, ticksOf } from "./axis.ts";
import { describeEstimate, dots, extremes, type Plotted, stylesOf, withInterval } from "./estimates.ts";
import { type Chart, drawText, type Panel } from "./figure.ts";
import { drawLegend, type SeriesStyle } from "./legend.ts";
import { type Drawing, draw, moved, stacked } from "./plot.ts";
import { widest } from "./text-layout.ts";
import { colour } from "./theme.ts";

export interface PointDatum extends Plotted {
  readonly x: number;
  /** Names the point in its tooltip, where the series does not. */
  readonly name?: string;
}

export interface LineOptions {
  readonly x: Axis;
  readonly y: Axis;
  readonly order?: readonly string[];
  /** For x that takes a few set values: ticks stand at those, and series step aside so that their intervals show. */
  readonly steps?: boolean;
}

/** With more steps than this, intervals are bands. */
const MAX_STEPS = 12;
const MAX_MARKERS = 20;
const DODGE = 5;

/** The upright label of the y axis, centred on a plot that is `height` high. */
export function uprightLabel(label: string, height: number): { readonly width: number; readonly svg: string } {
  const text = drawText(label, height, "axis");
  return { width: text.height + 2, svg: moved(`<g transform="rotate(-90)">${text.svg}</g>`, 0, height) };
}

function seriesMarks(
  points: readonly PointDatum[],
  style: SeriesStyle,
  { dx, dense }: { dx: number; dense: boolean },
  axes: LineOptions,
): Plot.Markish[] {
  const place = { x: "x", y: ({ estimate }: PointDatum) => estimate.value, dx };
  const interval = {
    x: "x",
    y1: ({ estimate }: PointDatum) => estimate.ci_low,
    y2: ({ estimate }: PointDatum) => estimate.ci_high,
    dx,
  };
  const title = ({ name, series, x, estimate }: PointDatum): string =>
    `${name ?? series} at ${formatValue(axes.x, x)}: ${describeEstimate(estimate, axes.y)}`;
  const every = dense ? Math.ceil(points.length / MAX_MARKERS) : 1;
  return [
    dense && points.length > 1
      ? Plot.areaY(withInterval(points), { ...interval, fill: style.colour, fillOpacity: 0.11 })
      : Plot.ruleX(withInterval(points), { ...interval, stroke: style.colour, strokeWidth: 1.3 }),
    points.length > 1 ? Plot.line(points, { ...place, stroke: style.colour, strokeWidth: 1.6 }) : null,
    ...dots(
      points.filter((_, at) => at % every === 0),
      style,
      { ...place, title },
    ),
  ];
}

/** Points with intervals over a numeric x. Those of one series are joined. */
export function lineChart(panels: readonly Panel<PointDatum>[], axes: LineOptions): Chart {
  const all = panels.flatMap(({ data }) => data);
  const { styles, keys } = stylesOf(all, axes.order);
  const xs = [...new Set(all.map(({ x }) => x))].sort((a, b) => a - b);
  const dense = axes.steps === true && xs.length > MAX_STEPS;
  const stepped = axes.steps === true && xs.length > 1 && !dense;
  const xScale: Scale = stepped ? { type: "linear", domain: [xs[0] ?? 0, xs.at(-1) ?? 0] } : scaleOf(axes.x, xs);
  const yScale = scaleOf(axes.y, extremes(all));
  const yTicks = ticksOf(axes.y, yScale, 6);
  const tickWidth = widest(yTicks.map((tick) => formatTick(axes.y, tick))) + 8;

  const drawPanel = (data: readonly PointDatum[], width: number): Drawing => {
    const height = width > 500 ? 280 : 210;
    const label = uprightLabel(axes.y.label, height - 12);
    const left = label.width + tickWidth;
    const xTicks = stepped ? xs : ticksAcross(axes.x, xScale, width - left - 40);
    const present = styles.filter(({ name }) => data.some(({ series }) => series === name));
    const dodge = stepped ? Math.min(DODGE, 20 / present.length) : 0;
    const plot = draw({
      width,
      height,
      marginTop: 10,
      marginBottom: 22,
      marginLeft: left,
      marginRight: 4,
      x: { ...xScale, axis: null, inset: 16 },
      y: { ...yScale, axis: null },
      marks: [
        Plot.ruleY(yTicks, { stroke: colour("rule") }),
        axes.y.unit === "number" ? null : Plot.ruleY([0], { stroke: colour("muted") }),
        Plot.axisX({ ...tickOptions(axes.x, xTicks), tickSize: 4, tickPadding: 4, color: colour("muted") }),
        Plot.axisY({ ...tickOptions(axes.y, yTicks), fill: colour("muted") }),
        ...present.flatMap((style, at) => {
          const points = data.filter(({ series }) => series === style.name).sort((a, b) => a.x - b.x);
          return seriesMarks(points, style, { dx: (at - (present.length - 1) / 2) * dodge, dense }, axes);
        }),
      ],
    });
    const under = drawText(axes.x.label, width - left, "axis");
    return stacked([
      { height, svg: label.svg + plot.svg },
      { ...under, svg: moved(under.svg, left, 0) },
    ]);
  };
  return {
    minPanelWidth: panels.length > 6 ? 215 : 300,
    legend: (width) => drawLegend(keys, width),
    panels: panels.map((panel) => ({ title: panel.title, draw: (width) => drawPanel(panel.data, width) })),
  };
}
