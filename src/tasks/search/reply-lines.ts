import type { ReplyText } from "../types.ts";

export interface ReplyLine {
  /** Without the white space around it. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
}

/** The lines of `text` from `from` on that are not blank. */
export function replyLines(text: string, from = 0): ReplyLine[] {
  const lines: ReplyLine[] = [];
  for (const { 0: raw, index } of text.slice(from).matchAll(/\S[^\n]*/g)) {
    const line = raw.trimEnd();
    lines.push({ text: line, start: from + index, end: from + index + line.length });
  }
  return lines;
}

/** Matches a heading named by one of `words`: `Answer:`, `**Final answer**:`, `the answer is`, or `## Answer` alone. */
export function heading(...words: string[]): RegExp {
  const word = `(?:${words.join("|")})`;
  const alone = String.raw`^[#* ]{0,8}(?:final )?${word}[* ]{0,4}\r?$`;
  return new RegExp(String.raw`\b${word}[*"]{0,2}(?: ?:| is\b:?)(?:\*\*(?=\s))?|${alone}`, "gim");
}

/** Where the text after each `marker` starts. */
export function headingEnds(text: string, marker: RegExp): number[] {
  return Array.from(text.matchAll(marker), (match) => match.index + match[0].length);
}

/** True when the token limit may have ended the reply inside the line that ends at `end`. */
export function cutInLine({ text, cutOff }: ReplyText, end: number): boolean {
  return cutOff && !text.includes("\n", end);
}

/**
 * The last answer of several lines that `find` sees after the last heading or, with no heading, in the whole reply.
 * In a reply that was cut off, one without a heading is a draft unless the reply opens with it.
 */
export function lastBlock<Block extends { readonly start: number; readonly end: number }>(
  reply: ReplyText,
  marker: RegExp,
  find: (lines: readonly ReplyLine[]) => Block | null,
): Block | null {
  // A closing remark such as "this answer is my best guess" is no heading.
  const from = headingEnds(reply.text, marker).findLast((end) => !/ is$/i.test(reply.text.slice(end - 3, end)));
  const block = find(replyLines(reply.text, from));
  if (block === null || cutInLine(reply, block.end)) return null;
  const draft = reply.cutOff && from === undefined && /\p{L}/u.test(reply.text.slice(0, block.start));
  return draft ? null : block;
}

/** The last line that is not blank, without Markdown's marks; empty when the reply was cut off before its verdict. */
export function lastLine({ text, cutOff }: ReplyText): string {
  const trimmed = cutOff ? "" : text.replace(/[*`#]/g, "").trimEnd();
  return trimmed.slice(trimmed.lastIndexOf("\n") + 1).trim();
}
