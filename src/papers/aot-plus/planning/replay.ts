/** Replays the search in a reply, branches included, and counts its errors by depth (Appendix A.1). */

import type { Action, State, World } from "../pddl/world.ts";
import { givesUp, type JumpTarget } from "../traces/trace-lines.ts";
import type { PlanLine } from "./plan-lines.ts";
import { candidateRuns } from "./plan-reader.ts";
import type { Wording } from "./wording.ts";

/** The four lists have the same length and are indexed by depth, which is 0 at the start and 1 after one action. */
export type TraceCounts = {
  /** Actions taken from a state that we know: on each branch, those up to and with its first inapplicable one. */
  readonly actions: readonly number[];
  readonly inapplicable: readonly number[];
  /** Stated states at nodes whose true state we know. */
  readonly states: readonly number[];
  readonly wrong_states: readonly number[];
  /** Steps, states and jumps that could not be read. */
  readonly unread: number;
  /** The deepest node, whether or not its actions apply. */
  readonly depth: number;
};

interface Node {
  /** Null past an action that does not apply or cannot be read. */
  readonly state: State | null;
  /** Null after a jump that cannot be followed. */
  readonly depth: number | null;
  readonly parent?: Node;
  readonly children: Node[];
}

/** The lines of the search: a final PDDL plan only repeats one of its branches, unless it is all there is. */
function searchLines(lines: readonly PlanLine[]): readonly PlanLine[] {
  const runs = candidateRuns(lines);
  const plan = runs.at(-1);
  if (plan?.form !== "pddl" || plan.resumed) return lines;
  const before = lines.slice(0, plan.first);
  return before.some(({ form }) => form !== "none") ? before : lines.slice(0, plan.last + 1);
}

export function replay(all: readonly PlanLine[], world: World, wording: Wording): TraceCounts {
  const lines = searchLines(all);
  const counts = { actions: [0], inapplicable: [0], states: [0], wrong_states: [0] };
  const count = (what: keyof typeof counts, depth: number): void => {
    for (const list of Object.values(counts)) while (list.length <= depth) list.push(0);
    counts[what][depth] = (counts[what][depth] ?? 0) + 1;
  };
  const root: Node = { state: world.start, depth: 0, children: [] };
  const byLabel = new Map<string, Node>();
  const byNumber = new Map<number, Node>();
  let [current, deepest, unread, lastNumber] = [root, 0, 0, 0];
  /** What came last: a step, a state, a jump to a named place, or a jump that the next step's number will place. */
  let previous: "step" | "state" | "jump" | "backtrack" = "jump";
  let pendingStates: string[] = [];
  // Where steps are numbered, an unnumbered action is talk about a step.
  const numbered = lines.some(({ form, number }) => form !== "none" && number !== null);

  function moveTo(node: Node | undefined): void {
    if (!node) unread++;
    current = node ?? { state: null, depth: null, children: [] };
  }

  function find(target: JumpTarget): Node | undefined {
    if (target.to === "step") return target.number === 0 ? root : byNumber.get(target.number);
    if (target.to !== "label") return root;
    const path = target.label.split(".").map(Number);
    return byLabel.get(target.label) ?? path.reduce<Node | undefined>((node, at) => node?.children[at - 1], root);
  }

  function check(text: string): void {
    const same = wording.matches(text, current.state ?? world.start);
    if (same === null) unread++;
    if (same === null || current.state === null || current.depth === null) return;
    count("states", current.depth);
    if (!same) count("wrong_states", current.depth);
  }

  function take(action: Action | null): void {
    const depth = current.depth === null ? null : current.depth + 1;
    let state: State | null = null;
    if (!action) unread++;
    else if (current.state && depth !== null) {
      state = world.attempt(action, current.state).next ?? null;
      count("actions", depth);
      if (!state) count("inapplicable", depth);
    }
    const node = { state, depth, parent: current, children: [] };
    current.children.push(node);
    current = node;
    if (action) deepest = Math.max(deepest, depth ?? 0);
  }

  function step({ actions, number }: PlanLine): void {
    // A number that was used before replaces that step, unless a jump has just said where we are.
    const again = number !== null && number < lastNumber + (previous === "backtrack" ? 1 : 0) && previous !== "jump";
    if (again) moveTo(number <= 1 ? root : byNumber.get(number)?.parent);
    else if (previous === "backtrack") moveTo(undefined);
    for (const text of pendingStates) check(text);
    pendingStates = [];
    if (actions.length === 0) take(null);
    for (const action of actions) take(action);
    if (number !== null) byNumber.set(number, current);
    lastNumber = number ?? lastNumber;
  }

  const restarts = new Set(numbered ? [] : candidateRuns(lines).map(({ first }) => first));
  for (const [index, one] of lines.entries()) {
    const { line } = one;
    if (line.kind === "jump" && line.target.to === "unknown") {
      previous = "backtrack";
      if (line.text !== "") pendingStates.push(line.text);
    } else if (line.kind === "jump") {
      moveTo(find(line.target));
      if (line.text !== "") check(line.text);
      previous = "jump";
    } else if (line.kind === "state") {
      const known = line.label === null ? undefined : byLabel.get(line.label);
      if (known && previous !== "step") [current, previous] = [known, "jump"];
      if (previous === "backtrack") pendingStates.push(line.text);
      else check(line.text);
      if (previous === "step" && line.label !== null) byLabel.set(line.label, current);
      if (previous === "step") previous = "state";
    } else if (numbered ? one.number !== null : one.form !== "none") {
      if (restarts.has(index) && previous !== "jump") [current, previous] = [root, "jump"];
      step(one);
      previous = givesUp(line.text) ? "backtrack" : "step";
    } else if (one.number !== null) unread++;
  }
  return { ...counts, unread, depth: deepest };
}
