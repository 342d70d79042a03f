import koffi from "koffi";
import { cpuFeaturesIn, type Gpus, loadFailure, type Runtime } from "./backend.ts";
import type { Build } from "./builds.ts";
import { type Libllama, openLibllama, type Pointer } from "./libllama.ts";
import { EXPERT_TENSORS } from "./model-file.ts";
import { nativeTokenizer, nativeWeights } from "./native-backend.ts";

/** `ggml_backend_dev_type` */
const [GPU, INTEGRATED_GPU] = [1, 2];

/** The GPUs that llama.cpp would choose: an integrated one only where there is no other. */
function gpusOf({ ggml, registry }: Libllama, { device }: Build): () => Gpus {
  const count = device === "cpu" ? 0 : Number(registry.func("size_t ggml_backend_dev_count()")());
  const deviceAt = registry.func("void *ggml_backend_dev_get(size_t)");
  const typeOf = ggml.func("int ggml_backend_dev_type(void *)");
  const nameOf = ggml.func("const char *ggml_backend_dev_description(void *)");
  const memoryOf = ggml.func("void ggml_backend_dev_memory(void *, void *, void *)");
  const all = Array.from({ length: count }, (_, index): Pointer => deviceAt(index));
  const type = all.some((one) => typeOf(one) === GPU) ? GPU : INTEGRATED_GPU;
  const used = all.filter((one) => typeOf(one) === type);
  const freeOn = (one: Pointer) => {
    const [free, total] = [new BigUint64Array(1), new BigUint64Array(1)];
    memoryOf(one, free, total);
    return Number(free[0]);
  };
  return () => ({
    names: used.map((one): string => nameOf(one)),
    free: used.reduce((sum, one) => sum + freeOn(one), 0),
    shared: used.length > 0 && (device === "metal" || type === INTEGRATED_GPU),
  });
}

/** A list of `llama_model_tensor_buft_override` that keeps the first layers' experts in main memory. It is never freed. */
function expertsOnCpu({ ggml }: Libllama, layers: number): Pointer | null {
  if (layers === 0) return null;
  const pattern = `blk\\.(${[...Array(layers).keys()].join("|")})\\.${EXPERT_TENSORS}`;
  // `alloc` gives zeroes, which end both the text and the list.
  const [text, list]: Pointer[] = [koffi.alloc("char", pattern.length + 1), koffi.alloc("void *", 4)];
  Buffer.from(koffi.view(text, pattern.length)).write(pattern);
  koffi.encode(list, "void *", [text, ggml.func("void *ggml_backend_cpu_buffer_type()")()], 2);
  return list ?? null;
}

/** Loads the build's own libraries, so that it can be any build, and node-llama-cpp itself never has to start. */
export function nativeRuntime(build: Build): Runtime {
  const lib = openLibllama(build);
  const gpus = gpusOf(lib, build);
  // An empty list of devices keeps a GPU's build on the CPU.
  const noDevices: Pointer = koffi.alloc("void *", 1);

  async function load(path: string, params: Parameters<Libllama["loadModel"]>[1]): Promise<Pointer> {
    lib.takeLog();
    const model = await lib.loadModel(path, params);
    if (model === null) throw loadFailure(path, lib.takeLog().errors[0] ?? "no reason given");
    return model;
  }

  return {
    lib,
    withoutLibllama: "",
    cpuFeatures: cpuFeaturesIn(lib.llama.func("const char *llama_print_system_info()")()),
    gpus: async () => gpus(),
    loadTokenizer: async (path) => nativeTokenizer(lib, await load(path, { vocab_only: true, devices: noDevices })),
    async loadWeights(path, options) {
      const devices = options.gpuLayers > 0 ? null : noDevices;
      const tensor_buft_overrides = expertsOnCpu(lib, options.gpuLayers > 0 ? options.cpuExpertLayers : 0);
      const model = await load(path, { n_gpu_layers: options.gpuLayers, devices, tensor_buft_overrides });
      return nativeWeights(lib, model, options);
    },
  };
}
