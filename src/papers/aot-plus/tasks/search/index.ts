import type { Task } from "../../../../core/task.ts";
import { crosswords } from "./crosswords.ts";
import { game24 } from "./game24.ts";
import { writing } from "./writing.ts";

export const SEARCH_TASKS: readonly Task[] = [game24, crosswords, writing];
