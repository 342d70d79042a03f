import type { Answer, ReplyText } from "../../core/task.ts";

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

export interface Announcement {
  /** `Answer:` or `**Final answer**:` at the start of a line, or `## Answer` alone on one. */
  readonly heading: RegExp;
  /** The word inside a sentence. That may be "so the answer is:", but also "let me check the answer:". */
  readonly mention: RegExp;
}

/** The ways in which one of `words` says that an answer follows. */
export function announcement(...words: string[]): Announcement {
  const word = `(?:${words.join("|")})`;
  const colon = String.raw`[*"]{0,2} ?:(?:\*\*(?=\s))?`;
  return {
    heading: new RegExp(String.raw`^[#*{" ]{0,8}(?:final )?${word}(?:${colon}|[* ]{0,4}\r?$)`, "gim"),
    mention: new RegExp(String.raw`\b${word}(?:${colon}| (?:is|are)\b:?)`, "gi"),
  };
}

/** Where the text after each match of `marker` starts. */
export function endsOf(text: string, marker: RegExp): number[] {
  return Array.from(text.matchAll(marker), (match) => match.index + match[0].length);
}

/** True when the token limit may have ended the reply inside the line that ends at `end`. */
export function cutInLine({ text, cutOff }: ReplyText, end: number): boolean {
  return cutOff && !text.includes("\n", end);
}

/**
 * The answer that `find` sees after the last mention, or else after the last heading, or with neither in the whole
 * reply. In a reply that was cut off, one that nothing announces is a draft, unless the reply opens with it.
 */
export function lastAnswer(
  reply: ReplyText,
  { heading, mention }: Announcement,
  find: (lines: readonly ReplyLine[], headed: boolean) => Answer | null,
): Answer | null {
  const { text, cutOff } = reply;
  const headed = endsOf(text, heading).at(-1);
  const mentioned = endsOf(text, mention).at(-1) ?? 0;
  const later = mentioned > (headed ?? 0) ? find(replyLines(text, mentioned), false) : null;
  const answer = later ?? find(replyLines(text, headed), headed !== undefined);
  if (answer === null || later !== null || headed !== undefined) return answer;
  return cutOff && /\p{L}/u.test(text.slice(0, answer.start)) ? null : answer;
}

/** Null when the token limit may have ended the reply inside the answer's last line. */
export function whole(reply: ReplyText, answer: Answer | null): Answer | null {
  return answer && cutInLine(reply, answer.end) ? null : answer;
}

/** The last line that is not blank, without Markdown's marks; empty when the reply was cut off before its verdict. */
export function lastLine({ text, cutOff }: ReplyText): string {
  const trimmed = cutOff ? "" : text.replace(/[*`#]/g, "").trimEnd();
  return trimmed.slice(trimmed.lastIndexOf("\n") + 1).trim();
}
