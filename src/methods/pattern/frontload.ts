import type { PatternTask } from "../../tasks/pattern/types.ts";
import type { Method } from "../types.ts";
import { DIRECT_ROOM, DIRECT_TEMPLATE } from "./direct.ts";
import { measureRationale, ownRationale, RATIONALE_TEMPLATES } from "./own-rationale.ts";
import { ANY_PATTERN_TASK, promptFrom } from "./prompt.ts";
import { directPlan } from "./reply-plan.ts";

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
