import { AOT_PLUS_CLAIMS } from "../../papers/aot-plus/claims.ts";
import { CURSE_OF_COT_CLAIMS } from "../../papers/curse-of-cot/claims.ts";
import type { Claim } from "../../report/types.ts";
import { groupBy, likeSettings, newestOf, type Panel, sharedVariant } from "../pairing.ts";
import { AOT_PLUS, CURSE_OF_COT, countsInAverages } from "../papers.ts";
import type { ClaimDefinition, Results } from "./definition.ts";
import type { Ruling } from "./verdicts.ts";

type Extras = Pick<Results, "judgeChecks" | "captured">;

/** On each task's default number of demonstrations, or else on the first other number at which it was run. */
function rulingOn(definition: ClaimDefinition, atAnyShots: readonly Panel[], extras: Extras): Ruling {
  const shotsOf = ([{ condition }]: Panel): number => Number(condition.settings.shots ?? 0);
  for (const panels of groupBy(
    atAnyShots.toSorted((a, b) => shotsOf(a) - shotsOf(b)),
    shotsOf,
  )) {
    const found = definition.rule({ panels, atAnyShots, ...extras });
    if (!found) continue;
    const shots = definition.id === "gap-grows-with-shots" ? 0 : shotsOf(panels[0]);
    return shots === 0 ? found : { ...found, reason: `${found.reason} At ${shots} demonstrations.` };
  }
  return { verdict: "not run", reason: `Run cotlab reproduce ${definition.preset}.`, tasks: [], effect: null };
}

/** Every claim of the two papers, for each model and each set of shared settings. */
export function claimsOf(all: readonly Panel[], extras: Extras): Claim[] {
  const panels = newestOf(all, (condition) => [condition.model, condition.task, likeSettings(condition)]);
  return groupBy(panels, ([{ condition }]) => [condition.model, likeSettings(condition, ["shots"])]).flatMap(
    (alike) => {
      const { condition } = alike[0][0];
      const under = (paper: string, definitions: readonly ClaimDefinition[], pattern: boolean): Claim[] => {
        const own = alike.filter(
          ([first]) => countsInAverages(first.condition) && (first.condition.family === "pattern") === pattern,
        );
        return definitions.map((definition) => ({
          model: condition.model,
          variant: sharedVariant(condition, ["shots"]),
          id: definition.id,
          paper,
          claim: definition.claim,
          ...rulingOn(definition, own, extras),
        }));
      };
      return [...under(CURSE_OF_COT, CURSE_OF_COT_CLAIMS, true), ...under(AOT_PLUS, AOT_PLUS_CLAIMS, false)];
    },
  );
}
