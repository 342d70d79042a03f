/** ReAct and Tree of Thoughts as the paper runs them: each is one reply that imitates the procedure. */
import type { Method } from "../../../core/method.ts";
import { formTemplates, reasonedRequest } from "../../../tasks/form.ts";
import { ANY_PATTERN_TASK, type PatternTask } from "../../../tasks/pattern/types.ts";

function oneReply(name: string, key: string): Method<PatternTask> {
  return {
    name,
    ...ANY_PATTERN_TASK,
    templates: ({ form }) => formTemplates(form, name),
    run: (context) => context.ask(reasonedRequest(context.task.form, context, name, key)),
  };
}

/** Thought, action and observation, with no tools. */
export const react = oneReply("react", "process");

/** Three imagined experts. The real search is `tot-search`. */
export const tot = oneReply("tot", "discussion");
