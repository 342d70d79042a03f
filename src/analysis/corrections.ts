/** Holm's correction for multiple tests, in which no model's results bear on another's. */

import { minus, type RateEffect, type Sides, sidesOf } from "./contrasts.ts";
import { firstOfEach, groupBy } from "./group.ts";
import { type Conclusion, doubtOf, type Judgement, judge, type Question, type Test } from "./judgement.ts";
import type { Loops } from "./loops.ts";
import type { Measure } from "./measures.ts";
import type { Series } from "./series.ts";
import { directionOf } from "./stats/estimates.ts";
import { holm } from "./stats/significance.ts";

/** For each test's key: what its p, and its guarded p, are multiplied by. */
export type Corrections = ReadonlyMap<string, { readonly chance: number; readonly guarded: number }>;

/** Corrects each family of `tests` by itself. A test that is given twice counts once, as first given. */
export function holmByFamily(tests: readonly Test[]): Corrections {
  const families = groupBy(
    firstOfEach(tests, ({ key }) => key),
    ({ family }) => family,
  );
  return new Map(
    families.flatMap((family) => {
      const factors = (values: readonly number[]): number[] =>
        holm(values).map((adjusted, at) => (values[at] ? adjusted / values[at] : values.length));
      const [ofChance, ofGuards] = [factors(family.map(({ p }) => p)), factors(family.map(({ guardedP }) => guardedP))];
      return family.map(({ key, p, guardedP }, at) => {
        // A test in doubt has not passed, so it must not lighten the correction of one that has no doubts.
        const guarded = ofGuards[at] ?? 1;
        return [key, { chance: guardedP > p ? (ofChance[at] ?? 1) : guarded, guarded }] as const;
      });
    }),
  );
}

/** A test that both have takes the larger correction. */
export function strictest(some: Corrections, others: Corrections): Corrections {
  const all = new Map(some);
  for (const [key, other] of others) {
    const own = all.get(key) ?? other;
    all.set(key, { chance: Math.max(own.chance, other.chance), guarded: Math.max(own.guarded, other.guarded) });
  }
  return all;
}

/** Corrects the tests of one more table. One that is `known` keeps its correction, and so reads the same everywhere. */
export function alsoCorrected(known: Corrections, tests: readonly Test[]): Corrections {
  return new Map([...holmByFamily(tests), ...known]);
}

export function adjusted({ key, p, guardedP }: Test, corrections: Corrections): Pick<Test, "p" | "guardedP"> {
  const { chance = 1, guarded = 1 } = corrections.get(key) ?? {};
  return { p: Math.min(1, p * chance), guardedP: Math.min(1, guardedP * guarded) };
}

export interface Decision {
  /** After Holm's correction. */
  readonly p_adjusted: number;
  readonly result: Conclusion;
  /** Null where no reply looped. */
  readonly loops: Loops | null;
}

export function decide(judgement: Judgement, corrections: Corrections): Decision {
  const { p, guardedP } = adjusted(judgement, corrections);
  const direction = directionOf({ ...judgement.effect, p });
  const doubt = doubtOf(judgement, guardedP)?.result;
  const clear = doubt ?? (direction > 0 ? "better" : "worse");
  return {
    p_adjusted: p,
    result: direction === 0 && doubt !== "not a sample" ? "unclear" : clear,
    loops: judgement.loops,
  };
}

/** An effect with what the rule makes of it. */
export type Tested = RateEffect & Decision & Sides;

/** Null where no item has all sides. */
export type Tester = (question: Question) => Tested | null;

/**
 * Builds a table whose effects are corrected together. Their decisions are filled in when `build` returns, so until then
 * it may hold them but not copy them.
 */
export function testedTogether<T>(known: Corrections, build: (test: Tester) => T): T {
  const made = new Map<Judgement, Tested>();
  const built = build((question) => {
    const judgement = judge(question);
    if (!judgement) return null;
    const tested = { ...judgement.effect, ...decide(judgement, known), ...sidesOf(question.contrasts) };
    made.set(judgement, tested);
    return tested;
  });
  const corrections = alsoCorrected(known, [...made.keys()]);
  for (const [judgement, tested] of made) Object.assign(tested, decide(judgement, corrections));
  return built;
}

export const testPair = (
  test: Tester,
  series: Series,
  baseline: Series | undefined,
  measure?: Measure,
): Tested | null => (baseline ? test({ contrasts: [minus(series, baseline)], measure }) : null);
