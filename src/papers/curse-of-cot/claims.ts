/** The paper's claims, each with the controls that it needs. docs/statistics.md lists them. */

import type { ClaimDefinition, Ruling, Trial } from "../../analysis/claims/definition.ts";
import { evidenceOf, nameOf, pairsOf, ruleOnPairs, withPairedControl } from "../../analysis/claims/evidence.ts";
import { ruleOnNoGain } from "../../analysis/claims/no-difference.ts";
import {
  type Evidence,
  ruleOnAccuracy,
  undecided,
  untestable,
  withControl,
  withNote,
} from "../../analysis/claims/verdicts.ts";
import { contrastEffect, unanswered } from "../../analysis/contrasts.ts";
import type { Pair } from "../../analysis/differences.ts";
import { firstOfEach } from "../../analysis/group.ts";
import { closedByBudget, correct, flag, mainScore, unless } from "../../analysis/measures.ts";
import { finePoints, percent, points, withInterval } from "../../analysis/numbers.ts";
import { type Pairing, pick } from "../../analysis/pairing.ts";
import { averageOf, hasThinking, onCommonItems, type Series, thought, where } from "../../analysis/series.ts";
import { runKey } from "../../analysis/settings.ts";
import { meanOf } from "../../analysis/stats/clusters.ts";
import { shotsSlope, sweepsOf } from "../../report/results/shots.ts";
import type { Attempt, Condition } from "../../store/rows.ts";
import { shellWord } from "../../terminal-text.ts";
import { byKind, distanceSlope, dummiesOf, produced, shortest } from "./results/distance.ts";
import { CONTROL, leaked, REDACTED } from "./results/frontload.ts";
import { KNOCKOUT_CLAIM } from "./results/knockout-claim.ts";
import { amongCotSuccesses, judgeAgreement, rightOnOwnInput } from "./results/stages.ts";

/** With fewer of its dummies produced, an arm mostly measures what becomes of a botched one, and a forced arm is used. */
const MIN_PRODUCED = 0.9;

/** With fewer of its replies thinking, as under a budget of 0, an arm is not long CoT. */
const MIN_THOUGHT = 0.5;

/** With more of its thinking closed by a budget, an arm measures the budget. */
const MAX_CLOSED = 0.5;

/** Half of the checked rules are right, so guessing agrees 50% of the time. The paper's judge agreed 97%. */
const MIN_AGREEMENT = 0.8;

/** The paper's placement first, and then those that a model cannot refuse. */
const PLACEMENTS = [
  ["response", "in the response"],
  ["forced", "forced into the reply"],
  ["in-prompt", "in the prompt"],
] as const;

function losesToDirect(method: string, name: string): ClaimDefinition {
  return {
    id: `${method}-loses`,
    claim: `${name} loses to direct answering`,
    opposite: `${name} beats direct answering`,
    preset: "curse-main",
    withoutThinking: true,
    rule: ({ sets }) => ruleOnPairs(sets, [[method, "direct"]], -1),
  };
}

/** A slope alone would also be found where CoT wins throughout, by less and less. */
function gapGrows({ sets }: Trial): Ruling | null {
  const ofCot = sweepsOf(sets, "direct").filter(([{ series }]) => series.condition.method === "cot");
  const sweeps = firstOfEach(ofCot, ([{ series }]) => series.condition.task);
  if (sweeps.length === 0) return null;
  const slope = {
    contrasts: sweeps.map(shotsSlope),
    what: "Slope of cot minus direct",
    unit: "points a demonstration",
    word: finePoints,
  };
  const atMost = {
    ...evidenceOf(sweeps.flatMap((sweep) => sweep.slice(-1))),
    what: "cot minus direct at the most demonstrations",
  };
  return withControl(ruleOnAccuracy(slope, -1), ruleOnAccuracy(atMost, -1));
}

