/** "LLMs Can Plan Only If We Tell Them": search traces with restated states (AoT+) let a model plan. */

import type { Paper } from "../../core/registry.ts";
import { styleMethod } from "../../methods/style.ts";
import { acreModulo, listModulo } from "./methods/llm-modulo-induction.ts";
import { llmModulo } from "./methods/llm-modulo-planning.ts";
import { selfRefine } from "./methods/self-refine.ts";
import { crosswordsTot } from "./methods/tot-crosswords.ts";
import { game24Tot } from "./methods/tot-game24.ts";
import { writingTot } from "./methods/tot-writing.ts";
import { treePlanner } from "./methods/tree-planner.ts";
import { AOT_PLUS } from "./results/index.ts";
import { SEARCH_STYLES } from "./styles.ts";
import { acre } from "./tasks/acre/task.ts";
import { crosswords } from "./tasks/crosswords/task.ts";
import { game24 } from "./tasks/game24/task.ts";
import { listPrograms } from "./tasks/list-programs/task.ts";
import { generatedTask } from "./tasks/planning/generated.ts";
import { ownPlanningTask } from "./tasks/planning/own.ts";
import { blocksworld, logistics } from "./tasks/planning/planbench.ts";
import { writing } from "./tasks/writing/task.ts";

export const aotPlus: Paper & { readonly report: typeof AOT_PLUS } = {
  tasks: [blocksworld, logistics, listPrograms, acre, game24, crosswords, writing],
  methods: [
    ...SEARCH_STYLES.map(styleMethod),
    ...[llmModulo, listModulo, acreModulo, selfRefine, treePlanner],
    ...[game24Tot, crosswordsTot, writingTot],
  ],
  makeTask: generatedTask,
  openTask: ownPlanningTask,
  report: AOT_PLUS,
};
