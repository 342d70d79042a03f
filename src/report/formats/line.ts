import { visible } from "../../terminal-text.ts";

/** Text as one line of a table or a paragraph: line breaks, tabs and control characters are spelled out. */
export function oneLine(text: string): string {
  return visible(text)
    .replaceAll("\n", "\\n")
    .replaceAll("\t", "\\t")
    .replace(/[\u2028\u2029]/g, (separator) => `\\u${separator.charCodeAt(0).toString(16)}`);
}
