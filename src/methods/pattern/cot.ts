import type { Method, Request } from "../../core/method.ts";
import type { PatternTask } from "../../tasks/pattern/types.ts";
import { ANY_PATTERN_TASK, promptFrom } from "./prompt.ts";
import { type Context, reasonedPlan } from "./reply-plan.ts";

export const COT_TEMPLATE = "pattern/methods/cot";

/** The diagnostics make this same request, so they are served the stored call. */
export function cotRequest(context: Context): Request {
  return { messages: promptFrom(context, COT_TEMPLATE), plan: reasonedPlan(context, "reasoning") };
}

/** Zero-shot chain of thought: a rationale, then the answer. */
export const cot: Method<PatternTask> = {
  name: "cot",
  ...ANY_PATTERN_TASK,
  templates: () => [COT_TEMPLATE],
  run: (context) => context.ask(cotRequest(context)),
};
