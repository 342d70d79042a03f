/** Text in aligned columns, for the terminal. */
import stringWidth from "string-width";

export const GUTTER = 2;

/** One line of cells, each padded to its width: on the left where `alignRight` says so. */
export function columnLine(
  cells: readonly string[],
  widths: readonly number[],
  alignRight: (column: number) => boolean,
): string {
  const padded = cells.map((cell, column) => {
    const padding = " ".repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell)));
    return alignRight(column) ? padding + cell : cell + padding;
  });
  return padded.join(" ".repeat(GUTTER)).trimEnd();
}

/** Rows of short text, with every column as wide as its widest cell. `right` lists the columns of numbers, from 0. */
export function columns(rows: readonly (readonly string[])[], right: readonly number[] = []): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => stringWidth(row[column] ?? ""))));
  return rows.map((row) => columnLine(row, widths, (column) => right.includes(column))).join("\n");
}
