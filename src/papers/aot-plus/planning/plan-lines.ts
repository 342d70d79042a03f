import type { Action, World } from "../pddl/world.ts";
import { readTraceLines, type TraceLine } from "../traces/trace-lines.ts";
import type { Wording } from "./wording.ts";

/** A line of a reply, with the actions that it gives in PDDL or in words. */
export interface PlanLine {
  readonly line: TraceLine;
  readonly form: "pddl" | "words" | "none";
  readonly actions: readonly Action[];
  /** From `3.`, `Step 3:` or `Action 3:`. */
  readonly number: number | null;
  /** True after `Action:`, which marks a step among lines of commentary. */
  readonly marked: boolean;
  /** True after another label, such as `Plan:`, which begins a plan on the same line. */
  readonly headed: boolean;
}

/** An action in words with a sentence of explanation. Readers of words see no more of a line than this. */
const MAX_WORDED_CHARS = 300;

const MARK = /^action(?: ?(\d{1,6}))?: ?/;
const TIME = /^\d{1,6}(?:\.\d{1,6})?[.:)] ?(?=\()/;
const LABEL = /^[^():]{0,80}: ?(?=\()|^\(:?(?:plan|steps) (?=\()|^\[(?:query[ _])?plan\] ?(?=\()|^\[(?=\()/;
const GROUP = /\(([^()]*)\)[ ,]*/y;
/** What may follow an action on its line: a comment or a remark, but not the rest of a sentence about the action. */
const REMARK = /^(?:$|[^\p{L}\p{N}])/u;
/** These make a bracket an aside, "(now A is clear)", and not an action that the domain lacks. */
const PROSE = new Set(["is", "are", "was", "now", "has", "have", "the", "since", "because", "so", "holding"]);

function isAction({ name, args }: Action, { domain, names }: World): boolean {
  if (domain.actions.has(name)) return true;
  if (domain.predicates.has(name) || names.has(name) || !/^[a-z][\w-]*$/.test(name)) return false;
  return args.some((arg) => names.has(arg)) && ![name, ...args].some((word) => PROSE.has(word));
}

function readPddl(text: string, world: World): { actions: Action[]; rest: string } {
  const actions: Action[] = [];
  let at = 0;
  for (;;) {
    GROUP.lastIndex = at;
    const [name, ...args] = GROUP.exec(text)?.[1]?.split(/[ ,]+/).filter(Boolean) ?? [];
    if (name === undefined || !isAction({ name, args }, world)) return { actions, rest: text.slice(at) };
    actions.push({ name, args });
    at = GROUP.lastIndex;
  }
}

function readLine(line: TraceLine, world: World, wording: Wording): PlanLine {
  const none = { line, form: "none", actions: [], number: null, marked: false, headed: false } as const;
  if (line.kind === "state" || line.kind === "jump") return none;
  const plain = line.text.toLowerCase().replace(/[*`"]/g, "").replace(/\s+/g, " ").trim();
  const mark = MARK.exec(plain);
  const number = line.kind === "step" ? line.number : mark?.[1] === undefined ? null : Number(mark[1]);
  const text = plain.slice(mark?.[0].length ?? 0).replace(TIME, "");
  const common = { ...none, number, marked: mark !== null };

  const label = LABEL.exec(text)?.[0] ?? "";
  const { actions, rest } = readPddl(text.slice(label.length), world);
  if (actions.length > 0 && REMARK.test(rest) && !text.startsWith(";")) {
    return {
      ...common,
      form: "pddl",
      actions,
      headed: label !== "" && number === null && !wording.readAction(label, world),
    };
  }
  const action = wording.readAction(text.slice(0, MAX_WORDED_CHARS), world);
  return action ? { ...common, form: "words", actions: [action] } : common;
}

export function readPlanLines(reply: string, world: World, wording: Wording): PlanLine[] {
  return readTraceLines(reply).map((line) => readLine(line, world, wording));
}
