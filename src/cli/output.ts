import { once } from "node:events";
import { safeJson, visible } from "../terminal-text.ts";

/** Writes to stdout as it is, waiting for a slow reader so that a long export stays out of memory. */
export async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** Prints a result for people. Terminal escapes in it are shown, not obeyed. */
export function print(text: string): Promise<void> {
  return write(`${visible(text)}\n`);
}

export function printJson(value: unknown): Promise<void> {
  return write(`${safeJson(value, 2)}\n`);
}

export function printJsonLine(value: unknown): Promise<void> {
  return write(`${safeJson(value)}\n`);
}

/** Progress and warnings go to stderr. */
export function warn(text: string): void {
  process.stderr.write(`${visible(text)}\n`);
}
