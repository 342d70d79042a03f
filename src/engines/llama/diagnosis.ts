import { totalmem } from "node:os";
import { catalog } from "../../models/catalog.ts";
import { cotlabHome } from "../../paths.ts";
import { SILENT } from "../../progress.ts";
import { cotlabVersion } from "../../version.ts";
import { defaultThreads, GIB, memoryAllowance } from "../machine.ts";
import { llamaCppRelease } from "./builds.ts";
import { chooseBuild } from "./choose-build.ts";
import { EngineProcess } from "./engine-process.ts";
import { selfTest } from "./self-test.ts";

/** Room beside the weights for one long sequence: Llama 3.1 8B's cache takes an eighth of its weights at 8,192 tokens. */
const HEADROOM = { share: 0.125, bytes: 0.25 * GIB };

/** Bytes that a model and its caches may take. `shared` is how much of the GPU's is also main memory. */
type Room = Readonly<Record<"main" | "gpu" | "shared", number>>;

/** Where a model of this size would run; null if it does not fit. */
export function placeFor(bytes: number, { main, gpu, shared }: Room): "gpu" | "gpu+cpu" | "cpu" | null {
  const needed = bytes * (1 + HEADROOM.share) + HEADROOM.bytes;
  if (needed <= gpu) return "gpu";
  if (needed > main + gpu - shared) return null;
  return gpu > 0 ? "gpu+cpu" : "cpu";
}

export type Check = { readonly works: true } | { readonly works: false; readonly reason: string };

const checkOf = (reason: string | null): Check => (reason === null ? { works: true } : { works: false, reason });

/** What `cotlab doctor` finds, with the names that its JSON has. All of it is about the build that a run would use. */
export async function diagnose(gpu = "auto") {
  const { build, failures } = await chooseBuild(gpu, selfTest, true);
  const first = () => ({ name: "hardware", input: { build } }) as const;
  const child = new EngineProcess<"hardware">({ progress: SILENT, first });
  const hardware = await child.ready.finally(() => child.close());
  const room = { main: memoryAllowance(), gpu: hardware.free, shared: hardware.shared ? hardware.free : 0 };
  const generation = checkOf(build.device === "cpu" ? await selfTest(build) : null);
  const attention = checkOf(await selfTest(build, "attention"));
  return {
    cotlab: cotlabVersion(),
    node: process.versions.node,
    platform: `${process.platform}-${process.arch}`,
    home: cotlabHome(),
    backend: {
      engine: "llama.cpp",
      version: llamaCppRelease(),
      device: build.device,
      build: build.name,
      binding: hardware.withoutLibllama === "" ? "libllama" : "node-llama-cpp",
      binding_reason: hardware.withoutLibllama || null,
      threads: defaultThreads(),
      cpu_features: hardware.cpuFeatures,
    },
    gpus: hardware.names,
    failed_builds: failures,
    memory: { total_bytes: totalmem(), free_bytes: room.main, gpu_free_bytes: room.gpu },
    generation,
    attention,
    models: catalog().map(({ name, quant, bytes }) => {
      const place = placeFor(bytes, room);
      return { name, quant, bytes, fits: place !== null, runs_on: place };
    }),
  };
}

export type Diagnosis = Awaited<ReturnType<typeof diagnose>>;
