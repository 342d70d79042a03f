/** Prompts for a task with a `form`: the question goes into the template of a method. */
import type { Form } from "../core/form.ts";
import type { PromptValues } from "../core/prompts.ts";
import type { PromptContext, Request } from "../core/request.ts";
import type { Task } from "../core/task.ts";
import { type LabelledText, type Message, message } from "../core/text.ts";

/** Enough for a model that explains itself although it was told not to. */
export const DIRECT_ROOM = 1024;

export type FormTask = Task & { readonly form: Form };

export const hasForm = (task: Task): task is FormTask => task.form !== undefined;

/** What the methods that suit every task with a form have in common. */
export const ANY_FORM_TASK = { suited: "pattern tasks and question tasks", suits: hasForm } as const;

export function formTemplates({ folder }: Form, ...names: readonly string[]): string[] {
  return names.map((name) => `${folder}/${name}`);
}

/**
 * One user message, from a template that may place `question` or its `description`, `demonstrations` and `query`.
 * Of several templates, each one's text is the next one's `question`.
 */
export function formPrompt<Problem>(
  form: Form<Problem>,
  { problem, prompts }: PromptContext<Problem>,
  names: readonly string[],
  values: PromptValues = {},
): Message[] {
  const { whole, ...parts } = form.question(problem, prompts);
  const wrap = (question: LabelledText, template: string): LabelledText =>
    prompts.render(template, { question, ...parts, ...values });
  return [message("user", formTemplates(form, ...names).reduce(wrap, whole))];
}

/** Asks for the answer alone, after the question has been through the templates `before`. */
export function directRequest<Problem>(
  form: Form<Problem>,
  context: PromptContext<Problem>,
  before: readonly string[] = [],
  values: PromptValues = {},
): Request {
  const messages = formPrompt(form, context, [...before, "direct"], values);
  return { messages, plan: form.directPlan(context), room: DIRECT_ROOM };
}

/** Asks through `template` for a rationale under `key`, and then the answer. */
export function reasonedRequest<Problem>(
  form: Form<Problem>,
  context: PromptContext<Problem>,
  template: string,
  key: string,
): Request {
  return { messages: formPrompt(form, context, [template]), plan: form.reasonedPlan(context, key) };
}

/** What a task gains from its form: `direct` and `cot`, which every form has templates for, in either reply format. */
export function askedIn<Problem, Key>(form: Form<Problem>) {
  const styles: Task<Problem, Key>["styles"] = {
    direct: { templates: formTemplates(form, "direct"), request: (context) => directRequest(form, context) },
    cot: {
      templates: formTemplates(form, "cot"),
      request: (context) => reasonedRequest(form, context, "cot", "reasoning"),
    },
  };
  return { form, styles, replyFormats: ["free", "scaffold"] } as const;
}
