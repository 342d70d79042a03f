import type { Task } from "../types.ts";

export const PLANNING_TASKS: readonly Task[] = [];

export function generatedPlanningTask(_spec: string): Task | undefined {
  return undefined;
}
