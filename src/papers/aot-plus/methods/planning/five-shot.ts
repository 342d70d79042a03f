import type { MethodContext } from "../../../../core/method.ts";
import type { Message } from "../../../../core/text.ts";
import type { Example } from "../../planning/examples.ts";
import { exampleTurns, problemMessage, rulesMessage } from "../../tasks/planning/prompt.ts";
import type { PlanningTask } from "../../tasks/planning/task.ts";

/** Appendix A.4. */
const SHOTS = 5;

/** The first prompt of Self-Refine and Tree-Planner: five problems with their plans, then the problem. */
export async function fiveShot({
  task,
  problem,
  prompts,
  data,
  setting,
}: MethodContext<PlanningTask>): Promise<{ examples: readonly Example[]; messages: readonly Message[] }> {
  const examples = await task.examples({ prompts, data, exampleSeed: setting("example-seed") }, SHOTS);
  const messages = [
    rulesMessage(task.kit, prompts),
    ...exampleTurns(task.kit, examples, "direct", prompts),
    problemMessage(task.kit, task.worldOf(problem), prompts),
  ];
  return { examples, messages };
}
