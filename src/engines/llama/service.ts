import type { AttentionRequest } from "../../core/attention.ts";
import { CotlabError } from "../../errors.ts";
import { type Chat, openChat } from "../chat.ts";
import { llamaCppRelease } from "./builds.ts";
import type { openCapture } from "./capture.ts";
import { loadModel } from "./load.ts";
import { readModelFile } from "./model-file.ts";
import type { Call, CallResult, Hardware, ModelSource, ToChild, ToParent } from "./protocol.ts";
import { openRuntime } from "./runtime.ts";
import { Scheduler } from "./scheduler.ts";
import { describeTuning } from "./tuning.ts";

type Capture = ReturnType<typeof openCapture>;

async function describeHardware({ build }: Call<"hardware">["input"]): Promise<Hardware> {
  const { gpus, cpuFeatures, withoutLibllama } = await openRuntime(build);
  return { ...(await gpus()), cpuFeatures, withoutLibllama };
}

/**
 * Serves the parent's calls. An error that is not a `CotlabError` is left to end the process, like a native crash:
 * nothing here can be trusted after it, and the parent starts afresh.
 */
export function startService(send: (message: ToParent) => void): (call: ToChild) => Promise<void> {
  let chat: Chat;
  let scheduler: Scheduler | undefined;
  let startCapture: () => Promise<Capture>;
  let capture: Capture | null = null;
  const attentionQueue: { id: number; request: AttentionRequest }[] = [];
  let working = false;

  const active = (id: number, active: boolean) => send({ type: "active", id, active });
  const fail = (id: number, { name, message }: Error) => send({ type: "error", id, name, message });
  async function answer(id: number, work: () => CallResult | Promise<CallResult>): Promise<void> {
    try {
      active(id, true);
      send({ type: "answer", id, answer: await work() });
    } catch (error) {
      if (!(error instanceof CotlabError)) throw error;
      fail(id, error);
    }
  }

  async function open({ build, path, chatTemplate, options }: Call<"open">["input"]): Promise<CallResult<"open">> {
    const note = (message: string) => send({ type: "note", message });
    const runtime = await openRuntime(build);
    const file = await readModelFile(path, chatTemplate);
    const model = await loadModel(runtime, build.device, file, options, note);
    chat = openChat(file.template, model.tokenizer);
    scheduler = new Scheduler(model, chat, {
      started: (id) => active(id, true),
      // By then the next batch is under way, and the device does not wait for this.
      finished: (id, result) => setImmediate(() => send({ type: "answer", id, answer: result })),
      grew: (id, partial) => setImmediate(() => send({ type: "partial", id, partial })),
      processed: (tokens) => setImmediate(() => send({ type: "processed", tokens })),
      failed: fail,
      note,
    });
    const { lib, withoutLibllama, cpuFeatures } = runtime;
    const { threads, window, tuning } = model;
    startCapture = async () => {
      if (lib !== null) return (await import("./capture.ts")).openCapture(lib, runtime.gpus, model, file.heads, chat);
      throw new CotlabError(`Attention capture needs libllama, which is not in use: ${withoutLibllama}.`);
    };
    if (lib === null) note(`Using node-llama-cpp's slower public API: ${withoutLibllama}.`);
    const gpuLayers = model.gpuLayers();
    return {
      engine: "llama.cpp",
      version: llamaCppRelease(),
      build: build.name,
      binding: lib === null ? "node-llama-cpp" : "libllama",
      device: gpuLayers > 0 ? build.device : "cpu",
      ...(gpuLayers > 0 && { gpus: (await runtime.gpus()).names.join(", "), gpu_layers: gpuLayers }),
      cpu_features: cpuFeatures.join(" "),
      threads,
      parallel: tuning.parallel,
      tuning: describeTuning(tuning),
      window,
    };
  }

  async function inspect({ build, path, chatTemplate }: ModelSource): Promise<CallResult<"inspect">> {
    const runtime = await openRuntime(build);
    const file = await readModelFile(path, chatTemplate);
    chat = openChat(file.template, await runtime.loadTokenizer(path));
    return { weights: file.weightBytes, perToken: file.bytesPerToken };
  }

  /** Generation and attention capture each need a context, and take turns so that only one holds memory. */
  async function work(scheduler: Scheduler): Promise<void> {
    if (working) return;
    working = true;
    // The calls that were sent together should all be known before the first is chosen.
    await new Promise(setImmediate);
    while (scheduler.busy || attentionQueue.length > 0) {
      if (scheduler.busy) capture?.close();
      while (scheduler.busy) await scheduler.advance();
      for (const { id, request } of attentionQueue.splice(0)) {
        await scheduler.release();
        await answer(id, async () => {
          capture ??= await startCapture();
          return capture.attend(request);
        });
      }
    }
    working = false;
  }

  return async ({ id, name, input }) => {
    if (name === "open") return answer(id, () => open(input));
    if (name === "inspect") return answer(id, () => inspect(input));
    if (name === "hardware") return answer(id, () => describeHardware(input));
    if (name === "countTokens")
      return answer(id, () => chat.encodePrompt(input.messages, input.thinking, input.effort).ids.length);
    if (scheduler === undefined) throw new Error("No model has been opened");
    if (name === "attend") attentionQueue.push({ id, request: input });
    else {
      // The tokenizer is native code too.
      active(id, true);
      scheduler.add(id, input);
      active(id, false);
    }
    return work(scheduler);
  };
}
