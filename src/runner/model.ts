import type { Model } from "../core/model.ts";
import { UsageError } from "../errors.ts";
import type { Progress } from "../progress.ts";
import { UNKNOWN_WINDOW } from "../store/calls.ts";

/** A model with the settings that its calls depend on. */
export interface ConfiguredModel {
  readonly model: Model;
  readonly thinks: boolean;
  /** Prompt plus reply; `UNKNOWN_WINDOW` where a server does not say. */
  readonly window: number;
}

export function configure(model: Model, thinking: boolean | undefined, context: number | undefined): ConfiguredModel {
  const windows = [model.contextLength, context].filter((size) => size !== null && size !== undefined);
  return {
    model,
    thinks: model.thinking === "always" || (model.thinking === "optional" && thinking !== false),
    window: windows.length > 0 ? Math.min(...windows) : UNKNOWN_WINDOW,
  };
}

/** Refuses what the model cannot do, and says where a flag cannot have its effect. */
export function checkModel(
  model: Model,
  thinking: boolean | undefined,
  context: number | undefined,
  progress: Progress,
) {
  if (thinking === false && model.thinking === "always") {
    throw new UsageError(`The template of ${model.label} cannot switch thinking off. Leave out --thinking off.`);
  }
  if (thinking === true && model.thinking === "never") {
    progress.note(`${model.label} is not a thinking model, so --thinking on changes nothing for it.`);
  }
  if (context !== undefined && model.contextLength !== null && context > model.contextLength) {
    progress.note(`${model.label} was trained for ${model.contextLength} tokens, so its window stays at that.`);
  }
}