/** `direct` is left out of the slope, since any dummy may cost something whatever its length. */
function distanceHurts({ sets }: Trial): Ruling | null {
  const all = sets.flatMap((set) => dummiesOf(set));
  if (all.length === 0) return null;
  const wasProduced = (series: Series): boolean => (averageOf(series, produced) ?? 1) >= MIN_PRODUCED;
  // A botched dummy is not of its length, and may go with a botched answer.
  const measure = unless((attempt) => produced(attempt) === 0, mainScore);
  for (const [placement, inWords] of PLACEMENTS) {
    const tasks = sets.flatMap((set) => {
      const kinds = byKind(dummiesOf(set, placement).filter(wasProduced));
      const [contrast, direct] = [distanceSlope(...kinds)?.contrast, pick(set, "direct")];
      // The kinds of one task share its items, so they make one contrast.
      const step = direct && [
        ...kinds.map((kind) => ({ series: shortest(kind), weight: 1 / kinds.length })),
        { series: direct, weight: -1 },
      ];
      return contrast ? { contrast, step } : [];
    });
    if (tasks.length === 0) continue;
    const contrasts = tasks.map(({ contrast }) => contrast);
    const found = ruleOnAccuracy(
      { contrasts, what: `Slope among the dummies ${inWords}`, unit: "points for 1,000 tokens", measure },
      -1,
    );
    const step = contrastEffect(tasks.flatMap(({ step }) => (step ? [step] : [])));
    return step ? withNote(found, `The shortest dummies minus direct: ${withInterval(step, points)} points.`) : found;
  }
  const made = meanOf(all, (series) => averageOf(series, produced)) ?? 1;
  const [why, methods] = all.every(wasProduced)
    ? ["The dummies hardly differ in length. Run two lengths of one kind.", ["countdown:50", "countdown:400"]]
    : [
        `The model wrote the filler text that it was asked for in only ${percent(made)}% of its replies. ` +
          "The methods that end in :forced write it for the model.",
        ["countdown:50:forced", "countdown:400:forced"],
      ];
  const directs = sets.flatMap((set) => (dummiesOf(set).length > 0 && pick(set, "direct")) || []);
  return untestable([...directs, ...all], why, { methods: ["direct", ...methods] });
}

/** Every item is kept, since whether a rationale leaks depends on whether CoT was right. */
function frontloadingHelps({ sets }: Trial): Ruling | null {
  const advice = `Run ${REDACTED} and ${CONTROL}.`;
  const pairs = pairsOf(sets, [REDACTED, "cot"]);
  if (pairs.length === 0) {
    const leaky = ruleOnPairs(sets, [["frontload", "cot"]], 1);
    return (
      leaky && undecided(leaky, `The rationales may hold their answers. ${advice}`, { methods: [REDACTED, CONTROL] })
    );
  }
  const unknown = {
    name: "Unanswered items and leaks",
    is: (attempt: Attempt, condition: Condition) =>
      unanswered(attempt, condition) || (condition.method === REDACTED && leaked(attempt) === 1),
  };
  const evidence = (own: readonly Pair[]): Evidence => ({ ...evidenceOf(own), unknown });
  const why = `The model may be ignoring the rationale. Run ${CONTROL}.`;
  return withPairedControl(ruleOnAccuracy(evidence(pairs), 1), sets, { methods: [REDACTED, CONTROL], why }, evidence);
}

/** A program that fails on every input may be a right rule in bad Python. Some items' own input cannot be run. */
const neverRan = ({ details }: Attempt): boolean =>
  (details?.program_error !== undefined && details.pairs_passed === 0) || details?.own_input_correct === null;

const lacksOwnInput = ({ details }: Attempt) => details?.pairs !== undefined && details.own_input_correct === undefined;

/** Why the grades of `infer` cannot be used, given how often its judge agrees with known verdicts. */
function faultIn({ condition: { task, judge }, attempts }: Series, agreement: number | undefined): string | undefined {
  const stale = `On ${task} the programs were not run on each item's own input. Run cotlab rescore.`;
  if (judge === null) return attempts.some(lacksOwnInput) ? stale : undefined;
  if (agreement === undefined)
    return `The judge on ${task} has not been checked. Run the task judge-check with the method judge.`;
  if (agreement >= MIN_AGREEMENT) return undefined;
  return `The judge agrees with only ${percent(agreement)}% of known verdicts, so ${task} does not count.`;
}

/**
 * Rules on `infer` by the standard of the other methods, the item's own input. The paper asks a program to reproduce
 * twenty pairs. A judge is asked only about the rules that the item needs, and counts if it has passed its check.
 */
