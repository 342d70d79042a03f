/** Each method against its baseline: on each task, and as a mean over tasks. */

import { type Compared, compare, type Difference } from "./differences.ts";
import { firstOfEach, groupBy } from "./group.ts";
import { newestOf, type Pairing, withBaselines } from "./pairing.ts";
import { type ConditionRef, refOf } from "./series.ts";
import { armKey, armOf, isDiagnostic, runKey, variedOverTasks } from "./settings.ts";
import type { Study } from "./study.ts";

interface Against extends Difference {
  readonly baseline: string;
  readonly baseline_arm: string;
}

export interface Comparison extends ConditionRef, Against {}

/** Its `condition` and `baseline_condition` are those of the first task. */
export interface SummaryRow extends Omit<ConditionRef, "task">, Against {
  readonly tasks: readonly string[];
}

export function comparedOnTasks({ sets, baseline }: Study): Compared[] {
  return withBaselines(sets, baseline).flatMap((pair) => compare(pair));
}

export function comparedOverTasks(study: Study): Compared[] {
  const all = withBaselines(newestOf(study.sets), study.baseline).filter(
    ({ series: { condition } }) => study.averaged(condition) && (!isDiagnostic(condition) || condition.arm !== null),
  );
  const atDefaultShots = ({ series }: Pairing): boolean =>
    !("shots" in series.condition.settings) || series.condition.arm !== null;
  // Other numbers of demonstrations have a section of their own, and are here only for a model that has nothing else.
  const pairs = groupBy(all, ({ series }) => series.condition.model).flatMap((own) =>
    own.some(atDefaultShots) ? own.filter(atDefaultShots) : own,
  );
  return groupBy(pairs, ({ series: { condition }, baseline }) => [
    [condition.model, condition.family, runKey(condition), armKey(condition)],
    [runKey(baseline.condition), armKey(baseline.condition)],
  ]).flatMap((alike) => {
    // One task may have been marked by two judges, and counts once.
    const [first, ...rest] = firstOfEach(alike, ({ series }) => series.condition.task);
    return first ? compare(first, ...rest) : [];
  });
}

export function comparisonOf({ pairs: [{ series, baseline }] }: Compared, difference: Difference): Comparison {
  const { condition } = baseline;
  return { ...refOf(series.condition), baseline: condition.method, baseline_arm: armOf(condition), ...difference };
}

export function summaryRowOf(compared: Compared, difference: Difference): SummaryRow {
  const { task, ...row } = comparisonOf(compared, difference);
  const { pairs } = compared;
  return {
    ...row,
    tasks: pairs.map(({ series }) => series.condition.task),
    ...(pairs.length > 1 && variedOverTasks(pairs[0].series.condition)),
    baseline_settings: variedOverTasks(pairs[0].baseline.condition).settings,
  };
}
