import type { Database } from "better-sqlite3";
import type { Model } from "../core/model.ts";
import type { Progress } from "../progress.ts";

/**
 * The first schema knew a server's model by its name alone. Its results go to the first model of that name and
 * quantisation that is run afterwards, which is recorded as its successor, so that any later one is kept apart.
 * Gives the model under the fingerprint that this database knows it by.
 */
export function asSuccessor(db: Database, model: Model, record: boolean, progress: Progress): Model {
  const { fingerprint, formerFingerprint = "", quant, label } = model;
  const former = db
    .prepare<[string, string | null], { successor: string | null }>(
      "SELECT successor FROM models WHERE fingerprint = ? AND quant IS ?",
    )
    .get(formerFingerprint, quant);
  if (former === undefined || (former.successor ?? fingerprint) !== fingerprint) return model;
  if (former.successor === null) {
    progress.note(
      `The stored results of ${label} do not say which weights were served, and are taken for this model's.`,
    );
    if (record) db.prepare("UPDATE models SET successor = ? WHERE fingerprint = ?").run(fingerprint, formerFingerprint);
  }
  return { ...model, fingerprint: formerFingerprint };
}
