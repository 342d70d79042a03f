import type { Random } from "../../../../random.ts";
import type { Domain, Problem } from "../../pddl/pddl.ts";
import { type Action, after, type State, type World } from "../../pddl/world.ts";
import type { TraceOptions } from "../../traces/trace-writer.ts";
import type { SearchSpace } from "../../traces/walk.ts";
import { moveFinder } from "./moves.ts";
import type { Guide, Wording } from "./wording.ts";

export interface Solved {
  readonly problem: Problem;
  readonly plan: readonly Action[];
}

/** All that prompts and worked examples need to know about one planning domain. */
export interface DomainKit {
  readonly domain: Domain;
  readonly wording: Wording;
  /** The template under `prompts/planning/rules/` that states the rules, and its values. */
  readonly rules: { readonly template: string; readonly values?: Readonly<Record<string, string>> };
  /** Steps between restated states. */
  readonly stride: number;
  readonly walks: Omit<TraceOptions, "seed">;
  /** The default of the setting `examples`. */
  readonly exampleCount: number;
  guide(world: World): Guide;
  /** A small problem for the example at `index`, or null if this draw gave none. */
  drawExample(random: Random, index: number): Solved | null;
}

export function searchSpace(kit: DomainKit, world: World, plan: readonly Action[]): SearchSpace<State, Action> {
  const movesOf = moveFinder(world);
  return {
    start: world.start,
    solution: plan,
    stride: kit.stride,
    moves: (state) => movesOf(state),
    apply: (state, action) => after(world, state, action),
    isGoal: (state) => world.unmetGoals(state).length === 0,
    describeMove: kit.wording.action,
    describeState: kit.wording.state,
    ...kit.guide(world),
  };
}
