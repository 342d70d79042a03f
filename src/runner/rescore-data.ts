/** Finds the items to grade a condition's stored replies against. */

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Task } from "../core/task.ts";
import { CotlabError, messageOf } from "../errors.ts";
import type { Condition } from "../store/rows.ts";
import { taskFilesOf, writeFiles } from "../store/task-files.ts";
import { withoutTrust } from "../trust.ts";
import { type Dataset, loadDataset, questionsFingerprint, taskAt } from "./dataset.ts";
import type { ActiveRun } from "./stage.ts";

type Context = Pick<ActiveRun, "store" | "registry" | "data" | "progress">;

async function load(
  task: string | Task,
  { shots }: Condition,
  { registry, data }: Context,
): Promise<Dataset | CotlabError> {
  try {
    const found = typeof task === "string" ? await withoutTrust(() => registry.findTask(task)) : task;
    return await loadDataset(taskAt(found, shots), data, shots ?? undefined);
  } catch (error) {
    if (error instanceof CotlabError) return error;
    throw error;
  }
}

/** Undefined where the database has no copy that gives the run's items by itself, as when it needs a scorer module. */
async function loadCopy(condition: Condition, context: Context): Promise<Dataset | undefined> {
  const files = taskFilesOf(context.store.db, condition);
  if (files[0] === undefined) return undefined;
  const folder = mkdtempSync(join(tmpdir(), "cotlab-"));
  try {
    writeFiles(folder, files);
    const copy = await load(join(folder, files[0].path), condition, context);
    return copy instanceof CotlabError || copy.fingerprint !== condition.dataFingerprint ? undefined : copy;
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** Whether some question of `old` has another answer in `now`, wherever it stands. */
function correctsAny(now: Dataset, old: Dataset): boolean {
  const questions = new Set(old.items.map(({ problem }) => JSON.stringify(problem)));
  const pairs = new Set(old.items.map(({ problem, expected }) => JSON.stringify([problem, expected])));
  return now.items.some(
    ({ problem, expected }) =>
      questions.has(JSON.stringify(problem)) && !pairs.has(JSON.stringify([problem, expected])),
  );
}

/**
 * The task as it is now, if it has the run's items or differs only in its answers or its scorer module. Otherwise the database's copy of a
 * user's file. An old revision is never corrected.
 */
export async function findDataset(condition: Condition, given: Task | undefined, context: Context): Promise<Dataset> {
  const found = await load(given ?? condition.taskSpec, condition, context);
  const now = found instanceof CotlabError ? undefined : found;
  if (now?.fingerprint === condition.dataFingerprint) return now;
  const copy = await loadCopy(condition, context);
  if (now && !condition.setAside) {
    if (questionsFingerprint(now) === (condition.questionsFingerprint ?? (copy && questionsFingerprint(copy))))
      return now;
    if (copy && correctsAny(now, copy)) {
      throw new CotlabError(
        "its questions have changed as well as its answers. Run it again: only new prompts are sent",
      );
    }
  }
  const fault =
    found instanceof CotlabError
      ? found
      : new CotlabError(
          "its items or its scorer may have changed since the run. Run it again: only new prompts are sent",
        );
  const [why] = messageOf(fault).split("\n");
  if (copy === undefined) {
    const needsCode = !existsSync(condition.taskSpec) && taskFilesOf(context.store.db, condition).length > 0;
    if (!needsCode) throw fault;
    throw new CotlabError(
      `its files are not here. Write them with \`cotlab runs unpack\`, read their code, and give --task PATH`,
    );
  }
  if (!condition.setAside) context.progress.note(`${condition.task} is graded against the database's copy: ${why}`);
  return copy;
}
