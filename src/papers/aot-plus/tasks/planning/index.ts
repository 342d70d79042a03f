import type { Task } from "../../../../core/task.ts";
import { blocksworld, blocksworldGenerator } from "./blocksworld.ts";
import { generatedTask } from "./generated.ts";
import { logistics, logisticsGenerator } from "./logistics.ts";

export const PLANNING_TASKS: readonly Task[] = [blocksworld, logistics];

const GENERATORS = [blocksworldGenerator, logisticsGenerator];

/** New problems of a chosen size, such as `blocksworld:8`. Undefined when `spec` names no generator. */
export function generatedPlanningTask(spec: string): Task | undefined {
  const generator = GENERATORS.find(({ name }) => spec.startsWith(`${name}:`));
  return generator && generatedTask(generator, spec);
}
