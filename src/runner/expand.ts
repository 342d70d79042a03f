import { openPrompts } from "../core/prompts.ts";
import type { Registry } from "../core/registry.ts";
import type { DataSource, Task } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import { checkShots, loadDataset, taskAt } from "./dataset.ts";
import type { Experiment, Grid } from "./experiment.ts";
import { selectItems } from "./items.ts";
import { findNames } from "./names.ts";
import { changedSettings, checkSettingNames } from "./settings.ts";
import { type ConditionSpec, templatesOf } from "./spec.ts";

type Design = Omit<Experiment, "models">;

export function gridsOf(
  { grids, tasks, methods }: Design,
  refuse = (fault: string): Error => new UsageError(`The experiment: ${fault}`),
): readonly Grid[] {
  if (grids && !tasks && !methods) return grids;
  if (tasks && methods && !grids) return [{ tasks, methods }];
  throw refuse("give either both tasks and methods, or grids.");
}

/** Checks every name and setting, and then loads the data. Conditions over the same items share one `dataset`. */
export async function expand(design: Design, registry: Registry, data: DataSource): Promise<ConditionSpec[]> {
  const { replyFormat, maxTokens, thinking, extractAnswer } = design;
  const settings = { replyFormat, maxTokens, thinking, extractAnswer };
  const grids = gridsOf(design).map((grid) => ({
    ...grid,
    shots: design.shots ?? grid.shots,
    set: { ...grid.set, ...design.set },
  }));
  const names = await findNames(grids, registry);
  const library = openPrompts(design.prompts);
  const combinations = grids.flatMap((grid) =>
    grid.tasks.map(names.task).flatMap((named) =>
      (grid.shots ?? [named.shots?.default]).flatMap((shots) => {
        const task = taskAt(named, shots);
        checkShots(task, shots);
        if (replyFormat !== undefined && !(task.replyFormats ?? ["free"]).includes(replyFormat)) {
          throw new UsageError(`${task.name} has no JSON reply to scaffold. Use --reply-format free for it.`);
        }
        return grid.methods.map((given) => {
          const method = names.method(given, task);
          return { task, shots, method, set: changedSettings(method, task, grid.set) };
        });
      }),
    ),
  );
  checkSettingNames(Object.assign({}, ...grids.map((grid) => grid.set)), combinations);

  const loaded: Pick<ConditionSpec, "dataset" | "items">[] = [];
  const load = async (task: Task, shots: number | undefined) => {
    const known = loaded.find(({ dataset }) => dataset.task === task && dataset.shots === (shots ?? null));
    if (known !== undefined) return known;
    const dataset = await loadDataset(task, data, shots);
    const fresh = { dataset, items: selectItems(task.name, dataset.items, design) };
    loaded.push(fresh);
    return fresh;
  };
  const specs: ConditionSpec[] = [];
  for (const { task, shots, method, set } of combinations) {
    const prompts = library.select(templatesOf(task, method));
    specs.push({ task, ...(await load(task, shots)), method, set, settings, prompts, data });
  }
  return specs;
}
