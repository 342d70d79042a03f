import type { Grid } from "./figure.ts";
import { KEY_LABEL, labelledKey, widest, wrap } from "./labels.ts";
import { colour } from "./theme.ts";

const COLOURS = ["series-0", "series-1", "series-2", "series-3", "series-4", "series-5", "series-6"] as const;
const SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right"] as const;

/** What a legend's entry needs beside its label. */
const KEY_WIDTH = 26;
const MAX_LABEL_WIDTH = 290;

/** Each series has a shape as well as a colour, and no pair of the two comes again before the fiftieth. */
export function seriesStyle(position: number): { readonly colour: string; readonly shape: string } {
  return {
    colour: colour(COLOURS[position % COLOURS.length] ?? "ink"),
    shape: SHAPES[(position + Math.floor(position / COLOURS.length)) % SHAPES.length] ?? "circle",
  };
}

/**
 * The colour and shape channels for the series in `data`, and the value of their field `series` for each name. A name
 * in `order` keeps its style whether or not the ones before it are present. A series without a name is not in the legend.
 */
export function seriesChannels(
  data: readonly { readonly series: string; readonly reference?: boolean }[],
  order: readonly string[],
  grid: Grid,
) {
  const present = new Map(data.map(({ series, reference = false }) => [series, reference]));
  const all = [...new Set([...order, ...present.keys()])]
    .sort((a, b) => Number(present.get(a) ?? false) - Number(present.get(b) ?? false))
    .map((name, at) => ({
      name,
      key: labelledKey(at, wrap(name, MAX_LABEL_WIDTH)),
      ...(present.get(name) ? { colour: colour("faint"), shape: "square" } : seriesStyle(at)),
    }))
    .filter(({ name }) => present.has(name));
  const keys = new Map(all.map(({ name, key }) => [name, key]));
  const values = all.filter(({ name }) => name !== "").map(({ key }) => key);
  const room = grid.columns * grid.width;
  const oneRow = values.reduce((sum, value) => sum + widest([value]) + KEY_WIDTH, 0) <= room;
  const columns = oneRow ? values.length : Math.max(1, Math.floor(room / (widest(values) + KEY_WIDTH)));
  const legend = values.length > 0 ? { values, columns, labelExpr: KEY_LABEL } : null;
  const channel = (style: "colour" | "shape") => ({
    field: "series",
    scale: { domain: [...keys.values()], range: all.map((one) => one[style]) },
    legend,
  });
  return { keyOf: (name: string): string => keys.get(name) ?? "", color: channel("colour"), shape: channel("shape") };
}
