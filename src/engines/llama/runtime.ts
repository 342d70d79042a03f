import { getLlama, type Llama, LlamaLogLevel } from "node-llama-cpp";
import { CotlabError, messageOf, unknownName } from "../../errors.ts";
import type { Libllama } from "./libllama.ts";

const GPU_CHOICES = { auto: "auto", off: false, cuda: "cuda", metal: "metal", vulkan: "vulkan" } as const;
const BINDINGS = ["libllama", "node-llama-cpp"];

/** llama.cpp, loaded into this process. */
export interface Runtime {
  readonly llama: Llama;
  /** Null when only node-llama-cpp's public API can be used, with the reason in `withoutLibllama`. */
  readonly lib: Libllama | null;
  readonly withoutLibllama: string;
  /** The first error that llama.cpp has logged. It reaches JavaScript a little after the call that failed. */
  firstError(): Promise<string>;
}

async function tryLibllama(): Promise<Pick<Runtime, "lib" | "withoutLibllama">> {
  const binding = process.env.COTLAB_LLAMA_BINDING || "libllama";
  if (!BINDINGS.includes(binding)) throw unknownName("COTLAB_LLAMA_BINDING", binding, BINDINGS);
  if (binding !== "libllama") return { lib: null, withoutLibllama: `COTLAB_LLAMA_BINDING is ${binding}` };
  try {
    // Imported here, because koffi itself fails to load on a platform for which it has no build.
    const { openLibllama } = await import("./libllama.ts");
    return { lib: openLibllama(), withoutLibllama: "" };
  } catch (error) {
    return { lib: null, withoutLibllama: messageOf(error).split("\n")[0] ?? "" };
  }
}

export async function openRuntime(gpu = "auto"): Promise<Runtime> {
  const choice = Object.entries(GPU_CHOICES).find(([name]) => name === gpu);
  if (choice === undefined) throw unknownName("--gpu", gpu, Object.keys(GPU_CHOICES));
  let firstError = "";
  const llama = await getLlama({
    gpu: choice[1],
    // Building would download and compile llama.cpp in the middle of a run.
    build: "never",
    progressLogs: false,
    // No limit of its own: each context says how many threads it takes.
    maxThreads: 0,
    logLevel: LlamaLogLevel.error,
    logger(_, message) {
      firstError ||= message.trim();
    },
  }).catch((error) => {
    throw new CotlabError(
      choice[1] === "auto" || choice[1] === false
        ? `llama.cpp does not load on this machine (${messageOf(error)}).\nBuild it with: npx node-llama-cpp source build`
        : `--gpu ${gpu} does not work on this machine. Check its driver, or use --gpu auto or --gpu off.`,
    );
  });
  return {
    llama,
    ...(await tryLibllama()),
    firstError: () => new Promise((resolve) => setTimeout(() => resolve(firstError), 50)),
  };
}
