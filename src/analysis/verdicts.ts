/** The comparisons, their means over tasks and the claims, decided together so that no two of them disagree. */

import type { Claim, Claimant } from "./claims/definition.ts";
import { claimOf, ruleOnClaims, testsOf } from "./claims/rulings.ts";
import type { Comparison, SummaryRow } from "./comparisons.ts";
import { comparedOnTasks, comparedOverTasks, comparisonOf, summaryRowOf } from "./comparisons.ts";
import { alsoCorrected, type Corrections, holmByFamily, strictest } from "./corrections.ts";
import { type Compared, describeDifference, judgementsOf } from "./differences.ts";
import type { Test } from "./judgement.ts";
import type { Study } from "./study.ts";

export interface Verdicts {
  readonly comparisons: Comparison[];
  readonly summary: SummaryRow[];
  readonly claims: Claim[];
  readonly corrections: Corrections;
  /** What `comparisons` and `summary` describe, in their order. */
  readonly compared: Record<"onTasks" | "overTasks", readonly Compared[]>;
}

/**
 * A model's summary rows and claims are one family of tests. Its comparisons on single tasks are many more, and would
 * cost those their power, so they are a second.
 */
export function verdictsOf(study: Study, papers: readonly Claimant[], withOwnData = false): Verdicts {
  const [onTasks, overTasks] = [comparedOnTasks(study), comparedOverTasks(study)];
  const ruled = ruleOnClaims(study, papers, withOwnData);
  const claimTests = (own: boolean): Test[] => ruled.filter(({ ownData }) => ownData === own).flatMap(testsOf);
  const headline = holmByFamily([...judgementsOf(overTasks), ...claimTests(false)]);
  // Asking for the claims on one's own data must change no other verdict.
  const corrections = alsoCorrected(strictest(headline, holmByFamily(judgementsOf(onTasks))), claimTests(true));
  return {
    comparisons: onTasks.map((one) => comparisonOf(one, describeDifference(one, corrections))),
    summary: overTasks.map((one) => summaryRowOf(one, describeDifference(one, corrections))),
    claims: ruled.map((one) => claimOf(one, corrections)),
    corrections,
    compared: { onTasks, overTasks },
  };
}
