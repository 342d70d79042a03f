import { distinct } from "../group.ts";
import { type MatchedSet, type MethodPairs, type Pairing, pairingsIn } from "../pairing.ts";
import type { Series } from "../series.ts";
import { ownSettings, settingsText, type Varied } from "../settings.ts";
import type { Effect } from "../stats/estimates.ts";
import type { Study } from "../study.ts";

export type ClaimVerdict = "holds" | "reversed" | "inconclusive" | "not run";

export interface Claim extends Varied {
  readonly model: string;
  readonly id: string;
  readonly paper: string;
  readonly claim: string;
  readonly verdict: ClaimVerdict;
  /** The evidence in a sentence or two; for `not run`, the command to run. */
  readonly reason: string;
  readonly tasks: readonly string[];
  readonly effect: Effect | null;
}

export type Ruling = Pick<Claim, "verdict" | "reason" | "tasks" | "effect">;

/** One model's results under one set of run settings. */
export interface Trial extends Pick<Study, "checks" | "attention"> {
  /** One for each task. */
  readonly sets: readonly MatchedSet[];
  /** The same, at every number of demonstrations. */
  readonly atAnyShots: readonly MatchedSet[];
}

export interface ClaimDefinition {
  readonly id: string;
  readonly claim: string;
  /** The experiment that tests it. */
  readonly preset: string;
  /** True when it reads `atAnyShots`. */
  readonly spansShots?: boolean;
  /** Null where it was not run. */
  rule(trial: Trial): Ruling | null;
}

/** For each task, the first of `choices` (a method, and the one that it is set against) that was run. */
export function pairsOf(sets: readonly MatchedSet[], ...choices: MethodPairs): Pairing[] {
  return sets.flatMap((set) => pairingsIn(set, choices).slice(0, 1));
}

/** Such as "cot minus direct", with any settings of their own. */
export function nameOf(pairs: readonly Omit<Pairing, "set">[]): string {
  const name = ({ condition }: Series): string => {
    const own = settingsText(ownSettings(condition), ",");
    return own === "" ? condition.method : `${condition.method} (${own})`;
  };
  return distinct(pairs.map(({ series, baseline }) => `${name(series)} minus ${name(baseline)}`)).join(" or ");
}
