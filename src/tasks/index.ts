import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Task } from "../core/task.ts";
import { UsageError, unknownName } from "../errors.ts";
import { INDUCTION_TASKS } from "../papers/aot-plus/tasks/induction/index.ts";
import { generatedPlanningTask, PLANNING_TASKS } from "../papers/aot-plus/tasks/planning/index.ts";
import { ownPlanningTask } from "../papers/aot-plus/tasks/planning/own.ts";
import { SEARCH_TASKS } from "../papers/aot-plus/tasks/search/index.ts";
import { PATTERN_TASKS } from "../papers/curse-of-cot/tasks/index.ts";
import { openOwnTask } from "./files/index.ts";

export const TASKS: readonly Task[] = [...PATTERN_TASKS, ...PLANNING_TASKS, ...INDUCTION_TASKS, ...SEARCH_TASKS];

function builtIn(spec: string): Task | undefined {
  return TASKS.find(({ name }) => name === spec) ?? generatedPlanningTask(spec);
}

/** A built-in task by its name, or the user's own by its path. A name wins over a file; write `./name` for the file. */
export function findTask(spec: string): Task {
  const known = builtIn(spec);
  if (known !== undefined) return known;
  if (existsSync(spec)) return ownPlanningTask(spec) ?? openOwnTask(spec);
  if (/[./\\]/.test(spec)) throw new UsageError(`There is no task file or folder ${spec}. Check the path.`);
  throw unknownName(
    "task",
    spec,
    TASKS.map(({ name }) => name),
  );
}

/** What finds the same task from any folder. */
export function specOf(spec: string): string {
  return builtIn(spec)?.name ?? resolve(spec);
}
