import { type ClaimDefinition, nameOf, type Pair, pairsOf, type Results } from "../../analysis/claims/definition.ts";
import { type Ruling, ruleOnAccuracy } from "../../analysis/claims/verdicts.ts";
import { distanceSlope, dummiesOf, produced } from "../../analysis/distance.ts";
import { withoutLeaks } from "../../analysis/frontload.ts";
import { finePoints, percent } from "../../analysis/numbers.ts";
import { groupBy, pick } from "../../analysis/pairing.ts";
import { PLACEMENTS } from "../../analysis/papers.ts";
import { minus, type Series } from "../../analysis/series.ts";
import { gapSlope, laddersOf } from "../../analysis/shots.ts";
import { amongCotSuccesses, judgeAgreement } from "../../analysis/stages.ts";
import { meanOf } from "../../analysis/stats/sample.ts";

/** Below this, most replies had no dummy, and the experiment did not take place. */
const MIN_PRODUCED = 0.5;

/** Half of the checked rules are right, so guessing agrees 50% of the time. The paper's judge agreed 97%. */
const MIN_AGREEMENT = 0.8;

const PLACEMENT_WORDS = { response: "in the response", forced: "forced into the reply", "in-prompt": "in the prompt" };

const doubted = (ruling: Ruling, why: string): Ruling => ({
  ...ruling,
  verdict: "inconclusive",
  reason: `${why} ${ruling.reason}`,
});

function ruleOnPairs(pairs: readonly Pair[], expected: 1 | -1, suffix = ""): Ruling | null {
  const contrasts = pairs.map(({ series, baseline }) => minus(series, baseline));
  return pairs.length > 0 ? ruleOnAccuracy({ contrasts, what: nameOf(pairs) + suffix }, expected) : null;
}

function shots({ atAnyShots }: Results): Ruling | null {
  const ladders = laddersOf(atAnyShots, "direct").filter(([{ series }]) => series.condition.method === "cot");
  const contrasts = groupBy(ladders, ([{ series }]) => series.condition.task).map(([ladder]) => gapSlope(ladder));
  const evidence = { contrasts, what: "Slope of direct minus cot", unit: "points a demonstration", word: finePoints };
  return contrasts.length > 0 ? ruleOnAccuracy(evidence, 1) : null;
}

/** The paper's placement if the model plays along, and otherwise one that it cannot refuse. */
function distance({ panels }: Results): Ruling | null {
  const candidates = PLACEMENTS.flatMap((placement) => {
    const dummies = panels.flatMap((panel) => dummiesOf(panel, placement));
    const contrasts = panels.flatMap((panel) => {
      const own = dummiesOf(panel, placement);
      const slope = own.length > 0 ? distanceSlope([pick(panel, "direct") ?? [], own].flat()) : null;
      return slope ? [slope.contrast] : [];
    });
    const made = meanOf(dummies, ({ attempts }) => meanOf(attempts, produced)) ?? 1;
    const usable = contrasts.length > 0 && made >= MIN_PRODUCED;
    return dummies.length > 0 ? { placement, dummies, contrasts, made, usable } : [];
  });
  const chosen = candidates.find(({ usable }) => usable) ?? candidates[0];
  if (!chosen) return null;
  if (!chosen.usable) {
    const reason =
      chosen.made < MIN_PRODUCED
        ? `The model produced only ${percent(chosen.made)}% of the dummies. Run the :forced ones.`
        : "The distances hardly differ. Run direct and dummies of several lengths.";
    const tasks = [...new Set(chosen.dummies.map(({ condition }) => condition.task))];
    return { verdict: "inconclusive", reason, tasks, effect: null };
  }
  const what = `Slope with dummies ${PLACEMENT_WORDS[chosen.placement]}`;
  return ruleOnAccuracy({ contrasts: chosen.contrasts, what, unit: "points for 1,000 tokens" }, -1);
}

/** Leaves out the tasks on which `infer` was graded by a judge that failed its check. */
function withTrustedJudge<T extends { readonly infer: Series }>(
  { judgeChecks }: Results,
  all: readonly T[],
  rule: (kept: readonly T[]) => Ruling | null,
): Ruling | null {
  const agreementOf = ({ infer }: T): number | undefined => judgeAgreement(infer.condition, judgeChecks)?.value;
  const failed = all.filter((each) => (agreementOf(each) ?? 1) < MIN_AGREEMENT);
  const kept = all.filter((each) => !failed.includes(each));
  const ruling = rule(kept.length > 0 ? kept : all);
  if (!ruling) return null;
  const notes = all.flatMap((each) => {
    const { task, judge } = each.infer.condition;
    const agreement = agreementOf(each);
    if (agreement === undefined) return judge === null ? [] : `The judge on ${task} has not been checked.`;
    if (!failed.includes(each)) return [];
    return `The judge agrees with only ${percent(agreement)}% of known verdicts, so ${task} does not count.`;
  });
  if (kept.length === 0) return doubted(ruling, notes.join(" "));
  return { ...ruling, reason: [ruling.reason, ...notes].join(" ") };
}

function inference(results: Results): Ruling | null {
  const pairs = pairsOf(results.panels, ["infer", "execute"]).map((pair) => ({ ...pair, infer: pair.series }));
  return withTrustedJudge(results, pairs, (kept) => ruleOnPairs(kept, -1));
}

function implicit(results: Results): Ruling | null {
  const found = pairsOf(results.panels, ["infer", "cot"]).flatMap(({ panel, series, baseline: cot }) => {
    const among = amongCotSuccesses(panel, series);
    return among ? { ...among, cot } : [];
  });
  return withTrustedJudge(results, found, (kept) => {
    const contrasts = kept.map(({ direct, infer }) => minus(direct, infer));
    const what = "Implicit only minus explicit only, among CoT's successes";
    return kept.length > 0 ? ruleOnAccuracy({ contrasts, what, floorOf: kept.map(({ cot }) => cot) }, 1) : null;
  });
}

export const CURSE_OF_COT_CLAIMS: readonly ClaimDefinition[] = [
  {
    id: "cot-loses",
    claim: "CoT loses to direct answering",
    preset: "curse-main",
    rule: ({ panels }) => ruleOnPairs(pairsOf(panels, ["cot", "direct"]), -1),
  },
  { id: "gap-grows-with-shots", claim: "The gap grows with shots", preset: "curse-shots", rule: shots },
  { id: "distance-hurts", claim: "Accuracy falls with distance", preset: "curse-dummy", rule: distance },
  {
    id: "frontloading-helps",
    claim: "Frontloading the rationale helps",
    preset: "curse-frontload",
    rule: ({ panels }) => {
      const pairs = pairsOf(panels, ["frontload", "cot"]).map((pair) => ({
        ...pair,
        series: withoutLeaks(pair.series),
      }));
      return ruleOnPairs(pairs, 1, ", without leaks");
    },
  },
  { id: "inference-weaker", claim: "Inference is weaker than execution", preset: "curse-stages", rule: inference },
  { id: "implicit-beats-explicit", claim: "Implicit reasoning beats explicit", preset: "curse-stages", rule: implicit },
];
