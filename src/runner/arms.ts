/** Turns an experiment into a flat list of methods, each with its tasks and all its settings. */
import { UsageError, unknownName } from "../errors.ts";
import type { Arm, Experiment, Grid } from "./experiment.ts";

export type Design = Omit<Experiment, "models">;

export interface TaskedArm extends Arm {
  readonly tasks: Grid["tasks"];
  /** Null for a plain method. */
  readonly name: string | null;
}

export function armNamed({ arms = {} }: Pick<Design, "arms">, given: Arm["method"]): Arm | undefined {
  return typeof given === "string" && Object.hasOwn(arms, given) ? arms[given] : undefined;
}

/** The grids, with each arm that none of them names added to all. */
export function gridsOf(
  { grids, tasks, methods, arms = {} }: Design,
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
export function armsOf(design: Design): TaskedArm[] {
  const defined = <T extends object>(fields: T): Partial<T> =>
    // Taking out entries leaves a subset of the fields, which the compiler cannot see.
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<T>;
  return gridsOf(design).flatMap((grid) =>
    grid.methods.map((given) => {
      const arm = armNamed(design, given);
      const own = [...Object.keys(arm?.set ?? {}), ...(arm?.temperature === undefined ? [] : ["temperature"])];
      // A name with its method in front would otherwise win over the arm's plain one.
      const general = Object.entries({ ...grid.set, ...design.set }).filter(
        ([name]) => !own.includes(name.slice(name.lastIndexOf(".") + 1)),
      );
      return {
        shots: grid.shots,
        ...defined(design),
        ...defined(arm ?? {}),
        set: { ...Object.fromEntries(general), ...arm?.set },
        tasks: grid.tasks,
        method: arm?.method ?? given,
        name: arm ? String(given) : null,
      };
    }),
  );
}

export function checkBaseline(baseline: string | undefined, names: readonly string[]): void {
  if (baseline !== undefined && !names.includes(baseline)) throw unknownName("baseline", baseline, [...new Set(names)]);
}