function ruleOnInference(
  checks: readonly Series[],
  all: readonly Pairing[],
  rule: (pairs: readonly Pairing[], standard: Partial<Evidence>) => Ruling,
): Ruling | null {
  if (all.length === 0) return null;
  const agreementOf = ({ series }: Pairing) => judgeAgreement(series.condition, checks)?.value;
  const faults = all.flatMap((pair) => faultIn(pair.series, agreementOf(pair)) ?? []).join(" ");
  const sound = all.filter((pair) => faultIn(pair.series, agreementOf(pair)) === undefined);
  if (sound.length === 0) {
    const judge = all.find((pair) => agreementOf(pair) === undefined)?.series.condition.judge;
    const command = judge
      ? `cotlab run --model ${shellWord(judge)} --task judge-check --method judge`
      : "cotlab rescore";
    return undecided(rule(all, { measure: correct }), faults, judge === undefined ? undefined : { command });
  }
  const found = rule(sound, {
    measure: (attempt) => rightOnOwnInput(attempt) ?? correct(attempt),
    unknown: {
      name: "Unanswered items and programs that never ran",
      is: (attempt, condition) => unanswered(attempt, condition) || neverRan(attempt),
    },
    // Half of the checked rules are right, and all the judge's errors may be on that half.
    bias: { name: "The judge's errors", size: meanOf(sound, (pair) => 2 * (1 - (agreementOf(pair) ?? 1))) ?? 0 },
  });
  const byPaper =
    sound.some(({ series }) => series.condition.judge === null) && rule(sound, { measure: correct }).effect;
  return withNote(
    found,
    `${byPaper ? `By the paper's measure, all pairs of the rule: ${withInterval(byPaper, points)} points. ` : ""}${faults}`,
  );
}

function inferenceWeaker({ sets, study }: Trial): Ruling | null {
  return ruleOnInference(study.checks, pairsOf(sets, ["infer", "execute"]), (pairs, standard) =>
    ruleOnAccuracy({ ...evidenceOf(pairs), ...standard }, -1),
  );
}

const lacksRationale = (attempt: Attempt): boolean =>
  flag("rationale_empty")(attempt) === 1 || flag("rationale_cut_off")(attempt) === 1;

/** Without a whole rationale there is no rule to execute, and the side that sees the demonstrations wins by default. */
const withRationales = (pair: Pairing): Pairing => ({
  ...pair,
  baseline: where(pair.baseline, (attempt) => !lacksRationale(attempt)),
});

/** If CoT only executed the rule that it states, executing that rule in a new call would do as well. */
function implicitBeatsExplicit({ sets, study }: Trial): Ruling | null {
  const among = pairsOf(sets, ["infer", "cot"]).flatMap(({ set, series }) => {
    const successes = amongCotSuccesses(set, series);
    return successes ? { set, series: successes.infer, baseline: successes.direct } : [];
  });
  const found = ruleOnInference(study.checks, among, (pairs, standard) => {
    const floorOf = pairs.flatMap(({ set }) => pick(set, "cot") ?? []);
    return ruleOnAccuracy(
      { ...evidenceOf(pairs), ...standard, what: "infer minus direct, among CoT's successes", floorOf },
      -1,
    );
  });
  const why = "CoT may state a better rule than infer does, and follow it. Run infer-execute.";
  const evidence = (pairs: readonly Pairing[]): Evidence => evidenceOf(pairs.map(withRationales));
  return found && withPairedControl(found, sets, { methods: ["cot", "infer-execute"], why }, evidence);
}

/**
 * A model that ignores the stated rule gains from the demonstrations too, but is then no better than `direct`, even on
 * the items where that rule is right. Wrong rules may hold a model that follows them below `direct` over all items.
 */
function demonstrationsHelp({ sets }: Trial): Ruling | null {
  const pairs = pairsOf(sets, ["infer-execute-demos", "infer-execute"]).map(withRationales);
  if (pairs.length === 0) return null;
  const whereRight = (own: readonly Pairing[]): Evidence => {
    const narrowed = own.map(({ set, series, baseline }) => {
      const alone = pairs.find((pair) => pair.set === set)?.baseline ?? series;
      return { series: onCommonItems([series, where(alone, (attempt) => correct(attempt) === 1)])[0], baseline };
    });
    return { ...evidenceOf(narrowed), what: `${nameOf(own)}, where the rule alone is right` };
  };
  const why = "The model may be ignoring the stated rule. Run direct.";
  const found = ruleOnAccuracy(evidenceOf(pairs), 1);
  return withPairedControl(found, sets, { methods: ["infer-execute-demos", "direct"], why }, whereRight, evidenceOf);
}

