import { existsSync } from "node:fs";
import type { Method } from "../core/method.ts";
import { openPrompts } from "../core/prompts.ts";
import type { Registry } from "../core/registry.ts";
import type { DataSource } from "../core/request.ts";
import type { Task } from "../core/task.ts";
import { openData } from "../download/datasets.ts";
import { CotlabError } from "../errors.ts";
import { memo } from "../memo.ts";
import { type Progress, SILENT } from "../progress.ts";
import { beginCorrection, type Correction, changeGrader, finishCorrections } from "../store/corrections.ts";
import { conditionsWithResults } from "../store/results.ts";
import { type Condition, type Filter, IMPORTED } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import { Overflow } from "./caller.ts";
import { type Dataset, graderFingerprint } from "./dataset.ts";
import { recordGrader } from "./record-sources.ts";
import { methodOf, type Regraded, regradeItem } from "./regrade.ts";
import { findDataset } from "./rescore-data.ts";
import { templatesOf } from "./spec.ts";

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

export interface RescoreSummary extends Readonly<Omit<Regraded, "unread">> {
  /** How many had an answer and have none that can be read; absent for none. A run asks the model for those. */
  readonly unread?: number;
  /** The tasks whose files have corrected answers or an edited scorer, which were used; absent for none. */
  readonly corrected?: readonly string[];
  /** What was left as it is, and why. */
  readonly skipped: readonly { readonly cell: string; readonly attempts: number; readonly reason: string }[];
}

/** A path in the filter is the user's word for that file, and stands for the task that it holds, wherever that ran. */
async function withNamedTasks(store: Store, options: RescoreOptions, registry: Registry): Promise<RescoreOptions> {
  const { filter = {} } = options;
  const named = new Map<string, Task>();
  for (const spec of filter.tasks?.filter((one) => existsSync(one)) ?? []) {
    const task = await registry.findTask(spec);
    named.set(store.conditions({ tasks: [spec] })[0]?.task ?? task.name, task);
  }
  return {
    ...options,
    tasks: [...(options.tasks ?? []), ...[...named].map(([name, task]) => ({ ...task, name }))],
    filter: { ...filter, tasks: filter.tasks && [...filter.tasks, ...named.keys()] },
  };
}

const isEdited = ({ graderFingerprint: stored }: Condition, dataset: Dataset): boolean =>
  Boolean(stored) && stored !== graderFingerprint(dataset);

export async function rescore(store: Store, asked: RescoreOptions, registry: Registry): Promise<RescoreSummary> {
  const options = await withNamedTasks(store, asked, registry);
  const { filter = {}, progress = SILENT, data = openData(progress) } = options;
  const library = openPrompts(options.prompts);
  const datasets = new Map<string, Promise<Dataset>>();
  function datasetOf(condition: Condition): Promise<Dataset> {
    const name = JSON.stringify([condition.task, condition.dataFingerprint, condition.setAside]);
    const given = options.tasks?.find((task) => task.name === condition.task);
    return memo(datasets, name, () => findDataset(condition, given, { store, registry, data, progress }));
  }

  const matching = conditionsWithResults(store, filter);
  const chosen = matching.filter(({ family }) => family !== IMPORTED);
  if (chosen.length < matching.length) progress.note("Imported results keep the grades of the tool that made them.");
  const corrected = new Set<string>();
  const edited = new Set<string>();
  for (const condition of chosen) {
    // A failure is told below, with the attempts that it leaves as they are.
    const dataset = await datasetOf(condition).catch(() => undefined);
    if (dataset && dataset.fingerprint !== condition.dataFingerprint) corrected.add(condition.task);
    if (dataset && isEdited(condition, dataset)) edited.add(condition.task);
  }
  // A change to a task goes for the whole task, whatever the filter, or its results could no longer be compared.
  const whole = store.conditions({ tasks: [...corrected, ...edited] });
  const work = [
    ...whole.map((condition) => ({
      condition,
      items: store.attemptTable.status(condition.id).map(({ item }) => item),
    })),
    ...chosen
      .filter(({ id }) => !whole.some((other) => other.id === id))
      .map((condition) => ({ condition, items: store.attemptedItems(condition.id, filter) })),
  ];

  const tally = { graded: 0, changed: 0, unread: 0 };
  const skipped = new Map<string, RescoreSummary["skipped"][number]>();
  const corrections: Correction[] = [];
  const bar = progress.bar("Grading", work.flatMap(({ items }) => items).length, "attempts");
  let seen = 0;
  try {
    for (const { condition, items } of work) {
      const cell = [condition.model, condition.task, condition.method, condition.variant].join(" ").trim();
      const skip = (error: unknown, count = 1): void => {
        if (!(error instanceof CotlabError || error instanceof Overflow)) throw error;
        const [reason = ""] = error.message.split("\n");
        skipped.set(cell + reason, { cell, attempts: (skipped.get(cell + reason)?.attempts ?? 0) + count, reason });
      };
      try {
        const dataset = await datasetOf(condition);
        const { task, fingerprint: dataFingerprint } = dataset;
        const method = await methodOf(condition, task, registry, options.methods);
        const grading = { task, method, dataset, data, prompts: library.select(templatesOf(task, method)) };
        const [from, grader] = [condition.id, graderFingerprint(dataset)];
        const into =
          dataFingerprint === condition.dataFingerprint
            ? from
            : beginCorrection(store, condition, dataFingerprint, grader);
        const hasNewGrader = into === from && isEdited(condition, dataset) && changeGrader(store, condition, grader);
        for (const item of items) {
          await regradeItem(store, grading, { from, into }, item, tally).catch(skip);
          bar.update(++seen);
        }
        if (into !== from) corrections.push({ from, into });
        if (into !== from || hasNewGrader) recordGrader(store, task, { ...condition, dataFingerprint });
      } catch (error) {
        skip(error, items.length);
        seen += items.length;
      }
    }
    bar.update(seen);
  } finally {
    bar.stop();
  }
  if (corrections.length > 0) finishCorrections(store, corrections);
  return {
    ...tally,
    unread: tally.unread || undefined,
    corrected: corrections.length > 0 ? [...corrected] : undefined,
    skipped: [...skipped.values()],
  };
}
