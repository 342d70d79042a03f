import { visible } from "../../terminal-text.ts";

export const FONT_FAMILY = "Helvetica, Arial, Liberation Sans, sans-serif";
export const FONT_SIZE = 12;
export const LINE_HEIGHT = 14;

/** A label that needs more loses its middle; its tooltip and the tables have it whole. */
const MAX_LINES = 4;

/** Node has no fonts to measure. These are ems in DejaVu Sans, the widest likely fallback, so an estimate errs wide. */
function ems(character: string): number {
  if (/[ijl.,:;'|!I ·]/.test(character)) return 0.32;
  if (/[frt()[\]/\\"-]/.test(character)) return 0.41;
  if (/[mwMW%@]/.test(character)) return 0.98;
  if (/[A-Z=+<>&#~^−×÷]/.test(character)) return 0.78;
  return character < "\u0530" ? 0.63 : 1.25;
}

export function textWidth(text: string): number {
  let width = 0;
  for (const character of text) width += ems(character);
  return Math.ceil(width * FONT_SIZE);
}

export function widest(texts: readonly string[]): number {
  return texts.reduce((most, text) => Math.max(most, textWidth(text)), 0);
}

/** A name on one line, as it will be drawn. */
export function oneLine(text: string): string {
  return visible(text).replace(/[\t\n]/g, " ");
}

/** Where a label may break, best first. */
const BREAKS = [/(?<= )/, /(?<=[,/:=_-])/, /(?:)/u];

function piecesOf(text: string, width: number, level = 0): string[] {
  const pattern = BREAKS[level];
  if (pattern === undefined || textWidth(text.trimEnd()) <= width) return [text];
  return text.split(pattern).flatMap((piece) => piecesOf(piece, width, level + 1));
}

/** Breaks a label into lines of at most `width`. */
export function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  let line = "";
  for (const piece of piecesOf(oneLine(text), width)) {
    if (line !== "" && textWidth((line + piece).trimEnd()) > width) {
      lines.push(line.trimEnd());
      line = "";
    }
    line += piece;
  }
  lines.push(line);
  return lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES - 2), "…", line] : lines;
}
