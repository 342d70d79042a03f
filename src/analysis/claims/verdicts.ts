/** The tests from which claims are built. docs/statistics.md says what each guards against. */

import type { Attempt } from "../../store/rows.ts";
import { againstEffect, type Contrast, contrastEffect, seriesIn, sidesOf, without } from "../contrasts.ts";
import { directShare, disobeyed, reasonedShare } from "../directness.ts";
import { distinct } from "../group.ts";
import { type Doubt, doubtOf, judge, NOT_A_SAMPLE, pDespite, type Question, wasAsked } from "../judgement.ts";
import { describeLoops } from "../loops.ts";
import { answered, type Measure, mainScore } from "../measures.ts";
import { counted, pClause, percent, points, withInterval } from "../numbers.ts";
import { averageOf, type Series } from "../series.ts";
import { meanOf } from "../stats/clusters.ts";
import { directionOf, type Effect, pBeyond } from "../stats/estimates.ts";
import { ALPHA } from "../stats/significance.ts";
import type { ClaimVerdict, Remedy, Ruling } from "./definition.ts";
import { moreItems, remedyForUnanswered, SCAFFOLD } from "./next-step.ts";

/** At this accuracy or below, a difference says more about guessing and form than about reasoning. */
export const FLOOR = 0.05;

/** "Costs nothing" and "does not beat" allow a difference of this size. */
export const MARGIN = 0.05;

/** With fewer of its replies doing what they were asked, an arm is not the method that it is named for. */
const MIN_OBEYED = 0.5;

/** What is measured on each task, and how to word the result. The default measure is what the task is scored by. */
export interface Evidence extends Question {
  /** Such as "cot minus direct". */
  readonly what: string;
  readonly unit?: string;
  /** Whose accuracy says whether the model is at the floor. For a rate it is by default that of the parts. */
  readonly floorOf?: readonly Series[];
  /** How large an effect a known fault of the measure could make by itself, and the name of that fault. */
  readonly bias?: { readonly name: string; readonly size: number };
  /** The same for a fault so small that an effect need only be larger, and not clearly so. */
  readonly residue?: Evidence["bias"];
}

const tasksOf = (all: readonly Series[]): string[] => distinct(all.map(({ condition }) => condition.task));

/** Words an effect. */
export function ruling(evidence: Evidence, effect: Effect | null, verdict: ClaimVerdict): Ruling {
  const { contrasts, what, unit = "points", word = points } = evidence;
  const series = seriesIn(contrasts);
  const tasks = tasksOf(series);
  const where = tasks.length > 2 ? counted(tasks.length, "task") : tasks.join(" and ");
  const found = effect
    ? `${what}: ${withInterval(effect, word)} ${unit}, ${pClause(effect.p)}, on ${counted(effect.n, "item")} of ${where}.`
    : `${what}: no item has both sides.`;
  const warning = series.every(({ complete }) => complete) ? "" : "Some results are incomplete.";
  return withNote({ verdict, series, tasks, effect, p: effect?.p, sides: sidesOf(contrasts), reason: found }, warning);
}

export const isDecided = ({ verdict }: Pick<Ruling, "verdict">): boolean =>
  verdict === "holds" || verdict === "reversed";

/** Withdraws a verdict. */
export const undecided = (found: Ruling, why: string, remedy?: Remedy): Ruling => ({
  ...found,
  verdict: "inconclusive",
  reason: `${why} ${found.reason}`.trim(),
  why,
  remedy,
});

export const withNote = (found: Ruling, note: string): Ruling => ({
  ...found,
  reason: `${found.reason} ${note}`.trim(),
});

/** Where the stored arms cannot be tested at all. */
export function untestable(series: readonly Series[], why: string, remedy?: Remedy): Ruling {
  return undecided({ verdict: "inconclusive", reason: "", series, tasks: tasksOf(series), effect: null }, why, remedy);
}

export function atFloor(all: readonly Series[]): boolean {
  return all.length > 0 && all.every((series) => (averageOf(series, mainScore) ?? 0) <= FLOOR);
}

/** Withdraws a verdict on a model that scores next to nothing, whether it is wrong or gives no answer. */
export function floored(found: Ruling, all: readonly Series[]): Ruling {
  const answers: Measure = (attempt, condition) => Number(answered(attempt, condition));
  const share = meanOf(all, (series) => averageOf(series, answers)) ?? 1;
  const unread = `Only ${percent(share)}% of the replies gave an answer that could be read.`;
  const weak = `The model is at the floor: no compared method scores above ${100 * FLOOR}%. Try a stronger one.`;
  return share < 0.5 ? undecided(found, unread, remedyForUnanswered(all)) : undecided(found, weak);
}

export function byChance(found: Ruling, { among = "", smallest = 0 } = {}): Ruling {
  const why = `Chance could explain it${among}: these items cannot tell a difference of this size from none.`;
  return undecided(found, why, moreItems(found.effect, found.tasks.length, smallest));
}

const notSampled = (all: readonly Series[]): boolean => all.some(({ sample }) => sample !== "random");

/** For a claim that an effect has the sign of `expected`, where nothing else is in doubt. */
export function ruleOnSign(evidence: Evidence, effect: Effect | null, expected: 1 | -1): Ruling {
  const { floorOf = [], residue, unit } = evidence;
  const direction = directionOf(effect);
  const found = ruling(evidence, effect, direction === expected ? "holds" : "reversed");
  if (atFloor(floorOf)) return floored(found, floorOf);
  if (notSampled(found.series)) return undecided(found, NOT_A_SAMPLE, {});
  if (!effect || direction === 0) return byChance(found);
  if (!residue || Math.abs(effect.value) >= residue.size) return found;
  return undecided(found, `${residue.name} could explain less than ${residue.size} ${unit}.`);
}

