/** The paper's claims, each with the controls that it needs. docs/statistics.md lists them. */

import type { ClaimDefinition, Ruling, Trial } from "../../analysis/claims/definition.ts";
import { evidenceOf, nameOf, pairsOf } from "../../analysis/claims/evidence.ts";
import { remedyForUnanswered } from "../../analysis/claims/next-step.ts";
import { ruleOnEquivalence } from "../../analysis/claims/no-difference.ts";
import {
  isDecided,
  opposedTo,
  ruleOnAccuracy,
  ruleOnSign,
  undecided,
  untestable,
  withNote,
} from "../../analysis/claims/verdicts.ts";
import { contrastEffect, contrastSums, type PartMeasure, seriesIn } from "../../analysis/contrasts.ts";
import type { Pair } from "../../analysis/differences.ts";
import { type Measure, mainScore, tokenCost, totalTokens } from "../../analysis/measures.ts";
import { fixed, points, signed, withInterval } from "../../analysis/numbers.ts";
import type { MatchedSet, Pairing } from "../../analysis/pairing.ts";
import { averageOf, type Series } from "../../analysis/series.ts";
import { meanOf, sumOf } from "../../analysis/stats/clusters.ts";
import { directionOf, type Effect, meanDifference } from "../../analysis/stats/estimates.ts";
import type { Attempt } from "../../store/rows.ts";
import { ATTENTION_CLAIM } from "./results/attention-claim.ts";
import { KNOCKOUT_CLAIM } from "./results/knockout-claim.ts";
import { RESTATING_PAIRS } from "./results/pairs.ts";
import { total, traceOf } from "./results/state-errors.ts";

/** A reply counts as unreadable from this many unread lines for each step that could be followed. */
const MAX_UNREAD = 0.1;

/** With more of the cheaper side's replies stopped by a limit, its true cost is anyone's guess. */
const MAX_STOPPED = 0.1;

/** A baseline that costs up to this many times as much counts as costing the same. */
const EQUAL_COST = 1.25;

const aotPlusAgainst = (sets: readonly MatchedSet[], ...others: readonly string[]): Pairing[] =>
  pairsOf(sets, ...others.flatMap((other) => ["aot-plus", "aot-plus-appendix"].map((own) => [own, other] as const)));

/** AoT+ differs from AoT in its random traces too, so that pair is shown only for want of another, with no verdict. */
function ruleOnMemoisation(sets: readonly MatchedSet[], rule: (pairs: readonly Pairing[]) => Ruling): Ruling | null {
  const isolating = pairsOf(sets, ...RESTATING_PAIRS.slice(0, 2));
  if (isolating.length > 0) return rule(isolating);
  const mixed = pairsOf(sets, ...RESTATING_PAIRS);
  const why = "These two also differ in their traces. Run aot-m or aot-r.";
  return mixed.length > 0 ? undecided(rule(mixed), why, { methods: ["aot-m"] }) : null;
}

/**
 * Errors add up with depth, so two replies are compared only as deep as both go. The measure is harder on the side that
 * restates, so it can confirm the claim and cannot reverse it.
 */
function cutsStateErrors(pairs: readonly Pairing[]): Ruling {
  const all = pairs.flatMap(({ series, baseline }) => [series, baseline]);
  if (all.some(({ attempts }) => attempts.some((attempt) => traceOf(attempt) && !traceOf(attempt)?.assumed))) {
    return untestable(all, "These replies were replayed without the paper's cumulative measure. Run cotlab rescore.", {
      command: "cotlab rescore",
    });
  }
  const depths = new Map<string, number>();
  for (const { attempts, condition } of all) {
    for (const attempt of attempts) {
      const key = `${condition.task} ${attempt.item}`;
      depths.set(key, Math.min(depths.get(key) ?? Number.POSITIVE_INFINITY, traceOf(attempt)?.assumed?.length ?? 0));
    }
  }
  const measure: Measure = (attempt, { task }) => {
    const { assumed = [], mismatched = [] } = traceOf(attempt) ?? {};
    const upToDepth = (counts: readonly number[]): number =>
      total(counts.slice(0, depths.get(`${task} ${attempt.item}`)));
    return upToDepth(assumed) > 0 ? upToDepth(mismatched) / upToDepth(assumed) : null;
  };
  const unreadable = (attempt: Attempt): boolean => {
    const { assumed = [], unread = 0 } = traceOf(attempt) ?? {};
    return unread > MAX_UNREAD * total(assumed);
  };
  const what = `Share of steps after which the assumed state is wrong, ${nameOf(pairs)}`;
  const unknown = { name: "Lines that could not be read", is: unreadable };
  const found = ruleOnAccuracy({ ...evidenceOf(pairs), what, measure, floorOf: [], unknown }, -1);
  return found.verdict === "reversed"
    ? undecided(found, "A wrong state shows as soon as it is restated, and otherwise only in an impossible action.")
    : found;
}

