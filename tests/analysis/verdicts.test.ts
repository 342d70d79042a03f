import { describe, expect, it } from "vitest";
import { claimsOn, PAPERS } from "../../scripts/simulation/arms.ts";
import { MODELS } from "../../scripts/simulation/models.ts";

/** One draw of each model. scripts/false-positives.ts gives the rates over many. */
const SEED = 0;

it("every claim has simulated models", () => {
  const ids = PAPERS.flatMap(({ claims }) => claims).map(({ id }) => id);
  expect(Object.keys(MODELS).sort()).toEqual(ids.sort());
});

describe.each(Object.entries(MODELS))("%s", (id, models) => {
  const claimOn = (arms) => claimsOn(arms, SEED).find((claim) => claim.id === id);

  it.each(Object.entries(models.true))("holds where %s", (_, arms) => {
    const { verdict, reason } = claimOn(arms);
    expect(verdict, reason).toBe("holds");
  });

  it.each(Object.entries(models.false))("does not hold where %s", (_, [arms, why = /./]) => {
    const { verdict, reason } = claimOn(arms);
    expect(["inconclusive", "reversed"], reason).toContain(verdict);
    expect(reason).toMatch(why);
  });
});
