import type { Prompts } from "../../../core/prompts.ts";
import type { Action, Failure } from "../pddl/world.ts";
import type { DomainKit } from "../tasks/planning/domain-kit.ts";
import { shownPlan } from "../tasks/planning/prompt.ts";

export const FEEDBACK_TEMPLATES = ["planning/verdict", "planning/retry"];

/** The validator's verdict in words: the first failing step with all that it lacks, or else all unmet goals. */
export function verdictText(
  kit: DomainKit,
  plan: readonly Action[],
  failure: Failure | null,
  prompts: Prompts,
): string {
  const step = failure?.step ?? 0;
  return prompts.render("planning/verdict", {
    valid: failure === null,
    step,
    action: shownPlan(kit, step === 0 ? [] : plan.slice(step - 1, step)),
    fault: failure?.fault ?? "",
    unmet: failure?.unmet.map(kit.wording.literal).join("; ") ?? "",
  }).content;
}

/** Asks for another plan. `critique` is null when the reply had none to criticise. */
export function retryText(critique: string | null, prompts: Prompts): string {
  return prompts.render("planning/retry", { found: critique !== null, critique: critique ?? "" }).content;
}
