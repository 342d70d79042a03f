import type { Method } from "../core/method.ts";
import type { Task } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import { methodsCalled } from "../methods/index.ts";
import { type Progress, SILENT } from "../progress.ts";
import { findTask } from "../tasks/index.ts";
import type { Experiment, Grid } from "./experiment.ts";
import type { ExperimentFile } from "./experiment-file.ts";

const taskOf = (given: string | Task) => (typeof given === "string" ? findTask(given) : given);
const nameOf = (given: string | { name: string }) => (typeof given === "string" ? given : given.name);
const suits = (method: string | Method, task: Task) => methodsCalled(method).some((one): boolean => one.suits(task));

/** A task that the file names keeps its grids. Any other joins those whose methods suit it best. */
function withTask(grids: readonly Grid[], given: string | Task, progress: Progress): Grid[] {
  const named = grids.filter((grid) => grid.tasks.includes(given));
  if (named.length > 0) return named.map((grid) => ({ ...grid, tasks: [given] }));
  const task = taskOf(given);
  const suited = (grid: Grid) => grid.methods.filter((method) => suits(method, task));
  const fit = (grid: Grid) => suited(grid).length / grid.methods.length;
  const bestFit = Math.max(...grids.map(fit));
  const best = grids.filter((grid) => fit(grid) === bestFit);
  // With nothing that suits, the grids stay whole and the run refuses them with the reason.
  if (bestFit === 0) return best.map((grid) => ({ ...grid, tasks: [given] }));
  const left = new Set(best.flatMap((grid) => grid.methods.filter((method) => !suits(method, task)).map(nameOf)));
  if (left.size > 0) progress.note(`Left out for ${task.name}, which they do not suit: ${[...left].join(", ")}.`);
  return best.map((grid) => ({ ...grid, tasks: [given], methods: suited(grid) }));
}

/** Each method runs on those of the file's tasks that it suits. */
function withMethods(grids: readonly Grid[], methods: readonly (string | Method)[]): Grid[] {
  const narrowed = grids
    .flatMap((grid) => grid.tasks.map((task) => ({ ...grid, tasks: [task], task: taskOf(task) })))
    .map(({ task, ...grid }) => ({ ...grid, methods: methods.filter((method) => suits(method, task)) }))
    .filter((grid) => grid.methods.length > 0);
  const unused = methods.find((method) => !narrowed.some((grid) => grid.methods.includes(method)));
  if (unused !== undefined) {
    throw new UsageError(`${nameOf(unused)} suits none of this experiment's tasks. Choose others with --task.`);
  }
  return narrowed;
}

/** An experiment file with the command line laid over it. Settings of methods that are no longer run go with them. */
export function overlay({ experiment: file }: ExperimentFile, given: Experiment, progress: Progress): Experiment {
  const { tasks, methods, models, ...rest } = given;
  let grids = file.grids;
  if (tasks !== undefined) grids = tasks.flatMap((task) => withTask(file.grids, task, methods ? SILENT : progress));
  if (methods !== undefined) grids = withMethods(grids, methods);
  if (tasks !== undefined || methods !== undefined) grids = grids.map(withoutStraySettings);
  return {
    ...file,
    ...(given.items === undefined ? {} : { limit: undefined }),
    ...rest,
    models: models.length > 0 ? models : file.models,
    grids,
  };
}

function withoutStraySettings(grid: Grid): Grid {
  const owned = grid.tasks.map(taskOf).flatMap((task) =>
    grid.methods
      .flatMap(methodsCalled)
      .filter((method): boolean => method.suits(task))
      .flatMap((method) =>
        Object.keys(method.settings?.(task) ?? {}).flatMap((name) => [name, `${method.name}.${name}`]),
      ),
  );
  return { ...grid, set: Object.fromEntries(Object.entries(grid.set ?? {}).filter(([name]) => owned.includes(name))) };
}