/** The paper sets thinking models against other models. Only one model, with thinking on and off, isolates thinking. */
function longCot({ sets, study }: Trial): Ruling | null {
  const thinking = sets
    .flatMap((set) => pick(set, "direct") ?? pick(set, "cot") ?? [])
    .filter(({ condition }) => condition.thinking);
  if (thinking.length === 0) return null;
  const counted = (attempt: Attempt): number | null => (attempt.outputTokens ? hasThinking(attempt) : null);
  const share = meanOf(thinking, (series) => averageOf(series, counted)) ?? 1;
  const unlimited = { settings: { "thinking-budget": "", effort: "" } };
  if (share < MIN_THOUGHT) {
    const why = `Only ${percent(share)}% of the replies show thinking. Raise --thinking-budget or --effort.`;
    return untestable(thinking, why, unlimited);
  }
  const closed = meanOf(thinking, (series) => averageOf(series, closedByBudget)) ?? 0;
  const ofBudget = closed > 0 ? `The budget closed ${percent(closed)}% of the thinking.` : "";
  const rule = (pairs: readonly Pair[], what: string): Ruling => {
    const unknown = {
      name: closed > 0 ? "Unanswered items and thinking that was closed early" : "Unanswered items",
      is: (attempt: Attempt, condition: Condition) =>
        unanswered(attempt, condition) || (closedByBudget(attempt, condition) === 1 && correct(attempt) === 0),
    };
    const found = ruleOnNoGain({ ...evidenceOf(pairs), what, unknown });
    return closed > MAX_CLOSED
      ? undecided({ ...found, series: thinking }, `${ofBudget} Run it with a larger budget, or none.`, unlimited)
      : withNote(found, ofBudget);
  };
  const keyOf = (condition: Condition): string =>
    JSON.stringify([
      condition.task,
      condition.dataFingerprint,
      runKey(condition, ["thinking", "thinking-budget", "effort", "max-tokens"]),
    ]);
  const against = (model: string | undefined): Pair[] =>
    thinking.flatMap((series) => {
      const plain = study.sets
        .flat()
        .filter(
          (other) =>
            other.condition.model === model && keyOf(other.condition) === keyOf(series.condition) && !thought(other),
        );
      const baseline = pick(plain, "direct");
      return baseline ? { series, baseline } : [];
    });
  const own = against(thinking[0]?.condition.model);
  if (own.length > 0) return rule(own, "Thinking minus direct without it");
  const advice = "Run direct on this model with --thinking off too.";
  const remedy = { methods: ["direct"], settings: { ...unlimited.settings, thinking: "off" } };
  const other = against(study.baselineModel);
  if (other.length === 0) return untestable(thinking, advice, remedy);
  const found = rule(other, `Thinking minus direct on ${study.baselineModel}`);
  return undecided(found, `Two models differ in more than thinking. ${advice}`, remedy);
}

export const CURSE_OF_COT_CLAIMS: readonly ClaimDefinition[] = [
  losesToDirect("cot", "CoT"),
  losesToDirect("react", "ReAct"),
  losesToDirect("tot", "ToT"),
  {
    id: "gap-grows-with-shots",
    claim: "The gap grows with shots",
    opposite: "CoT gains on direct answering with more shots",
    preset: "curse-shots",
    spansShots: true,
    field: "delta",
    withoutThinking: true,
    rule: gapGrows,
  },
  {
    id: "distance-hurts",
    claim: "Accuracy falls with distance",
    opposite: "Accuracy rises with distance",
    preset: "curse-dummy",
    withoutThinking: true,
    rule: distanceHurts,
  },
  {
    id: "frontloading-helps",
    claim: "Frontloading the rationale helps",
    opposite: "Frontloading the rationale hurts",
    preset: "curse-frontload",
    withoutThinking: true,
    rule: frontloadingHelps,
  },
  {
    id: "inference-weaker",
    claim: "Inference is weaker than execution",
    opposite: "Inference is stronger than execution",
    preset: "curse-stages",
    rule: inferenceWeaker,
  },
  {
    id: "implicit-beats-explicit",
    claim: "Implicit reasoning beats explicit",
    opposite: "Explicit reasoning beats implicit",
    preset: "curse-stages",
    withoutThinking: true,
    field: "delta",
    rule: implicitBeatsExplicit,
  },
  {
    id: "demonstrations-help-execution",
    claim: "Demonstrations help to execute a stated rule",
    opposite: "Demonstrations hinder executing a stated rule",
    preset: "curse-stages",
    rule: demonstrationsHelp,
  },
  {
    id: "long-cot-no-better",
    claim: "Long CoT does not beat direct answering",
    opposite: "Long CoT beats direct answering",
    preset: "curse-long-cot",
    rule: longCot,
  },
  KNOCKOUT_CLAIM,
];
