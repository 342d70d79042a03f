/** A state reads "D on A on table, B on table, holding C", as in the paper. */
import { literalText, wordsOf } from "../../../pddl/pddl-syntax.ts";
import type { Action } from "../../../pddl/world.ts";
import { statesAtoms, type Wording } from "../wording.ts";
import { goalSupports, type Supports, supportsOf, TABLE } from "./towers.ts";

/** PlanBench's English names the blocks a, b, c… by these. */
const COLOURS = "red blue orange yellow white magenta black cyan green violet silver gold".split(" ");

const BLOCK = String.raw`(?:the )?(?:clear )?(?:block )?(?:the )?([a-z]|${COLOURS.join("|")})\b(?!')(?: block)?`;
const NAMED = new RegExp(
  String.raw`\b(?:the )?(?:block[ _-]?)?(${COLOURS.join("|")})(?:[ _-]?block)?\b|\bblock[ _-]?([a-z])\b`,
  "g",
);
const THE_TABLE = "(?:the )?table";
const ONTO = "(?:back )?(?:on top of|on top|onto|on)";
const FROM = "(?:from on top of|from on top|from the top of|from top of|from atop|off of|from|off)";

/** The first that matches counts. One that captures too few blocks gives an action that is invalid by its arity. */
const ACTIONS: readonly (readonly [name: string, pattern: RegExp])[] = [
  ["unstack", new RegExp(`^unstack ${BLOCK}(?: ${FROM} ${BLOCK})?`)],
  ["stack", new RegExp(`^stack ${BLOCK}(?: ${ONTO} ${BLOCK})?`)],
  ["pick-up", new RegExp(`^pick[ -]?up ${BLOCK}(?: ${FROM} ${BLOCK})?`)],
  ["pick-up", new RegExp(`^pick ${BLOCK} up`)],
  ["put-down", new RegExp(`^put[ -]?down ${BLOCK}(?: ${ONTO} ${BLOCK})?`)],
  ["put-down", new RegExp(`^put ${BLOCK} (?:down ${ONTO} ${BLOCK}|down|${ONTO} ${THE_TABLE})`)],
  ["put-down", new RegExp(`^(?:place|set|drop) ${BLOCK} (?:down(?! ${ONTO} ${BLOCK})|${ONTO} ${THE_TABLE})`)],
  ["stack", new RegExp(`^(?:place|put) ${BLOCK} ${ONTO} ${BLOCK}`)],
  ["unstack", new RegExp(`^(?:remove|take|lift) ${BLOCK} ${FROM} ${BLOCK}`)],
];
/** "Pick up a block" restates a rule, and does not mean block A. */
const ANY_BLOCK = /^\S+(?: up| down)? a (?:block|clear)\b/;
const ONE_BLOCK = new RegExp(`^${BLOCK}$`);
const HELD = new RegExp(`^(?:(?:hand )?hold(?:ing|s):? ${BLOCK}|${BLOCK} (?:in (?:the )?hand|held))$`);
const EMPTY_HAND = /^(?:(?:the )?hand:? (?:is )?empty|holding:? nothing)$/;

const name = (block: string): string => (block === TABLE ? block : block.toUpperCase());

function blockOf(word: string): string {
  return COLOURS.includes(word) ? String.fromCharCode("a".charCodeAt(0) + COLOURS.indexOf(word)) : word;
}

function towers(supports: Supports): string[] {
  const covered = new Set(supports.values());
  const tops = [...supports.keys()].filter((block) => !covered.has(block)).sort();
  return tops.map((top) => {
    const tower = [top];
    for (let base = supports.get(top); base !== undefined; base = supports.get(base)) tower.push(base);
    return tower.map(name).join(" on ");
  });
}

function readAction(text: string): Action | null {
  if (ANY_BLOCK.test(text)) return null;
  for (const [action, pattern] of ACTIONS) {
    const match = pattern.exec(text);
    if (match) return { name: action, args: match.slice(1).filter(Boolean).map(blockOf) };
  }
  return null;
}

/** The atoms that one comma-separated part of a state asserts. */
function readPart(part: string): string[] | null {
  if (EMPTY_HAND.test(part)) return [];
  const held = HELD.exec(part)?.slice(1).find(Boolean);
  if (held) return [`(holding ${blockOf(held)})`];
  const tower = part
    .split(/ (?:is )?on (?:top of )?/)
    .map((word) => (/^(?:the )?table$/.test(word) ? TABLE : ONE_BLOCK.exec(word)?.[1]));
  if (tower.length < 2 || !tower.every((word) => word !== undefined)) return null;
  const blocks = tower.map(blockOf);
  return blocks.slice(1).map((base, at) => (base === TABLE ? `(ontable ${blocks[at]})` : `(on ${blocks[at]} ${base})`));
}

export const BLOCKS_WORDING: Wording = {
  name,
  withOwnNames: (text) => text.replace(NAMED, (_, colour?: string, letter?: string) => blockOf(colour ?? letter ?? "")),
  action({ name: action, args }) {
    const [block, base] = args.map(name);
    if (action === "stack") return `stack ${block} on ${base}`;
    return action === "unstack" ? `unstack ${block} from ${base}` : `${action.replace("-", " ")} ${block}`;
  },
  literal(literal) {
    const [block, base] = literal.args.map(name);
    const sentences: Record<string, string> = {
      on: `${block} is on ${base}`,
      ontable: `${block} is on the table`,
      clear: `${block} is clear`,
      holding: `the hand holds ${block}`,
      handempty: "the hand is empty",
    };
    return sentences[literal.predicate] ?? literalText(literal);
  },
  state(state) {
    const held = [...state].map(wordsOf).filter(([predicate]) => predicate === "holding");
    return [...towers(supportsOf(state)), ...held.map(([, block = ""]) => `holding ${name(block)}`)].join(", ");
  },
  goal: ({ problem }) => towers(goalSupports(problem)).join(", "),
  setting: () => "",
  readAction,
  matches(text, state) {
    const placed = [...state].filter((atom) => /^\((?:on|holding)/.test(atom));
    return statesAtoms(text, readPart, placed);
  },
};
