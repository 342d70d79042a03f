/** The flags that describe an experiment, and the engine that runs it. */

import { type Command, Option } from "commander";
import type { EngineOptions } from "../core/engine.ts";
import { ALL_SETTINGS, SETTINGS, type Setting, type Settings } from "../core/settings.ts";
import { type Experiment, SCOPE, type Scope } from "../runner/experiment.ts";
import { addDeclared, names, oneOf, repeated, wholeNumber } from "./flag-values.ts";
import { addDb, type DbFlags } from "./options.ts";

/** The settings that a command with no experiment takes too. */
const MODEL_SETTINGS = { maxTokens: SETTINGS.maxTokens, thinking: SETTINGS.thinking };

export interface EngineFlags extends EngineOptions, Pick<Settings, keyof typeof MODEL_SETTINGS> {}

export const GPU_KINDS = ["auto", "off", "cuda", "metal", "vulkan"];

export function addEngineFlags(command: Command): Command {
  return addDeclared(command, MODEL_SETTINGS)
    .option("--context <n>", "the window, prompt plus reply (default: the model's own)", wholeNumber(1))
    .option("--parallel <n>", "calls at once (default: from free memory)", wholeNumber(1))
    .option("--threads <n>", "CPU threads (default: the cores)", wholeNumber(1))
    .addOption(oneOf("--gpu <kind>", "where to compute (default: auto)", [...GPU_KINDS, "dml", "coreml"]))
    .option("--gpu-layers <n>", "layers on the GPU (default: all that leave room for the work)", wholeNumber(0));
}

export function engineOptionsOf({ context, parallel, threads, gpu, gpuLayers }: EngineFlags): EngineOptions {
  return { context, parallel, threads, gpu, gpuLayers };
}

/** The flags that are an experiment's fields as they stand. */
export const EXPERIMENT_FLAGS = [...Object.keys({ ...SCOPE, ...SETTINGS }), "judge"];

export interface RunFlags extends DbFlags, EngineFlags, Settings, Scope {
  readonly model?: string[];
  readonly task?: string[];
  readonly method?: string[];
  readonly judge?: string;
  readonly offline?: boolean;
  readonly json?: boolean;
  /** Set by `runs resume`. */
  readonly continues?: string;
}

export function addSettingFlags(command: Command, wanted: (setting: Setting) => boolean): Command {
  return addDeclared(command, Object.fromEntries(ALL_SETTINGS.filter(wanted).map((one) => [one.name, one])));
}

/** The flags of every command that runs an experiment. */
export function addRunFlags(command: Command): Command {
  command
    .option("--model <spec>", "a catalog name, hf:owner/repo, ollama:name, path or server URL; may repeat", repeated)
    .option("--task <names>", "task names or paths, with commas between", names)
    .option("--method <names>", "method names or paths of modules, with commas between", names)
    .option("--judge <spec>", "the model that judges (default: the one under test)");
  addDeclared(command, SCOPE);
  addSettingFlags(command, ({ name }) => !(name in MODEL_SETTINGS));
  return addDb(addEngineFlags(command))
    .option("--offline", "download nothing, and fail if something is not on disk")
    .option("--json", "print JSON")
    .addOption(new Option("--continues <id>").hideHelp());
}

/** The experiment that the flags describe. What they leave out is absent, so that it can be laid over a preset. */
export function experimentOf({ model = [], task, method, ...flags }: RunFlags): Experiment {
  const fields = Object.entries(flags).filter(([field]) => EXPERIMENT_FLAGS.includes(field));
  return {
    ...Object.fromEntries(fields),
    ...(task && { tasks: task }),
    ...(method && { methods: method }),
    models: model,
  };
}
