/** Answers that a reply gives outside any object: on an `Answer:` line, in a closing sentence, or bare. */
import { endOfBrackets } from "./objects.ts";

/** A stretch of the reply. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

/** A value and where it stands. Its text has lost its quotes and other wrapping. */
export interface Statement extends Range {
  readonly text: string;
  /** Where its label starts. */
  readonly from: number;
}

/** `Answer:`, `**Final answer:**`, `"answer":` or a heading, at the start of a line. */
const LABEL = /^[ \t#>*_-]{0,12}["']?(?:final[ _])?answer["']?(?:\*\*|__)?[ \t]{0,4}(?::(?:\*\*|__)?|(?=\r?\n))/gim;
/** Words that announce an answer only when nothing but the answer follows them. */
const ANNOUNCEMENT =
  /\b(?:answer|output)(?: (?:list|grid|sequence))?(?:\*\*)?(?: (?:is|would be|will be|should be)\b:?|:)(?:\*\*)?/gi;
const OPENING_FENCE = /^```(?:[a-z]{0,20}[ \t]{0,4}\r?\n)?/;

const WRAPPERS = [
  ["**", "**"],
  ["$$", "$$"],
  ["$", "$"],
  ["\\[", "\\]"],
  ["\\(", "\\)"],
  ["\\boxed{", "}"],
  ["\\text{", "}"],
  ["`", "`"],
  ['"', '"'],
  ["'", "'"],
  ["“", "”"],
] as const;
/** Enough for a quoted answer in a box in a formula in a fence. */
const MAX_WRAPPERS = 6;

function trimmed(text: string, { start, end }: Range): Range {
  const piece = text.slice(start, end);
  const from = start + piece.length - piece.trimStart().length;
  return { start: from, end: from + piece.trim().length };
}

/** Takes off fences, quotes and Markdown or LaTeX emphasis, and the punctuation that follows them. */
export function unwrapped(text: string, range: Range): Range {
  let { start, end } = trimmed(text, range);
  for (let layer = 0; layer < MAX_WRAPPERS; layer++) {
    const piece = text.slice(start, end);
    const body = /[.,]$/.test(piece) ? piece.slice(0, -1) : piece;
    const fence = OPENING_FENCE.exec(piece)?.[0];
    const wrapper = (fence === undefined ? WRAPPERS : [[fence, "```"] as const]).find(
      ([open, close]) => body.length >= open.length + close.length && body.startsWith(open) && body.endsWith(close),
    );
    if (wrapper === undefined) break;
    ({ start, end } = trimmed(text, {
      start: start + wrapper[0].length,
      end: start + body.length - wrapper[1].length,
    }));
  }
  return { start, end };
}

/** The value that opens a range: a fenced block or a formula, a list over any number of lines, or else one line. */
function firstValue(text: string, range: Range): Range {
  const { start, end } = trimmed(text, range);
  const piece = text.slice(start, end);
  let reach = 0;
  if (piece.startsWith("```")) reach = piece.indexOf("```", 3);
  else if (piece.startsWith("$$")) reach = piece.indexOf("$$", 2);
  else if (piece.startsWith("\\[")) reach = piece.indexOf("\\]");
  else if (/^["`]?[[{]/.test(piece)) reach = endOfBrackets(piece, piece.search(/[[{]/));
  const lineEnd = piece.indexOf("\n", Math.max(0, reach));
  return { start, end: lineEnd < 0 ? end : start + lineEnd };
}

function statement(text: string, from: number, value: Range): Statement {
  const line = trimmed(text, value);
  // In `**Answer: x**` the emphasis opened before the label.
  const dangling = text.endsWith("**", line.end) && !text.startsWith("**", line.start);
  const { start, end } = unwrapped(text, { start: line.start, end: dangling ? line.end - 2 : line.end });
  return { from, start, end, text: text.slice(start, end).replace(/\\([_*])/g, "$1") };
}

export interface AnswerLine extends Statement {
  /** The end of the value with its wrapping. */
  readonly lineEnd: number;
}

/** The `Answer:` lines of a stretch of prose. The value may start on a later line. */
export function answerLines(text: string, prose: Range): AnswerLine[] {
  const labels = [...text.slice(prose.start, prose.end).matchAll(LABEL)];
  return labels.flatMap((label, index) => {
    const from = prose.start + label.index;
    const next = labels[index + 1];
    const value = firstValue(text, { start: from + label[0].length, end: next ? prose.start + next.index : prose.end });
    const found = statement(text, from, value);
    const runsIntoObject =
      next === undefined && prose.end < text.length && !text.slice(value.end, prose.end).includes("\n");
    const isLeadIn = found.text.startsWith("```") || found.text.endsWith(":") || runsIntoObject;
    return found.text === "" || isLeadIn ? [] : [{ ...found, lineEnd: value.end }];
  });
}

/** The value of a last sentence such as "So the answer is [1, 2]." or "Output: [1, 2]". */
export function closingStatement(text: string, prose: Range): Statement | null {
  const { start, end } = trimmed(text, prose);
  const last = [...text.slice(start, end).matchAll(ANNOUNCEMENT)].at(-1);
  if (last === undefined) return null;
  const value = firstValue(text, { start: start + last.index + last[0].length, end });
  return value.end === end ? statement(text, start + last.index, value) : null;
}

/** The whole reply as a value. */
export function bareStatement(text: string): Statement {
  return statement(text, 0, { start: 0, end: text.length });
}
