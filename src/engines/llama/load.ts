import { CotlabError, messageOf } from "../../errors.ts";
import type { Tokenizer } from "../tokenizer.ts";
import type { Backend, BackendOptions } from "./backend.ts";
import type { Pointer } from "./libllama.ts";
import type { ModelFile } from "./model-file.ts";
import { publicBackend, publicTokenizer } from "./public-backend.ts";
import type { Runtime } from "./runtime.ts";

async function refusal(runtime: Runtime, file: ModelFile, error?: unknown): Promise<never> {
  const reason = (await runtime.firstError()) || messageOf(error ?? "no reason given");
  throw new CotlabError(
    `llama.cpp cannot load ${file.path}: ${reason.split("\n")[0]}\n` +
      (/alloc|memory/i.test(reason) ? "Use a smaller model or quantisation." : "Download or convert it again."),
  );
}

/** The vocabulary alone. */
export async function loadTokenizer(runtime: Runtime, file: ModelFile): Promise<Tokenizer> {
  const { lib, llama } = runtime;
  if (lib === null) {
    const loading = llama.loadModel({ modelPath: file.path, vocabOnly: true });
    return publicTokenizer(await loading.catch((error) => refusal(runtime, file, error)));
  }
  const { nativeTokenizer } = await import("./native-backend.ts");
  return nativeTokenizer(lib, (await lib.loadModel(file.path, { vocab_only: true })) ?? (await refusal(runtime, file)));
}

/** The weights, with their address if libllama loaded them. */
export async function loadBackend(
  runtime: Runtime,
  file: ModelFile,
  options: BackendOptions,
): Promise<{ backend: Backend; pointer: Pointer | null }> {
  const { lib, llama } = runtime;
  if (lib === null) {
    const loading = llama.loadModel({
      modelPath: file.path,
      gpuLayers: options.gpuLayers,
      ignoreMemorySafetyChecks: true,
    });
    return {
      backend: publicBackend(await loading.catch((error) => refusal(runtime, file, error)), options),
      pointer: null,
    };
  }
  const { nativeBackend } = await import("./native-backend.ts");
  const pointer =
    (await lib.loadModel(file.path, { n_gpu_layers: options.gpuLayers })) ?? (await refusal(runtime, file));
  return { backend: nativeBackend(lib, pointer, options), pointer };
}
