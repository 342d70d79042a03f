import * as Plot from "@observablehq/plot";
import { type Drawing, drawInPixels, LINES, NOTHING } from "./plot.ts";
import { LINE_HEIGHT, widest, wrap } from "./text-layout.ts";
import { colour } from "./theme.ts";

export interface SeriesStyle {
  readonly name: string;
  readonly colour: string;
  readonly symbol: Plot.SymbolName;
  readonly hollow?: boolean;
}

const SERIES = ["series-0", "series-1", "series-2", "series-3", "series-4", "series-5", "series-6"] as const;
const SYMBOLS = ["circle", "square", "triangle", "diamond", "cross", "star", "wye"] as const;

/** Each series has a shape as well as a colour, and no pair of the two comes again before the fiftieth. */
export function seriesStyles(names: readonly string[]): SeriesStyle[] {
  return [...new Set(names)].map((name, at) => ({
    name,
    colour: colour(SERIES[at % SERIES.length] ?? "ink"),
    symbol: SYMBOLS[(at + Math.floor(at / SERIES.length)) % SYMBOLS.length] ?? "circle",
  }));
}

export const INCOMPLETE: SeriesStyle = {
  name: "hollow: incomplete",
  colour: colour("muted"),
  symbol: "circle",
  hollow: true,
};

export function dotOptions(style: SeriesStyle, hollow = style.hollow): Plot.DotOptions {
  const fill = hollow ? colour("paper") : style.colour;
  return { symbol: style.symbol, r: 3.4, fill, stroke: style.colour, strokeWidth: 1.3 };
}

const KEY_WIDTH = 16;
const ENTRY_GAP = 14;

export function drawLegend(styles: readonly SeriesStyle[], width: number): Drawing {
  if (styles.length === 0) return NOTHING;
  let [x, top, bottom] = [0, 0, 0];
  const marks = styles.flatMap((style) => {
    const lines = wrap(style.name, width - KEY_WIDTH);
    const entryWidth = KEY_WIDTH + widest(lines);
    if (x > 0 && x + entryWidth > width) [x, top] = [0, bottom + 4];
    const left = x;
    x += entryWidth + ENTRY_GAP;
    bottom = Math.max(bottom, top + lines.length * LINE_HEIGHT);
    return [
      Plot.dot([[left + 6, top + 7]], dotOptions(style)),
      Plot.text([[left + KEY_WIDTH, top + 2]], {
        ...LINES,
        text: () => lines.join("\n"),
        textAnchor: "start",
        lineAnchor: "top",
      }),
    ];
  });
  return drawInPixels(width, bottom, marks);
}
