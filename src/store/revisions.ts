/**
 * When data, a template or a method's code changes, the condition that a visible run asked for last is the current
 * revision, and the others are set aside.
 */
import type { Database } from "better-sqlite3";
import { addCondition, type NewCondition, readConditions, variantOf } from "./conditions.ts";
import type { Condition } from "./rows.ts";

function nameOf(
  { modelFingerprint, task, settings }: Condition,
  called: readonly string[],
  without: readonly string[],
): string {
  const kept = Object.entries(settings).filter(([name]) => name !== "revision" && !without.includes(name));
  return JSON.stringify([modelFingerprint, task, called, variantOf(Object.fromEntries(kept))]);
}

const WORDING = ["instruction", "prompts"];

/** What a report calls a condition by its method, and by its arm, whose name stands for its wording. */
const methodName = (condition: Condition): string => nameOf(condition, [condition.method], []);
const armName = (condition: Condition): string[] =>
  condition.arm === null ? [] : [nameOf(condition, ["arm", condition.arm], WORDING)];

/** Equal for the draws of one result. */
const drawsName = (condition: Condition): string =>
  nameOf(condition, [condition.method], ["repeat", "wording", ...condition.pooled]);

/** What only one version can be current of, with this condition's version: its names, and its task's data. */
function claimsOf(condition: Condition): [subject: string, version: string][] {
  const { key, task, shots, dataFingerprint, itemsFingerprint } = condition;
  const claims = [methodName(condition), ...armName(condition)].map((name): [string, string] => [name, key]);
  claims.push([JSON.stringify([task, shots]), dataFingerprint]);
  return itemsFingerprint === null ? claims : [...claims, [JSON.stringify([task]), itemsFingerprint]];
}

/** The conditions by when a visible run last asked for them, latest first. */
function byLastRun(db: Database): Condition[][] {
  const times = db
    .prepare<[], [number, number]>(
      "SELECT condition_id, max(asked_at) FROM run_items JOIN runs ON id = run_id WHERE NOT hidden GROUP BY 1",
    )
    .raw()
    .all();
  const askedAt = new Map(times);
  const batches = new Map<number, Condition[]>();
  for (const condition of readConditions(db).reverse()) {
    const time = askedAt.get(condition.id) ?? -1 / condition.id;
    batches.set(time, [...(batches.get(time) ?? []), condition]);
  }
  return [...batches].sort(([a], [b]) => b - a).map(([, batch]) => batch);
}

function currentOf(batches: readonly (readonly Condition[])[]): Set<Condition> {
  const versions = new Map<string, string>();
  const replaced = new Set<string>();
  const current = new Set<Condition>();
  const conflicts = (condition: Condition): boolean =>
    claimsOf(condition).some(([subject, version]) => (versions.get(subject) ?? version) !== version);
  for (const batch of batches) {
    // Once one draw of a result has been replaced, its other old draws must not be pooled with the new ones.
    for (const condition of batch.filter(conflicts)) replaced.add(drawsName(condition));
    for (const condition of batch) {
      if (replaced.has(drawsName(condition)) || conflicts(condition)) continue;
      for (const [subject, version] of claimsOf(condition)) versions.set(subject, version);
      current.add(condition);
    }
  }
  return current;
}

/**
 * Works out afresh which conditions are current, numbers the others, and gives the draws of each result one arm and one
 * pooling. Call it within a transaction. Returns how many conditions it newly set aside.
 */
export function settleRevisions(db: Database): number {
  const batches = byLastRun(db);
  const current = currentOf(batches);
  const shared = new Map<string, Pick<Condition, "arm" | "pooled">>();
  for (const condition of current) {
    const { arm = null, pooled = [] } = shared.get(drawsName(condition)) ?? {};
    const all = [...new Set([...pooled, ...condition.pooled])];
    shared.set(drawsName(condition), { arm: arm ?? condition.arm, pooled: all });
  }
  const all = batches.flat().sort((a, b) => a.id - b.id);
  const numbers = new Map<string, number>();
  // Variants are unique, so they cannot change places one by one.
  db.exec("UPDATE conditions SET variant = key");
  const update = db.prepare(
    "UPDATE conditions SET variant = ?, settings = ?, set_aside = ?, arm = ?, pooled = ? WHERE id = ?",
  );
  for (const condition of all) {
    const isCurrent = current.has(condition);
    const { revision: _, ...plain } = condition.settings;
    const revision = (numbers.get(methodName(condition)) ?? 0) + 1;
    if (!isCurrent) numbers.set(methodName(condition), revision);
    const settings = isCurrent ? plain : { ...plain, revision };
    const { arm, pooled } = (isCurrent && shared.get(drawsName(condition))) || condition;
    update.run(
      variantOf(settings),
      JSON.stringify(settings),
      Number(!isCurrent),
      arm,
      JSON.stringify(pooled),
      condition.id,
    );
  }
  return all.filter((condition) => !condition.setAside && !current.has(condition)).length;
}

/**
 * Records a run's conditions with what it says of them. A plain run does not take an arm's name away. An arm that now
 * means something else leaves its former condition to stand as the bare method, unless that had a wording of its own.
 */
export function recordConditions(db: Database, given: readonly NewCondition[]): void {
  const describe = db.prepare(
    `UPDATE conditions SET task_spec = :taskSpec, task_traits = :taskTraits, method_traits = :methodTraits,
       items_fingerprint = :itemsFingerprint, arm = ifnull(:arm, arm), baseline_arm = ifnull(:baselineArm, baseline_arm),
       pooled = iif(:pooled = '[]', pooled, :pooled)
     WHERE id = :id`,
  );
  const ids = new Set<number>();
  for (const condition of given) {
    const id = addCondition(db, condition);
    const [taskTraits, methodTraits, pooled] = [condition.taskTraits, condition.methodTraits, condition.pooled].map(
      (value) => JSON.stringify(value),
    );
    describe.run({ itemsFingerprint: null, ...condition, taskTraits, methodTraits, pooled, id });
    ids.add(id);
  }
  const stored = readConditions(db);
  const ours = stored.filter(({ id }) => ids.has(id));
  const [arms, draws] = [new Set(ours.flatMap(armName)), new Set(ours.map(drawsName))];
  const former = stored.filter(
    (one) => armName(one).some((name) => arms.has(name)) && !WORDING.some((name) => name in one.settings),
  );
  const renamed = new Set(former.map(drawsName).filter((name) => !draws.has(name)));
  const clear = db.prepare("UPDATE conditions SET arm = NULL WHERE id = ?");
  for (const one of stored) if (renamed.has(drawsName(one))) clear.run(one.id);
}
