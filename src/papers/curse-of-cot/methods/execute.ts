import type { Completion, Method, MethodContext } from "../../../core/method.ts";
import { formPrompt, formTemplates } from "../../../tasks/form.ts";
import { answerValue, rationaleThen } from "../../../tasks/pattern/reply-plan.ts";
import { isPatternTask, type PatternTask } from "../../../tasks/pattern/types.ts";

/** Has the model apply a rule to the test input. */
export function applyRule(
  context: MethodContext<PatternTask>,
  rule: string,
  withDemonstrations: boolean,
): Promise<Completion> {
  const values = { rule, ...(withDemonstrations ? {} : { demonstrations: "" }) };
  const { task, problem, replyFormat } = context;
  const scaffold = [...rationaleThen("reasoning", "output"), ...answerValue(problem, task.answers)];
  const messages = formPrompt(task.form, context, ["execute"], values);
  return context.ask({ messages, plan: replyFormat === "scaffold" ? scaffold : undefined });
}

/** The second stage alone: the true rule and no demonstrations. */
export const execute: Method<PatternTask> = {
  name: "execute",
  traits: { diagnostic: true },
  suited: "pattern tasks whose rules are known (list-functions, miniscan, easy-lists, or your own with a `rule`)",
  suits: (task): task is PatternTask => isPatternTask(task) && task.hasRules,
  templates: ({ form }) => formTemplates(form, "execute"),
  givenRule: (_, item) => item.key.rule ?? "",
  run: (context) => applyRule(context, context.rule ?? "", false),
};
