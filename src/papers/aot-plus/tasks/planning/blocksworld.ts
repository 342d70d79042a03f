/**
 * PlanBench's 500 problems of four or five blocks, then its 100 of three:
 *
 *     Start: A on B on table, D on C on table
 *     Goal: C on A
 */
import { BLOCKS_KIT } from "../../planning/blocksworld/kit.ts";
import { drawBlocks, MAX_BLOCKS } from "../../planning/blocksworld/towers.ts";
import type { ProblemGenerator } from "./generated.ts";
import { planBenchTask } from "./planbench.ts";

export const blocksworld = planBenchTask("blocksworld", BLOCKS_KIT, ["blocksworld", "blocksworld_3"]);

export const blocksworldGenerator: ProblemGenerator = {
  name: "blocksworld",
  kit: BLOCKS_KIT,
  size: { unit: "blocks", min: 3, max: MAX_BLOCKS },
  draw: drawBlocks,
};
