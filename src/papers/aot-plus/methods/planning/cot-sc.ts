import type { Method } from "../../../../core/method.ts";
import { isWorkedTask, type WorkedTask } from "../../../../core/task.ts";
import { sample, temperatureSetting, winner } from "../../../../methods/sampling.ts";
import { EXAMPLE_SEED, pose, REASONING_ROOM, WORKED_TASKS } from "./worked.ts";

/** Self-consistency: sampled chains of thought vote with their parsed answers. One without an answer has no vote. */
export const cotSelfConsistency: Method<WorkedTask> = {
  name: "cot-sc",
  suited: WORKED_TASKS,
  suits: isWorkedTask,
  settings: () => ({
    ...EXAMPLE_SEED,
    samples: { default: 10, min: 1, max: 1000 },
    temperature: temperatureSetting(0.7),
  }),
  async run(context) {
    const { task, problem, ask, setting } = context;
    const request = { messages: await pose(context, "cot"), temperature: setting("temperature"), room: REASONING_ROOM };
    const replies = await sample(ask, request, setting("samples"));
    const answers = replies.map((reply) => task.read(reply, problem)?.text);
    const chosen = winner(answers);
    return replies[answers.indexOf(chosen)] ?? replies[0];
  },
};
