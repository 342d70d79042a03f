import type { Method } from "../../../core/method.ts";
import { DIRECT_ROOM, DIRECT_TEMPLATE } from "../../../methods/pattern/direct.ts";
import { ANY_PATTERN_TASK, promptFrom } from "../../../methods/pattern/prompt.ts";
import { directPlan } from "../../../methods/pattern/reply-plan.ts";
import type { PatternTask } from "../../../tasks/pattern/types.ts";
import { measureRationale, ownRationale, RATIONALE_TEMPLATES } from "./own-rationale.ts";

const TEMPLATE = "pattern/methods/frontload";

/** CoT's content without its distance: the rationale goes before the demonstrations, and the answer is direct. */
export const frontload: Method<PatternTask> = {
  name: "frontload",
  ...ANY_PATTERN_TASK,
  templates: () => [...RATIONALE_TEMPLATES, TEMPLATE, DIRECT_TEMPLATE],
  judged: () => true,
  async run(context) {
    const notes = await ownRationale(context);
    const messages = promptFrom(context, [TEMPLATE, DIRECT_TEMPLATE], { rationale: notes.rationale });
    return { ...(await context.ask({ messages, plan: directPlan(context), room: DIRECT_ROOM })), notes };
  },
  measure: measureRationale,
};
