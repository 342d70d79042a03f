import { type Command, Option } from "commander";
import type { EngineOptions } from "../core/engine.ts";
import { wholeNumber } from "./flag-values.ts";

export interface EngineFlags extends EngineOptions {
  readonly maxTokens?: number;
  readonly thinking?: "on" | "off";
}

export function addEngineFlags(command: Command): Command {
  return command
    .option("--max-tokens <n>", "generated tokens per call (default: room for a long rationale)", wholeNumber(1))
    .option("--context <n>", "the window, prompt plus reply (default: the model's own)", wholeNumber(1))
    .option("--parallel <n>", "calls at once (default: from free memory)", wholeNumber(1))
    .option("--threads <n>", "CPU threads (default: the cores)", wholeNumber(1))
    .addOption(
      new Option("--gpu <kind>", "where to compute (default: auto)").choices([
        ...["auto", "off", "cuda", "metal", "vulkan"],
        ...["dml", "coreml"],
      ]),
    )
    .option("--gpu-layers <n>", "layers on the GPU (default: all that leave room for the work)", wholeNumber(0))
    .addOption(new Option("--thinking <state>", "for models that think (default: on)").choices(["on", "off"]));
}

export function engineOptionsOf({ context, parallel, threads, gpu, gpuLayers }: EngineFlags): EngineOptions {
  return { context, parallel, threads, gpu, gpuLayers };
}

export function thinkingOf({ thinking }: EngineFlags): boolean | undefined {
  return thinking === undefined ? undefined : thinking === "on";
}
