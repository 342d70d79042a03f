import type { Database } from "better-sqlite3";
import type { Model } from "../core/model.ts";
import { UsageError } from "../errors.ts";
import type { Condition, Filter } from "./rows.ts";

export type ModelRecord = Pick<Model, "fingerprint" | "label" | "labelGiven" | "name" | "quant"> & {
  readonly backend: string;
  /** See `asSuccessor`. */
  readonly successor?: string | null;
};
export type NewCondition = Omit<
  Condition,
  "id" | "model" | "modelName" | "quant" | "backend" | "variant" | "judge" | "setAside"
>;

type JsonColumn = "settings" | "taskTraits" | "methodTraits" | "pooled";
type ConditionRow = Omit<Condition, "thinking" | "setAside" | JsonColumn> &
  Record<JsonColumn, string> & { thinking: number; setAside: number };

/**
 * Records a model and returns its label here. Known weights keep the label that they have, unless the user gives one;
 * other weights under a label that is taken get `@` and the start of their fingerprint, so that a label always means
 * one set of weights.
 */
export function addModel(db: Database, model: ModelRecord): string {
  const { fingerprint, name, quant, backend, labelGiven, successor = null } = model;
  const known = db.prepare<[string], string>("SELECT label FROM models WHERE fingerprint = ?").pluck().get(fingerprint);
  const taken = db.prepare("SELECT 1 FROM models WHERE label = ? AND fingerprint <> ?").get(model.label, fingerprint);
  if (labelGiven && taken) throw new UsageError(`Another model has the label ${model.label}. Choose a different one.`);
  const label = labelGiven
    ? model.label
    : (known ?? (taken ? `${model.label}@${fingerprint.slice(0, 8)}` : model.label));
  db.prepare(
    `INSERT INTO models (fingerprint, label, name, quant, backend, successor) VALUES (?, ?, ?, ?, ?, ?)
     ON CONFLICT (fingerprint) DO UPDATE SET label = excluded.label, successor = ifnull(successor, excluded.successor)`,
  ).run(fingerprint, label, name, quant, backend, successor);
  return label;
}

export function variantOf(settings: Condition["settings"]): string {
  const names = Object.keys(settings).sort();
  return names.map((name) => `${name}=${settings[name]}`).join(",");
}

export function findCondition(db: Database, key: string): number | undefined {
  return db.prepare<[string], number>("SELECT id FROM conditions WHERE key = ?").pluck().get(key);
}

/** The settings with the first `revision` at which no other condition reads the same. From 0, that may be none. */
export function freeSettings(db: Database, condition: NewCondition, from: number): Condition["settings"] {
  const taken = db.prepare(
    "SELECT 1 FROM conditions WHERE model = ? AND task = ? AND method = ? AND variant = ? AND key <> ?",
  );
  const { modelFingerprint, task, method, key } = condition;
  const { revision: _, ...plain } = condition.settings;
  for (let revision = from; ; revision = revision === 0 ? 2 : revision + 1) {
    const settings = revision === 0 ? plain : { ...plain, revision };
    if (!taken.get(modelFingerprint, task, method, variantOf(settings), key)) return settings;
  }
}

/**
 * What this database calls a task. A user's file keeps the name that it has here. Another file of that name, with
 * other items, gets as much of its path as tells the two apart.
 */
export function taskLabel(db: Database, { task, taskSpec, dataFingerprint }: NewCondition): string {
  if (taskSpec === task) return task;
  const known = db
    .prepare<[string, string, string], string>(
      "SELECT task FROM conditions WHERE task_spec = ? OR data_fingerprint = ? AND task = ? ORDER BY id",
    )
    .pluck()
    .get(taskSpec, dataFingerprint, task);
  const taken = db.prepare("SELECT 1 FROM conditions WHERE task = ?");
  const folders = taskSpec.split(/[/\\]/).slice(0, -task.split("/").filter(Boolean).length);
  let label = known ?? task;
  while (known === undefined && folders.length > 0 && taken.get(label)) label = `${folders.pop()}/${label}`;
  return label;
}

