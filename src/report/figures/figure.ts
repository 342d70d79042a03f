import * as Plot from "@observablehq/plot";
import { escapeText } from "../html/markup.ts";
import { type Drawing, drawInPixels, LINES, moved, NOTHING, stacked } from "./plot.ts";
import { FONT_FAMILY, FONT_SIZE, LINE_HEIGHT, wrap } from "./text-layout.ts";
import { colour } from "./theme.ts";

export interface Panel<Datum> {
  readonly title: string;
  readonly data: readonly Datum[];
}

/** Panels on shared scales, which can be drawn at any width. */
export interface Chart {
  /** Below this a panel is cramped. */
  readonly minPanelWidth: number;
  legend(width: number): Drawing;
  readonly panels: readonly { readonly title: string; draw(width: number): Drawing }[];
}

export interface About {
  /** Its file's name. A figure that is drawn once for each model has the model's name added. */
  readonly name: string;
  readonly section?: string;
  readonly title: string;
  readonly caption: string;
}

export interface Figure extends About {
  /** Empty where it shows several. */
  readonly model: string;
  /** Those that all of its results share, and that differ from the defaults. */
  readonly settings: string;
  readonly chart: Chart;
}

/** At a text width of 6.5 inches, the type comes out at 8 points. */
export const FULL_WIDTH = 720;

const PADDING = 8;
const COLUMN_GAP = 28;
const BOLD_WIDENING = 1.15;

export function drawText(text: string, width: number, kind: "heading" | "axis" | "scope"): Drawing {
  if (text === "") return NOTHING;
  const lines = wrap(text, kind === "heading" ? width / BOLD_WIDENING : width);
  const mark = Plot.text([[kind === "axis" ? width / 2 : 0, 2]], {
    ...LINES,
    text: () => lines.join("\n"),
    textAnchor: kind === "axis" ? "middle" : "start",
    lineAnchor: "top",
    ...(kind === "heading" ? { fontWeight: "bold" } : { fill: colour("muted") }),
  });
  return drawInPixels(width, lines.length * LINE_HEIGHT + 2, [mark]);
}

function drawPanels({ panels, minPanelWidth }: Chart, width: number): Drawing {
  const fitting = Math.max(1, Math.floor((width + COLUMN_GAP) / (minPanelWidth + COLUMN_GAP)));
  const rowCount = Math.ceil(panels.length / fitting);
  const columns = Math.ceil(panels.length / rowCount);
  const panelWidth = Math.floor((width - COLUMN_GAP * (columns - 1)) / columns);
  const rows = Array.from({ length: rowCount }, (_, row): Drawing => {
    const parts = panels
      .slice(row * columns, (row + 1) * columns)
      .map((panel) => ({ title: drawText(panel.title, panelWidth, "heading"), body: panel.draw(panelWidth) }));
    const top = Math.max(...parts.map(({ title }) => title.height)) + 2;
    return {
      height: top + Math.max(...parts.map(({ body }) => body.height)),
      svg: parts
        .map(({ title, body }, at) => moved(title.svg + moved(body.svg, 0, top), at * (panelWidth + COLUMN_GAP), 0))
        .join(""),
    };
  });
  return stacked(rows, 18);
}

/** A whole SVG document, with the colours of `colour()`. */
export function figureSvg({ title, caption, model, settings, chart }: Figure, width: number): string {
  const inner = width - 2 * PADDING;
  const scope = [model, settings].filter(Boolean).join(" · ");
  const body = stacked([drawText(scope, inner, "scope"), chart.legend(inner), drawPanels(chart, inner)], 12);
  const height = Math.ceil(body.height + 2 * PADDING);
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}"`,
    ` role="img" aria-label="${escapeText(title)}" font-family="${FONT_FAMILY}" font-size="${FONT_SIZE}"`,
    ` text-anchor="middle" fill="${colour("ink")}"><desc>${escapeText(`${title}. ${caption}`)}</desc>`,
    `<rect width="${width}" height="${height}" fill="${colour("paper")}"></rect>`,
    `${moved(body.svg, PADDING, PADDING)}</svg>`,
  ].join("");
}
