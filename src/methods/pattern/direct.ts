import type { Method } from "../../core/method.ts";
import type { PatternTask } from "../../tasks/pattern/types.ts";
import { ANY_PATTERN_TASK, promptFrom } from "./prompt.ts";
import { directPlan } from "./reply-plan.ts";

export const DIRECT_TEMPLATE = "pattern/methods/direct";
/** Enough for a model that explains itself although it was told not to. */
export const DIRECT_ROOM = 1024;

/** The answer, with no rationale. */
export const direct: Method<PatternTask> = {
  name: "direct",
  ...ANY_PATTERN_TASK,
  templates: () => [DIRECT_TEMPLATE],
  run: (context) =>
    context.ask({ messages: promptFrom(context, DIRECT_TEMPLATE), plan: directPlan(context), room: DIRECT_ROOM }),
};
