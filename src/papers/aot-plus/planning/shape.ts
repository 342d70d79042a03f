import { fingerprint } from "../../../hash.ts";
import type { Problem } from "../pddl/pddl.ts";
import { wordsOf } from "../pddl/pddl-syntax.ts";

/** Enough to tell apart the small problems that serve as examples. */
const ROUNDS = 3;

/**
 * The same for problems that differ only in the names of their objects, by colour refinement. Unlike problems can
 * share a shape too, which only costs a candidate example.
 */
export function shapeOf({ objects, init, goal }: Problem): string {
  const facts = [
    ...init.map(wordsOf),
    ...goal.map(({ positive, predicate, args }) => [`goal ${positive} ${predicate}`, ...args]),
  ];
  let colours = new Map(objects.map(({ name, types }) => [name, types.join()]));
  const colour = ([head, ...args]: readonly string[]) => `${head}(${args.map((arg) => colours.get(arg) ?? arg)})`;
  for (let round = 0; round < ROUNDS; round++) {
    const around = new Map([...colours].map(([name, own]) => [name, [own]]));
    for (const fact of facts) {
      const text = colour(fact);
      for (const [place, arg] of fact.slice(1).entries()) around.get(arg)?.push(`${place}${text}`);
    }
    colours = new Map([...around].map(([name, texts]) => [name, fingerprint(texts.sort())]));
  }
  return fingerprint(facts.map(colour).sort());
}
