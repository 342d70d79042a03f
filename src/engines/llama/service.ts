import type { AttentionRequest } from "../../core/attention.ts";
import type { EngineOptions } from "../../core/engine.ts";
import { CotlabError } from "../../errors.ts";
import { type Chat, openChat } from "../chat.ts";
import type { openCapture } from "./capture.ts";
import { loadBackend, loadTokenizer } from "./load.ts";
import { defaultThreads, memoryAllowance } from "./machine.ts";
import { readModelFile } from "./model-file.ts";
import type { Answer, Hardware, ToChild, ToParent } from "./protocol.ts";
import { placeModel } from "./resources.ts";
import { openRuntime, type Runtime } from "./runtime.ts";
import { Scheduler } from "./scheduler.ts";

type Capture = ReturnType<typeof openCapture>;

async function describeHardware({ llama, withoutLibllama }: Runtime): Promise<Hardware> {
  const vram = llama.gpu === false ? { free: 0, unifiedSize: 0 } : await llama.getVramState();
  return {
    llamaCpp: llama.llamaCppRelease.release,
    device: llama.gpu || "cpu",
    gpus: await llama.getGpuDeviceNames(),
    cpuFeatures: [...(llama.systemInfo.split("CPU :")[1] ?? "").matchAll(/(\w+) = 1/g)].map(([, name]) => name ?? ""),
    threads: defaultThreads(llama.cpuMathCores),
    memory: { main: memoryAllowance(), gpu: vram.free, shared: Math.min(vram.free, vram.unifiedSize) },
    withoutLibllama,
  };
}

/**
 * Serves the parent's calls. An error that is not a `CotlabError` is left to end the process, like a native crash:
 * nothing here can be trusted after it, and the parent starts afresh.
 */
export function startService(send: (message: ToParent) => void): (call: ToChild) => Promise<void> {
  let chat: Chat | undefined;
  let scheduler: Scheduler | undefined;
  let startCapture: () => Promise<Capture>;
  let capture: Capture | null = null;
  const attentionQueue: { id: number; request: AttentionRequest }[] = [];
  let working = false;

  const active = (id: number, active: boolean) => send({ type: "active", id, active });
  const fail = (id: number, { name, message }: Error) => send({ type: "error", id, name, message });
  async function answer(id: number, work: () => Answer | Promise<Answer>): Promise<void> {
    try {
      active(id, true);
      send({ type: "answer", id, answer: await work() });
    } catch (error) {
      if (!(error instanceof CotlabError)) throw error;
      fail(id, error);
    }
  }

  async function open(path: string, options: EngineOptions): Promise<Answer<"open">> {
    const runtime = await openRuntime(options.gpu);
    const file = await readModelFile(path, runtime.llama);
    const { threads, gpuLayers, resources } = await placeModel(runtime.llama, file, options);
    const { backend, pointer } = await loadBackend(runtime, file, { ...resources, threads, gpuLayers });
    const opened = openChat(file.template, backend.tokenizer);
    scheduler = new Scheduler(backend, opened, resources, {
      started: (id) => active(id, true),
      finished: (id, result) => send({ type: "answer", id, answer: result }),
      failed: fail,
      note: (message) => send({ type: "note", message }),
    });
    const { lib, withoutLibllama } = runtime;
    startCapture = async () => {
      if (lib === null || pointer === null) {
        throw new CotlabError(`Attention capture needs libllama, which is not in use: ${withoutLibllama}.`);
      }
      const { openCapture } = await import("./capture.ts");
      return openCapture({ lib, pointer, threads, window: resources.window }, opened);
    };
    if (lib === null) send({ type: "note", message: `Using node-llama-cpp's slower public API: ${withoutLibllama}.` });
    const { llamaCpp, device, gpus, cpuFeatures } = await describeHardware(runtime);
    return {
      engine: "llama.cpp",
      version: llamaCpp,
      binding: lib === null ? "node-llama-cpp" : "libllama",
      device: gpuLayers > 0 ? device : "cpu",
      ...(gpuLayers > 0 && { gpus: gpus.join(", "), gpu_layers: gpuLayers }),
      cpu_features: cpuFeatures.join(" "),
      threads,
      parallel: resources.parallel,
      window: resources.window,
    };
  }

  async function inspect(path: string): Promise<Answer<"inspect">> {
    const runtime = await openRuntime("off");
    const file = await readModelFile(path, runtime.llama);
    chat = openChat(file.template, await loadTokenizer(runtime, file));
    return { weights: file.weightBytes, perToken: file.bytesPerToken };
  }

  /** Generation and attention capture each need a context, and take turns so that only one holds memory. */
  async function work(scheduler: Scheduler): Promise<void> {
    if (working) return;
    working = true;
    // The calls that were sent together should all be known before the first is chosen.
    await new Promise(setImmediate);
    while (scheduler.busy || attentionQueue.length > 0) {
      if (scheduler.busy) {
        capture?.close();
        capture = null;
      }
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
    if (name === "open") return answer(id, () => open(input.path, input.options));
    if (name === "inspect") return answer(id, () => inspect(input.path));
    if (name === "hardware") return answer(id, async () => describeHardware(await openRuntime(input.gpu)));
    if (name === "countTokens") {
      const inspected = chat;
      if (inspected === undefined) throw new Error("No model has been inspected");
      return answer(id, () => inspected.encodePrompt(input.messages, input.thinking).ids.length);
    }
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
