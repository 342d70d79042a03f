import { type Child, element, svgElement } from "./dom.ts";

export type Grid = readonly (readonly number[])[];

/** ARC's own ten colours, which its readers know. Each cell also shows its digit, so nothing rests on colour alone. */
const ARC_COLOURS = "000000 0074d9 ff4136 2ecc40 ffdc00 aaaaaa f012be ff851b 7fdbff 870c25".split(" ");
const LIGHT_DIGITS = new Set([0, 1, 9]);

/** Ten times ARC's largest grid. Anything larger is a runaway reply, which is shown as text. */
const MAX_CELLS = 9000;

function isRow(value: unknown): value is number[] {
  return Array.isArray(value) && value.every((cell) => Number.isInteger(cell) && cell >= 0 && cell <= 9);
}

/** Rows of digits. They may differ in length, as a wrong answer's do. With `flat`, a plain list is one row. */
export function readGrid(text: string, flat = false): Grid | null {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch {
    return null;
  }
  const rows = flat && isRow(value) ? [value] : value;
  if (!Array.isArray(rows) || !rows.every(isRow)) return null;
  const cells = rows.reduce((sum, row) => sum + row.length, 0);
  return cells > 0 && cells + rows.length <= MAX_CELLS ? rows : null;
}

/** Every grid that a prompt spells out, in order. */
export function findGrids(text: string): Grid[] {
  return (text.match(/[[\]\d,\s]+/g) ?? []).flatMap((run) => {
    const grid = readGrid(run.slice(run.indexOf("["), run.lastIndexOf("]") + 1));
    return grid ? [grid] : [];
  });
}

function sameShape(a: Grid, b: Grid): boolean {
  return a.length === b.length && a.every((row, y) => row.length === b[y]?.length);
}

/** Draws a grid. Where it has the shape of `expected`, the cells that differ are ringed. */
export function gridView(grid: Grid, title: string, expected?: Grid): HTMLElement {
  const width = Math.max(...grid.map((row) => row.length));
  const side = Math.max(11, Math.min(22, Math.floor(170 / Math.max(width, grid.length))));
  const comparable = expected !== undefined && sameShape(grid, expected);
  const cells: Child[] = [];
  const rings: Child[] = [];
  grid.forEach((row, y) => {
    row.forEach((digit, x) => {
      const box = { x: x * 20, y: y * 20, width: 20, height: 20 };
      const ink = LIGHT_DIGITS.has(digit) ? "#fff" : "#000";
      cells.push(
        svgElement("rect", { ...box, fill: `#${ARC_COLOURS[digit]}` }),
        svgElement("text", { x: box.x + 10, y: box.y + 14.5, fill: ink }, [String(digit)]),
      );
      if (comparable && expected[y]?.[x] !== digit) {
        rings.push(svgElement("circle", { cx: box.x + 10, cy: box.y + 10, r: 8.5, stroke: ink }));
      }
    });
  });
  const shape = grid.every((row) => row.length === width) ? `${grid.length} × ${width}` : "uneven rows";
  const wrong = rings.length === 1 ? "1 wrong cell" : `${rings.length} wrong cells`;
  const remark = rings.length > 0 ? `, ${wrong} ringed` : expected && !comparable ? ", wrong shape" : "";
  const caption = title === "" ? shape + remark : `${title} (${shape}${remark})`;
  const frame = { viewBox: `0 0 ${width * 20} ${grid.length * 20}`, width: width * side };
  return element("figure", { class: "grid" }, [
    element("figcaption", {}, [caption]),
    svgElement("svg", { ...frame, role: "img", "aria-label": caption }, [...cells, ...rings]),
  ]);
}
