import { z } from "zod";
import { parseProblem } from "../../pddl/pddl.ts";
import { parsePlan } from "../../pddl/plan-file.ts";
import { planText } from "../../pddl/world.ts";
import { BLOCKS_KIT } from "./blocksworld/kit.ts";
import type { DomainKit } from "./domain-kit.ts";
import { LOGISTICS_KIT } from "./logistics/kit.ts";
import { type PlanningTask, planningTask } from "./task.ts";

const RESULTS = z.object({
  instances: z.array(z.object({ query: z.string(), ground_truth_plan: z.array(z.string()) })),
});

/** A query holds the domain and an example; the problem itself follows this line. */
const MARK = "[QUERY PROBLEM]";

/** PlanBench (Valmeekam et al.) publishes its problems, with optimal plans, inside its result files. */
function planBenchTask(name: string, kit: DomainKit, sets: readonly string[]): PlanningTask {
  const files = sets.map(
    (set) =>
      `karthikv792/LLMs-Planning/llm_planning_analysis/results/${set}/gpt-4_chat/task_1_plan_generation_pddl.json`,
  );
  return planningTask({
    name,
    kit,
    files,
    async load(data) {
      const texts = await Promise.all(files.map((file) => data.read(file)));
      return texts
        .flatMap((text) => RESULTS.parse(JSON.parse(text)).instances)
        .map(({ query, ground_truth_plan }, id) => ({
          id,
          problem: parseProblem(query.slice(query.lastIndexOf(MARK) + MARK.length), kit.domain, `${name} item ${id}`),
          expected: planText(parsePlan(ground_truth_plan.join("\n"))),
          key: null,
        }));
    },
  });
}

/**
 * 500 problems of four or five blocks, then 100 of three:
 *
 *     Start: A on B on table, D on C on table
 *     Goal: C on A
 */
export const blocksworld = planBenchTask("blocksworld", BLOCKS_KIT, ["blocksworld", "blocksworld_3"]);

/**
 * 200 problems, with two or three cities and up to seven packages:
 *
 *     Cities: C0 has L0-0; C1 has L1-0
 *     Start: A0 at L1-0, A1 at L1-0, T0 at L0-0, T1 at L1-0, P0 at L1-0
 *     Goal: P0 at L0-0
 */
export const logistics = planBenchTask("logistics", LOGISTICS_KIT, ["logistics"]);
