import { minus } from "../contrasts.ts";
import type { Pair } from "../differences.ts";
import { distinct } from "../group.ts";
import { type MatchedSet, type MethodPairs, type Pairing, pairingsIn } from "../pairing.ts";
import type { Series } from "../series.ts";
import { ownSettings, settingsText, type Varied } from "../settings.ts";
import type { Effect } from "../stats/estimates.ts";
import type { Study } from "../study.ts";
import { type Evidence, ruleOnAccuracy } from "./verdicts.ts";

export type ClaimVerdict = "holds" | "reversed" | "inconclusive" | "not run";

export interface Claim extends Varied {
  readonly model: string;
  readonly id: string;
  readonly paper: string;
  /** What the paper says. */
  readonly claim: string;
  readonly verdict: ClaimVerdict;
  /** What was found, in a few words. */
  readonly finding: string;
  /** The evidence in a sentence or two; for `not run`, the command to run. */
  readonly reason: string;
  readonly tasks: readonly string[];
  readonly effect: Effect | null;
  /** The largest p among the tests that the verdict needs, after Holm's correction for the model's claims. */
  readonly p_adjusted: number | null;
  /** True where it was ruled on tasks that are not the paper's kind, or on a user's own data. */
  readonly own_data: boolean;
}

export interface Ruling extends Pick<Claim, "verdict" | "reason" | "tasks" | "effect"> {
  /** The largest p among the tests that the verdict needs; by default that of `effect`. */
  readonly p?: number;
  /** Tasks that clearly go the other way. */
  readonly exceptions?: readonly string[];
}

/** One model's results under one set of run settings. */
export interface Trial extends Pick<Study, "checks" | "attention"> {
  /** One for each task. */
  readonly sets: readonly MatchedSet[];
  /** The same, at every number of demonstrations. */
  readonly atAnyShots: readonly MatchedSet[];
  /** For a claim that looks beyond these settings. */
  readonly study: Study;
}

export interface ClaimDefinition {
  readonly id: string;
  readonly claim: string;
  /** What was found when it is reversed. */
  readonly opposite?: string;
  /** The experiment that tests it. */
  readonly preset: string;
  /** True when it reads `atAnyShots`. */
  readonly spansShots?: boolean;
  /** True when it is about answers given at once, so that a model that thinks first gets no verdict. */
  readonly withoutThinking?: boolean;
  /** Null where it was not run. */
  rule(trial: Trial): Ruling | null;
}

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
  return { contrasts: pairs.map(({ series, baseline }) => minus(series, baseline)), what: nameOf(pairs) };
}

/** For a claim that the first of `choices` to have been run scores higher (1) or lower (−1). */
export function ruleOnPairs(sets: readonly MatchedSet[], choices: MethodPairs, expected: 1 | -1): Ruling | null {
  const pairs = pairsOf(sets, ...choices);
  return pairs.length > 0 ? ruleOnAccuracy(evidenceOf(pairs), expected) : null;
}
