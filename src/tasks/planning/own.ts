import type { Task } from "../types.ts";

export function ownPlanningTask(_path: string): Task | undefined {
  return undefined;
}
