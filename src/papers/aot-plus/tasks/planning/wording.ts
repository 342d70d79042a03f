import type { Literal } from "../../pddl/pddl-syntax.ts";
import type { Action, State, World } from "../../pddl/world.ts";

/** How one domain's actions, facts and states are put in words, and read back from a reply. */
export interface Wording {
  /** An object's name as prompts write it. */
  name(object: string): string;
  /** A text with the other names of objects, such as "the red block" or `package_0`, replaced by their own. */
  withOwnNames?(text: string): string;
  /** Only for an action that the domain has, with the right number of arguments. */
  action(action: Action): string;
  literal(literal: Literal): string;
  /** One line. */
  state(state: State): string;
  goal(world: World): string;
  /** What never changes and the rules do not say, such as which locations a city has. May be empty. */
  setting(world: World): string;
  /** The action that a line starts with, given without its number or bullet. It may name objects that do not exist. */
  readAction(text: string, world: World): Action | null;
  /** Whether `text`, in the form of `state`, says all of that state and nothing else. Null if it cannot be read. */
  matches(text: string, state: State): boolean | null;
}

/** Whether a state in words has just the `actual` atoms. Null unless `readPart` knows each of its parts. */
export function statesAtoms(text: string, readPart: (part: string) => string[] | null, actual: readonly string[]) {
  const clauses = text.toLowerCase().split(/[,;.]| and /);
  const parts = clauses.flatMap((clause) => clause.trim() || []).map(readPart);
  return parts.length > 0 && parts.every((atoms) => atoms !== null) ? sameAtoms(parts.flat(), actual) : null;
}

export function sameAtoms(stated: readonly string[], actual: readonly string[]): boolean {
  const said = new Set(stated);
  return said.size === actual.length && actual.every((atom) => said.has(atom));
}
