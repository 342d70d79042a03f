import type { Task } from "../types.ts";

export const SEARCH_TASKS: readonly Task[] = [];
