import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Method } from "../core/method.ts";
import { openPrompts, type PromptLibrary } from "../core/prompts.ts";
import type { Registry } from "../core/registry.ts";
import type { DataSource, Task } from "../core/task.ts";
import { openData } from "../download/datasets.ts";
import { CotlabError, messageOf } from "../errors.ts";
import { type Progress, SILENT } from "../progress.ts";
import { conditionsWithResults } from "../store/results.ts";
import type { Condition, Filter } from "../store/rows.ts";
import { DEFAULT_DB, type Store, withStore } from "../store/store.ts";
import { restoreTaskFiles } from "../store/task-files.ts";
import { type Dataset, loadDataset, taskAt } from "./dataset.ts";
import type { Grading } from "./grade.ts";
import { itemAt } from "./items.ts";
import { findNames } from "./names.ts";
import { hasReply, regrade } from "./regrade.ts";
import { templatesOf } from "./spec.ts";
import { Overflow } from "./transcript.ts";

export interface RescoreOptions {
  readonly db?: string;
  readonly filter?: Filter;
  /** Tasks and methods of your own, which the database knows only by name. */
  readonly tasks?: readonly Task[];
  readonly methods?: readonly Method[];
  /** The folder that the run's `prompts` named, if it changed a judge's template. */
  readonly prompts?: string;
  readonly data?: DataSource;
  readonly progress?: Progress;
}

export interface RescoreSummary {
  readonly graded: number;
  /** Attempts whose outcome, score or answer is now another. */
  readonly changed: number;
  /** What was left as it is, and why. */
  readonly skipped: readonly { readonly cell: string; readonly attempts: number; readonly reason: string }[];
}

interface Sources {
  readonly store: Store;
  readonly registry: Registry;
  readonly data: DataSource;
  readonly library: PromptLibrary;
  readonly loaded: Map<string, Dataset>;
}

/** The condition's items: from the task that it names, or else from the database's copy of a user's file. */
async function datasetFor(condition: Condition, given: Task | undefined, sources: Sources): Promise<Dataset> {
  const { store, registry, data } = sources;
  const { shots, dataFingerprint, taskSpec } = condition;
  const load = async (task: string | Task): Promise<Dataset> => {
    const found = typeof task === "string" ? await registry.findTask(task) : task;
    const dataset = await loadDataset(taskAt(found, shots), data, shots ?? undefined);
    if (dataset.fingerprint !== dataFingerprint) throw new CotlabError("its items have changed since the run");
    return dataset;
  };
  try {
    return await load(given ?? taskSpec);
  } catch (error) {
    const folder = mkdtempSync(join(tmpdir(), "cotlab-"));
    try {
      const copy = restoreTaskFiles(store.db, condition, folder);
      if (copy === undefined || !(error instanceof CotlabError)) throw error;
      return await load(copy);
    } finally {
      rmSync(folder, { recursive: true });
    }
  }
}

async function gradingFor(
  condition: Condition,
  { tasks, methods }: RescoreOptions,
  sources: Sources,
): Promise<Grading & { dataset: Dataset }> {
  const { data, library, loaded, registry } = sources;
  const name = JSON.stringify([condition.task, condition.dataFingerprint]);
  const givenTask = tasks?.find((task) => task.name === condition.task);
  const dataset = loaded.get(name) ?? (await datasetFor(condition, givenTask, sources));
  loaded.set(name, dataset);
  const { task } = dataset;
  // A user's method takes no part in grading, so its module is not needed.
  const given = methods?.find((one) => one.name === condition.method) ?? condition.method;
  const isOwn = typeof given === "string" && condition.methodTraits.own;
  const method = isOwn ? undefined : (await findNames([{ tasks: [], methods: [given] }], registry)).method(given, task);
  return { task, method, dataset, data, prompts: library.select(templatesOf(task, method)) };
}

/** Grades the stored replies again with today's graders. No model is loaded. */
export function rescore(options: RescoreOptions, registry: Registry): Promise<RescoreSummary> {
  const { db = DEFAULT_DB, filter = {}, progress = SILENT } = options;
  const [data, library] = [options.data ?? openData(progress), openPrompts(options.prompts)];
  return withStore(db, { mustExist: true }, async (store) => {
    const shared = { store, registry, data, library, loaded: new Map() };
    const work = conditionsWithResults(store, filter).map((condition) => ({
      condition,
      items: store
        .attempts(condition.id, filter)
        .filter(hasReply)
        .map(({ item }) => item),
    }));
    const total = work.reduce((sum, { items }) => sum + items.length, 0);
    const bar = progress.bar("Grading", total, "attempts");
    const skipped = new Map<string, RescoreSummary["skipped"][number]>();
    let [graded, changed, seen] = [0, 0, 0];
    try {
      for (const { condition, items } of work) {
        const cell = [condition.model, condition.task, condition.method, condition.variant].join(" ").trim();
        const skip = (error: unknown, count: number) => {
          if (!(error instanceof CotlabError || error instanceof Overflow)) throw error;
          const [reason = ""] = messageOf(error).split("\n");
          const attempts = (skipped.get(cell + reason)?.attempts ?? 0) + count;
          skipped.set(cell + reason, { cell, attempts, reason });
          seen += count;
        };
        const grading = await gradingFor(condition, options, shared).catch((error) => skip(error, items.length));
        if (!grading) continue;
        for (const id of items) {
          const old = store.attemptTable.get(condition.id, id);
          const item = itemAt(condition.task, grading.dataset.items, id);
          const now = old && (await regrade(store, grading, item, old).catch((error) => skip(error, 1)));
          if (!(old && now)) continue;
          graded++;
          if (now.outcome !== old.outcome || now.score !== old.score || now.answer !== old.answer) changed++;
          if (JSON.stringify(now) !== JSON.stringify(old)) store.attemptTable.put(condition.id, now);
          bar.update(++seen);
        }
      }
    } finally {
      bar.stop();
    }
    return { graded, changed, skipped: [...skipped.values()] };
  });
}
