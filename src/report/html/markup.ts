import { visible } from "../../terminal-text.ts";

/** HTML that is safe to place in the page. Only `html` and `trusted` make it, so a plain string is always text. */
export interface Markup {
  readonly markup: string;
}

export type Content = Markup | string | number | false | null | undefined | readonly Content[];

/** What XML forbids even as a character reference, beyond the control characters. */
const NOT_XML = /[\ufffe\uffff\p{Cs}]/gu;

/** Spells out control characters, and those that XML cannot hold. */
export function printable(text: string): string {
  return visible(text).replace(NOT_XML, (character) => `\\u${character.charCodeAt(0).toString(16)}`);
}

/** Text for an element or a quoted attribute, in HTML or XML. */
export function escapeText(text: string): string {
  return printable(text).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export function trusted(markup: string): Markup {
  return { markup };
}

function write(content: Content): string {
  if (content === false || content === null || content === undefined) return "";
  if (typeof content !== "object") return escapeText(String(content));
  return "markup" in content ? content.markup : content.map(write).join("");
}

/** A template whose values are escaped, unless they are `Markup` already. Attribute values need their quotes. */
export function html(parts: TemplateStringsArray, ...values: readonly Content[]): Markup {
  return trusted(parts.map((part, index) => part + write(values[index])).join(""));
}
