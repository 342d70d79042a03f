/** Runs that have not done all that they set out to. A task that never started has no row anywhere else. */

import { distinct, groupBy } from "../../analysis/group.ts";
import { NONE } from "../../analysis/numbers.ts";
import { sumOf } from "../../analysis/stats/clusters.ts";
import type { Study } from "../../analysis/study.ts";
import { type RunProgress, shortId } from "../../store/progress.ts";
import type { Condition } from "../../store/rows.ts";
import { type Field, key, number, tableOf, text } from "../layout.ts";
import { defineResult } from "../result.ts";

export interface Unfinished {
  /** The start of its id, or the shards that are `missing` from the database. */
  readonly run: string;
  readonly state: RunProgress["state"] | "missing";
  readonly attempts_left: number;
  /** The tasks on which it has finished no attempt, each with its model. */
  readonly not_started: readonly string[];
  /** What finishes it; null while it is running, and for a run that was not started from the command line. */
  readonly command: string | null;
}

function owesAllOf(later: RunProgress, { left }: RunProgress): boolean {
  return left.every(({ condition, items }) => {
    const owed = later.left.find((one) => one.condition.id === condition.id)?.items;
    return owed !== undefined && [...items].every((item) => owed.has(item));
  });
}

/** A run that was resumed, or started again, is finished by finishing its last part. */
const lastParts = (runs: readonly RunProgress[]): RunProgress[] =>
  runs.filter((run, at) => run.state === "running" || !runs.slice(at + 1).some((later) => owesAllOf(later, run)));

function unfinishedOf(study: Study): Unfinished[] {
  const begun = ({ model, task }: Condition): boolean =>
    study.sets.some(([{ condition }]) => condition.model === model && condition.task === task);
  const runs = lastParts(study.unfinished()).map(({ run, state, left }) => ({
    run: shortId(run),
    state,
    attempts_left: sumOf(left, ({ items }) => items.size),
    not_started: distinct(
      left.flatMap(({ condition }) => (begun(condition) ? [] : `${condition.task} (${condition.model})`)),
    ),
    command: state === "running" || run.command === null ? null : `cotlab runs resume ${shortId(run)}`,
  }));
  const shards = groupBy(study.missingShards(), ({ shards }) => shards).map((own) => ({
    run: `shard ${own[0].shards.join(", ")}`,
    state: "missing" as const,
    attempts_left: sumOf(own, ({ attempts }) => attempts),
    not_started: [],
    command: null,
  }));
  return [...runs, ...shards];
}

const ADVICE: Partial<Record<Unfinished["state"], string>> = { running: "wait", missing: "run it, and cotlab merge" };

const FIELDS: readonly Field<Unfinished>[] = [
  key("Run", ({ run }) => run),
  text("State", ({ state }) => state),
  number("Attempts left", ({ attempts_left }) => String(attempts_left)),
  text("Not started", ({ not_started }) => not_started.join(", ") || NONE),
  text("To finish it", ({ command, state }) => command ?? ADVICE[state] ?? "run it again"),
];

export const UNFINISHED_RESULT = defineResult({
  name: "unfinished",
  title: "Unfinished runs",
  summary: "These runs still owe attempts, so the numbers in this report may change.",
  hint: "Every run has finished.",
  lists: { unfinished: unfinishedOf },
  tables: ({ unfinished }) => (unfinished.length > 0 ? [tableOf("Unfinished runs", unfinished, FIELDS)] : []),
});
