import type { Task } from "../types.ts";

export const INDUCTION_TASKS: readonly Task[] = [];
