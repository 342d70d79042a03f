import type { PatternTask } from "../../tasks/pattern/types.ts";
import type { Method } from "../types.ts";
import { ANY_PATTERN_TASK, promptFrom } from "./prompt.ts";
import { reasonedPlan } from "./reply-plan.ts";

const TEMPLATE = "pattern/methods/tot";

/** Three imagined experts in one reply, as the paper runs Tree of Thoughts. The real search is `tot-search`. */
export const tot: Method<PatternTask> = {
  name: "tot",
  ...ANY_PATTERN_TASK,
  templates: () => [TEMPLATE],
  run: (context) => context.ask({ messages: promptFrom(context, TEMPLATE), plan: reasonedPlan(context, "discussion") }),
};
