import { type ClaimDefinition, nameOf, pairsOf, type Ruling, type Trial } from "../../analysis/claims/definition.ts";
import { ruleOnAccuracy } from "../../analysis/claims/verdicts.ts";
import { minus } from "../../analysis/contrasts.ts";
import { groupBy } from "../../analysis/group.ts";
import { finePoints, percent } from "../../analysis/numbers.ts";
import { type Pairing, pick } from "../../analysis/pairing.ts";
import type { Series } from "../../analysis/series.ts";
import { meanOf } from "../../analysis/stats/clusters.ts";
import { gapSlope, sweepsOf } from "../../report/results/shots.ts";
import { distanceSlope, dummiesOf, produced } from "./results/distance.ts";
import { withoutLeaks } from "./results/frontload.ts";
import { amongCotSuccesses, judgeAgreement } from "./results/stages.ts";

/** Below this, most replies had no dummy, and the experiment did not take place. */
const MIN_PRODUCED = 0.5;

/** Half of the checked rules are right, so guessing agrees 50% of the time. The paper's judge agreed 97%. */
const MIN_AGREEMENT = 0.8;

const PLACEMENTS = ["response", "forced", "in-prompt"] as const;
const PLACEMENT_WORDS = { response: "in the response", forced: "forced into the reply", "in-prompt": "in the prompt" };

const doubted = (ruling: Ruling, why: string): Ruling => ({
  ...ruling,
  verdict: "inconclusive",
  reason: `${why} ${ruling.reason}`,
});

function ruleOnPairs(pairs: readonly Pairing[], expected: 1 | -1, suffix = ""): Ruling | null {
  const contrasts = pairs.map(({ series, baseline }) => minus(series, baseline));
  return pairs.length > 0 ? ruleOnAccuracy({ contrasts, what: nameOf(pairs) + suffix }, expected) : null;
}

function shots({ atAnyShots }: Trial): Ruling | null {
  const sweeps = sweepsOf(atAnyShots, "direct").filter(([{ series }]) => series.condition.method === "cot");
  const contrasts = groupBy(sweeps, ([{ series }]) => series.condition.task).map(([sweep]) => gapSlope(sweep));
  const evidence = { contrasts, what: "Slope of direct minus cot", unit: "points a demonstration", word: finePoints };
  return contrasts.length > 0 ? ruleOnAccuracy(evidence, 1) : null;
}

/** The paper's placement if the model plays along, and otherwise one that it cannot refuse. */
function distance({ sets }: Trial): Ruling | null {
  const candidates = PLACEMENTS.flatMap((placement) => {
    const dummies = sets.flatMap((set) => dummiesOf(set, placement));
    const contrasts = sets.flatMap((set) => {
      const own = dummiesOf(set, placement);
      const slope = own.length > 0 ? distanceSlope([pick(set, "direct") ?? [], own].flat()) : null;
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
  { checks }: Trial,
  all: readonly T[],
  rule: (kept: readonly T[]) => Ruling | null,
): Ruling | null {
  const agreementOf = ({ infer }: T): number | undefined => judgeAgreement(infer.condition, checks)?.value;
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

function inference(results: Trial): Ruling | null {
  const pairs = pairsOf(results.sets, ["infer", "execute"]).map((pair) => ({ ...pair, infer: pair.series }));
  return withTrustedJudge(results, pairs, (kept) => ruleOnPairs(kept, -1));
}

function implicit(results: Trial): Ruling | null {
  const found = pairsOf(results.sets, ["infer", "cot"]).flatMap(({ set, series, baseline: cot }) => {
    const among = amongCotSuccesses(set, series);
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
    rule: ({ sets }) => ruleOnPairs(pairsOf(sets, ["cot", "direct"]), -1),
  },
  {
    id: "gap-grows-with-shots",
    claim: "The gap grows with shots",
    preset: "curse-shots",
    spansShots: true,
    rule: shots,
  },
  { id: "distance-hurts", claim: "Accuracy falls with distance", preset: "curse-dummy", rule: distance },
  {
    id: "frontloading-helps",
    claim: "Frontloading the rationale helps",
    preset: "curse-frontload",
    rule: ({ sets }) => {
      const pairs = pairsOf(sets, ["frontload", "cot"]).map((pair) => ({
        ...pair,
        series: withoutLeaks(pair.series),
      }));
      return ruleOnPairs(pairs, 1, ", without leaks");
    },
  },
  { id: "inference-weaker", claim: "Inference is weaker than execution", preset: "curse-stages", rule: inference },
  { id: "implicit-beats-explicit", claim: "Implicit reasoning beats explicit", preset: "curse-stages", rule: implicit },
];
