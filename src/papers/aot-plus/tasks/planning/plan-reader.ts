/** Finds the plan in a reply: its last run of PDDL action lines, or else its last run of actions in words. */

import type { Answer } from "../../../../core/task.ts";
import { type Action, actionText, planText } from "../../pddl/world.ts";
import { givesUp } from "../../traces/trace-lines.ts";
import type { PlanLine } from "./plan-lines.ts";

/** Action lines that belong together. `first` and `last` index the reply's lines. */
interface Run {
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
const isFence = (one?: PlanLine): boolean => one !== undefined && FENCE.test(textOf(one));
const isComment = (one: PlanLine): boolean => /^(?:;|\/\/)/.test(textOf(one));
const isJump = (one: PlanLine): boolean => one.line.kind === "jump" || (one.form !== "none" && givesUp(textOf(one)));

/** Words with which a reply turns to another plan. */
const CORRECTION =
  /\b(?:no|wait|oops|instead|again|better|actually|however|but|fails?|wrong|invalid|mistake|error|correct(?:ed|ion)|revised?|fixed|final|alternative\w*|shorter)\b/i;
const NAMES_PLAN = /\b(?:plan|answer|solution|sequence|steps|actions|pddl)\b/i;
const EXPLANATION =
  /^[^.]{0,40}\b(?:expla|verif|check|notes?\b|why\b|summar|breakdown|reasoning|walk|trac(?:e|ing)\b)/i;

const announces = (one: PlanLine): boolean =>
  CORRECTION.test(textOf(one)) || (NAMES_PLAN.test(textOf(one)) && !EXPLANATION.test(textOf(one)));
const isHeading = (one: PlanLine): boolean => one.afterHash || /(?::|\*\*)$/.test(textOf(one));

/** Whether a line stands in the same list as an action: numbered or indented like it, or in its code block. */
const isSibling = (one: PlanLine, action: PlanLine): boolean =>
  !one.afterHash && (one.number === null) === (action.number === null) && one.line.nested === action.line.nested;

const CONTINUATION =
  /^(?:now|then|next|finally|(?:phase|part|stage) [2-9])\b(?!.*\b(?:together|complete|full|whole|all|try|same|format))/i;

/** Whether the lines between two code blocks say that the second goes on from the first: "Now build the tower:". */
function continuesBlock(between: readonly PlanLine[]): boolean {
  const [close, lead, open, more] = between;
  if (!isFence(close) || !isFence(open) || !lead || more) return false;
  return CONTINUATION.test(textOf(lead)) && !announces(lead) && !EXPLANATION.test(textOf(lead));
}

/** Whether `next` goes on from `previous`, over the lines `between` them. `fenced` is true inside a code block. */
function continues(previous: PlanLine, between: readonly PlanLine[], next: PlanLine, fenced: boolean): boolean {
  if (next.opensPlan || [previous, ...between].some((one) => isJump(one) || END_MARK.test(textOf(one)))) return false;
  if (between.some((one) => START_MARK.test(textOf(one)))) return false;
  if (previous.number !== null && next.number !== null && previous.number !== next.number) {
    return next.number > previous.number;
  }
  if (previous.marked && next.marked) return true;
  if (fenced && between.some(isFence)) return continuesBlock(between);
  const aside = (one: PlanLine): boolean => {
    if (one.line.kind === "state" || isComment(one) || isFence(one)) return true;
    // Bullets may stand under numbered headings, and remarks under actions.
    if (one.number !== null) return next.number === null && next.line.nested;
    if (one.line.nested) return !textOf(one).endsWith(":");
    // Any other line is a remark too, unless it opens another plan. Else the steps before it would be dropped.
    if (fenced) return !(CORRECTION.test(textOf(one)) && (!one.afterHash || NAMES_PLAN.test(textOf(one))));
    return (
      between.length === 1 &&
      isSibling(previous, next) &&
      next.number === null &&
      !isHeading(one) &&
      !announces(one) &&
      !EXPLANATION.test(textOf(one))
    );
  };
  return between.every(aside);
}

/** A bullet or a remark in brackets that says its numbered heading again, perhaps with another verb. */
function isEcho(previous: PlanLine, next: PlanLine): boolean {
  const isUnder = next.number === null && (next.line.nested || (next.form === "words" && textOf(next).startsWith("(")));
  const isSaid = ({ args }: Action): boolean => previous.actions.some((one) => one.args.join() === args.join());
  return previous.number !== null && isUnder && next.actions.every(isSaid);
}

/** The steps of a line in a plan that is not written like the `usual` line, such as "move B onto A" amid PDDL. */
function irregularSteps(lines: readonly PlanLine[], at: number, usual: PlanLine): readonly Action[] {
  const [before, one, after] = [lines[at - 1], lines[at], lines[at + 1]];
  if (one === undefined || !isSibling(one, usual) || isJump(one) || isComment(one)) return [];
  // It may be the heading of the step that follows, or say a step again in other words.
  if (after?.line.nested && !one.line.nested && after.form !== "none") return [];
  if (one.form === "none") return one.unknownAction ? [one.unknownAction] : [];
  const said = [before, after].flatMap((other) => other?.actions.map(actionText) ?? []);
  return one.form === usual.form ? [] : one.actions.filter((action) => !said.includes(actionText(action)));
}

/** The irregular steps just before (`way` −1) or after (1) a run, nearest first. */
function irregularStepsBeside(run: Run, lines: readonly PlanLine[], way: -1 | 1): { edge: number; steps: Action[][] } {
  let edge = way < 0 ? run.first : run.last;
  const usual = lines[edge];
  const steps: Action[][] = [];
  for (let at = edge + way, one = lines[at]; usual && one && one.form !== "pddl"; at += way, one = lines[at]) {
    const isRemark =
      isComment(one) ||
      (run.fenced && one.afterHash) ||
      (usual.number !== null && one.number === null && one.line.nested);
    if (isRemark) continue;
    const isNext = one.number === null || one.number === (lines[edge]?.number ?? 0) + way;
    // Beside lines that are not set out as a list, a whole sentence is prose.
    const isListed = run.fenced || usual.number !== null || usual.line.nested || !/[.!]$/.test(textOf(one));
    const found = isNext && isListed ? irregularSteps(lines, at, usual) : [];
    if (found.length === 0) break;
    steps.push([...found]);
    edge = at;
  }
  return { edge, steps };
}

/** A run with the irregular steps at its ends, so that an illegal one is not dropped. */
function withEdges(run: Run, lines: readonly PlanLine[]): Run {
  const [before, after] = [irregularStepsBeside(run, lines, -1), irregularStepsBeside(run, lines, 1)];
  const actions = [...before.steps.reverse(), run.actions, ...after.steps].flat();
  return { ...run, first: before.edge, last: after.edge, actions };
}

function runsOf(lines: readonly PlanLine[], form: Run["form"]): Run[] {
  const runs: { -readonly [Key in keyof Run]: Key extends "actions" ? Action[] : Run[Key] }[] = [];
  let fenced = false;
  for (const [index, line] of lines.entries()) {
    let run = runs.at(-1);
    if (run && NEXT_PROBLEM.test(textOf(line))) break;
    if (isFence(line)) fenced = !fenced;
    const previous = run && lines[run.last];
    if (line.form !== form || (fenced && line.afterHash) || (previous && isEcho(previous, line))) continue;
    const from = run ? run.last + 1 : 0;
    const between = lines.slice(from, index);
    if (!run || !previous || !continues(previous, between, line, fenced)) {
      const resumed =
        line.number === null ? resumesUnnumbered(between) : line.number > 1 && (!!run || between.some(isJump));
      run = { form, first: index, last: index, actions: [], resumed, fenced };
      runs.push(run);
    } else for (let at = from; at < index; at++) run.actions.push(...irregularSteps(lines, at, line));
    run.last = index;
    run.fenced = fenced;
    for (const action of line.actions) run.actions.push(action);
  }
  return runs;
}

/** Leaves out the runs that only go through an earlier plan again, to explain or check it. */
function withoutExplanations(runs: readonly Run[], lines: readonly PlanLine[]): Run[] {
  const kept: Run[] = [];
  let [from, explaining, steps] = [0, false, new Set<string>()];
  for (const run of runs) {
    const plan = kept.at(-1);
    const between = lines.slice(from, run.first + Number(lines[run.first]?.opensPlan));
    const lead = between.findLast((one) => !isFence(one) && !one.line.nested);
    explaining ||= between.some((one) => EXPLANATION.test(textOf(one)));
    const isRepeated = explaining && run.actions.every((action) => steps.has(actionText(action)));
    const isCommentary = explaining && plan && lines[plan.first]?.number !== null && lines[run.first]?.line.nested;
    const isAnnounced = between.some(isJump) || (lead !== undefined && announces(lead));
    from = run.last + 1;
    if (
      plan &&
      !isAnnounced &&
      (isRepeated || isCommentary || (plan.fenced && !run.fenced && (explaining || run.actions.length === 1)))
    )
      continue;
    kept.push(run);
    [explaining, steps] = [false, new Set(run.actions.map(actionText))];
  }
  return kept;
}

/** Unnumbered actions straight after a jump go on from where it led. */
function resumesUnnumbered(before: readonly PlanLine[]): boolean {
  const line = before.findLast((one) => one.line.kind !== "state")?.line;
  return line?.kind === "jump" && (line.target.to === "label" || line.target.to === "step");
}

/** The runs that can be the plan, whole or not: those in PDDL if there are any, and a block in words that corrects them. */
export function candidateRuns(lines: readonly PlanLine[]): Run[] {
  const [pddl, words] = [runsOf(lines, "pddl"), runsOf(lines, "words")];
  const last = pddl.at(-1);
  const isLaterBlock = ({ fenced, first }: Run): boolean =>
    fenced && first > (last?.last ?? 0) + 1 && isFence(lines[first - 1]);
  // PDDL in bullets only annotates numbered steps, which a later list may sum up.
  const isSummary = ({ first }: Run): boolean =>
    last !== undefined && first > last.last && lines[first]?.number === 1 && lines[last.last]?.line.nested === true;
  return withoutExplanations(
    last ? [...pddl, ...words.filter((run) => isLaterBlock(run) || isSummary(run))] : words,
    lines,
  );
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
function finalRun(lines: readonly PlanLine[], cutOff: boolean): Run | null {
  const runs = candidateRuns(lines);
  let run = runs.at(-1);
  const earlier = runs.at(-2);
  if (run && earlier && isUnfinishedRepeat(run, earlier, lines, cutOff)) return earlier.resumed ? null : earlier;
  // What follows a plan that the model has marked as finished, and is not so marked itself, only explains it.
  const marked = (one: Run) => lines.slice(one.last, one.last + 2).some((line) => END_MARK.test(textOf(line)));
  if (run?.form === "words" && !cutOff) run = runs.findLast(marked) ?? run;
  if (!run || run.resumed || lines.slice(run.last).some(isJump)) return null;
  return cutOff && !isClosed(run, lines) ? null : withEdges(run, lines);
}

export function extentOf({ first, last }: Run, lines: readonly PlanLine[]): { start: number; end: number } {
  return { start: lines[first]?.line.start ?? 0, end: lines[last]?.line.end ?? 0 };
}

/** "Stack A on B is not possible, so…" speaks of an action, and may or may not take it. */
const isDenied = (one: PlanLine): boolean =>
  one.form === "words" &&
  /^(?:(?! [-–—] | (?:since|as|because|so|which|that|if) )[^,.:;(])* is(?: not|n't)\b/i.test(textOf(one));

/** The final plan as an answer. It is strict when it is a code block of PDDL, an action to a line, that ends the reply. */
export function readPlan(lines: readonly PlanLine[], cutOff: boolean): Answer | null {
  const run = finalRun(lines, cutOff);
  if (run === null) return null;
  const text = planText(run.actions);
  const written = lines.slice(run.first, run.last + 1);
  if (written.some(isDenied)) return null;
  const isBlock = isFence(lines[run.first - 1]) && isFence(lines[run.last + 1]) && run.last + 2 === lines.length;
  const strict = isBlock && written.map(textOf).join("\n").toLowerCase() === text;
  // Outside a code block, a name that the problem lacks may be the model's own for an object, such as Y for yellow.
  const doubtful = !run.fenced && written.some(({ hasOtherNames }) => hasOtherNames);
  return { text, ...extentOf(run, lines), strict, ...(doubtful && { doubtful }) };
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
