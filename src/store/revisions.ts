/** When data, a template or a method's code changes, the condition that was run last is the current revision. */
import type { Database } from "better-sqlite3";
import { freeSettings, type NewCondition, putCondition, readConditions, taskLabel, variantOf } from "./conditions.ts";

/** The ways in which a report names a condition. An arm's name stands for its wording. */
function namesOf({ modelFingerprint, task, method, arm, settings }: NewCondition): string[] {
  const { revision: _revision, ...plain } = settings;
  const { instruction: _instruction, prompts: _prompts, ...rest } = plain;
  const name = (...parts: string[]): string => JSON.stringify([modelFingerprint, task, ...parts]);
  return [name(method, variantOf(plain)), ...(arm === null ? [] : [name("arm", arm, variantOf(rest))])];
}

/**
 * Records the conditions of a run as the current ones, and sets aside any other that has the name of one, or its task
 * with other items. Returns how many were set aside.
 */
export function makeCurrent(db: Database, given: readonly NewCondition[]): number {
  const keys = new Set(given.map(({ key }) => key));
  const stored = readConditions(db);
  const byKey = new Map(stored.map((condition) => [condition.key, condition]));
  const others = new Map(
    stored.filter(({ key, setAside }) => !keys.has(key) && !setAside).map((one) => [one, namesOf(one)]),
  );
  const before = others.size;
  for (const one of given) {
    const known = byKey.get(one.key);
    // A plain run of what an experiment had named does not take the name, or its pooling, away.
    const named = one.arm === null && one.pooled.length === 0 && known ? known : one;
    const condition = {
      ...one,
      task: known?.task ?? taskLabel(db, one),
      arm: named.arm,
      baselineArm: one.baselineArm ?? named.baselineArm,
      pooled: named.pooled,
    };
    const names = namesOf(condition);
    for (const [other, otherNames] of others) {
      const outdated =
        other.task === condition.task &&
        other.shots === condition.shots &&
        other.dataFingerprint !== condition.dataFingerprint;
      if (!outdated && !otherNames.some((name) => names.includes(name))) continue;
      putCondition(db, { ...other, settings: freeSettings(db, other, Number(other.settings.revision ?? 1)) }, true);
      others.delete(other);
    }
    putCondition(db, { ...condition, settings: freeSettings(db, condition, 0) });
  }
  return before - others.size;
}
