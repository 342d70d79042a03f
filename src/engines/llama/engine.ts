import type { Engine, EngineOptions } from "../../core/engine.ts";
import type { Inspector } from "../../core/model.ts";
import { type Progress, SILENT } from "../../progress.ts";
import { type Choice, chooseBuild, cpuBuild, describeFailure } from "./choose-build.ts";
import { EngineProcess } from "./engine-process.ts";
import { selfTest } from "./self-test.ts";
import { tuningFor } from "./tuning.ts";

/** A script that asked for no progress must not find out after a night that it ran on the CPU, either. */
const WARNINGS_ONLY: Progress = {
  ...SILENT,
  note(message) {
    if (message.startsWith("warning: ")) process.emitWarning(message.slice("warning: ".length));
  },
};

function fallbackWarning({ build, failures }: Choice): string {
  const where =
    build.device === "cpu" ? "THE GPU IS NOT IN USE: running on the CPU" : `Running on the ${build.name} build`;
  const advice = "`cotlab doctor` tries them all again. Name a backend, as in --gpu cuda, to stop instead.";
  return [`warning: ${where}.`, ...failures.map(describeFailure), advice].join("\n");
}

/** Loads a GGUF model in a child process. For a split model, `path` is its first file. */
export async function openLlamaEngine(
  path: string,
  { context, threads, parallel, gpu = "auto", gpuLayers }: EngineOptions,
  progress: Progress,
  chatTemplate?: string,
): Promise<Engine> {
  const choice = await chooseBuild(gpuLayers === 0 && gpu === "auto" ? "off" : gpu, selfTest);
  const { build, failures } = choice;
  const told = progress === SILENT ? WARNINGS_ONLY : progress;
  if (failures.length > 0) told.note(fallbackWarning(choice));
  let width = parallel ?? tuningFor(build.device).parallelWhenLong;
  const child = new EngineProcess<"open">({
    progress: told,
    first(setbacks) {
      const narrower = Math.ceil(width / 2 ** setbacks);
      const options = { context, threads, gpu, gpuLayers, parallel: setbacks > 0 ? narrower : parallel };
      return { name: "open", input: { build, path, chatTemplate, options } };
    },
  });
  const description = await child.ready;
  width = Math.min(width, Number(description.parallel));
  const failed = failures.map(({ build, reason }) => `${build}: ${reason}`).join("\n");
  return {
    describe: () => ({ ...description, ...(failed && { failed_builds: failed }) }),
    complete: (input, onPartial) => child.call<"complete">({ name: "complete", input }, onPartial),
    attend: (input) => child.call<"attend">({ name: "attend", input }),
    close: () => child.close(),
  };
}

/** Loads only the model's header and vocabulary. */
export async function inspectLlama(path: string, chatTemplate?: string): Promise<Inspector> {
  const input = { build: cpuBuild(), path, chatTemplate };
  const child = new EngineProcess<"inspect">({ progress: SILENT, first: () => ({ name: "inspect", input }) });
  return {
    memory: await child.ready,
    countTokens: (messages, thinking, effort) =>
      child.call<"countTokens">({ name: "countTokens", input: { messages, thinking, effort } }),
    close: () => child.close(),
  };
}
