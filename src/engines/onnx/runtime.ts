import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { EngineOptions } from "../../core/engine.ts";
import { CotlabError, messageOf, UsageError } from "../../errors.ts";
import type { Progress } from "../../progress.ts";
import { defaultThreads } from "../machine.ts";
import type { Layout } from "./layout.ts";
import type { Ort } from "./ort.ts";
import { Sequence } from "./sequence.ts";

const PACKAGE = "onnxruntime-node";
const PROVIDERS = ["cuda", "dml", "coreml"];
/** Failures reach us as exceptions; below this level the library also prints them, in colour. */
const LOG_FATAL_ONLY = 4;

const require = createRequire(import.meta.url);
const oneLine = (error: unknown): string => messageOf(error).replace(/\s+/g, " ").slice(0, 400);

function loadOrt(): Ort {
  try {
    return require(PACKAGE);
  } catch (error) {
    throw new CotlabError(
      `ONNX models need the optional package ${PACKAGE}, which does not load: ${messageOf(error).split("\n")[0]}\n` +
        `Install it beside cotlab with \`npm install --ignore-scripts ${PACKAGE}\`, or use a GGUF of the model.`,
    );
  }
}

/** DirectML and CoreML come inside the package. CUDA is a separate download. */
function presentProviders(): string[] {
  if (process.platform === "win32") return ["dml"];
  if (process.platform === "darwin") return ["coreml"];
  const libraries = join(dirname(require.resolve(PACKAGE)), "..", "bin", "napi-v6", process.platform, process.arch);
  return existsSync(join(libraries, "libonnxruntime_providers_cuda.so")) ? ["cuda"] : [];
}

export type Runtime = Awaited<ReturnType<typeof openRuntime>>;

/** Loads the graph on the first device that can really run it: some accept a graph and fail on its first input. */
export async function openRuntime(path: string, layout: Layout, options: EngineOptions, progress: Progress) {
  const { gpu = "auto", threads = defaultThreads() } = options;
  if (!["auto", "off", ...PROVIDERS].includes(gpu)) {
    throw new UsageError(`ONNX models cannot use --gpu ${gpu}. Choose from: auto, off, ${PROVIDERS.join(", ")}.`);
  }
  const { InferenceSession, Tensor, env } = loadOrt();

  async function openOn(device: string) {
    const session = await InferenceSession.create(path, {
      executionProviders: [device],
      intraOpNumThreads: threads,
      logSeverityLevel: LOG_FATAL_ONLY,
      // Every step has new shapes, so a memory pattern never applies twice. DirectML refuses it as well.
      enableMemPattern: false,
    });
    const sequence = new Sequence(session, Tensor, layout);
    try {
      for await (const _ of sequence.evaluate([0, 0], 0, 1));
      for await (const _ of sequence.evaluate([0, 0, 0], 2, 2));
    } catch (error) {
      await session.release();
      throw error;
    }
    return { sequence, facts: { onnxruntime: env.versions.node ?? "unknown", device, threads } };
  }

  for (const device of gpu === "auto" ? presentProviders() : gpu === "off" ? [] : [gpu]) {
    try {
      return await openOn(device);
    } catch (error) {
      const reason = `ONNX Runtime cannot run ${path} on ${device}: ${oneLine(error)}`;
      if (gpu !== "auto") throw new CotlabError(`${reason}\nSee "ONNX" in docs/models.md, or use --gpu off.`);
      progress.note(`${reason} Using the CPU.`);
    }
  }
  return openOn("cpu").catch((error: unknown) => {
    throw new CotlabError(
      `ONNX Runtime cannot run ${path}: ${oneLine(error)}\nDownload it again, or use an export for the CPU.`,
    );
  });
}
