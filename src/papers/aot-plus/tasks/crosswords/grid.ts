import type { ReplyText } from "../../../../core/request.ts";
import type { Answer } from "../../../../core/task.ts";
import { answerInLines, type ReplyLine } from "../../../../tasks/answers/reply-lines.ts";

export const SIDE = 5;
export const BLANK = "_";

/** 25 capitals or blanks, row by row. */
export type Grid = string;
export const EMPTY_GRID: Grid = BLANK.repeat(SIDE * SIDE);

export interface Slot {
  /** `h1` to `h5` for the rows, `v1` to `v5` for the columns. */
  readonly name: string;
  /** Its place among a puzzle's clues. */
  readonly index: number;
  readonly cells: readonly number[];
}

const FIVE = Array.from({ length: SIDE }, (_, index) => index);

export const SLOTS: readonly Slot[] = [
  ...FIVE.map((row) => ({ name: `h${row + 1}`, index: row, cells: FIVE.map((at) => row * SIDE + at) })),
  ...FIVE.map((at) => ({ name: `v${at + 1}`, index: SIDE + at, cells: FIVE.map((row) => row * SIDE + at) })),
];

export const wordAt = (grid: Grid, { cells }: Slot): string => cells.map((cell) => grid[cell]).join("");

export const lettersIn = (word: string): number => word.replaceAll(BLANK, "").length;

/** True when `word` agrees with every letter of `pattern`. */
export const fits = (word: string, pattern: string): boolean =>
  [...pattern].every((letter, at) => letter === BLANK || letter === word[at]);

export const place = (grid: Grid, { cells }: Slot, word: string): Grid =>
  [...grid].map((letter, cell) => word[cells.indexOf(cell)] ?? letter).join("");

/** With a space between letters, so that each is a token of its own. */
export const spell = (word: string): string => [...word].join(" ");

export const showGrid = (grid: Grid): string =>
  SLOTS.slice(0, SIDE)
    .map((slot) => spell(wordAt(grid, slot)))
    .join("\n");

/** Room for a row of a Markdown table. */
const MAX_ROW_CHARACTERS = 120;

/** A fence, or the rule of a table. */
const DECORATION = /^(?:`{3}\w*|\\hline|[-|+:= [\]]+)$/;

/** A row is cut or filled with blanks to five letters, as Tree of Thoughts grades it. */
function readRow({ text }: ReplyLine): string | null {
  if (text.length > MAX_ROW_CHARACTERS) return null;
  const cells = text
    .replace(/\\text\w{0,2}|\\hline|[|,*`"'[\]&{}\\]/g, " ")
    .trim()
    .replace(/^(?:- +)?(?:(?:h|row ?)?[1-5] ?[.:)])?/i, "")
    .trim()
    .replace(/[?.]/g, BLANK);
  if (!/^(?:[a-z_](?: +[a-z]| *_)+|[a-z_]{5})$/i.test(cells) && !/^[A-Z_]{3,8}$/.test(cells)) return null;
  return cells.replaceAll(" ", "").toUpperCase().slice(0, SIDE).padEnd(SIDE, BLANK);
}

function lastGrid(lines: readonly ReplyLine[]): Answer | null {
  let found: Answer | null = null;
  let run: { row: string; line: ReplyLine }[] = [];
  for (const line of lines) {
    const row = readRow(line);
    if (row === null && DECORATION.test(line.text)) continue;
    run = row === null ? [] : [...run.slice(1 - SIDE), { row, line }];
    const [first] = run;
    if (first && run.length === SIDE && run.some(({ row }) => lettersIn(row) > 0)) {
      found = { text: showGrid(run.map((one) => one.row).join("")), start: first.line.start, end: line.end };
    }
  }
  return found;
}

/** The last five consecutive rows of letters, spaced or not. The text is five lines of five spaced capitals. */
export const readGrid = (reply: ReplyText): Answer | null =>
  answerInLines(reply, { names: "answer|output", find: lastGrid });
