import { type Axis, channelOf } from "./axis.ts";
import { figuresBy } from "./facets.ts";
import { faceted, gridFor, type Layer, type Panel } from "./figure.ts";

/** Values by layer, then head. */
export interface HeadMap {
  readonly layers: number;
  readonly heads: number;
  readonly values: readonly number[];
}

const SHADES = 20;
const Y_AXIS_WIDTH = 44;

/** One datum for each shade, with a stroke for each of its heads: a large model has 5,000, too many for a mark each. */
function shadesOf({ layers, heads, values }: HeadMap, top: number, width: number, height: number): object[] {
  const [across, down] = [width / layers, height / heads];
  const paths = Array.from({ length: SHADES }, () => "");
  values.forEach((value, at) => {
    const [x, y] = [Math.floor(at / heads) * across, ((at % heads) + 0.5) * down];
    paths[Math.min(SHADES - 1, Math.floor((value / top) * SHADES))] += `M${x} ${y}h${across}`;
  });
  const ends = { first: -0.5, lastLayer: layers - 0.5, lastHead: heads - 0.5 };
  return paths.flatMap((path, shade) => (path ? { path, down, value: ((shade + 0.5) * top) / SHADES, ...ends } : []));
}

/** A map of layers by heads in each panel, on one colour scale from zero. */
export function heatChart(panels: readonly Panel<HeadMap>[], { axis }: { axis: Axis }, room: number) {
  const maps = panels.flatMap(({ title, data }) => data.map((map) => ({ title, map })));
  const top = maps.flatMap(({ map }) => map.values).reduce((a, b) => Math.max(a, b), 0) || 1;
  const grid = gridFor(maps.length, 300, room);
  const width = grid.width - Y_AXIS_WIDTH;
  const height = Math.min(220, Math.max(90, ...maps.map(({ map }) => map.heads * 14)));
  const position = (title: string, reverse: boolean) =>
    ({
      field: "first",
      type: "quantitative",
      scale: { nice: false, zero: false, reverse },
      axis: { title, tickMinStep: 1, tickCount: 6, format: "d", labelOverlap: true },
    }) as const;
  const { title, labelExpr } = channelOf(axis, [], 0, grid.width).axis;
  const layer = [
    {
      // An unpainted rectangle, which gives each panel's scales their extent.
      mark: { type: "rect", fill: null },
      encoding: {
        x: position("Layer", false),
        x2: { field: "lastLayer" },
        y: position("Head", true),
        y2: { field: "lastHead" },
      },
    },
    {
      // At this size, a symbol's path is in pixels.
      name: "pixels",
      mark: { type: "point", x: 0, y: 0, size: 4, strokeJoin: "round", strokeWidth: { expr: "datum.down + 0.05" } },
      encoding: {
        shape: { field: "path", scale: null },
        // Viridis is colour-blind-safe, and reads the same on both backgrounds and in grey.
        stroke: {
          field: "value",
          type: "quantitative",
          scale: { scheme: "viridis", domain: [0, top] },
          legend: { type: "gradient", title, labelExpr, gradientLength: 260, gradientThickness: 10 },
        },
      },
    },
  ] satisfies Layer[];
  const placed = maps.map(({ title, map }) => ({ title, data: shadesOf(map, top, width, height) }));
  return faceted(placed, grid.columns, width, { width, height, layer }, ["x", "y"]);
}

export const heatFigures = figuresBy(heatChart);
