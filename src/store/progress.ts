/** How far each run has got. */
import { hostname } from "node:os";
import { codeOf } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { shellWord } from "../terminal-text.ts";
import { readConditions } from "./conditions.ts";
import type { Condition, RunRecord } from "./rows.ts";
import { wantedItems } from "./stopping.ts";
import type { Store } from "./store.ts";

export interface RunProgress {
  readonly run: RunRecord;
  /** `incomplete`: it came to its end, but attempts are missing or ended in an error. */
  readonly state: "running" | "stopped" | "incomplete" | "finished";
  /** The attempts that it asked for, and those of them that are stored without an error. */
  readonly attempts: number;
  readonly done: number;
  /** The conditions that still lack attempts, each with the items that it lacks. */
  readonly left: readonly { readonly condition: Condition; readonly items: ReadonlySet<number> }[];
}

/** A hash, since databases get shared and a host's name may name a person. */
const machine = (): string => fingerprint(hostname()).slice(0, 8);

/** This process, as `runs.process` holds it. */
export const thisProcess = (): string => `${machine()} ${process.pid}`;

/** A run on another machine cannot be seen, and counts as stopped. */
export function isRunning(run: RunRecord): boolean {
  const [where, pid] = run.process?.split(" ") ?? [];
  try {
    return where === machine() && process.kill(Number(pid), 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

function doneItems(store: Store, { id }: Condition): Set<number> {
  return new Set(store.attemptTable.status(id).flatMap(({ item, outcome }) => (outcome === "error" ? [] : item)));
}

/** Shards that were never merged in, such as `["2/3", "3/3"]`, and the attempts of one condition that they hold. */
export interface MissingShards {
  readonly shards: readonly string[];
  readonly attempts: number;
}

export function missingShards(store: Store, conditions: readonly Condition[]): MissingShards[] {
  const shardOf = new Map(store.runs().map(({ id, experiment, hidden }) => [id, hidden ? null : experiment.shard]));
  return conditions.flatMap((condition) => {
    const wholes = new Map<string, { count: number; here: Set<string>; left: Set<number> }>();
    for (const { runId, items, shardItems } of store.runTable.itemsFor(condition.id)) {
      const shard = shardOf.get(runId);
      if (typeof shard !== "string" || shardItems === null) continue;
      const count = Number(shard.split("/")[1]);
      const key = JSON.stringify([count, items]);
      const whole = wholes.get(key) ?? { count, here: new Set<string>(), left: new Set(items) };
      wholes.set(key, whole);
      whole.here.add(shard);
      for (const item of shardItems) whole.left.delete(item);
    }
    return [...wholes.values()].flatMap(({ count, here, left }) => {
      const done = doneItems(store, condition);
      const attempts = [...left].filter((item) => !done.has(item)).length;
      const all = Array.from({ length: count }, (_, at) => `${at + 1}/${count}`);
      return attempts > 0 ? { shards: all.filter((shard) => !here.has(shard)), attempts } : [];
    });
  });
}

export function progressOfRuns(store: Store): RunProgress[] {
  const asked = readConditions(store.db).flatMap((condition) => {
    const done = doneItems(store, condition);
    // A run that only measures a solver's traces plans no attempt.
    const planned = new Set(store.plannedItems(condition.id));
    return store.runTable.itemsFor(condition.id).map((request) => {
      const { runId, shardItems } = request;
      const own = (shardItems ?? wantedItems(request)).filter((item) => planned.has(item));
      return { runId, condition, all: own.length, items: new Set(own.filter((item) => !done.has(item))) };
    });
  });
  return store.runs().map((run) => {
    const own = asked.filter(({ runId }) => runId === run.id && run.experiment.attention !== "reference");
    const left = own.filter(({ items }) => items.size > 0);
    const attempts = own.reduce((sum, { all }) => sum + all, 0);
    const done = attempts - left.reduce((sum, one) => sum + one.items.size, 0);
    const ended = left.length > 0 ? "incomplete" : "finished";
    return {
      run,
      state: isRunning(run) ? "running" : run.finishedAt === null ? "stopped" : ended,
      attempts,
      done,
      left,
    };
  });
}

/** The shortest start of a run's id that tables show. */
export const shortId = ({ id }: Pick<RunRecord, "id">): string => id.slice(0, 8);

/** As a POSIX shell takes it; null for a run that was not started from the command line. */
export function commandLine({ command }: RunRecord): string | null {
  return command && ["cotlab", ...command].map(shellWord).join(" ");
}
