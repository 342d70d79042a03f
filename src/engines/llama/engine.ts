import type { Engine, EngineOptions } from "../../core/engine.ts";
import type { Inspector } from "../../core/model.ts";
import { type Progress, SILENT } from "../../progress.ts";
import { EngineProcess } from "./engine-process.ts";
import type { Answer, Call, Hardware } from "./protocol.ts";

/** What `parallel` is halved from, if it was not given, when the system keeps killing the engine. */
const ASSUMED_PARALLEL = 16;

async function start<Name extends "open" | "inspect" | "hardware">(
  first: (setbacks: number) => Call<Name>,
  progress: Progress,
): Promise<[EngineProcess, Answer<Name>]> {
  // A process knows its first call only as one of `Calls`, so the name's types are put back here.
  const child = new EngineProcess({ first: first as (setbacks: number) => Call, progress });
  try {
    return [child, (await child.ready) as Answer<Name>];
  } catch (error) {
    await child.close();
    throw error;
  }
}

/** Loads a GGUF model in a child process. For a split model, `path` is its first file. */
export async function openLlamaEngine(path: string, options: EngineOptions, progress: Progress): Promise<Engine> {
  const [child, description] = await start<"open">((setbacks) => {
    const narrower = Math.ceil((options.parallel ?? ASSUMED_PARALLEL) / 2 ** setbacks);
    const { context, threads, gpu, parallel } = options;
    return {
      name: "open",
      input: { path, options: { context, threads, gpu, parallel: setbacks > 0 ? narrower : parallel } },
    };
  }, progress);
  return {
    describe: () => description,
    complete: (input) => child.call<"complete">({ name: "complete", input }),
    attend: (input) => child.call<"attend">({ name: "attend", input }),
    close: () => child.close(),
  };
}

/** Loads only the model's header and vocabulary. */
export async function inspectLlama(path: string): Promise<Inspector> {
  const [child, memory] = await start<"inspect">(() => ({ name: "inspect", input: { path } }), SILENT);
  return {
    memory,
    countTokens: (messages, thinking) =>
      child.call<"countTokens">({ name: "countTokens", input: { messages, thinking } }),
    close: () => child.close(),
  };
}

/** What llama.cpp finds on this machine. */
export async function probeHardware(gpu?: string): Promise<Hardware> {
  const [child, hardware] = await start<"hardware">(() => ({ name: "hardware", input: { gpu } }), SILENT);
  await child.close();
  return hardware;
}
