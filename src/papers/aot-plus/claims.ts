import { attentionPairsOf } from "../../analysis/attention-means.ts";
import { type ClaimDefinition, nameOf, type Pair, pairsOf, type Results } from "../../analysis/claims/definition.ts";
import {
  atFloor,
  directionOf,
  type Evidence,
  FLOOR_REASON,
  type Ruling,
  ruleOnAccuracy,
  ruleOnEquivalence,
  ruleOnSign,
  ruling,
} from "../../analysis/claims/verdicts.ts";
import { fixed, points, signed, withInterval } from "../../analysis/numbers.ts";
import { RESTATING_PAIRS } from "../../analysis/papers.ts";
import { type Contrast, contrastSample, minus } from "../../analysis/series.ts";
import { inapplicableShare } from "../../analysis/state-errors.ts";
import { meanDifference, rateDifference } from "../../analysis/stats/estimates.ts";
import { totalTokens } from "../../analysis/tokens.ts";
import type { Effect } from "../../report/types.ts";

const contrastsOf = (pairs: readonly Omit<Pair, "panel">[]): Contrast[] =>
  pairs.map(({ series, baseline }) => minus(series, baseline));

function onPairs(pairs: readonly Pair[], rule: (evidence: Evidence) => Ruling): Ruling | null {
  return pairs.length > 0 ? rule({ contrasts: contrastsOf(pairs), what: nameOf(pairs) }) : null;
}

/** State lines lower the share by arithmetic alone, so the verdict rests on the lift over uniform attention. */
function attention({ panels, captured }: Results): Ruling | null {
  const ofTasks = panels.map((panel) =>
    attentionPairsOf(panel, captured).filter(({ measure }) => measure === "steps_vs_problem_states"),
  );
  const trace = ofTasks.flat().some((pair) => pair.trace === "reference") ? "reference" : "own";
  const pairs = ofTasks.flatMap((all) => all.find((pair) => pair.trace === trace) ?? []);
  if (pairs.length === 0) return null;
  const what = `Lift of the attention on steps, ${nameOf(pairs)}, ${trace} traces`;
  const evidence = { contrasts: contrastsOf(pairs), what, unit: "times uniform", word: signed(fixed(2)) };
  const found = ruleOnSign(evidence, meanDifference(...pairs.map(({ lift }) => [lift])), -1);
  const share = meanDifference(...pairs.map((pair) => [pair.share]));
  return share
    ? { ...found, reason: `${found.reason} The share moves by ${withInterval(share, points)} points.` }
    : found;
}

function stateErrors({ panels }: Results): Ruling | null {
  const planning = panels.filter(([{ condition }]) => condition.family === "planning");
  return onPairs(pairsOf(planning, ...RESTATING_PAIRS), ({ contrasts, what }) => {
    const effect = rateDifference(...contrasts.map((contrast) => [contrastSample(contrast, inapplicableShare)]));
    return ruleOnSign({ contrasts, what: `Share of a reply's actions that cannot be applied, ${what}` }, effect, -1);
  });
}

function tokens({ panels }: Results): Ruling | null {
  return onPairs(pairsOf(panels, ["aot-plus", "llm-modulo"]), ({ contrasts, what }) => {
    const evidence = { contrasts, what, unit: "tokens an item", word: signed(fixed(0)) };
    const effectOf = (measure: Parameters<typeof contrastSample>[1]): Effect | null =>
      meanDifference(...contrasts.map((contrast) => [contrastSample(contrast, measure)]));
    const effect = effectOf(totalTokens);
    if (atFloor(contrasts.flat().map(({ series }) => series)))
      return ruling(evidence, effect, "inconclusive", FLOOR_REASON);
    // A limit that stopped the cheaper side made it look cheaper than it is.
    const direction = directionOf(effect);
    const unstopped = effectOf((attempt, weight) =>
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
    rule: ({ panels }) => onPairs(pairsOf(panels, ["aot-r", "aot"], ["aot-plus", "aot-m"]), ruleOnEquivalence),
  },
  {
    id: "memoisation-helps",
    claim: "Memoisation helps",
    preset: "aot-main",
    rule: ({ panels }) => onPairs(pairsOf(panels, ...RESTATING_PAIRS), (evidence) => ruleOnAccuracy(evidence, 1)),
  },
  { id: "memoisation-moves-attention", claim: "Memoisation moves attention", preset: "aot-attention", rule: attention },
  {
    id: "memoisation-cuts-state-errors",
    claim: "Memoisation cuts state errors",
    preset: "aot-state-errors",
    rule: stateErrors,
  },
  { id: "fewer-tokens", claim: "AoT+ needs fewer tokens than LLM-Modulo", preset: "aot-main", rule: tokens },
];
