/** The first release stored no cluster for several built-in tasks. Reports take theirs from here, with no download. */
import { generatedItems } from "../papers/aot-plus/tasks/planning/generated.ts";
import { packageFile } from "../paths.ts";
import type { Condition } from "../store/rows.ts";
import { clusterName } from "../tasks/clusters.ts";
import { readTextFile } from "../text-file.ts";

/** By task, for each item the first item of its cluster. `scripts/write-clusters.ts` writes it from the tasks. */
export const CLUSTERS_FILE = packageFile("datasets", "clusters.json");

let firsts: ReadonlyMap<string, readonly number[]> | undefined;

/** Each item's cluster by id, as a run would store it today; undefined for a task that has always stored its own. */
export function knownClusters(
  condition: Pick<Condition, "task" | "taskSpec" | "taskSize">,
): readonly (string | undefined)[] | undefined {
  const { task, taskSpec, taskSize } = condition;
  if (taskSpec !== task) return undefined;
  firsts ??= new Map(Object.entries(JSON.parse(readTextFile(CLUSTERS_FILE))));
  const clusters = firsts.get(task)?.map(clusterName) ?? generatedItems(task)?.map(({ cluster }) => cluster);
  // A program's own task may have the name of a built-in one.
  return clusters?.length === taskSize ? clusters : undefined;
}
