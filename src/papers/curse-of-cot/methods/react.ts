import type { Method } from "../../../core/method.ts";
import { ANY_PATTERN_TASK, promptFrom } from "../../../methods/pattern/prompt.ts";
import { reasonedPlan } from "../../../methods/pattern/reply-plan.ts";
import type { PatternTask } from "../../../tasks/pattern/types.ts";

const TEMPLATE = "pattern/methods/react";

/** Thought, action and observation in one reply, with no tools, as the paper runs ReAct. */
export const react: Method<PatternTask> = {
  name: "react",
  ...ANY_PATTERN_TASK,
  templates: () => [TEMPLATE],
  run: (context) => context.ask({ messages: promptFrom(context, TEMPLATE), plan: reasonedPlan(context, "process") }),
};
