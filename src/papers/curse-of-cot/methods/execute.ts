/** Methods that have the model apply a stated rule to the test input. */
import type { Method, MethodContext } from "../../../core/method.ts";
import { formPrompt, formTemplates } from "../../../tasks/form.ts";
import { answerValue, rationaleThen } from "../../../tasks/pattern/form.ts";
import { ANY_PATTERN_TASK, isPatternTask, type PatternTask } from "../../../tasks/pattern/types.ts";
import { cotRationale, reusingRationale } from "./cot-rationale.ts";

function applyRule(context: MethodContext<PatternTask>, rule: string, withDemonstrations: boolean) {
  const values = { rule, ...(withDemonstrations ? {} : { demonstrations: "" }) };
  const { task, problem, replyFormat } = context;
  const scaffold = [...rationaleThen("reasoning", "output"), ...answerValue(problem, task.answers)];
  const messages = formPrompt(task.form, context, ["execute"], values);
  return context.ask({ messages, plan: replyFormat === "scaffold" ? scaffold : undefined });
}

/** The second stage alone: the true rule and no demonstrations. */
const execute: Method<PatternTask> = {
  name: "execute",
  traits: { diagnostic: true },
  suited: "pattern tasks whose rules are known (list-functions, miniscan, easy-lists, or your own with a `rule`)",
  suits: (task): task is PatternTask => isPatternTask(task) && task.hasRules,
  templates: ({ form }) => formTemplates(form, "execute"),
  givenRule: (_, item) => item.key.rule ?? "",
  run: (context) => applyRule(context, context.rule ?? "", false),
};

/** CoT as two separate stages: the pattern that its rationale states, in free form, is applied in a new call. */
function twoStages(name: string, withDemonstrations: boolean): Method<PatternTask> {
  return {
    name,
    ...ANY_PATTERN_TASK,
    ...reusingRationale("execute"),
    async run(context) {
      const notes = await cotRationale(context);
      return { ...(await applyRule(context, notes.rationale, withDemonstrations)), notes };
    },
  };
}

export const EXECUTE_METHODS = [execute, twoStages("infer-execute", false), twoStages("infer-execute-demos", true)];
