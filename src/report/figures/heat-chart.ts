import * as Plot from "@observablehq/plot";
import { type Axis, type Scale, scaleOf, tickOptions, ticksAcross, ticksOf } from "./axis.ts";
import { type Chart, drawText, type Panel } from "./figure.ts";
import { uprightLabel } from "./line-chart.ts";
import { type Drawing, draw, moved, stacked } from "./plot.ts";
import { colour } from "./theme.ts";

/** Values by layer, then head. */
export interface HeadMap {
  readonly layers: number;
  readonly heads: number;
  readonly values: readonly number[];
}

const SHADES = 20;
const LAYER: Axis = { label: "Layer", unit: "count" };
const HEAD: Axis = { label: "Head", unit: "count" };

/** Viridis is colour-blind-safe, and reads the same on both backgrounds and in grey. */
const viridis = Plot.scale({ color: { type: "linear", scheme: "viridis", domain: [0, SHADES - 1] } });

/** One path for each shade, in units of a cell: a large model has 5,000 heads, too many for an element each. */
function cells({ heads, values }: HeadMap, top: number): string {
  const paths = Array.from({ length: SHADES }, () => "");
  values.forEach((value, at) => {
    paths[Math.min(SHADES - 1, Math.floor((value / top) * SHADES))] +=
      `M${Math.floor(at / heads)} ${at % heads}h1v1h-1z`;
  });
  return paths.map((path, shade) => (path ? `<path fill="${viridis.apply(shade)}" d="${path}"></path>` : "")).join("");
}

function drawKey(axis: Axis, scale: Scale, width: number): Drawing {
  const keyWidth = Math.min(width, 280);
  const step = scale.domain[1] / SHADES;
  const shades = Array.from({ length: SHADES }, (_, shade) => shade);
  const bar = draw({
    width: keyWidth,
    height: 30,
    marginTop: 0,
    marginBottom: 20,
    marginLeft: 4,
    marginRight: 14,
    x: { ...scale, axis: null },
    color: { type: "identity" },
    marks: [
      Plot.barX(shades, {
        x1: (shade) => shade * step,
        x2: (shade) => (shade + 1) * step,
        fill: (shade) => viridis.apply(shade),
        insetRight: -1,
      }),
      Plot.axisX({ ...tickOptions(axis, ticksAcross(axis, scale, keyWidth - 18)), fill: colour("muted") }),
    ],
  });
  return stacked([drawText(axis.label, width, "scope"), bar], 2);
}

function drawMap(map: HeadMap, top: number, width: number): Drawing {
  const plotHeight = Math.max(90, Math.min(220, map.heads * 14));
  const label = uprightLabel(HEAD.label, plotHeight);
  const [left, right, above] = [label.width + 26, 8, 6];
  const span = (count: number): Scale => ({ type: "linear", domain: [-0.5, count - 0.5] });
  const plotWidth = width - left - right;
  const axes = draw({
    width,
    height: above + plotHeight + 22,
    marginTop: above,
    marginBottom: 22,
    marginLeft: left,
    marginRight: right,
    x: { ...span(map.layers), axis: null },
    y: { ...span(map.heads), axis: null, reverse: true },
    marks: [
      Plot.axisX({ ...tickOptions(LAYER, ticksAcross(LAYER, span(map.layers), plotWidth)), fill: colour("muted") }),
      Plot.axisY({ ...tickOptions(HEAD, ticksOf(HEAD, span(map.heads), 5)), fill: colour("muted") }),
    ],
  });
  const scale = `scale(${(plotWidth / map.layers).toFixed(4)},${(plotHeight / map.heads).toFixed(4)})`;
  const picture = moved(`<g transform="${scale}" shape-rendering="crispEdges">${cells(map, top)}</g>`, left, above);
  const under = drawText(LAYER.label, plotWidth, "axis");
  return stacked([
    { ...axes, svg: moved(label.svg, 0, above) + picture + axes.svg },
    { ...under, svg: moved(under.svg, left, 0) },
  ]);
}

/** A map of layers by heads in each panel, on one colour scale from zero. */
export function heatChart(panels: readonly Panel<HeadMap>[], axis: Axis): Chart {
  const maps = panels.flatMap(({ title, data }) => data.map((map) => ({ title, map })));
  const scale = scaleOf(
    axis,
    maps.flatMap(({ map }) => map.values),
  );
  return {
    minPanelWidth: 300,
    legend: (width) => drawKey(axis, scale, width),
    panels: maps.map(({ title, map }) => ({ title, draw: (width) => drawMap(map, scale.domain[1], width) })),
  };
}
