import stringWidth from "string-width";
import wrapAnsi from "wrap-ansi";
import { sumOf } from "../../analysis/stats/clusters.ts";
import { columnLine, GUTTER } from "../../columns.ts";
import type { Column, Table } from "../table.ts";
import type { Report, Section } from "../types.ts";
import { oneLine } from "./line.ts";

const WIDTH = 100;

/** A longer word is broken, so that one long name cannot crowd out the numbers. It fits every built-in name. */
const MAX_WORD = 24;

interface Sized extends Column {
  readonly texts: readonly string[];
  /** With every cell on one line, and with lines broken wherever there is a space. */
  readonly whole: number;
  readonly least: number;
}

const wrap = (text: string, width: number): string[] =>
  stringWidth(text) <= width ? [text] : wrapAnsi(text, width, { hard: true }).split("\n");

const paragraph = (text: string): string[] => wrap(oneLine(text), WIDTH);
const widest = (texts: readonly string[]): number => texts.reduce((most, text) => Math.max(most, stringWidth(text)), 1);
const words = (texts: readonly string[]): string[] => texts.flatMap((text) => text.split(" "));

function measure({ columns, rows }: Table): Sized[] {
  return columns.map(({ header: raw, kind }, at) => {
    const header = oneLine(raw);
    const texts = rows.map((row) => oneLine(row[at]?.text ?? ""));
    const headerWord = Math.min(MAX_WORD, widest(words([header])));
    const whole = Math.max(headerWord, widest(texts));
    const least = kind === "number" ? whole : Math.max(headerWord, Math.min(MAX_WORD, widest(words(texts))));
    return { header, kind, texts, whole, least };
  });
}

const span = (widths: readonly number[]): number => sumOf(widths, (width) => width + GUTTER) - GUTTER;

/** Where the columns cannot all fit, several tables that each repeat the key columns. */
function split(columns: readonly Sized[]): Sized[][] {
  const keys = columns.filter(({ kind }) => kind === "key");
  const parts = [[...keys]];
  for (const column of columns.filter(({ kind }) => kind !== "key")) {
    const part = parts.at(-1) ?? [];
    if (part.length === keys.length || span([...part, column].map(({ least }) => least)) <= WIDTH) part.push(column);
    else parts.push([...keys, column]);
  }
  return parts;
}

/** Narrows the column that has the most to spare until all fit; any room that is left keeps headers on one line. */
function widthsOf(columns: readonly Sized[]): number[] {
  const full = columns.map(({ whole, header }) => Math.max(whole, stringWidth(header)));
  if (span(full) <= WIDTH) return full;
  const widths = columns.map(({ whole }) => Math.min(whole, WIDTH));
  while (span(widths) > WIDTH) {
    const spare = columns.map(({ least }, at) => (widths[at] ?? 0) - least);
    const from = Math.max(...spare) > 0 ? spare : widths;
    const at = from.indexOf(Math.max(...from));
    widths[at] = (widths[at] ?? 0) - 1;
  }
  return widths;
}

function draw(columns: readonly Sized[]): string[] {
  const widths = widthsOf(columns);
  const lines = (texts: readonly string[], fromBottom = false): string[] => {
    const wrapped = texts.map((text, at) => wrap(text, widths[at] ?? 1));
    const height = Math.max(...wrapped.map(({ length }) => length));
    return Array.from({ length: height }, (_, line) =>
      columnLine(
        wrapped.map((cell) => cell[fromBottom ? line - (height - cell.length) : line] ?? ""),
        widths,
        (at) => columns[at]?.kind === "number",
      ),
    );
  };
  const headers = columns.map(({ header }) => header);
  return [
    ...lines(headers, true),
    ...lines(widths.map((width) => "-".repeat(width))),
    ...(columns[0]?.texts ?? []).flatMap((_, row) => lines(columns.map(({ texts }) => texts[row] ?? ""))),
  ];
}

export function terminalTable(table: Table): string {
  const parts = split(measure(table)).map((columns) => draw(columns).join("\n"));
  return [...paragraph(table.title), parts.join("\n\n"), ...table.notes.flatMap(paragraph)].join("\n");
}

function blocksOf({ title, summary, tables, notes }: Section, headed: boolean): string[] {
  const explanation = [summary, ...notes].flatMap(paragraph).join("\n");
  return [...(headed ? [`${title}\n${"=".repeat(title.length)}`] : []), ...tables.map(terminalTable), explanation];
}

export function renderTerminal({ sections, empty }: Report): string {
  const blocks = empty?.split("\n").map((line) => paragraph(line).join("\n"));
  return `${(blocks ?? sections.flatMap((section) => blocksOf(section, sections.length > 1))).join("\n\n")}\n`;
}
