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
  "id" | "model" | "modelName" | "quant" | "backend" | "variant" | "judge" | "setAside" | "itemsFingerprint"
> &
  Partial<Pick<Condition, "itemsFingerprint">>;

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

/**
 * What this database calls a task. A user's file keeps the name that it has here. Another file of that name, with
 * other items, gets as much of its path as tells the two apart.
 */
function taskLabel(db: Database, { task, taskSpec, dataFingerprint }: NewCondition): string {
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

/**
 * Adds a condition, or fills in the arm of the one with its key, and returns its id. One that would read like another
 * gets `revision=2` and so on, until the revisions are settled.
 */
export function addCondition(db: Database, condition: NewCondition): number {
  const known = findCondition(db, condition.key);
  if (known !== undefined) {
    const name = db.prepare(
      "UPDATE conditions SET arm = ifnull(arm, ?), baseline_arm = ifnull(baseline_arm, ?) WHERE id = ?",
    );
    name.run(condition.arm, condition.baselineArm, known);
    return known;
  }
  const task = taskLabel(db, condition);
  const taken = db.prepare("SELECT 1 FROM conditions WHERE model = ? AND task = ? AND method = ? AND variant = ?");
  let { revision: _, ...settings } = condition.settings;
  for (
    let revision = 2;
    taken.get(condition.modelFingerprint, task, condition.method, variantOf(settings));
    revision++
  ) {
    settings = { ...settings, revision };
  }
  const { lastInsertRowid } = db
    .prepare(
      `INSERT INTO conditions (key, model, judge, thinking, task, task_spec, family, data_fingerprint, task_size, method,
         variant, settings, shots, reply_format, task_traits, method_traits, arm, baseline_arm, pooled, items_fingerprint)
       VALUES (:key, :modelFingerprint, :judgeFingerprint, :thinking, :task, :taskSpec, :family, :dataFingerprint,
         :taskSize, :method, :variant, :settings, :shots, :replyFormat, :taskTraits, :methodTraits, :arm, :baselineArm,
         :pooled, :itemsFingerprint)`,
    )
    .run({
      itemsFingerprint: null,
      ...condition,
      task,
      thinking: Number(condition.thinking),
      variant: variantOf(settings),
      settings: JSON.stringify(settings),
      taskTraits: JSON.stringify(condition.taskTraits),
      methodTraits: JSON.stringify(condition.methodTraits),
      pooled: JSON.stringify(condition.pooled),
    });
  return Number(lastInsertRowid);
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
         c.arm, c.baseline_arm AS baselineArm, c.pooled, c.set_aside AS setAside,
         c.items_fingerprint AS itemsFingerprint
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
