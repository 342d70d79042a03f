import type { Ask, Method, MethodContext, ReplyFormat } from "../core/method.ts";
import { openPrompts, type PromptSet } from "../core/prompts.ts";
import type { DataSource, Item, Task } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import { findMethod } from "../methods/index.ts";
import { findTask, specOf } from "../tasks/index.ts";
import { checkShots, type Dataset, loadDataset } from "./dataset.ts";
import type { Experiment, Grid } from "./experiment.ts";
import { type Sample, sampleItems } from "./sample.ts";
import { changedSettings, checkSettingNames } from "./settings.ts";

/** A task and a method under one set of settings, for any model. */
export interface Cell {
  readonly task: Task;
  readonly taskSpec: string;
  readonly dataset: Dataset;
  readonly sample: Sample;
  readonly method: Method;
  /** The method's settings that differ from its defaults. */
  readonly set: Readonly<Record<string, number>>;
  readonly replyFormat: ReplyFormat;
  readonly prompts: PromptSet;
  readonly data: DataSource;
}

type Design = Omit<Experiment, "models">;
type Pair = Pick<Cell, "task" | "taskSpec" | "method" | "set"> & { readonly shots: number | undefined };

export function gridsOf({ grids, tasks, methods, shots, set }: Design): readonly Grid[] {
  if (grids !== undefined && (tasks !== undefined || methods !== undefined)) {
    throw new UsageError("Give either tasks and methods, or grids, not both.");
  }
  const all = grids ?? [{ tasks: tasks ?? [], methods: methods ?? [] }];
  if (all.length === 0 || all.some((grid) => grid.tasks.length === 0 || grid.methods.length === 0)) {
    throw new UsageError("There is nothing to run. Name at least one task and one method.");
  }
  return all.map((grid) => ({ ...grid, shots: shots ?? grid.shots, set: { ...grid.set, ...set } }));
}

export function templatesOf(task: Task, method?: Method): string[] {
  return [...(task.templates ?? []), ...(method?.templates?.(task) ?? [])];
}

/** Checks every name and setting, before anything is downloaded. */
function pairUp(design: Design): Pair[] {
  const tasks = new Map<string, { task: Task; taskSpec: string }>();
  const pairs = new Map<string, Pair>();
  const grids = gridsOf(design);
  for (const grid of grids) {
    for (const given of grid.tasks) {
      const found = typeof given === "string" ? findTask(given) : given;
      const spec = typeof given === "string" ? specOf(given) : given.name;
      const { task, taskSpec } = tasks.get(found.name) ?? { task: found, taskSpec: spec };
      if (taskSpec !== spec) throw new UsageError(`${taskSpec} and ${spec} are both called ${task.name}. Rename one.`);
      tasks.set(task.name, { task, taskSpec });
      if (design.replyFormat === "scaffold" && task.family !== "pattern") {
        throw new UsageError(`${task.name} has no JSON reply to scaffold. Use --reply-format free for it.`);
      }
      for (const asked of grid.shots ?? [undefined]) {
        checkShots(task, asked);
        const shots = asked ?? task.shots?.default;
        for (const method of grid.methods.map((one) => findMethod(one, task))) {
          const set = changedSettings(method, task, grid.set ?? {});
          pairs.set(JSON.stringify([task.name, shots, method.name, set]), { task, taskSpec, shots, method, set });
        }
      }
    }
  }
  checkSettingNames(Object.assign({}, ...grids.map((grid) => grid.set)), [...pairs.values()]);
  return [...pairs.values()];
}

/** Expands an experiment into its cells and loads their data. Cells over the same items share one `dataset`. */
export async function expandCells(design: Design, data: DataSource): Promise<Cell[]> {
  const pairs = pairUp(design);
  const library = openPrompts(design.prompts);
  const loaded = new Map<string, Pick<Cell, "dataset" | "sample">>();
  const cells: Cell[] = [];
  for (const { shots, ...pair } of pairs) {
    const { task, method } = pair;
    const name = JSON.stringify([task.name, shots]);
    let items = loaded.get(name);
    if (items === undefined) {
      const dataset = await loadDataset(task, data, shots);
      items = { dataset, sample: sampleItems(task.name, dataset.items, design) };
      loaded.set(name, items);
    }
    const prompts = library.select(templatesOf(task, method));
    cells.push({ ...pair, ...items, prompts, data, replyFormat: design.replyFormat ?? "free" });
  }
  return cells;
}

/** All that a method is given. The item's answer is not in it. */
export function contextFor(cell: Cell, item: Item, ask: Ask): MethodContext {
  const { task, method, prompts, data, replyFormat } = cell;
  return {
    task,
    problem: item.problem,
    ask,
    prompts,
    data,
    replyFormat,
    rule: method.givenRule?.(task, item),
    setting(name) {
      const value = cell.set[name] ?? method.settings?.(task)[name]?.default;
      if (value === undefined) throw new UsageError(`${method.name} reads "${name}", which is not in its settings.`);
      return value;
    },
  };
}
