import { distinct } from "../../analysis/group.ts";
import type { Store } from "../../store/store.ts";
import type { Report } from "../types.ts";
import type { Figure } from "./figure.ts";
import { paint, type Theme } from "./theme.ts";

export const FIGURE_FORMATS = ["svg", "pdf", "png"] as const;
export type FigureFormat = (typeof FIGURE_FORMATS)[number];

/** Well within every file system's limit, with the figure's name before it. */
const MAX_SLUG_LENGTH = 80;

function slug(text: string): string {
  const words = text.toLowerCase().match(/[a-z0-9_]+(?:\.[0-9]+)*/g) ?? ["model"];
  return words.join("-").slice(0, MAX_SLUG_LENGTH);
}

export interface NamedFigure extends Figure {
  /** A file name without its ending, safe on any system and unique in the report. */
  readonly file: string;
  readonly section: string;
}

/** The figures of the report's sections, in their order. */
export function reportFigures(report: Report, store: Store): NamedFigure[] {
  const figures = report.sections.flatMap((section) =>
    section.figures(store).map((figure) => ({ ...figure, section: section.name })),
  );
  const taken = new Set<string>();
  return figures.map((figure) => {
    const alone = figures.every((other) => other === figure || other.name !== figure.name);
    const stem = alone || figure.model === "" ? figure.name : `${figure.name}.${slug(figure.model)}`;
    let file = stem;
    for (let copy = 2; taken.has(file); copy++) file = `${stem}-${copy}`;
    taken.add(file);
    return { ...figure, file };
  });
}

export interface FileOptions {
  readonly formats: readonly FigureFormat[];
  readonly theme: Theme;
  /** Of a column, in inches. SVG files are laid out as on the HTML page. */
  readonly width: number;
}

export interface FigureFile {
  readonly name: string;
  readonly content: string | Buffer;
  /** True where it is too tall for one column, and spans two. */
  readonly spans: boolean;
}

/** Every figure as a file in each format. An SVG has no script, style sheet or outside font. */
export async function* figureFiles(report: Report, store: Store, options: FileOptions): AsyncGenerator<FigureFile> {
  const { formats, theme, width } = options;
  const printed = distinct(formats).filter((format) => format !== "svg");
  for (const figure of reportFigures(report, store)) {
    if (formats.includes("svg")) {
      const svg = await (await import("./draw.ts")).drawFigure(figure);
      yield { name: `${figure.file}.svg`, content: `${paint(svg, theme)}\n`, spans: false };
    }
    if (printed.length === 0) continue;
    const laidOut = await (await import("./print.ts")).layOut(figure, theme, width);
    for (const format of printed) {
      yield { name: `${figure.file}.${format}`, content: await laidOut[format](), spans: laidOut.width > width };
    }
  }
}
