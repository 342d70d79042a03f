import type { Method } from "../../../core/method.ts";
import { ANY_PATTERN_TASK, promptFrom } from "../../../methods/pattern/prompt.ts";
import { reasonedPlan } from "../../../methods/pattern/reply-plan.ts";
import type { PatternTask } from "../../../tasks/pattern/types.ts";

const TEMPLATE = "pattern/methods/tot";

/** Three imagined experts in one reply, as the paper runs Tree of Thoughts. The real search is `tot-search`. */
export const tot: Method<PatternTask> = {
  name: "tot",
  ...ANY_PATTERN_TASK,
  templates: () => [TEMPLATE],
  run: (context) => context.ask({ messages: promptFrom(context, TEMPLATE), plan: reasonedPlan(context, "discussion") }),
};
