import type { Method } from "../../../core/method.ts";
import { ANY_PATTERN_TASK, type PatternTask } from "../../../tasks/pattern/types.ts";
import { cotRationale, reusingRationale } from "./cot-rationale.ts";
import { applyRule } from "./execute.ts";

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

export const inferExecute = twoStages("infer-execute", false);
export const inferExecuteDemos = twoStages("infer-execute-demos", true);
