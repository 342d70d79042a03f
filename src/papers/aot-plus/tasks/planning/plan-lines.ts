import { memoised } from "../../../../memo.ts";
import { plain, withoutEmphasis } from "../../../../tasks/answers/markup.ts";
import type { Action, World } from "../../pddl/world.ts";
import { readTraceLines, type TraceLine } from "../../traces/trace-lines.ts";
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
  readonly opensPlan: boolean;
  /** On a line of form `none`: a command that the domain has no action for, such as "move B onto A". In a plan it is a step. */
  readonly unknownAction?: Action;
  /** True when an action names an object that the problem does not have. */
  readonly hasOtherNames?: boolean;
  /** True after `#`, which opens a comment inside a code block and a heading outside. */
  readonly afterHash: boolean;
}

/** Only this much of a line is searched for actions in words: enough for one, with a sentence of explanation. */
const MAX_WORDED_CHARS = 300;

const MARK = /^action(?: ?(\d{1,6}))?: ?/;
const TIME = /^\d{1,6}(?:\.\d{1,6})?[.:)] ?(?=\()/;
/** A table's row, up to the cell after its number. */
const ROW = /^\| ?(?:(\d{1,6})\.? ?\| ?)?/;
/** `Step 1 –`, or a keycap emoji. */
const ORDINAL = /^step (\d{1,6}) [-–—] |^(\d)\ufe0f?\u20e3 ?/;
const CALL = String.raw`(?=(?:[a-z][\w-]*(?: up| down)?)?\()`;
const LABEL = new RegExp(
  String.raw`^[^():]{0,80}: ?(?:\[ ?)?${CALL}|^\(:?(?:plan|steps) (?=\()|^\[(?:query[ _])?plan\] ?(?=\()|^\[ ?${CALL}`,
);
/** `(stack a b)`, `stack(a, b)` or `put down(a)`. */
const GROUP = /(?:([a-z][\w-]*(?: up| down)?) ?)?\(([^()]*)\)[ ,]*(?:(?:->|→) ?(?=(?:[a-z][\w-]*)?\(|$))?/y;
/** What may follow an action on its line: a comment or a remark, but not the rest of a sentence about the action. */
const REMARK = /^(?:$|[^\p{L}\p{N}])/u;
/** These make a bracket an aside, "(now A is clear)", and not an action. */
const PROSE = new Set("is are was now has have the since because so holding comes first last".split(" "));
/** These make it an action in words, "(stack A on B)". */
const PREPOSITIONS = new Set(["on", "onto", "from", "to", "into"]);
/** Verbs that give an order, whether or not the domain has such an action. */
const ORDER = /^(?:move|place|put|set|take|remove|lift|grab|pick|drop|swap|transfer|carry|bring|teleport|transport)\b/;

const squeezed = (name: string): string => name.replace(/[-_]/g, "");
const spellingsOf = memoised(
  ({ actions }: World["domain"]) => new Map([...actions.keys()].map((name) => [squeezed(name), name])),
);

/** The action that some words name. `putdown`, `put_down` and `put down` are all `put-down`. */
function actionOf(words: readonly string[], { domain }: World): Action {
  const names = spellingsOf(domain);
  const [first = "", second = ""] = words;
  const name = domain.actions.has(first) ? first : names.get(squeezed(first));
  const joined = name === undefined ? names.get(squeezed(first + second)) : undefined;
  return { name: name ?? joined ?? first, args: words.slice(joined === undefined ? 1 : 2) };
}

const wordsIn = (text: string): string[] => text.split(/[ ,']+/).filter(Boolean);

const ownNames = (text: string, wording: Wording): string => wording.withOwnNames?.(text) ?? text;

function isAction({ name, args }: Action, isCall: boolean, { domain, names }: World): boolean {
  const others = args.filter((arg) => !names.has(arg));
  if (domain.actions.has(name)) return !others.some((word) => PROSE.has(word) || PREPOSITIONS.has(word));
  if (isCall && !ORDER.test(name)) return false;
  if (domain.predicates.has(name) || names.has(name) || !/^[a-z][\w-]*$/.test(name)) return false;
  return others.length < args.length && ![name, ...others].some((word) => PROSE.has(word));
}

function readPddl(text: string, world: World, wording: Wording): { actions: Action[]; rest: string } {
  const actions: Action[] = [];
  let at = 0;
  for (;;) {
    GROUP.lastIndex = at;
    const [, called, inside] = GROUP.exec(text) ?? [];
    const action = actionOf(wordsIn(ownNames(`${called ?? ""} ${inside ?? ""}`, wording)), world);
    if (inside === undefined || !isAction(action, called !== undefined, world))
      return { actions, rest: text.slice(at) };
    actions.push(action);
    at = GROUP.lastIndex;
  }
}

/** An action's name and then nothing but objects, as in `unstack c d`. */
function readBare(text: string, world: World): Action | null {
  const action = actionOf(wordsIn(text.split(/[.:;(#|]| [-–—] |\/\//, 1).join("")), world);
  const isWhole = world.domain.actions.get(action.name)?.parameters.length === action.args.length;
  return isWhole && action.args.every((arg) => world.names.has(arg)) ? action : null;
}

/** One action in words or several, as in "pick up C and stack it on A". */
function readWords(line: string, world: World, wording: Wording): Action[] {
  const inside = /^\(([^()]*)\)\.?$/.exec(line)?.[1];
  if (inside !== undefined && wordsIn(inside).some((word) => PROSE.has(word) && word !== "the")) return [];
  // "the red block (R)" names one block twice.
  const text = (inside ?? line).replace(/ \(\w{1,12}\)(?= )/g, "").replace(/^(?:first|then|next|finally),? /, "");
  const actions: Action[] = [];
  for (const clause of text.split(/,? and (?:then )?|,? then /)) {
    const object = actions.at(-1)?.args[0];
    const named = object === undefined ? clause : clause.replace(/\bit\b/, wording.name(object).toLowerCase());
    const action = readBare(ownNames(named, wording), world) ?? wording.readAction(named, world);
    if (action === null) break;
    actions.push(action);
    if (/[.;:(]/.test(clause)) break;
  }
  return actions;
}

function readUnknownAction(text: string, world: World): Action | undefined {
  const [name = "", ...rest] = wordsIn(text.replace(/[;|#].*|[().]/g, " "));
  const args = rest.filter((word) => world.names.has(word));
  const isCall = args.length > 0 && args.length === rest.length && !world.names.has(name) && !PROSE.has(name);
  const isOrder = ORDER.test(name) || world.domain.actions.has(name) || (isCall && /^[a-z][\w-]*$/.test(name));
  return isOrder && rest.length > 0 && !text.endsWith(":") && !world.domain.predicates.has(name)
    ? { name, args }
    : undefined;
}

function readLine(line: TraceLine, afterHash: boolean, world: World, wording: Wording): PlanLine {
  const none = { line, form: "none", actions: [], number: null, marked: false, opensPlan: false, afterHash } as const;
  if (line.kind === "state" || line.kind === "jump") return none;
  const shown = line.text.includes("\\") ? withoutEmphasis(plain(line.text)).replace(/\\\\|&/g, "") : line.text;
  const bare = shown.toLowerCase().replace(/[*`"]/g, "").replace(/[‐‑]/g, "-").replace(/\s+/g, " ").trim();
  const mark = MARK.exec(bare);
  const lead = mark ?? ROW.exec(bare) ?? ORDINAL.exec(bare);
  const numeral = lead?.[1] ?? lead?.[2];
  const number = line.kind === "step" ? line.number : numeral === undefined ? null : Number(numeral);
  const text = bare
    .slice(lead?.[0].length ?? 0)
    .replace(TIME, "")
    .replace(/^[–—] /, "");
  const common = { ...none, number, marked: mark !== null };

  const label = LABEL.exec(text)?.[0] ?? "";
  const { actions, rest } = readPddl(text.slice(label.length), world, wording);
  if (actions.length > 0 && REMARK.test(rest) && !text.startsWith(";")) {
    return {
      ...common,
      form: "pddl",
      actions,
      opensPlan: label !== "" && number === null && !wording.readAction(label, world),
    };
  }
  const start = text.slice(0, MAX_WORDED_CHARS);
  const worded = readWords(start, world, wording);
  return worded.length > 0
    ? { ...common, form: "words", actions: worded }
    : { ...common, unknownAction: readUnknownAction(ownNames(start, wording), world) };
}

export function readPlanLines(reply: string, world: World, wording: Wording): PlanLine[] {
  let previous = 0;
  return readTraceLines(reply).map((line) => {
    const afterHash = /#[# ]*$/.test(reply.slice(Math.max(previous, line.start - 8), line.start));
    previous = line.end;
    const read = readLine(line, afterHash, world, wording);
    return { ...read, hasOtherNames: read.actions.some(({ args }) => args.some((arg) => !world.names.has(arg))) };
  });
}
