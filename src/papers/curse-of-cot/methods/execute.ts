import type { Completion, Method } from "../../../core/method.ts";
import { promptFrom } from "../../../methods/pattern/prompt.ts";
import { type Context, reasonedPlan } from "../../../methods/pattern/reply-plan.ts";
import { isPatternTask, type PatternTask } from "../../../tasks/pattern/types.ts";

export const EXECUTE_TEMPLATE = "pattern/methods/execute";

/** Has the model apply a rule to the test input. */
export function applyRule(context: Context, rule: string, withDemonstrations: boolean): Promise<Completion> {
  const values = { rule, ...(withDemonstrations ? {} : { demonstrations: "" }) };
  const messages = promptFrom(context, EXECUTE_TEMPLATE, values);
  return context.ask({ messages, plan: reasonedPlan(context, "reasoning", "output") });
}

/** The second stage alone: the true rule and no demonstrations. */
export const execute: Method<PatternTask> = {
  name: "execute",
  suited: "pattern tasks whose rules are known (list-functions, miniscan, easy-lists, or your own with a `rule`)",
  suits: (task): task is PatternTask => isPatternTask(task) && task.hasRules,
  templates: () => [EXECUTE_TEMPLATE],
  givenRule: (_, item) => item.key.rule ?? "",
  run: (context) => applyRule(context, context.rule ?? "", false),
};