/** Giving up is cheap, and so is being cut off. */
function fewerTokens({ sets }: Trial): Ruling | null {
  const pairs = aotPlusAgainst(sets, "llm-modulo");
  if (pairs.length === 0) return null;
  const evidence = { ...evidenceOf(pairs), unit: "tokens an item", word: signed(fixed(0)) };
  const effectOf = (measure: PartMeasure, contrasts = evidence.contrasts): Effect | null =>
    meanDifference(...contrasts.map((contrast) => [contrastSums(contrast, measure)]));
  const found = ruleOnSign({ ...evidence, floorOf: seriesIn(evidence.contrasts) }, effectOf(totalTokens), -1);
  const direction = directionOf(found.effect);
  if (!isDecided(found)) return found;
  const stopped = ({ outcome, looped }: Attempt): number =>
    Number(!looped && (outcome === "cut-off" || outcome === "overflow"));
  // A loop costs whatever the limit or the loop stop allows, on either side.
  const unstopped = effectOf((attempt, _, weight) =>
    attempt.looped || (weight * direction < 0 && stopped(attempt)) ? null : totalTokens(attempt),
  );
  const share = meanOf(pairs, ({ series, baseline }) => averageOf(direction < 0 ? series : baseline, stopped)) ?? 0;
  if (share > MAX_STOPPED || directionOf(unstopped) !== direction)
    return undecided(found, "Replies that a limit stopped could erase the gap.", remedyForUnanswered(found.series));
  const accuracy = contrastEffect(evidence.contrasts, mainScore);
  if (directionOf(accuracy) === direction) {
    return undecided(
      found,
      `The cheaper side also solves less: the difference is ${withInterval(accuracy, points)} points.`,
    );
  }
  const solvesLess = opposedTo(evidence.contrasts, -direction, (contrast) => contrastEffect([contrast], mainScore));
  if (solvesLess.length > 0)
    return undecided(found, `The cheaper side also solves less on ${solvesLess.join(" and ")}.`);
  return {
    ...found,
    exceptions: opposedTo(evidence.contrasts, direction, (contrast) => effectOf(totalTokens, [contrast])),
  };
}

const meanCost = (series: Series): number => averageOf(series, tokenCost) ?? Number.NaN;
const costRatio = (pairs: readonly Pair[]): number =>
  sumOf(pairs, ({ series }) => meanCost(series)) / sumOf(pairs, ({ baseline }) => meanCost(baseline));

function ruleWithCost(pairs: readonly Pairing[]): Ruling {
  const [found, ratio] = [ruleOnAccuracy(evidenceOf(pairs), 1), costRatio(pairs)];
  return Number.isFinite(ratio) ? withNote(found, `AoT+ costs ${fixed(1)(ratio)} times as much in tokens.`) : found;
}

function beats(method: string, name: string): ClaimDefinition {
  return {
    id: `aot-plus-beats-${method}`,
    claim: `AoT+ beats ${name}`,
    opposite: `AoT+ loses to ${name}`,
    preset: "aot-main",
    rule({ sets }) {
      const pairs = aotPlusAgainst(sets, method);
      return pairs.length > 0 ? ruleWithCost(pairs) : null;
    },
  };
}

/** Against the cheapest vote over CoT samples that costs at least as much as AoT+, on the tasks that have one. */
function atEqualCost({ sets }: Trial): Ruling | null {
  const all = aotPlusAgainst(sets, "cot-sc", "cot");
  if (all.length === 0) return null;
  const pairs = all.flatMap(({ set, series }) => {
    const dearer = set.filter(
      (other) => ["cot", "cot-sc"].includes(other.condition.method) && meanCost(other) >= meanCost(series),
    );
    const [baseline] = dearer.sort((a, b) => meanCost(a) - meanCost(b));
    return baseline ? { set, series, baseline } : [];
  });
  if (pairs.length === 0) {
    // A vote may be over after half of its samples.
    const samples = 2 * Math.ceil(Math.max(...aotPlusAgainst(sets, "cot").map((pair) => costRatio([pair])))) - 1;
    const how = Number.isFinite(samples) ? `--set samples=${samples}` : "more samples";
    return untestable(
      all.map(({ series }) => series),
      `No CoT arm costs as much as AoT+. Run cot-sc with ${how}.`,
      Number.isFinite(samples) ? { methods: ["cot-sc"], settings: { set: `samples=${samples}` } } : undefined,
    );
  }
  const found = ruleWithCost(pairs);
  return found.verdict === "reversed" && 1 / costRatio(pairs) > EQUAL_COST
    ? undecided(found, "CoT won, but cost more. Run cot-sc with fewer samples.")
    : found;
}

export const AOT_PLUS_CLAIMS: readonly ClaimDefinition[] = [
  beats("cot", "CoT"),
  beats("llm-modulo", "LLM-Modulo"),
  {
    id: "aot-plus-beats-cot-at-equal-cost",
    claim: "AoT+ beats CoT at equal token cost",
    opposite: "AoT+ loses to CoT at equal token cost",
    preset: "aot-main",
    rule: atEqualCost,
  },
  {
    id: "random-traces-cost-nothing",
    claim: "Random traces cost nothing",
    opposite: "Random traces cost accuracy",
    preset: "aot-main",
    rule({ sets }) {
      const pairs = pairsOf(sets, ["aot-r", "aot"], ["aot-plus", "aot-m"]);
      return pairs.length > 0 ? ruleOnEquivalence(evidenceOf(pairs)) : null;
    },
  },
  {
    id: "memoisation-helps",
    claim: "Memoisation helps",
    opposite: "Memoisation hurts",
    preset: "aot-main",
    rule: ({ sets }) => ruleOnMemoisation(sets, (pairs) => ruleOnAccuracy(evidenceOf(pairs), 1)),
  },
  ATTENTION_CLAIM,
  KNOCKOUT_CLAIM,
  {
    id: "memoisation-cuts-state-errors",
    claim: "Memoisation cuts state errors",
    preset: "aot-state-errors",
    rule: ({ sets }) =>
      ruleOnMemoisation(
        sets.filter(([{ condition }]) => condition.family === "planning"),
        cutsStateErrors,
      ),
  },
  {
    id: "fewer-tokens",
    claim: "AoT+ needs fewer tokens than LLM-Modulo",
    opposite: "AoT+ needs more tokens than LLM-Modulo",
    preset: "aot-main",
    rule: fewerTokens,
  },
];
