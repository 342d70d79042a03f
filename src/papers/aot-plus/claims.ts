import { type ClaimDefinition, nameOf, pairsOf, type Ruling, type Trial } from "../../analysis/claims/definition.ts";
import {
  atFloor,
  type Evidence,
  FLOOR_REASON,
  ruleOnAccuracy,
  ruleOnEquivalence,
  ruleOnSign,
  ruling,
} from "../../analysis/claims/verdicts.ts";
import { type Contrast, contrastSums, minus, type PartMeasure } from "../../analysis/contrasts.ts";
import { totalTokens } from "../../analysis/measures.ts";
import { fixed, signed } from "../../analysis/numbers.ts";
import type { Pairing } from "../../analysis/pairing.ts";
import { directionOf, type Effect, meanDifference, rateDifference } from "../../analysis/stats/estimates.ts";
import { ATTENTION_CLAIM } from "./results/attention-claim.ts";
import { RESTATING_PAIRS } from "./results/pairs.ts";
import { inapplicableShare } from "./results/state-errors.ts";

const contrastsOf = (pairs: readonly Omit<Pairing, "set">[]): Contrast[] =>
  pairs.map(({ series, baseline }) => minus(series, baseline));

function onPairs(pairs: readonly Pairing[], rule: (evidence: Evidence) => Ruling): Ruling | null {
  return pairs.length > 0 ? rule({ contrasts: contrastsOf(pairs), what: nameOf(pairs) }) : null;
}

function stateErrors({ sets }: Trial): Ruling | null {
  const planning = sets.filter(([{ condition }]) => condition.family === "planning");
  return onPairs(pairsOf(planning, ...RESTATING_PAIRS), ({ contrasts, what }) => {
    const effect = rateDifference(...contrasts.map((contrast) => [contrastSums(contrast, inapplicableShare)]));
    return ruleOnSign({ contrasts, what: `Share of a reply's actions that cannot be applied, ${what}` }, effect, -1);
  });
}

function tokens({ sets }: Trial): Ruling | null {
  return onPairs(pairsOf(sets, ["aot-plus", "llm-modulo"]), ({ contrasts, what }) => {
    const evidence = { contrasts, what, unit: "tokens an item", word: signed(fixed(0)) };
    const effectOf = (measure: PartMeasure): Effect | null =>
      meanDifference(...contrasts.map((contrast) => [contrastSums(contrast, measure)]));
    const effect = effectOf(totalTokens);
    if (atFloor(contrasts.flat().map(({ series }) => series)))
      return ruling(evidence, effect, "inconclusive", FLOOR_REASON);
    // A limit that stopped the cheaper side made it look cheaper than it is.
    const direction = directionOf(effect);
    const unstopped = effectOf((attempt, _, weight) =>
      weight * direction < 0 && ["cut-off", "overflow"].includes(attempt.outcome) ? null : totalTokens(attempt),
    );
    return directionOf(unstopped) === direction
      ? ruleOnSign(evidence, effect, -1)
      : ruling(evidence, effect, "inconclusive", "Replies that a limit stopped could erase the gap.");
  });
}

export const AOT_PLUS_CLAIMS: readonly ClaimDefinition[] = [
  {
    id: "random-traces-cost-nothing",
    claim: "Random traces cost nothing",
    preset: "aot-main",
    rule: ({ sets }) => onPairs(pairsOf(sets, ["aot-r", "aot"], ["aot-plus", "aot-m"]), ruleOnEquivalence),
  },
  {
    id: "memoisation-helps",
    claim: "Memoisation helps",
    preset: "aot-main",
    rule: ({ sets }) => onPairs(pairsOf(sets, ...RESTATING_PAIRS), (evidence) => ruleOnAccuracy(evidence, 1)),
  },
  ATTENTION_CLAIM,
  {
    id: "memoisation-cuts-state-errors",
    claim: "Memoisation cuts state errors",
    preset: "aot-state-errors",
    rule: stateErrors,
  },
  { id: "fewer-tokens", claim: "AoT+ needs fewer tokens than LLM-Modulo", preset: "aot-main", rule: tokens },
];
