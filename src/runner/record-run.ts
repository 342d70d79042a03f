/** Writes down what a run is about to do, and on what machine. */

import { arch, availableParallelism, cpus, platform, release, totalmem } from "node:os";
import { relative } from "node:path";
import type { JsonObject } from "../json.ts";
import { snakeCase } from "../names.ts";
import { addModel } from "../store/conditions.ts";
import { folderOf, withRelativePaths } from "../store/paths.ts";
import { isRunning, shortId, thisProcess } from "../store/progress.ts";
import { recordConditions, settleRevisions } from "../store/revisions.ts";
import type { Store } from "../store/store.ts";
import { makeKnown, runIdentity } from "../trust.ts";
import { cotlabVersion } from "../version.ts";
import { idOf, missingItems, type RunnableCondition } from "./condition.ts";
import type { Job } from "./prepare.ts";
import { recordSources } from "./record-sources.ts";
import { beginRedo } from "./redo.ts";
import { checkResumable } from "./resumable.ts";

/** How the command line started a run. */
export interface Invocation {
  /** The arguments after `cotlab`. */
  readonly command: readonly string[];
  /** The run that this one continues. */
  readonly id?: string;
}

/** What a run records about its machine. Nothing that names a person or a host, since databases get shared. */
export function describeEnvironment(): JsonObject {
  return {
    cotlab: cotlabVersion(),
    node: process.version,
    system: `${platform()} ${release()} ${arch()}`,
    cpu: cpus()[0]?.model.trim() ?? "unknown",
    cores: availableParallelism(),
    memory_bytes: totalmem(),
    engines: {},
  };
}

/** What was asked, by name. A model's spec stays out, since a server's address may hold a secret. */
function describeExperiment({ design, conditions, engine, redo, offline }: Job): JsonObject {
  const { file: _file, prompts: _prompts, chatTemplate: _template, arms, shard, ...experiment } = design;
  const distinct = (name: (condition: RunnableCondition) => string) => [...new Set(conditions.map(name))];
  const named = [...new Set(arms.flatMap(({ name }) => name ?? []))];
  const given = {
    ...experiment,
    ...engine,
    redo,
    offline,
    models: distinct(({ subject }) => subject.model.label),
    tasks: distinct(({ task }) => task.name),
    methods: distinct(({ method }) => method.name),
    judge: conditions.find(({ record }) => record.settings.judge !== undefined)?.judge.model.label,
    arms: named.length > 0 ? named : undefined,
    shard: shard && `${shard.index}/${shard.count}`,
  };
  const entries = Object.entries(given).map(([field, value]) => [snakeCase(field), value]);
  return JSON.parse(JSON.stringify(Object.fromEntries(entries)));
}

/** Records the run with its models, conditions and items, and returns its id. */
export function recordRun(store: Store, job: Job, invocation: Invocation | undefined): string {
  const { design, conditions, progress } = job;
  const resumed = store.runs().find(({ id }) => id === invocation?.id);
  if (resumed) checkResumable(store, resumed.id, conditions);
  const command = resumed ? resumed.command : invocation && withRelativePaths(invocation.command, process.cwd());
  return store.write(() => {
    for (const model of new Set(conditions.flatMap(({ subject, judge }) => [subject.model, judge.model]))) {
      const label = addModel(store.db, model);
      if (label !== model.label) progress.note(`In this database the weights of ${model.label} are ${label}.`);
    }
    if (job.redo && !resumed) beginRedo(store, job);
    recordConditions(
      store.db,
      conditions.map(({ record }) => record),
    );
    const runId = store.runTable.start(describeExperiment(job), describeEnvironment(), {
      id: invocation?.id,
      command,
      folder: invocation && relative(folderOf(store.db), process.cwd()),
      process: thisProcess(),
    });
    const askers = new Set(conditions.flatMap((condition) => store.runTable.idsFor(idOf(condition, store))));
    const rival = store.runs().find((run) => run.id !== runId && askers.has(run.id) && isRunning(run));
    if (rival !== undefined) {
      progress.note(
        `Run ${shortId(rival)} is working on the same conditions in this database, so both may make the same calls. ` +
          "To share the work, give each a --shard.",
      );
    }
    if (command) makeKnown(runIdentity(runId, command, process.cwd()));
    recordSources(store, runId, job);
    const { until = null, precision = null } = design;
    // A condition that is already complete keeps the narrower intervals of a fixed sample.
    const mayStopEarly = (condition: RunnableCondition): boolean =>
      (until ?? precision) !== null && (resumed !== undefined || missingItems(condition, store).length > 0);
    const askedAt = store.runTable.nextTime();
    for (const condition of conditions) {
      const conditionId = idOf(condition, store);
      const items = condition.items.all.map(({ id }) => id);
      const shardItems = design.shard ? condition.items.shard.map(({ id }) => id) : null;
      store.runTable.putItems({
        conditionId,
        runId,
        items,
        shardItems,
        askedAt,
        itemOrder: condition.items.order.map(({ id }) => id),
        picked: design.items !== undefined,
        stopping: mayStopEarly(condition) ? { until, precision } : null,
      });
      if (design.attention !== "reference") store.plan(conditionId, items);
    }
    const replaced = settleRevisions(store.db);
    if (replaced > 0) {
      const why = job.redo ? "The calls are made afresh" : "The data, a prompt or a method has changed";
      progress.note(`${why}, so older results are set aside (conditions: ${replaced}). --old-revisions shows them.`);
    }
    return runId;
  });
}
