import type { PromptValues } from "../../core/prompts.ts";
import { type LabelledText, type Message, message } from "../../core/text.ts";
import { poseQuestion } from "../../tasks/pattern/question.ts";
import { isPatternTask } from "../../tasks/pattern/types.ts";
import type { Context } from "./reply-plan.ts";

/** What the methods that suit every pattern task have in common. */
export const ANY_PATTERN_TASK = { suited: "pattern tasks", suits: isPatternTask } as const;

/**
 * One user message, from a template that may place `question` or its `description`, `demonstrations` and `query`.
 * Of several templates, each one's text is the next one's `question`.
 */
export function promptFrom(
  { task, problem, prompts }: Context,
  templates: string | readonly string[],
  values: PromptValues = {},
): Message[] {
  const { whole, ...parts } = poseQuestion(task, problem, prompts);
  const wrap = (question: LabelledText, template: string): LabelledText =>
    prompts.render(template, { question, ...parts, ...values });
  return [message("user", [templates].flat().reduce(wrap, whole))];
}
