import { attentionPairsOf } from "../../../analysis/attention-means.ts";
import { type ClaimDefinition, nameOf, type Ruling, type Trial } from "../../../analysis/claims/definition.ts";
import { ruleOnSign } from "../../../analysis/claims/verdicts.ts";
import { minus } from "../../../analysis/contrasts.ts";
import { fixed, points, signed, withInterval } from "../../../analysis/numbers.ts";
import { meanDifference } from "../../../analysis/stats/estimates.ts";
import { RESTATING_PAIRS } from "./pairs.ts";

/** State lines lower the share by arithmetic alone, so the verdict rests on the lift over uniform attention. */
function movesAttention({ sets, attention }: Trial): Ruling | null {
  const ofTasks = sets.map((set) =>
    attentionPairsOf(set, { attention }, RESTATING_PAIRS).filter(
      ({ measure }) => measure === "steps_vs_problem_states",
    ),
  );
  const trace = ofTasks.flat().some((pair) => pair.trace === "reference") ? "reference" : "own";
  const pairs = ofTasks.flatMap((all) => all.find((pair) => pair.trace === trace) ?? []);
  if (pairs.length === 0) return null;
  const what = `Lift of the attention on steps, ${nameOf(pairs)}, ${trace} traces`;
  const evidence = {
    contrasts: pairs.map(({ series, baseline }) => minus(series, baseline)),
    what,
    unit: "times uniform",
    word: signed(fixed(2)),
  };
  const found = ruleOnSign(evidence, meanDifference(...pairs.map(({ lift }) => [lift])), -1);
  const share = meanDifference(...pairs.map((pair) => [pair.share]));
  return share
    ? { ...found, reason: `${found.reason} The share moves by ${withInterval(share, points)} points.` }
    : found;
}

export const ATTENTION_CLAIM: ClaimDefinition = {
  id: "memoisation-moves-attention",
  claim: "Memoisation moves attention",
  preset: "aot-attention",
  rule: movesAttention,
};
