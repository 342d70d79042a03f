import { readFileSync, statSync } from "node:fs";
import { CotlabError, codeOf, messageOf, UsageError } from "./errors.ts";

/** Six times the largest dataset of the papers, and half of what one JavaScript string can hold. */
export const MAX_TEXT_FILE_BYTES = 256 * 2 ** 20;

function encodingOf(bytes: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  const [first, second] = bytes;
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}

/** Decodes UTF-8 or UTF-16, with or without a byte-order mark, and turns CRLF and CR into LF. */
export function decodeText(bytes: Uint8Array, name: string): string {
  const encoding = encodingOf(bytes);
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, "\n");
  } catch {
    // Which legacy code page was meant cannot be told from the bytes, and a guess would change the text.
    const lossy = new TextDecoder(encoding).decode(bytes);
    const line = lossy.slice(0, lossy.indexOf("\ufffd")).split("\n").length;
    throw new CotlabError(`${name}, line ${line}: the text is not valid ${encoding.toUpperCase()}. Save it as UTF-8.`);
  }
}

/** Reads a text file that a user brought, as `decodeText` does. */
export function readTextFile(path: string, maxBytes = MAX_TEXT_FILE_BYTES): string {
  let bytes: Uint8Array;
  try {
    const { size } = statSync(path);
    if (size > maxBytes)
      throw new CotlabError(`${path} has ${size} bytes and the limit is ${maxBytes}. Split the file.`);
    bytes = readFileSync(path);
  } catch (error) {
    if (error instanceof CotlabError) throw error;
    if (codeOf(error) === "ENOENT") throw new UsageError(`There is no file ${path}. Check the path.`);
    if (codeOf(error) === "EISDIR") throw new UsageError(`${path} is a folder. Name a file.`);
    throw new CotlabError(`Cannot read ${path}: ${messageOf(error)}`);
  }
  return decodeText(bytes, path);
}
