/** How far each run has got. */
import { hostname } from "node:os";
import { codeOf } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { readConditions } from "./conditions.ts";
import type { Condition, RunRecord } from "./rows.ts";
import type { Store } from "./store.ts";

export interface RunProgress {
  readonly run: RunRecord;
  /** `incomplete`: it came to its end, but attempts are missing or ended in an error. */
  readonly state: "running" | "stopped" | "incomplete" | "finished";
  /** The attempts that it asked for, and those of them that are stored without an error. */
  readonly attempts: number;
  readonly done: number;
  /** The conditions that still lack attempts. */
  readonly left: readonly { readonly condition: Condition; readonly attempts: number; readonly started: boolean }[];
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

export function progressOfRuns(store: Store): RunProgress[] {
  const asked = readConditions(store.db).flatMap((condition) => {
    const stored = store.attemptTable.status(condition.id).filter(({ outcome }) => outcome !== "error");
    const done = new Set(stored.map(({ item }) => item));
    // A run that only measures a solver's traces plans no attempt.
    const planned = new Set(store.plannedItems(condition.id));
    return store.runTable.itemsFor(condition.id).map(({ runId, items, shardItems }) => {
      const own = (shardItems ?? items).filter((item) => planned.has(item));
      return { runId, condition, all: own.length, attempts: own.filter((item) => !done.has(item)).length };
    });
  });
  return store.runs().map((run) => {
    const own = asked.filter(({ runId }) => runId === run.id && run.experiment.attention !== "reference");
    const left = own
      .filter(({ attempts }) => attempts > 0)
      .map(({ condition, attempts, all }) => ({ condition, attempts, started: attempts < all }));
    const attempts = own.reduce((sum, { all }) => sum + all, 0);
    const done = attempts - left.reduce((sum, one) => sum + one.attempts, 0);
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
  const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);
  return command && ["cotlab", ...command].map(quoted).join(" ");
}
