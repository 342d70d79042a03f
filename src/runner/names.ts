import type { Method } from "../core/method.ts";
import type { Registry } from "../core/registry.ts";
import type { Task } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import type { Grid } from "./experiment.ts";

/** What the names and paths in some grids stand for. */
export interface Names {
  task(given: string | Task): Task;
  /** The method of that name for the task; undefined if it does not suit. */
  suiting(method: string | Method, task: string | Task): Method | undefined;
  /** As `suiting`, but a method that does not suit is refused. */
  method(method: string | Method, task: string | Task): Method;
}

/** Looks each name up once, so that a file is read once. */
export async function findNames(grids: readonly Grid[], registry: Registry): Promise<Names> {
  const tasks = new Map<string, Task>();
  const methods = new Map<string, readonly Method[]>();
  for (const spec of new Set(grids.flatMap((grid) => grid.tasks))) {
    if (typeof spec === "string") tasks.set(spec, await registry.findTask(spec));
  }
  for (const spec of new Set(grids.flatMap((grid) => grid.methods))) {
    if (typeof spec === "string") methods.set(spec, await registry.findMethods(spec));
  }
  const called = (given: string | Method) => (typeof given === "string" ? (methods.get(given) ?? []) : [given]);
  const names: Names = {
    task(given) {
      const task = typeof given === "string" ? tasks.get(given) : given;
      if (task === undefined) throw new RangeError(`The task ${given} is in none of the grids`);
      return task;
    },
    suiting: (method, task) => called(method).find((one): boolean => one.suits(names.task(task))),
    method(given, taskGiven) {
      const method = names.suiting(given, taskGiven);
      if (method !== undefined) return method;
      const task = names.task(taskGiven);
      const suitable = registry.methods.filter((one): boolean => one.suits(task)).map(({ name }) => name);
      const suited = [...new Set(called(given).map((one) => one.suited))].join(", and for ");
      throw new UsageError(
        `${called(given)[0]?.name} does not suit ${task.name}: it is for ${suited}.\n` +
          `For ${task.name} choose from: ${suitable.join(", ")}.`,
      );
    },
  };
  return names;
}
