/** Rules on each claim of each paper, for each model and each set of run settings. */

import type { Condition } from "../../store/rows.ts";
import { shellWord } from "../../terminal-text.ts";
import { adjusted, type Corrections } from "../corrections.ts";
import { groupBy } from "../group.ts";
import { doubtOf, type Test } from "../judgement.ts";
import { pClause } from "../numbers.ts";
import { type MatchedSet, matchedSetsOf, newestOf } from "../pairing.ts";
import { type Series, thought } from "../series.ts";
import { runKey, runSettings, variedBy } from "../settings.ts";
import { ALPHA } from "../stats/significance.ts";
import type { Study } from "../study.ts";
import type { Claim, Claimant, ClaimDefinition, Ruling } from "./definition.ts";
import { nextStep } from "./next-step.ts";
import { byChance, doubted, isDecided, undecided, withNote } from "./verdicts.ts";

/** A claim's ruling, before the correction for other tests. */
export interface Ruled {
  /** One of the conditions, for their model and run settings. */
  readonly condition: Condition;
  readonly paper: string;
  readonly definition: ClaimDefinition;
  readonly ownData: boolean;
  /** Null where it was not run. */
  readonly found: Ruling | null;
}

/** On each task's default number of demonstrations, or else on the first other number at which it was run. */
function rulingOn(definition: ClaimDefinition, atAnyShots: readonly MatchedSet[], study: Study): Ruling | null {
  const shotsOf = ([{ condition }]: MatchedSet) =>
    definition.spansShots ? -1 : Number(condition.settings.shots ?? -1);
  const byShots = atAnyShots.toSorted((a, b) => shotsOf(a) - shotsOf(b));
  for (const sets of groupBy(byShots, shotsOf)) {
    const found = definition.rule({ sets, study });
    if (!found) continue;
    const shots = shotsOf(sets[0]);
    const noted = shots < 0 ? found : withNote(found, `At ${shots} demonstrations.`);
    const mustNotThink = ({ condition }: Series): boolean => condition.thinking || condition.method === "direct";
    const ruledOn = sets.flat().filter(({ condition }) => found.tasks.includes(condition.task));
    if (!definition.withoutThinking || !ruledOn.filter(mustNotThink).some(thought)) return noted;
    const why = "The model thought first, so no answer was direct. Run it with --thinking off.";
    return undecided(noted, why, { settings: { thinking: "off", "thinking-budget": "", effort: "" } });
  }
  return null;
}

/** The papers make no claim about a user's own data, so that is ruled on apart, and only `withOwnData`. */
export function ruleOnClaims(study: Study, papers: readonly Claimant[], withOwnData: boolean): Ruled[] {
  const covered = (condition: Condition): boolean => papers.some((paper) => paper.covers(condition));
  const isOwn = (condition: Condition): boolean => condition.taskTraits.own === true || !covered(condition);
  // Attention over a solver's traces needs no attempts, so `study.sets` would lack it.
  const all = newestOf(matchedSetsOf(study.series)).filter(([{ condition }]) => condition.family !== "imported");
  return groupBy(all, ([{ condition }]) => [condition.model, runKey(condition, ["shots"])]).flatMap((sets) => {
    const ruleOn = (ownData: boolean): Ruled[] =>
      papers.flatMap((paper) => {
        const own = sets.filter(
          ([{ condition }]) =>
            study.averaged(condition) &&
            isOwn(condition) === ownData &&
            (paper.covers(condition) || !covered(condition)),
        );
        const about = { condition: sets[0][0].condition, paper: paper.title, ownData };
        return paper.claims.map((definition) => ({ ...about, definition, found: rulingOn(definition, own, study) }));
      });
    return [...(withOwnData ? ruleOn(true).filter(({ found }) => found) : []), ...ruleOn(false)];
  });
}

/** Empty where nothing was tested. A claim whose test is a comparison shares that comparison's key. */
export function testsOf({ condition, definition, ownData, found }: Ruled): Test[] {
  const guardedP = found?.p;
  if (guardedP === undefined) return [];
  const key = found?.judgement?.key ?? JSON.stringify([condition.id, definition.id, ownData]);
  return [{ family: condition.model, key, p: found?.judgement?.p ?? guardedP, guardedP }];
}

function findingOf({ claim, opposite }: ClaimDefinition, found: Ruling | null): string {
  // A name such as CoT keeps its capital.
  const clause = claim.replace(/^[A-Z](?=[a-z]+ )/, (letter) => letter.toLowerCase());
  if (!found || !isDecided(found)) return `${found ? "Undecided" : "Not tested"} whether ${clause}`;
  const { verdict, exceptions = [], only } = found;
  const finding = verdict === "holds" ? claim : (opposite ?? `It is not so that ${clause}`);
  if (only) return `${finding} on ${only.join(" and ")}`;
  return exceptions.length > 0
    ? `${finding} on average, but the opposite is true on ${exceptions.join(" and ")}`
    : finding;
}

/** Withdraws a verdict that does not survive the correction. */
function corrected(found: Ruling, { p, guardedP }: Pick<Test, "p" | "guardedP">): Ruling {
  if (!isDecided(found) || guardedP < ALPHA) return found;
  const { judgement } = found;
  const doubt = judgement && p < ALPHA && judgement.guardedP === found.p && doubtOf(judgement, guardedP);
  const among = `among all the tests on this model (Holm ${pClause(guardedP)})`;
  if (doubt) return doubted(found, { ...doubt, why: `${doubt.why} That is not clear ${among}.` });
  return byChance(found, { among: `, ${among}` });
}

export function claimOf(ruled: Ruled, corrections: Corrections): Claim {
  const { condition, paper, definition, ownData } = ruled;
  const [p] = testsOf(ruled).map((test) => adjusted(test, corrections));
  const found = ruled.found && p ? corrected(ruled.found, p) : ruled.found;
  const preset = `cotlab reproduce ${definition.preset}`;
  const { remedy, series = [] } = found ?? {};
  const ofPreset = `${preset} --model ${shellWord(condition.model)}`;
  const next = remedy ? nextStep(remedy, series, definition.instrumented ? ofPreset : undefined) : null;
  const why = found?.why && remedy && !next ? `${found.why} Every item has been run.` : found?.why;
  return {
    model: condition.model,
    ...variedBy(condition, runSettings(condition, ["shots"])),
    id: definition.id,
    paper,
    claim: definition.claim,
    finding: findingOf(definition, found),
    verdict: found?.verdict ?? "not run",
    reason: found?.reason ?? `Run ${preset}.`,
    why: why ?? null,
    next: found ? next : { command: ofPreset, items: null },
    tasks: found?.tasks ?? [],
    ...found?.sides,
    [definition.field ?? "effect"]: found?.effect ?? null,
    p_adjusted: p?.guardedP ?? null,
    own_data: ownData,
  };
}
