/** Turns an experiment into a flat list of methods, each with its tasks and all its settings. */
import { ALL_SETTINGS, type Settings } from "../core/settings.ts";
import { UsageError } from "../errors.ts";
import type { Arm, Experiment, Grid } from "./experiment.ts";

export interface TaskedArm {
  /** Null for a plain method. */
  readonly name: string | null;
  readonly method: Arm["method"];
  readonly tasks: Grid["tasks"];
  readonly settings: Settings;
  /** The names in `settings.set` that the arm itself gave. */
  readonly ownSet: readonly string[];
}

/** An experiment as the runner takes it. Its own settings stay, for the judge and for the record of the run. */
export interface Design extends Omit<Experiment, "tasks" | "methods" | "grids" | "arms"> {
  readonly arms: readonly TaskedArm[];
}

export function armNamed({ arms = {} }: Pick<Experiment, "arms">, given: Arm["method"]): Arm | undefined {
  return typeof given === "string" && Object.hasOwn(arms, given) ? arms[given] : undefined;
}

/** The grids, with each arm that none of them names added to all. */
export function gridsOf(
  { grids, tasks, methods, arms = {} }: Omit<Experiment, "models">,
  refuse = (fault: string): Error => new UsageError(`The experiment: ${fault}`),
): readonly Grid[] {
  const names = Object.keys(arms);
  if (grids ? tasks || methods : !tasks || !(methods || names.length > 0)) {
    throw refuse("give either both tasks and methods, or tasks and arms, or grids.");
  }
  const all = grids ?? [{ tasks: tasks ?? [], methods: methods ?? [] }];
  const unlisted = names.filter((name) => !all.some((grid) => grid.methods.includes(name)));
  return all.map((grid) => ({ ...grid, methods: [...grid.methods, ...unlisted] }));
}

/** An arm's own settings win over the experiment's, and those over a grid's. */
export function designOf(experiment: Experiment): Design {
  const { tasks: _tasks, methods: _methods, grids: _grids, ...rest } = experiment;
  const arms = gridsOf(experiment).flatMap((grid) =>
    grid.methods.map((given) => {
      const arm = armNamed(experiment, given);
      const ownSet = Object.keys(arm?.set ?? {});
      const own = [...ownSet, ...(arm?.temperature === undefined ? [] : ["temperature"])];
      // A name with its method in front would otherwise win over the arm's plain one.
      const general = Object.entries({ ...grid.set, ...experiment.set }).filter(
        ([name]) => !own.includes(name.slice(name.lastIndexOf(".") + 1)),
      );
      const layers: Settings[] = [arm ?? {}, experiment, grid];
      const values = ALL_SETTINGS.map(({ name }) => [name, layers.find((layer) => layer[name] !== undefined)?.[name]]);
      const settings = { ...Object.fromEntries(values), set: { ...Object.fromEntries(general), ...arm?.set } };
      return { name: arm ? String(given) : null, method: arm?.method ?? given, tasks: grid.tasks, settings, ownSet };
    }),
  );
  return { ...rest, arms };
}
