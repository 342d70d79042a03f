import type { Task } from "../../../../core/task.ts";
import { acre } from "./acre.ts";
import { listPrograms } from "./list-programs.ts";

export const INDUCTION_TASKS: readonly Task[] = [listPrograms, acre];
