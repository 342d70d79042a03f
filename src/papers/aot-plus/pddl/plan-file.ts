import { PddlError, quoted } from "./sexpr.ts";
import type { Action } from "./world.ts";

/** `3.`, `3)`, `step 3:`, `0.003:` or a bare `3`. Only a colon makes the number a time. */
const PREFIX = /^(?:step\s*)?(\d+(?:\.\d+)?)(?:\s*(:)|[.)]|(?=[\s(]))\s*/;
/** The duration and cost that temporal planners print after an action: `[1.000]`, `[D:1.00; C:1.00]`. */
const DURATION = /\[\s*(?:d:\s*)?\d[^[\]]*\]/g;
const BRACKETED = /\(([^()]*)\)[\s,]*/y;
/** `stack a b`, as FF prints it, or `stack(a, b)`. */
const BARE = /^([^\s()]+)(?:\s*\(([^()]*)\)|(\s[^()]*))?$/;

const split = (text: string): string[] => text.split(/[\s,]+/).filter(Boolean);

function readActions(text: string): Action[] | null {
  const [, bareName, listed, spaced] = BARE.exec(text) ?? [];
  if (bareName !== undefined) return [{ name: bareName, args: split(listed ?? spaced ?? "") }];
  const actions: Action[] = [];
  for (BRACKETED.lastIndex = 0; BRACKETED.lastIndex < text.length; ) {
    const [name, ...args] = split(BRACKETED.exec(text)?.[1] ?? "");
    if (name === undefined) return null;
    actions.push({ name, args });
  }
  return actions.length > 0 ? actions : null;
}

/** Reads a plan file. If every action has a time, they run in order of time, and equal times in the file's order. */
export function parsePlan(text: string, source = "The plan"): Action[] {
  const steps: { action: Action; time: number | null }[] = [];
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = (raw.toLowerCase().replace(DURATION, "").split(";", 1)[0] ?? "").trim();
    if (line === "") continue;
    const prefix = PREFIX.exec(line);
    const actions = readActions(line.slice(prefix?.[0].length ?? 0));
    if (!actions) {
      throw new PddlError(source, index + 1, `expected an action, (NAME ARGUMENT …), not ${quoted(raw.trim())}.`);
    }
    for (const action of actions) steps.push({ action, time: prefix?.[2] ? Number(prefix[1]) : null });
  }
  if (steps.every(({ time }) => time !== null)) steps.sort((a, b) => (a.time ?? 0) - (b.time ?? 0));
  return steps.map(({ action }) => action);
}