/** What an arm is asked, and may fail to do. */
const REQUESTS = [
  {
    shareOf: directShare,
    kept: "of the direct replies were direct",
    broken: "The model reasons in prose when it is asked for the answer alone",
  },
  {
    shareOf: reasonedShare,
    kept: "of the replies that were asked to reason did",
    broken: "The model answers at once when it is asked to reason",
  },
];

const RUN_SCAFFOLD = "Run it with --reply-format scaffold, which starts each reply as it was asked for.";

/** The requests that some reply did not follow, with the share that did, lowest first. */
function brokenIn(contrasts: readonly Contrast[]) {
  const all = REQUESTS.map((request) => ({ ...request, share: request.shareOf(seriesIn(contrasts)) ?? 1 }));
  return all.filter(({ share }) => share < 1).sort((a, b) => a.share - b.share);
}

/** The reply is not what its arm asked for, or its answer may be a guess. */
export const isDoubtful = (attempt: Attempt): boolean => disobeyed(attempt) || wasAsked(attempt);

/** The p of an effect where every arm did what it was asked. Its other doubts could each explain a part, and count too. */
function pWhereObeyed({ contrasts, measure = mainScore, unknown }: Evidence, effect: Effect): number {
  const bounded = againstEffect(contrasts, Math.sign(effect.value), measure, unknown?.is) ?? measure;
  return pDespite(effect, contrastEffect(contrasts, without(contrasts, isDoubtful, bounded)));
}

/** True where no effect, of any size, would give a verdict. */
export const unfitFor = (contrasts: readonly Contrast[]): boolean =>
  brokenIn(contrasts).some(({ share }) => share < MIN_OBEYED) || notSampled(seriesIn(contrasts));

/** For a claim about a rate, which a floor, unknown values, an arm that disobeys or a biased measure can fake. */
export function ruleOnAccuracy(evidence: Evidence, expected: 1 | -1): Ruling {
  const { contrasts, floorOf = seriesIn(contrasts), measure = mainScore, bias, unit, word } = evidence;
  const judgement = judge({ ...evidence, measure });
  const broken = brokenIn(contrasts);
  const [worst] = broken;
  const shares = broken.map(({ share, kept }) => `${percent(share)}% ${kept}.`);
  const measured = ruling(evidence, judgement?.effect ?? null, "inconclusive");
  const notes = [describeLoops(judgement?.loops ?? null, word), ...shares].join(" ").trim();
  const plain = { ...withNote(measured, notes), notes, judgement, p: judgement?.guardedP };
  if (atFloor(floorOf)) return floored(plain, floorOf);
  if (worst && worst.share < MIN_OBEYED) return undecided(plain, `${worst.broken}. ${RUN_SCAFFOLD}`, SCAFFOLD);
  if (notSampled(plain.series)) return undecided(plain, NOT_A_SAMPLE, {});
  const direction = directionOf(plain.effect);
  if (!judgement || direction === 0) return byChance(plain, { smallest: unit === undefined ? MARGIN : 0 });

  const { effect, worstCase, guardedP } = judgement;
  const whereObeyed = worst ? pWhereObeyed(evidence, effect) : 0;
  const beyondBias = bias ? pBeyond(worstCase ?? effect, direction * bias.size, direction) : 0;
  const found = { ...plain, p: Math.max(guardedP, whereObeyed, beyondBias) };
  const doubt = doubtOf(judgement);
  if (doubt) return doubted(found, doubt);
  if (worst && whereObeyed >= ALPHA)
    return undecided(found, `${worst.broken}, and the gap is not clear where it does not. ${RUN_SCAFFOLD}`, SCAFFOLD);
  if (bias && beyondBias >= ALPHA) return undecided(found, `${bias.name} could explain ${percent(bias.size)} points.`);
  const exceptions = opposedTo(contrasts, direction, (contrast) => contrastEffect([contrast], measure));
  return { ...found, verdict: direction === expected ? "holds" : "reversed", exceptions };
}

export function doubted(found: Ruling, { result, why }: Doubt): Ruling {
  return undecided(found, why, result === "depends on wording" ? undefined : remedyForUnanswered(found.series));
}

/** The tasks whose own effect clearly goes against `direction`. */
export function opposedTo(
  contrasts: readonly Contrast[],
  direction: number,
  effectOf: (contrast: Contrast) => Effect | null,
): string[] {
  const opposed = contrasts.filter(
    (contrast) => contrasts.length > 1 && directionOf(effectOf(contrast)) === -direction,
  );
  return tasksOf(seriesIn(opposed));
}

/** A control that was not run. */
interface Missing extends Remedy {
  readonly why: string;
}

/** `verdict` stands only if every control holds. This is an intersection-union test, so its p is the largest of theirs. */
export function withControl(main: Ruling, control: Ruling | Missing, verdict: ClaimVerdict = "holds"): Ruling {
  if (main.verdict !== verdict) return main;
  if (!("verdict" in control)) return undecided(main, control.why, control);
  const p = Math.max(main.p ?? 1, control.p ?? 1);
  const found = withNote({ ...main, p, series: [...main.series, ...control.series] }, `Control: ${control.reason}`);
  return control.verdict === "holds" ? found : undecided(found, "It does not pass its control.", control.remedy);
}
