import type { EngineOptions } from "../../src/core/engine.ts";
import { openChat } from "../../src/engines/chat.ts";
import { chooseBuild } from "../../src/engines/llama/choose-build.ts";
import { loadModel } from "../../src/engines/llama/load.ts";
import { readModelFile } from "../../src/engines/llama/model-file.ts";
import { openRuntime } from "../../src/engines/llama/runtime.ts";
import { selfTest } from "../../src/engines/llama/self-test.ts";

/** Loads a model as the engine's process does, but into this one, where its parts can be timed. Once. */
export async function loadHere(path: string, options: EngineOptions) {
  const { build } = await chooseBuild(options.gpu ?? "auto", selfTest);
  const runtime = await openRuntime(build);
  const file = await readModelFile(path);
  const model = await loadModel(runtime, build.device, file, options, console.error);
  return { runtime, file, model, chat: openChat(file.template, model.tokenizer) };
}
