import { UsageError } from "../errors.ts";
import type { ConfiguredModel } from "./model.ts";
import type { ConditionSpec } from "./spec.ts";

/** A model or its engine cannot do what a condition needs. */
export class Unsupported extends UsageError {}

/** Refuses a setting that could not have its effect on this model. */
export function checkAbilities({ method, settings }: ConditionSpec, { model, thinks }: ConfiguredModel): void {
  const { replyFormat, extractAnswer, thinkingBudget, effort, stopLoops } = settings;
  const budget = thinkingBudget !== undefined && "--thinking-budget";
  const dial = budget || (effort !== undefined && "--effort");
  if (dial && !thinks) {
    const why = model.thinking === "never" ? `${model.label} is not a thinking model` : "thinking is off";
    throw new Unsupported(`${dial} would change nothing, since ${why}.`);
  }
  const { efforts = [] } = model;
  if (effort !== undefined && !efforts.includes(effort)) {
    const others = efforts.length > 0 ? `Choose from: ${efforts.join(", ")}.` : "It takes none: use --thinking-budget.";
    throw new Unsupported(`${model.label} does not know the effort "${effort}". ${others}`);
  }
  const forced =
    (method.forces && method.name) ||
    (replyFormat === "scaffold" && "--reply-format scaffold") ||
    (extractAnswer && "--extract-answer on") ||
    budget;
  if (forced && model.lacks.force !== undefined) {
    throw new Unsupported(`${forced} needs a forced reply, which ${model.label} cannot give: ${model.lacks.force}`);
  }
  if (stopLoops && model.backend === "server") {
    throw new Unsupported(`--stop-loops watches each token as it is written, which it cannot do on a server.`);
  }
}
