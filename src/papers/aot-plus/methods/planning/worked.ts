import type { Method, MethodContext, Setting } from "../../../../core/method.ts";
import { isWorkedTask, type PromptStyle, type WorkedTask } from "../../../../core/task.ts";
import type { Message } from "../../../../core/text.ts";

export const WORKED_TASKS = "planning, induction and search tasks";

export const EXAMPLE_SEED: Readonly<Record<string, Setting>> = { "example-seed": { default: 0, min: 0 } };

/** Twice the mean of the paper's longest replies (Table 4). One figure for every style, so that none is cut off sooner. */
export const REASONING_ROOM = 4096;

/** For a model that says a few words around its answer. */
export const ANSWER_ROOM = 512;

/** The task's prompt in `style`, with the examples that `example-seed` chooses. */
export function pose<Problem>(
  { task, problem, prompts, data, setting }: MethodContext<WorkedTask<Problem>>,
  style: PromptStyle,
): Promise<readonly Message[]> {
  return task.pose(problem, style, { prompts, data, exampleSeed: setting("example-seed") });
}

/** One greedy call. The styles differ only in their worked examples, which the task writes. */
export function workedMethod(style: PromptStyle): Method<WorkedTask> {
  return {
    name: style,
    suited: WORKED_TASKS,
    suits: isWorkedTask,
    settings: () => EXAMPLE_SEED,
    async run(context) {
      return context.ask({
        messages: await pose(context, style),
        room: style === "direct" ? ANSWER_ROOM : REASONING_ROOM,
      });
    },
  };
}
