import { resolve } from "node:path";
import type { Database } from "better-sqlite3";
import type { Model } from "../core/model.ts";
import { UsageError } from "../errors.ts";
import { absolutePath, storedPath } from "./paths.ts";
import type { Condition, Filter } from "./rows.ts";
import { BOOLEAN, execute, exists, insert, JSON_TEXT, reader, update, values } from "./sql.ts";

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

const CODECS = {
  thinking: BOOLEAN,
  setAside: BOOLEAN,
  settings: JSON_TEXT,
  taskTraits: JSON_TEXT,
  methodTraits: JSON_TEXT,
  pooled: JSON_TEXT,
};
const read = reader<Condition>(CODECS);

/**
 * Records a model and returns its label here. Known weights keep the label that they have, unless the user gives one;
 * other weights under a label that is taken get `@` and the start of their fingerprint, so that a label always means
 * one set of weights.
 */
export function addModel(db: Database, model: ModelRecord): string {
  const { fingerprint, labelGiven, quant = null, successor = null } = model;
  const [known] = values<string>(db, "SELECT label FROM models WHERE fingerprint = ?", fingerprint);
  const taken = exists(db, "SELECT 1 FROM models WHERE label = ? AND fingerprint <> ?", model.label, fingerprint);
  if (labelGiven && taken) throw new UsageError(`Another model has the label ${model.label}. Choose a different one.`);
  const label = labelGiven
    ? model.label
    : (known ?? (taken ? `${model.label}@${fingerprint.slice(0, 8)}` : model.label));
  const sql = `INSERT INTO models (fingerprint, label, name, quant, backend, successor)
    VALUES (:fingerprint, :label, :name, :quant, :backend, :successor)
    ON CONFLICT (fingerprint) DO UPDATE SET label = :label, successor = ifnull(successor, :successor)`;
  execute(db, sql, { ...model, label, quant, successor });
  return label;
}

export function variantOf(settings: Condition["settings"]): string {
  const names = Object.keys(settings).sort();
  return names.map((name) => `${name}=${settings[name]}`).join(",");
}

export function findCondition(db: Database, key: string): number | undefined {
  return values<number>(db, "SELECT id FROM conditions WHERE key = ?", key)[0];
}

/**
 * What this database calls a task. A user's file keeps the name that it has here. Another file of that name, with
 * other items, gets as much of its path as tells the two apart.
 */
function taskLabel(db: Database, { task, taskSpec, dataFingerprint }: NewCondition): string {
  if (taskSpec === task) return task;
  const sql = "SELECT task FROM conditions WHERE task_spec = ? OR data_fingerprint = ? AND task = ? ORDER BY id";
  const [known] = values<string>(db, sql, storedPath(db, taskSpec), dataFingerprint, task);
  const taken = (name: string) => exists(db, "SELECT 1 FROM conditions WHERE task = ?", name);
  const folders = taskSpec.split(/[/\\]/).slice(0, -task.split("/").filter(Boolean).length);
  let label = known ?? task;
  while (known === undefined && folders.length > 0 && taken(label)) label = `${folders.pop()}/${label}`;
  return label;
}

/**
 * Adds a condition, or fills in the arm of the one with its key, and returns its id. One that would read like another
 * gets `revision=2` and so on, until the revisions are settled.
 */
export function addCondition(db: Database, condition: NewCondition): number {
  const known = findCondition(db, condition.key);
  if (known !== undefined) {
    const sql = "UPDATE conditions SET arm = ifnull(arm, ?), baseline_arm = ifnull(baseline_arm, ?) WHERE id = ?";
    execute(db, sql, condition.arm, condition.baselineArm, known);
    return known;
  }
  const task = taskLabel(db, condition);
  const { modelFingerprint: model, judgeFingerprint: judge, method } = condition;
  const sameName = "SELECT 1 FROM conditions WHERE model = ? AND task = ? AND method = ? AND variant = ?";
  let { revision: _, ...settings } = condition.settings;
  for (let revision = 2; exists(db, sameName, model, task, method, variantOf(settings)); revision++) {
    settings = { ...settings, revision };
  }
  const row = {
    ...condition,
    model,
    judge,
    task,
    taskSpec: storedPath(db, condition.taskSpec),
    settings,
    variant: variantOf(settings),
  };
  return Number(insert(db, "conditions", row, CODECS));
}

/** Overwrites the columns that `fields` gives. */
export function updateCondition(db: Database, id: number, fields: Partial<Condition>): void {
  update(db, "conditions", id, { ...fields, taskSpec: fields.taskSpec && storedPath(db, fields.taskSpec) }, CODECS);
}

/** `smollm2-135m` names every quantisation of that model; `smollm2-135m:q8_0` one, even if it is the default. */
function namesModel(name: string, { model, modelName, quant }: Condition): boolean {
  return [model, modelName, `${modelName}:${quant}`].some((one) => one.toLowerCase() === name.toLowerCase());
}

export function matches(condition: Condition, { models, tasks, methods, arms, variant }: Filter): boolean {
  return (
    (models?.some((name) => namesModel(name, condition)) ?? true) &&
    (tasks?.some((name) => name === condition.task || resolve(name) === condition.taskSpec) ?? true) &&
    (variant ?? condition.variant) === condition.variant &&
    (methods?.includes(condition.method) ?? true) &&
    (arms?.includes(condition.arm ?? condition.method) ?? true)
  );
}

/** All of them, in the order in which they were first run. */
export function readConditions(db: Database): Condition[] {
  // Of two columns with one name, the later counts.
  return read(
    db,
    `SELECT c.*, c.model AS model_fingerprint, c.judge AS judge_fingerprint, m.label AS model, j.label AS judge,
       m.name AS model_name, m.quant, m.backend
     FROM conditions c JOIN models m ON m.fingerprint = c.model LEFT JOIN models j ON j.fingerprint = c.judge
     ORDER BY c.id`,
  ).map((condition) => ({ ...condition, taskSpec: absolutePath(db, condition.taskSpec) }));
}
