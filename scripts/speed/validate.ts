/** Prints how many of PlanBench's recorded plans `validatePlan` checks in a second, reading each problem anew. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { validatePlan } from "../../src/papers/aot-plus/pddl/validate.ts";
import { packageFile } from "../../src/paths.ts";

const ROUNDS = 5;
const ROW = z.object({ domain: z.string(), problem_pddl: z.string(), plan: z.string(), valid: z.boolean() });

const shared = process.env.COTLAB_SHARED ?? packageFile("..", "shared");
const read = (...path: string[]): string => readFileSync(join(shared, ...path), "utf8");
const rows = read("oracles/plans.jsonl")
  .trim()
  .split("\n")
  .map((line) => ROW.parse(JSON.parse(line)))
  .map((row) => ({
    ...row,
    domain: read(
      "upstream/karthikv792/LLMs-Planning/llm_planning_analysis/instances",
      row.domain,
      "generated_domain.pddl",
    ),
  }));

const rates = Array.from({ length: ROUNDS }, () => {
  const start = performance.now();
  const differing = rows.filter((row) => validatePlan(row.domain, row.problem_pddl, row.plan).valid !== row.valid);
  if (differing.length > 0) throw new Error(`${differing.length} verdicts differ from the recorded ones`);
  return Math.round((1000 * rows.length) / (performance.now() - start));
});
console.log(`${rates.toSorted((a, b) => a - b)[ROUNDS >> 1]} plans a second (median of ${rates.join(", ")})`);
