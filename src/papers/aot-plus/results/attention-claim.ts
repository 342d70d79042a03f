import { attentionPairsOf } from "../../../analysis/attention-means.ts";
import type { ClaimDefinition, Ruling, Trial } from "../../../analysis/claims/definition.ts";
import { evidenceOf } from "../../../analysis/claims/evidence.ts";
import { ruleOnSign, ruling, undecided, withNote } from "../../../analysis/claims/verdicts.ts";
import { fixed, points, signed, withInterval } from "../../../analysis/numbers.ts";
import { meanDifference } from "../../../analysis/stats/estimates.ts";
import { RESTATING_PAIRS } from "./pairs.ts";

/**
 * The decay is fitted in bins and over all heads at once, so attention that ignores content leaves a small residue. Items
 * are so alike that a test would call it significant.
 */
const RESIDUE = { name: "Distance", size: 0.1 };

/**
 * State lines lower the steps' share by their length, and by pushing the steps back. So the verdict rests on what is left
 * once distance is allowed for, with only the action tokens, which both methods have, as queries.
 */
function movesAttention({ sets, study }: Trial): Ruling | null {
  const ofTasks = sets.map((set) =>
    attentionPairsOf(set, study, RESTATING_PAIRS).filter(({ measure }) => measure === "steps_vs_problem_states"),
  );
  const withBaseline = ofTasks.map((all) => all.filter(({ onActions }) => onActions.logOdds.n > 0));
  const usable = withBaseline.flat().length > 0 ? withBaseline : ofTasks;
  const trace = usable.flat().some((pair) => pair.trace === "reference") ? "reference" : "own";
  const pairs = usable.flatMap((all) => all.find((pair) => pair.trace === trace) ?? []);
  if (pairs.length === 0) return null;
  const { contrasts, what: compared } = evidenceOf(pairs);
  const share = meanDifference(...pairs.map((pair) => [pair.share]));
  if (usable === ofTasks) {
    const why =
      "No pair of replies has steps and a distance baseline. Run `cotlab attention` again, or with --trace reference.";
    const what = `Share of the steps, ${compared}, ${trace} traces`;
    return undecided(ruling({ contrasts, what }, share, "inconclusive"), why, {});
  }

  const what = `Attention from actions to steps beyond what distance predicts, ${compared}, ${trace} traces`;
  const effect = meanDifference(...pairs.map(({ onActions }) => [onActions.logOdds]));
  const series = pairs.flatMap((pair) => [pair.series, pair.baseline]);
  const floorOf = series.some(({ attempts }) => attempts.length > 0) ? series : undefined;
  const evidence = { contrasts, what, unit: "in log odds", word: signed(fixed(2)), floorOf, residue: RESIDUE };
  const found = withNote(ruleOnSign(evidence, effect, -1), `The share moves by ${withInterval(share, points)} points.`);
  const untried = "No attempt shows that the model can do the task. Run the same methods with `cotlab run`.";
  return floorOf ? found : undecided(found, untried, {});
}

export const ATTENTION_CLAIM: ClaimDefinition = {
  id: "memoisation-moves-attention",
  claim: "Memoisation moves attention",
  opposite: "Memoisation moves attention onto the steps, not off them",
  preset: "aot-attention",
  instrumented: true,
  rule: movesAttention,
};
