/** Finds the plan in a reply: its last run of PDDL action lines, or else its last run of actions in words. */
import type { PlanLine } from "./plan-lines.ts";
import type { Action } from "./world.ts";

/** Action lines that belong together. `first` and `last` index the reply's lines. */
export interface Run {
  readonly form: "pddl" | "words";
  readonly first: number;
  readonly last: number;
  readonly actions: readonly Action[];
  /** True when it takes up a search after a jump, so that it does not begin at the start. */
  readonly resumed: boolean;
}

const FENCE = /^(?:```|~~~)/;
const END_MARK = /\[(?:query[ _])?plan[ _]end\]/i;
const START_MARK = /^\[(?:query[ _])?plan\]/i;
/** PlanBench's heading for a problem. After a plan, the model has gone on to invent the next problem. */
const NEXT_PROBLEM = /^\[statement\]/i;
const GIVES_UP = /\bbacktrack/i;

const textOf = ({ line }: PlanLine): string => line.text;
const isComment = (one: PlanLine): boolean => /^(?:;|\/\/)/.test(textOf(one));
const isJump = (one: PlanLine): boolean =>
  one.line.kind === "jump" || (one.form !== "none" && GIVES_UP.test(textOf(one)));

/** Whether `next` goes on from `previous`, over the lines `between` them. */
function continues(previous: PlanLine, between: readonly PlanLine[], next: PlanLine): boolean {
  if (next.headed || [previous, ...between].some((one) => isJump(one) || END_MARK.test(textOf(one)))) return false;
  if (between.some((one) => START_MARK.test(textOf(one)))) return false;
  if (previous.number !== null && next.number !== null && previous.number !== next.number) {
    return next.number > previous.number;
  }
  if (previous.marked && next.marked) return true;
  const fences = between.filter((one) => FENCE.test(textOf(one))).length;
  const aside = (one: PlanLine) =>
    one.line.kind === "state" || isComment(one) || (one.line.nested && !textOf(one).endsWith(":"));
  return fences < 2 && between.every((one) => aside(one) || FENCE.test(textOf(one)));
}

function runsOf(lines: readonly PlanLine[], form: Run["form"]): Run[] {
  const runs: { form: Run["form"]; first: number; last: number; actions: Action[]; resumed: boolean }[] = [];
  for (const [index, line] of lines.entries()) {
    let run = runs.at(-1);
    if (run && NEXT_PROBLEM.test(textOf(line))) break;
    if (line.form !== form) continue;
    const previous = run && lines[run.last];
    const between = lines.slice(run ? run.last + 1 : 0, index);
    if (!run || !previous || !continues(previous, between, line)) {
      const jumped = between.some(isJump) || (previous !== undefined && isJump(previous));
      const resumed = line.number === null ? resumesUnnumbered(between) : line.number > 1 && (jumped || !!run);
      run = { form, first: index, last: index, actions: [], resumed };
      runs.push(run);
    }
    run.last = index;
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

/** Whether the reply shows that the run had ended before the token limit came. */
function isClosed(run: Run, lines: readonly PlanLine[]): boolean {
  const last = lines[run.last];
  const rest = lines.slice(run.last + 1).filter((one) => !isComment(one));
  const [next, ...later] = rest;
  // A bracket, a mark or a fence that opens afterwards is another plan, which was then cut off.
  if (later.some((one) => /^\((?![^()]*\))/.test(textOf(one)) || START_MARK.test(textOf(one)))) return false;
  const fenced = lines.slice(0, run.first).filter((one) => FENCE.test(textOf(one))).length % 2 === 1;
  if (later.filter((one) => FENCE.test(textOf(one))).length % 2 === 1) return false;
  if ([last, next].some((one) => one && END_MARK.test(textOf(one)))) return true;
  if (fenced) return next !== undefined && FENCE.test(textOf(next));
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
