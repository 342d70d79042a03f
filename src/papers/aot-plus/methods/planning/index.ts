import type { Method } from "../../../../core/method.ts";
import { SEARCH_STYLES } from "../../../../core/task.ts";
import { cotSelfConsistency } from "./cot-sc.ts";
import { llmModulo } from "./llm-modulo.ts";
import { selfRefine } from "./self-refine.ts";
import { treePlanner } from "./tree-planner.ts";
import { workedMethod } from "./worked.ts";

export const PLANNING_METHODS: readonly Method[] = [
  workedMethod("direct"),
  workedMethod("cot"),
  ...SEARCH_STYLES.map(workedMethod),
  cotSelfConsistency,
  llmModulo,
  selfRefine,
  treePlanner,
];
