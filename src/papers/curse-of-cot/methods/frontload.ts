import type { Method } from "../../../core/method.ts";
import { directRequest, formTemplates } from "../../../tasks/form.ts";
import type { PatternTask } from "../../../tasks/pattern/types.ts";
import { ANY_PATTERN_TASK } from "../../../tasks/pattern/types.ts";
import { measureRationale, ownRationale, RATIONALE_TEMPLATES } from "./own-rationale.ts";

/** CoT's content without its distance: the rationale goes before the demonstrations, and the answer is direct. */
export const frontload: Method<PatternTask> = {
  name: "frontload",
  traits: { diagnostic: true },
  ...ANY_PATTERN_TASK,
  templates: ({ form }) => [RATIONALE_TEMPLATES, ...formTemplates(form, "cot", "frontload", "direct")],
  judged: () => true,
  async run(context) {
    const notes = await ownRationale(context);
    const request = directRequest(context.task.form, context, ["frontload"], { rationale: notes.rationale });
    return { ...(await context.ask(request)), notes };
  },
  measure: measureRationale,
};
