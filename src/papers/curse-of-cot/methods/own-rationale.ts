/** The model's own CoT rationale with its conclusion removed, on which `frontload` and `infer-execute` build. */

import type { MethodContext, Reply } from "../../../core/method.ts";
import type { Prompts } from "../../../core/prompts.ts";
import type { Item } from "../../../core/task.ts";
import { type Message, message } from "../../../core/text.ts";
import type { JsonObject } from "../../../json.ts";
import { styleRequest } from "../../../methods/style.ts";
import { canonical, mentions } from "../../../tasks/answers/answer-kinds.ts";
import type { PatternTask } from "../../../tasks/pattern/types.ts";

const FOLDER = "pattern/judge/remove-conclusion";
export const RATIONALE_TEMPLATES = `${FOLDER}/`;

/** Stored as the attempt's notes. */
export type OwnRationale = {
  readonly rationale: string;
  readonly cot_answer: string | null;
  /** True when the CoT reply, or the judge's copy of it, was ended by a token limit. */
  readonly rationale_cut_off: boolean;
};

function removalPrompt(rationale: string, prompts: Prompts): Message[] {
  const asked = (text: string): Message => message("user", prompts.render(`${FOLDER}/request`, { rationale: text }));
  const shots = [1, 2].flatMap((shot) => [
    asked(prompts.render(`${FOLDER}/example-${shot}-before`).content),
    message("assistant", prompts.render(`${FOLDER}/example-${shot}-after`)),
  ]);
  return [...shots, asked(rationale)];
}

export async function ownRationale(context: MethodContext<PatternTask>): Promise<OwnRationale> {
  const { task, problem, prompts, ask } = context;
  const cot = await ask(await styleRequest(context, "cot"));
  const whole = task.form.rationaleOf(cot, problem);
  const edited = whole === "" ? undefined : await ask({ messages: removalPrompt(whole, prompts), role: "judge" });
  return {
    rationale: edited?.text.trim() ?? "",
    cot_answer: task.read(cot, problem)?.text ?? null,
    rationale_cut_off: cot.cutOff || (edited?.cutOff ?? false),
  };
}

/**
 * A leak is CoT's own answer or the expected one. Counting only the expected one would, once leaks are left out, drop
 * the items that CoT got right and keep those it got wrong.
 */
export function measureRationale({ notes }: Reply, item: Item, task: PatternTask): JsonObject {
  const rationale = typeof notes?.rationale === "string" ? notes.rationale : "";
  const answers = [notes?.cot_answer, canonical(task.answers, item.expected)];
  return {
    leaked: answers.some((answer) => typeof answer === "string" && mentions(task.answers, rationale, answer)),
    rationale_empty: rationale === "",
    rationale_cut_off: notes?.rationale_cut_off === true,
  };
}
