/** Refuses, before anything is generated, attention or interventions that could not be measured. */
import { TOKEN_LABELS } from "../../core/attention.ts";
import type { Model } from "../../core/model.ts";
import { UsageError, unknownName } from "../../errors.ts";
import type { Design } from "../arms.ts";
import type { RunnableCondition } from "../condition.ts";
import { firstRequests } from "../spec.ts";
import { DERIVED_MASKS, EDIT_NAME, EDITS_IN_WORDS } from "./interventions.ts";

export function checkAttends(model: Model, intervenes: boolean): void {
  if (model.lacks.attention !== undefined) {
    throw new UsageError(`Attention cannot be measured on ${model.label}: ${model.lacks.attention}`);
  }
  if (intervenes && model.backend !== "llama") {
    throw new UsageError(`--mask and --edit need llama.cpp, which does not run ${model.label}. Use a GGUF.`);
  }
}

/** The warning for a given reply that has no thinking, on a model that would have thought first. */
export const inPlaceOfThinking = ({ label, thinking }: Model, reply: string): string =>
  `warning: ${label} thinks first, so ${reply} is measured in the place of its thinking.` +
  (thinking === "optional" ? " Use --thinking off." : "");

export async function checkInterventions(asked: Design, conditions: readonly RunnableCondition[]): Promise<void> {
  const { attention, mask = [], edit = [] } = asked;
  if (mask.length + edit.length === 0) return;
  if (attention === undefined) throw new UsageError("`mask` and `edit` need `attention`: give it own or reference.");
  for (const { subject } of conditions) checkAttends(subject.model, true);
  const unknown = edit.find((name) => !EDIT_NAME.test(name));
  if (unknown !== undefined) throw new UsageError(`There is no edit "${unknown}". Choose from: ${EDITS_IN_WORDS}.`);
  const misplaced = mask.find((name) => name.includes(":"));
  if (misplaced !== undefined) throw new UsageError(`"${misplaced}" is not a label. An edit is given with --edit.`);

  const labels = new Set<string>([...TOKEN_LABELS, ...DERIVED_MASKS]);
  for (const condition of conditions) {
    // Only the replies will tell which labels a user's own `labelReply` gives.
    if (mask.every((label) => labels.has(label)) || (condition.task.traits.own && condition.task.labelReply)) return;
    const [item] = condition.items.all;
    for (const { messages } of item ? await firstRequests(condition, item) : []) {
      for (const { label } of messages.flatMap(({ spans = [] }) => spans)) labels.add(label);
    }
  }
  const missing = mask.find((label) => !labels.has(label));
  if (missing !== undefined) throw unknownName("label", missing, [...labels]);
}