/** Writes a condition as it is given, over the one with its key if there is one. Returns its id. */
export function putCondition(db: Database, condition: NewCondition, setAside = false): number {
  const { settings, taskTraits, methodTraits, pooled } = condition;
  const row = {
    ...condition,
    thinking: Number(condition.thinking),
    setAside: Number(setAside),
    variant: variantOf(settings),
    settings: JSON.stringify(settings),
    taskTraits: JSON.stringify(taskTraits),
    methodTraits: JSON.stringify(methodTraits),
    pooled: JSON.stringify(pooled),
  };
  const upsert = db.prepare<[typeof row], number>(
    `INSERT INTO conditions (key, model, judge, thinking, task, task_spec, family, data_fingerprint, task_size, method,
       variant, settings, shots, reply_format, task_traits, method_traits, arm, baseline_arm, pooled,
       set_aside)
     VALUES (:key, :modelFingerprint, :judgeFingerprint, :thinking, :task, :taskSpec, :family, :dataFingerprint,
       :taskSize, :method, :variant, :settings, :shots, :replyFormat, :taskTraits, :methodTraits, :arm,
       :baselineArm, :pooled, :setAside)
     ON CONFLICT (key) DO UPDATE SET task_spec = :taskSpec, variant = :variant, settings = :settings,
       task_traits = :taskTraits, method_traits = :methodTraits, arm = :arm,
       baseline_arm = :baselineArm, pooled = :pooled, set_aside = :setAside
     RETURNING id`,
  );
  return Number(upsert.pluck().get(row));
}

/** Adds a condition and changes no other. One that would read like another gets `revision=2` and so on. */
export function addCondition(db: Database, given: NewCondition & { readonly setAside?: boolean }): number {
  const known = findCondition(db, given.key);
  if (known !== undefined) return known;
  const condition = { ...given, task: taskLabel(db, given) };
  const from = Number(given.settings.revision ?? 0);
  return putCondition(db, { ...condition, settings: freeSettings(db, condition, from) }, given.setAside);
}

/** `smollm2-135m` names every quantisation of that model; `smollm2-135m:q8_0` one, even if it is the default. */
function namesModel(name: string, { model, modelName, quant }: Condition): boolean {
  return [model, modelName, `${modelName}:${quant}`].some((one) => one.toLowerCase() === name.toLowerCase());
}

export function matches(condition: Condition, { models, tasks, methods, arms }: Filter): boolean {
  return (
    (models?.some((name) => namesModel(name, condition)) ?? true) &&
    (tasks?.some((name) => name === condition.task || name === condition.taskSpec) ?? true) &&
    (methods?.includes(condition.method) ?? true) &&
    (arms?.includes(condition.arm ?? condition.method) ?? true)
  );
}

/** All of them, in the order in which they were first run. */
export function readConditions(db: Database): Condition[] {
  return db
    .prepare<[], ConditionRow>(
      `SELECT c.id, c.key, m.label AS model, m.name AS modelName, c.model AS modelFingerprint, m.quant, m.backend,
         c.thinking, c.task, c.task_spec AS taskSpec, c.family, c.data_fingerprint AS dataFingerprint,
         c.task_size AS taskSize, c.method, c.variant, c.settings, c.shots, c.reply_format AS replyFormat,
         j.label AS judge, c.judge AS judgeFingerprint, c.task_traits AS taskTraits, c.method_traits AS methodTraits,
         c.arm, c.baseline_arm AS baselineArm, c.pooled, c.set_aside AS setAside
       FROM conditions c JOIN models m ON m.fingerprint = c.model LEFT JOIN models j ON j.fingerprint = c.judge
       ORDER BY c.id`,
    )
    .all()
    .map((row) => ({
      ...row,
      thinking: row.thinking === 1,
      setAside: row.setAside === 1,
      settings: JSON.parse(row.settings),
      taskTraits: JSON.parse(row.taskTraits),
      methodTraits: JSON.parse(row.methodTraits),
      pooled: JSON.parse(row.pooled),
    }));
}
