import type { Database } from "better-sqlite3";
import type { Model } from "../core/model.ts";
import type { Condition, Filter } from "./rows.ts";

export type ModelRecord = Pick<Model, "fingerprint" | "label" | "name" | "quant"> & { readonly backend: string };
export type NewCondition = Omit<Condition, "id" | "model" | "modelName" | "quant" | "backend" | "variant" | "judge">;

type ConditionRow = Omit<Condition, "thinking" | "settings"> & { thinking: number; settings: string };

/**
 * Records a model and returns its label here. Known weights keep the label that they have; other weights under a
 * label that is taken get `@` and the start of their fingerprint, so that a label always means one set of weights.
 */
export function addModel(db: Database, model: ModelRecord): string {
  const known = db.prepare<[string], string>("SELECT label FROM models WHERE fingerprint = ?").pluck();
  const label = known.get(model.fingerprint);
  if (label !== undefined) return label;
  const taken = db.prepare("SELECT 1 FROM models WHERE label = ?").get(model.label) !== undefined;
  const unique = taken ? `${model.label}@${model.fingerprint.slice(0, 8)}` : model.label;
  db.prepare("INSERT INTO models VALUES (?, ?, ?, ?, ?)").run(
    model.fingerprint,
    unique,
    model.name,
    model.quant,
    model.backend,
  );
  return unique;
}

export function variantOf(settings: Condition["settings"]): string {
  const names = Object.keys(settings).sort();
  return names.map((name) => `${name}=${settings[name]}`).join(",");
}

export function findCondition(db: Database, key: string): number | undefined {
  return db.prepare<[string], number>("SELECT id FROM conditions WHERE key = ?").pluck().get(key);
}

/**
 * Records a condition and returns its id. One that would read like another, because a template, the data or the
 * method's code has changed since, gets `revision=2` and so on among its settings.
 */
export function addCondition(db: Database, condition: NewCondition): number {
  const known = findCondition(db, condition.key);
  if (known !== undefined) return known;
  const taken = db.prepare("SELECT 1 FROM conditions WHERE model = ? AND task = ? AND method = ? AND variant = ?");
  let { revision: _, ...settings } = condition.settings;
  for (
    let revision = 2;
    taken.get(condition.modelFingerprint, condition.task, condition.method, variantOf(settings));
  ) {
    settings = { ...settings, revision: revision++ };
  }
  const { lastInsertRowid } = db
    .prepare(
      `INSERT INTO conditions (key, model, judge, thinking, task, task_spec, family, data_fingerprint, task_size, method,
         variant, settings, shots, reply_format)
       VALUES (:key, :modelFingerprint, :judgeFingerprint, :thinking, :task, :taskSpec, :family, :dataFingerprint,
         :taskSize, :method, :variant, :settings, :shots, :replyFormat)`,
    )
    .run({
      ...condition,
      thinking: Number(condition.thinking),
      variant: variantOf(settings),
      settings: JSON.stringify(settings),
    });
  return Number(lastInsertRowid);
}

/** `smollm2-135m` names every quantisation of that model; `smollm2-135m:q8_0` one, even if it is the default. */
function namesModel(name: string, { model, modelName, quant }: Condition): boolean {
  return [model, modelName, `${modelName}:${quant}`].some((one) => one.toLowerCase() === name.toLowerCase());
}

function matches(condition: Condition, { models, tasks, methods, scope }: Filter): boolean {
  return (
    (models?.some((name) => namesModel(name, condition)) ?? true) &&
    (tasks?.some((name) => name === condition.task || name === condition.taskSpec) ?? true) &&
    (methods?.includes(condition.method) ?? true) &&
    (scope?.has(condition.id) ?? true)
  );
}

/** In the order in which they were first run. */
export function readConditions(db: Database, filter: Filter): Condition[] {
  return db
    .prepare<[], ConditionRow>(
      `SELECT c.id, c.key, m.label AS model, m.name AS modelName, c.model AS modelFingerprint, m.quant, m.backend,
         c.thinking, c.task, c.task_spec AS taskSpec, c.family, c.data_fingerprint AS dataFingerprint,
         c.task_size AS taskSize, c.method, c.variant, c.settings, c.shots, c.reply_format AS replyFormat,
         j.label AS judge, c.judge AS judgeFingerprint
       FROM conditions c JOIN models m ON m.fingerprint = c.model LEFT JOIN models j ON j.fingerprint = c.judge
       ORDER BY c.id`,
    )
    .all()
    .map((row) => ({ ...row, thinking: row.thinking === 1, settings: JSON.parse(row.settings) }))
    .filter((condition) => matches(condition, filter));
}
