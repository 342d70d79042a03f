import { CotlabError } from "../../../../errors.ts";
import { seeded } from "../../../../random.ts";
import type { Problem } from "../../pddl/pddl.ts";
import { openWorld, type World } from "../../pddl/world.ts";
import { type TraceOptions, walkFor } from "../../traces/trace-writer.ts";
import { type DomainKit, type Solved, searchSpace } from "./domain-kit.ts";
import { sameShape } from "./shape.ts";

export interface Example extends Solved {
  readonly world: World;
  readonly trace: TraceOptions;
}

/** Section 4.1's four, which a cramped domain may have no room for. */
const FAILED_TRAJECTORIES = 4;
/** A plan this long has a middle in which to go wrong. */
const GOOD_STEPS = 4;
/** Draws for one example. Most are refused at once, for their length. */
const MAX_DRAWS = 2000;
/** Of the new problems that those give, the first with a full search is taken, or else the best of this many. */
const MAX_CANDIDATES = 25;

/** 1 for a plan of some length whose guided search backtracks and whose random search has all its failures. */
function quality(kit: DomainKit, { world, plan, trace }: Example): number {
  const space = searchSpace(kit, world, plan);
  const backtracks = walkFor(space, "aot", trace).some(({ kind }) => kind === "jump");
  const leaves = walkFor(space, "aot-r", trace).filter(
    ({ kind, node }) => kind === "step" && node.children.length === 0,
  );
  return (Math.min(1, plan.length / GOOD_STEPS) + Number(backtracks) + (leaves.length - 1) / FAILED_TRAJECTORIES) / 3;
}

/**
 * Example problems, the same for every style. None is one of `tests` or of the other examples, even with its objects
 * renamed. A larger `count` keeps the smaller's; a domain with few problems may give fewer, but never none.
 */
export function drawExamples(kit: DomainKit, tests: readonly Problem[], seed: number, count: number): Example[] {
  const taken = [...tests];
  const examples: Example[] = [];
  for (let index = 0; index < count; index++) {
    const random = seeded("planning example", seed, index);
    let best: { example: Example; quality: number } | undefined;
    for (let draw = 0, candidates = 0; draw < MAX_DRAWS && candidates < MAX_CANDIDATES && best?.quality !== 1; draw++) {
      const drawn = kit.drawExample(random, index);
      if (!drawn || taken.some((other) => sameShape(other, drawn.problem))) continue;
      candidates++;
      const trace = { ...kit.walks, seed: ["example", seed, index] };
      const example = { ...drawn, world: openWorld(kit.domain, drawn.problem), trace };
      const found = quality(kit, example);
      if (!best || found > best.quality) best = { example, quality: found };
    }
    if (!best) break;
    examples.push(best.example);
    taken.push(best.example.problem);
  }
  if (examples.length === 0) {
    throw new CotlabError(
      "No worked example could be made: every problem drawn was trivial or one of the task's own.\n" +
        "Add a small problem with more objects, from which others can be derived.",
    );
  }
  return examples;
}
