/** Finds the plan in a reply: its last run of PDDL action lines, or else its last run of actions in words. */

import { type Action, planText } from "../pddl/world.ts";
import { givesUp } from "../traces/trace-lines.ts";
import type { PlanLine } from "./plan-lines.ts";

/** Action lines that belong together. `first` and `last` index the reply's lines. */
export interface Run {
  readonly form: "pddl" | "words";
  readonly first: number;
  readonly last: number;
  readonly actions: readonly Action[];
  /** True when it takes up a search after a jump, so that it does not begin at the start. */
  readonly resumed: boolean;
  /** True when it ends inside a code block. */
  readonly fenced: boolean;
}

const FENCE = /^(?:```|~~~)/;
const END_MARK = /\[(?:query[ _])?plan[ _]end\]/i;
const START_MARK = /^\[(?:query[ _])?plan\]/i;
/** PlanBench's heading for a problem. After a plan, the model has gone on to invent the next problem. */
const NEXT_PROBLEM = /^\[statement\]/i;

const textOf = ({ line }: PlanLine): string => line.text;
const isFence = (one: PlanLine): boolean => FENCE.test(textOf(one));
const isComment = (one: PlanLine): boolean => /^(?:;|\/\/)/.test(textOf(one));
const isJump = (one: PlanLine): boolean => one.line.kind === "jump" || (one.form !== "none" && givesUp(textOf(one)));

/** Whether `next` goes on from `previous`, over the lines `between` them. `fenced` is true inside a code block. */
function continues(previous: PlanLine, between: readonly PlanLine[], next: PlanLine, fenced: boolean): boolean {
  if (next.headed || [previous, ...between].some((one) => isJump(one) || END_MARK.test(textOf(one)))) return false;
  if (between.some((one) => START_MARK.test(textOf(one)))) return false;
  if (previous.number !== null && next.number !== null && previous.number !== next.number) {
    return next.number > previous.number;
  }
  if (previous.marked && next.marked) return true;
  if (fenced && between.some(isFence)) return false;
  const aside = (one: PlanLine): boolean => {
    if (one.line.kind === "state" || isComment(one) || isFence(one)) return true;
    // Bullets may stand under numbered headings, and remarks under actions.
    if (one.number !== null) return next.number === null && next.line.nested;
    return one.line.nested && !textOf(one).endsWith(":");
  };
  return between.every(aside);
}

/** A bullet that says its numbered heading again. */
function isEcho(previous: PlanLine, next: PlanLine): boolean {
  const bullet = previous.number !== null && next.number === null && next.line.nested;
  return bullet && planText(previous.actions) === planText(next.actions);
}

function runsOf(lines: readonly PlanLine[], form: Run["form"]): Run[] {
  const runs: { -readonly [Key in keyof Run]: Key extends "actions" ? Action[] : Run[Key] }[] = [];
  let fenced = false;
  for (const [index, line] of lines.entries()) {
    let run = runs.at(-1);
    if (run && NEXT_PROBLEM.test(textOf(line))) break;
    if (isFence(line)) fenced = !fenced;
    const previous = run && lines[run.last];
    if (line.form !== form || (previous && isEcho(previous, line))) continue;
    const between = lines.slice(run ? run.last + 1 : 0, index);
    if (!run || !previous || !continues(previous, between, line, fenced)) {
      const resumed =
        line.number === null ? resumesUnnumbered(between) : line.number > 1 && (!!run || between.some(isJump));
      run = { form, first: index, last: index, actions: [], resumed, fenced };
      runs.push(run);
    }
    run.last = index;
    run.fenced = fenced;
    for (const action of line.actions) run.actions.push(action);
  }
  return runs;
}

/** Unnumbered actions straight after a jump go on from where it led. */
function resumesUnnumbered(before: readonly PlanLine[]): boolean {
  const line = before.findLast((one) => one.line.kind !== "state")?.line;
  return line?.kind === "jump" && (line.target.to === "label" || line.target.to === "step");
}

/** The runs that can be the plan, whole or not: those in PDDL if there are any. */
export function candidateRuns(lines: readonly PlanLine[]): Run[] {
  const pddl = runsOf(lines, "pddl");
  return pddl.length > 0 ? pddl : runsOf(lines, "words");
}

/** Whether the lines after a run show that it had ended before the token limit came. */
function isClosed(run: Run, lines: readonly PlanLine[]): boolean {
  const last = lines[run.last];
  const [next, ...later] = lines.slice(run.last + 1).filter((one) => !isComment(one));
  // A bracket, a mark or a fence that opens afterwards is another plan, which was then cut off.
  if (later.some((one) => /^\((?![^()]*\))/.test(textOf(one)) || START_MARK.test(textOf(one)))) return false;
  if (later.filter(isFence).length % 2 === 1) return false;
  if ([last, next].some((one) => one && END_MARK.test(textOf(one)))) return true;
  if (run.fenced) return next !== undefined && isFence(next);
  // A sentence ends a bare list of PDDL, but in a numbered list or among words the next step may have been to come.
  return run.form === "pddl" && last?.number === null && next?.line.kind === "other" && isSentence(next);
}

function isSentence(one: PlanLine): boolean {
  return !one.line.nested && /^\p{L}\S* \S+ \S/u.test(textOf(one));
}

/** The plan that the reply ends on. Null when that is cut off or abandoned, or is only the last stretch of a search. */
export function finalRun(lines: readonly PlanLine[], cutOff: boolean): Run | null {
  const runs = candidateRuns(lines);
  let run = runs.at(-1);
  const earlier = runs.at(-2);
  if (run && earlier && isUnfinishedRepeat(run, earlier, lines, cutOff)) return earlier.resumed ? null : earlier;
  // What follows a plan that the model has marked as finished, and is not so marked itself, only explains it.
  const marked = (one: Run) => lines.slice(one.last, one.last + 2).some((line) => END_MARK.test(textOf(line)));
  if (run?.form === "words" && !cutOff) run = runs.findLast(marked) ?? run;
  if (!run || run.resumed || lines.slice(run.last).some(isJump)) return null;
  return cutOff && !isClosed(run, lines) ? null : run;
}

/** A model that loops writes its plan again and again, and the text stops in the middle of one copy. */
function isUnfinishedRepeat(run: Run, earlier: Run, lines: readonly PlanLine[], cutOff: boolean): boolean {
  if (run.last < lines.length - 2 || !isClosed(earlier, lines.slice(0, earlier.last + 2))) return false;
  const copy = lines.slice(run.first).map(textOf).join("\n");
  const original = lines
    .slice(earlier.first, earlier.last + 1)
    .map(textOf)
    .join("\n");
  const midLine = original[copy.length] !== "\n" && copy.length < original.length;
  return original.startsWith(copy) && (cutOff || midLine);
}
