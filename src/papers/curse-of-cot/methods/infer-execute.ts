import type { Method } from "../../../core/method.ts";
import { formTemplates } from "../../../tasks/form.ts";
import type { PatternTask } from "../../../tasks/pattern/types.ts";
import { ANY_PATTERN_TASK } from "../../../tasks/pattern/types.ts";
import { applyRule, EXECUTE_TEMPLATE } from "./execute.ts";
import { measureRationale, ownRationale, RATIONALE_TEMPLATES } from "./own-rationale.ts";

/** CoT as two separate stages: the pattern that its rationale states, in free form, is applied in a new call. */
function twoStages(name: string, withDemonstrations: boolean): Method<PatternTask> {
  return {
    name,
    traits: { diagnostic: true },
    ...ANY_PATTERN_TASK,
    templates: ({ form }) => [RATIONALE_TEMPLATES, ...formTemplates(form, "cot"), EXECUTE_TEMPLATE],
    judged: () => true,
    async run(context) {
      const notes = await ownRationale(context);
      return { ...(await applyRule(context, notes.rationale, withDemonstrations)), notes };
    },
    measure: measureRationale,
  };
}

export const inferExecute = twoStages("infer-execute", false);
export const inferExecuteDemos = twoStages("infer-execute-demos", true);
