import type { Claim, ClaimDefinition, Ruling } from "../../analysis/claims/definition.ts";
import { groupBy } from "../../analysis/group.ts";
import { type MatchedSet, matchedSetsOf, newestOf } from "../../analysis/pairing.ts";
import { runKey, runSettings, variedBy } from "../../analysis/settings.ts";
import type { Study } from "../../analysis/study.ts";
import { key, perModel, text } from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";

/** On each task's default number of demonstrations, or else on the first other number at which it was run. */
function rulingOn(
  definition: ClaimDefinition,
  atAnyShots: readonly MatchedSet[],
  { checks, attention }: Study,
): Ruling {
  const shotsOf = ([{ condition }]: MatchedSet): number => Number(condition.settings.shots ?? 0);
  for (const sets of groupBy(
    atAnyShots.toSorted((a, b) => shotsOf(a) - shotsOf(b)),
    shotsOf,
  )) {
    const found = definition.rule({ sets, atAnyShots, checks, attention });
    if (!found) continue;
    const shots = definition.spansShots ? 0 : shotsOf(sets[0]);
    return shots === 0 ? found : { ...found, reason: `${found.reason} At ${shots} demonstrations.` };
  }
  return { verdict: "not run", reason: `Run cotlab reproduce ${definition.preset}.`, tasks: [], effect: null };
}

function claimsOf(study: ReportedStudy): Claim[] {
  // Attention over a solver's traces needs no attempts, so `study.sets` would lack it.
  const sets = newestOf(matchedSetsOf(study.series));
  return groupBy(sets, ([{ condition }]) => [condition.model, runKey(condition, ["shots"])]).flatMap((alike) => {
    const { condition } = alike[0][0];
    return study.papers.flatMap((paper) => {
      const own = alike.filter(([first]) => study.averaged(first.condition) && paper.covers(first.condition));
      return paper.claims.map((definition) => ({
        model: condition.model,
        ...variedBy(condition, runSettings(condition, ["shots"])),
        id: definition.id,
        paper: paper.title,
        claim: definition.claim,
        ...rulingOn(definition, own, study),
      }));
    });
  });
}

export const CLAIMS_RESULT = defineResult({
  name: "claims",
  title: "The papers' claims",
  summary: "Each claim of the papers, tested on these results. Brackets are 95% intervals.",
  hint: "Run `cotlab reproduce` to list the experiments.",
  lists: { claims: claimsOf },
  tables: ({ claims }) => ({
    tables: groupBy(claims, ({ model, variant }) => [model, variant]).flatMap((rows) =>
      perModel<Claim>("Claims", rows, [
        key("Claim", ({ claim }) => claim),
        text("Verdict", ({ verdict }) => verdict),
        text("Evidence", ({ reason }) => reason),
      ]),
    ),
    notes: [],
  }),
});
