import stringWidth from "string-width";
import { printable } from "../html/markup.ts";

export const FONT_SIZE = 12;
export const LINE_HEIGHT = 14;

/** Node has no fonts to measure, so every character counts as this many pixels, and an East Asian one as twice that. */
export const CHARACTER_WIDTH = 7.4;

export const textWidth = (text: string): number => Math.ceil(stringWidth(text) * CHARACTER_WIDTH);

export function widest(texts: readonly string[]): number {
  return texts.flatMap((text) => text.split("\n")).reduce((most, line) => Math.max(most, textWidth(line)), 0);
}

/**
 * Breaks a label into lines of at most `width` pixels: after a space or punctuation if it can, and else anywhere. One
 * that needs more than `maxLines` loses its middle; tooltips and tables have it whole.
 */
export function wrap(text: string, width: number, maxLines = 4): string {
  const fits = (line: string): boolean => textWidth(line.trimEnd()) <= width;
  const words = printable(text)
    .replace(/[\t\n]/g, " ")
    .split(/(?<= )/);
  const pieces = words
    .flatMap((word) => (fits(word) ? word : word.split(/(?<=[,/:=-])/)))
    .flatMap((piece) => (fits(piece) ? piece : [...piece]));
  const lines = [""];
  for (const piece of pieces) lines.push(fits(lines.at(-1) + piece) ? lines.pop() + piece : piece);
  return (lines.length > maxLines ? lines.toSpliced(maxLines - 2, lines.length - maxLines + 1, "…") : lines)
    .map((line) => line.trimEnd())
    .join("\n");
}

/**
 * A panel's or a series' value in the data: its position, then its label. The position sorts it, and keeps apart two
 * names that were shortened alike. `KEY_LABEL` reads the label back, so that no name is ever part of an expression.
 */
export const labelledKey = (position: number, label: string): string =>
  `${String(position).padStart(6, "0")}\n${label}`;
export const KEY_LABEL = "slice(split(datum.value, '\\n'), 1)";
