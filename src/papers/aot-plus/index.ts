/** "LLMs Can Plan Only If We Tell Them": search traces with restated states (AoT+) let a model plan. */
import type { Paper } from "../../core/registry.ts";
import { styleMethod } from "../../methods/style.ts";
import { llmModulo } from "./methods/planning/llm-modulo.ts";
import { selfRefine } from "./methods/planning/self-refine.ts";
import { treePlanner } from "./methods/planning/tree-planner.ts";
import { acreModulo, listModulo } from "./methods/search/llm-modulo.ts";
import { crosswordsTot } from "./methods/search/tot-crosswords.ts";
import { game24Tot } from "./methods/search/tot-game24.ts";
import { writingTot } from "./methods/search/tot-writing.ts";
import { SEARCH_STYLES } from "./styles.ts";
import { acre } from "./tasks/induction/acre.ts";
import { listPrograms } from "./tasks/induction/list-programs.ts";
import { generatedTask } from "./tasks/planning/generated.ts";
import { ownPlanningTask } from "./tasks/planning/own.ts";
import { blocksworld, logistics } from "./tasks/planning/planbench.ts";
import { crosswords } from "./tasks/search/crosswords.ts";
import { game24 } from "./tasks/search/game24.ts";
import { writing } from "./tasks/search/writing.ts";

export const aotPlus: Paper = {
  tasks: [blocksworld, logistics, listPrograms, acre, game24, crosswords, writing],
  methods: [
    ...SEARCH_STYLES.map(styleMethod),
    ...[llmModulo, listModulo, acreModulo, selfRefine, treePlanner],
    ...[game24Tot, crosswordsTot, writingTot],
  ],
  makeTask: generatedTask,
  openTask: ownPlanningTask,
};
