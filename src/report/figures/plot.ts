import * as Plot from "@observablehq/plot";
import { parseHTML } from "linkedom";
import { escapeText } from "../html/markup.ts";
import { FONT_SIZE, LINE_HEIGHT } from "./text-layout.ts";
import { colour } from "./theme.ts";

const { document } = parseHTML("<html></html>");

/** SVG elements, with their top left corner at the origin. */
export interface Drawing {
  readonly height: number;
  readonly svg: string;
}

const GEOMETRY = new Set(["d", "transform", "x", "y", "x1", "x2", "y1", "y2", "cx", "cy", "r", "width", "height"]);

function attribute({ name, value }: Attr): string {
  if (name.startsWith("aria-")) return "";
  const short = GEOMETRY.has(name) ? value.replace(/(\.\d\d)\d+(?![\de])/g, "$1") : value;
  return ` ${name}="${escapeText(value === "currentColor" ? colour("ink") : short)}"`;
}

/** Writes well-formed XML, which linkedom's own writer does not promise. The style sheet would break the page's policy. */
function serialise(parent: Element): string {
  let xml = "";
  for (const node of parent.childNodes) {
    if (!isElement(node)) xml += escapeText(node.textContent ?? "");
    else if (node.localName !== "style") {
      xml += `<${node.localName}${[...node.attributes].map(attribute).join("")}>${serialise(node)}</${node.localName}>`;
    }
  }
  return xml;
}

function isElement(node: Node): node is Element {
  return node.nodeType === node.ELEMENT_NODE;
}

export function draw(options: Plot.PlotOptions & { readonly width: number; readonly height: number }): Drawing {
  return { height: options.height, svg: serialise(Plot.plot({ document, ...options })) };
}

/** Draws marks whose x and y are in pixels. */
export function drawInPixels(width: number, height: number, marks: Plot.Markish[]): Drawing {
  const pixels = { type: "identity", axis: null } as const;
  return draw({ width, height, margin: 0, x: pixels, y: pixels, marks });
}

/** Plot's options for text of several lines. */
export const LINES = { lineHeight: LINE_HEIGHT / FONT_SIZE } as const;

export function moved(svg: string, x: number, y: number): string {
  return `<g transform="translate(${x},${y})">${svg}</g>`;
}

export function stacked(drawings: readonly Drawing[], gap = 0): Drawing {
  let top = 0;
  let svg = "";
  for (const drawing of drawings.filter(({ height }) => height > 0)) {
    svg += moved(drawing.svg, 0, top);
    top += drawing.height + gap;
  }
  return { height: Math.max(0, top - gap), svg };
}

export const NOTHING: Drawing = { height: 0, svg: "" };
