/** Figures for a paper: PDF and PNG at the width of a column, in a font that comes with cotlab. */
import { createRequire } from "node:module";
import { createCanvas, GlobalFonts, PDFDocument } from "@napi-rs/canvas";
import { viewOf } from "./draw.ts";
import type { Figure } from "./figure.ts";
import { FONT_SIZE } from "./labels.ts";
import { COLOURS, inTheme, type Theme } from "./theme.ts";

/** Each face is a family of its own, since Skia takes the bold one for every weight where the two share a name. */
const FONTS = { plain: "DejaVuSansCondensed", bold: "DejaVuSansCondensed-Bold" };
for (const face of Object.values(FONTS)) {
  GlobalFonts.registerFromPath(createRequire(import.meta.url).resolve(`dejavu-fonts-ttf/ttf/${face}.ttf`), face);
}

const POINTS_PER_INCH = 72;
const DOTS_PER_INCH = 300;

/** Type is 8 points. */
const PIXELS_PER_INCH = (POINTS_PER_INCH * FONT_SIZE) / 8;

/** In inches: a page's text block less a caption, and the gap between two columns. */
const MAX_HEIGHT = 8;
const GUTTER = 0.25;

/** In inches. A journal whose column is wider has only one. */
const MAX_OF_TWO_COLUMNS = 3.75;

/** Vega's padding, and the room that a label may take beyond its panel. */
const MARGIN = 20;

interface SceneItem {
  fill?: unknown;
  stroke?: unknown;
  readonly items?: readonly SceneItem[];
}

/** A canvas has no CSS variables. */
function repaint(item: SceneItem, theme: Theme): void {
  for (const part of ["fill", "stroke"] as const) {
    const paint = item[part];
    if (typeof paint === "string") item[part] = inTheme(paint, theme);
  }
  for (const child of item.items ?? []) repaint(child, theme);
}

type Context = Pick<CanvasRenderingContext2D, "fillRect" | "translate" | "scale"> & { fillStyle: unknown };

export interface LaidOut {
  /** In inches. */
  readonly width: number;
  /** Vector graphics, with the font embedded and the text selectable. */
  pdf(): Promise<Buffer>;
  png(): Promise<Buffer>;
}

/** Lays a figure out for a column `width` inches wide, or across two such columns if it would be taller than a page. */
export async function layOut(figure: Figure, theme: Theme, width: number): Promise<LaidOut> {
  const view = viewOf(figure, width * PIXELS_PER_INCH - MARGIN, FONTS).background(COLOURS[theme].paper);
  const [, across = 0, down = 0] = (await view.toSVG()).match(/viewBox="0 0 (\S+) (\S+)"/)?.map(Number) ?? [];
  const scale = Math.min(1 / PIXELS_PER_INCH, width / across);
  const height = down * scale;
  if (height > MAX_HEIGHT && width <= MAX_OF_TWO_COLUMNS) return layOut(figure, theme, 2 * width + GUTTER);
  // Vega's types give the scene graph as its own root.
  repaint((view.scenegraph() as unknown as { root: SceneItem }).root, theme);

  async function drawOn(context: Context, unitsPerInch: number): Promise<void> {
    context.scale(unitsPerInch, unitsPerInch);
    context.fillStyle = COLOURS[theme].paper;
    context.fillRect(0, 0, width + 1, height + 1);
    context.translate((width - across * scale) / 2, 0);
    await view.toCanvas(scale, { externalContext: context });
  }
  return {
    width,
    async pdf() {
      const pdf = new PDFDocument({ title: figure.title, creator: "cotlab" });
      await drawOn(pdf.beginPage(width * POINTS_PER_INCH, height * POINTS_PER_INCH), POINTS_PER_INCH);
      pdf.endPage();
      return pdf.close();
    },
    async png() {
      const canvas = createCanvas(Math.round(width * DOTS_PER_INCH), Math.round(height * DOTS_PER_INCH));
      await drawOn(canvas.getContext("2d"), DOTS_PER_INCH);
      return canvas.encode("png");
    },
  };
}
