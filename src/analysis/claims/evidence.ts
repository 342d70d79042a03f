/** Finds the pairs of methods that a claim is about, and names them. */

import { contrastsOf, type Pair } from "../differences.ts";
import { distinct } from "../group.ts";
import { type MatchedSet, type MethodPairs, type Pairing, pairingsIn } from "../pairing.ts";
import type { Series } from "../series.ts";
import { ownSettings, settingsText } from "../settings.ts";
import type { Ruling } from "./definition.ts";
import { type Evidence, ruleOnAccuracy, withControl } from "./verdicts.ts";

/** For each task, the first of `choices` (a method, and the one that it is set against) that was run. */
export function pairsOf(sets: readonly MatchedSet[], ...choices: MethodPairs): Pairing[] {
  return sets.flatMap((set) => pairingsIn(set, choices).slice(0, 1));
}

/** Such as "cot minus direct", with any settings of their own. */
export function nameOf(pairs: readonly Pair[]): string {
  const name = ({ condition }: Series): string => {
    const own = settingsText(ownSettings(condition), ",");
    return own === "" ? condition.method : `${condition.method} (${own})`;
  };
  return distinct(pairs.map(({ series, baseline }) => `${name(series)} minus ${name(baseline)}`)).join(" or ");
}

/** The paired differences of `pairs`, one for each task. */
export function evidenceOf(pairs: readonly Pair[]): Evidence {
  return { contrasts: contrastsOf(pairs), what: nameOf(pairs) };
}

/** For a claim that the first of `choices` to have been run scores higher (1) or lower (−1). */
export function ruleOnPairs(sets: readonly MatchedSet[], choices: MethodPairs, expected: 1 | -1): Ruling | null {
  const pairs = pairsOf(sets, ...choices);
  return pairs.length > 0 ? ruleOnAccuracy(evidenceOf(pairs), expected) : null;
}

/**
 * The control that the first of `methods` scores higher on the tasks of `main`, which is needed because of `why`. It may
 * pass in any of several `ways`, with Bonferroni's correction.
 */
export function withPairedControl(
  main: Ruling,
  sets: readonly MatchedSet[],
  control: { readonly methods: MethodPairs[number]; readonly why: string },
  ...ways: ((pairs: readonly Pairing[]) => Evidence)[]
): Ruling {
  const ruledOn = sets.filter(([{ condition }]) => main.tasks.includes(condition.task));
  const pairs = pairsOf(ruledOn, control.methods);
  const tests = pairs.length === ruledOn.length ? ways.map((way) => ruleOnAccuracy(way(pairs), 1)) : [];
  const [best] = tests.filter(({ verdict }) => verdict === "holds").sort((a, b) => (a.p ?? 1) - (b.p ?? 1));
  return withControl(main, best ? { ...best, p: ways.length * (best.p ?? 1) } : (tests[0] ?? control));
}
