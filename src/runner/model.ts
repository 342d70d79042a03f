import type { Method } from "../core/method.ts";
import type { Model } from "../core/model.ts";
import { type ConditionSettings, inEffect } from "../core/settings.ts";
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

/** As `configure`, but refuses what the model cannot do, and says where a flag cannot have its effect. */
export function checkedModel(
  model: Model,
  thinking: boolean | undefined,
  context: number | undefined,
  progress: Progress,
): ConfiguredModel {
  if (thinking === false && model.thinking === "always") {
    throw new UsageError(`The template of ${model.label} cannot switch thinking off. Leave out --thinking off.`);
  }
  if (thinking === true && model.thinking === "never") {
    progress.note(`${model.label} is not a thinking model, so --thinking on changes nothing for it.`);
  }
  if (context !== undefined && model.contextLength !== null && context > model.contextLength) {
    progress.note(`${model.label} was trained for ${model.contextLength} tokens, so its window stays at that.`);
  }
  return configure(model, thinking, context);
}

/** A model or its engine cannot do what a condition needs. */
export class Unsupported extends UsageError {}

function checkForces(what: string, { label, lacks }: Model): void {
  if (lacks.force === undefined) return;
  throw new Unsupported(`${what} needs a forced reply, which ${label} cannot give: ${lacks.force}`);
}

/** Refuses a setting that could not have its effect on this model. */
export function checkAbilities(method: Method, settings: ConditionSettings, { model, thinks }: ConfiguredModel): void {
  const lacks: Readonly<Record<string, string | undefined>> = model.lacks;
  if (method.forces) checkForces(method.name, model);
  for (const { name, key, needs = [], sweep } of inEffect(settings).filter(({ name }) => settings[name] !== false)) {
    if (needs.includes("thinking") && !thinks) {
      const why = model.thinking === "never" ? `${model.label} is not a thinking model` : "thinking is off";
      throw new Unsupported(`--${key} would change nothing, since ${why}.`);
    }
    const value = settings[name] === true ? "on" : settings[name];
    if (needs.includes("force")) checkForces(sweep ? `--${key}` : `--${key} ${value}`, model);
    if (lacks[name] !== undefined) throw new Unsupported(`${model.label} cannot take --${key}: ${lacks[name]}`);
  }
  const { effort } = settings;
  const { efforts = [] } = model;
  if (effort !== undefined && !efforts.includes(effort)) {
    const others = efforts.length > 0 ? `Choose from: ${efforts.join(", ")}.` : "It takes none: use --thinking-budget.";
    throw new Unsupported(`${model.label} does not know the effort "${effort}". ${others}`);
  }
}
