/** Finds a build of llama.cpp that works here, by trying each on a tiny model before any real weights load. */
import { execFile } from "node:child_process";
import { statSync } from "node:fs";
import { release } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { tryReadJson } from "../../download/disk.ts";
import { saveFact } from "../../download/file-facts.ts";
import { CotlabError, codeOf, unknownName } from "../../errors.ts";
import { fingerprint } from "../../hash.ts";
import { cotlabHome } from "../../paths.ts";
import { type Build, listBuilds } from "./builds.ts";

export const GPU_CHOICES = ["auto", "off", "cuda", "metal", "vulkan"];

/** How a worker starts its message when a build finds nothing to run on. */
export const NO_DEVICE = "It finds no GPU";

const DRIVER_QUERY_MS = 20_000;

/** Why a build does not work; null if it does. */
const Verdict = z.object({ reason: z.string().nullable() });

/** Failures that may pass by themselves, and so are not remembered. */
const TRANSIENT_ERRORS = /out of memory|no memory|alloc|busy|unavailable|SIGKILL/i;

export interface Failure {
  readonly build: string;
  readonly reason: string;
  readonly fix: string;
}

export interface Choice {
  readonly build: Build;
  /** Of better builds, for a GPU that is there. */
  readonly failures: readonly Failure[];
}

/** The cards and the driver's version, or the driver's complaint. Null where NVIDIA's driver is not installed. */
function nvidiaDriver(): Promise<string | null> {
  const query = ["--query-gpu=name,driver_version", "--format=csv,noheader"];
  return new Promise((resolve) => {
    execFile("nvidia-smi", query, { timeout: DRIVER_QUERY_MS }, (error, stdout) => {
      // Some containers are given the device without the tool.
      if (codeOf(error) === "ENOENT") resolve(changedAt("/dev/nvidiactl") === null ? null : "");
      else resolve(stdout);
    });
  });
}

const changedAt = (path: string) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? null;

/** Where the verdict on a build is kept. Another driver, card, build or set of system libraries gives another place. */
function verdictFile(build: Build, driver: string | null): string {
  const settings = Object.entries(process.env).filter(([name]) =>
    /^(CUDA_|VK_|GGML_|LD_LIBRARY_PATH$|COTLAB_(TUNING|LLAMA_BINDING)$)/.test(name),
  );
  const files = [build.plugin ?? build.folder, "/etc/ld.so.cache", "/dev/dri"].map(changedAt);
  const key = fingerprint([build, driver, release(), settings.sort(), files]);
  return join(cotlabHome(), "llama.cpp", "trials", `${key}.json`);
}

function fixFor({ device, local }: Build, reason: string): string {
  const build = `\`cotlab build --gpu ${device === "cpu" ? "off" : device}\``;
  if (TRANSIENT_ERRORS.test(reason)) return "See whether another program holds the GPU or its memory.";
  if (/lib(cudart|cublas)/.test(reason))
    return `Put that library of the CUDA toolkit on LD_LIBRARY_PATH, or run ${build}.`;
  if (/libcuda\.so|libvulkan|no CUDA-capable/.test(reason))
    return "Check the GPU's driver, and that this job may use the GPU.";
  if (local) return `Run ${build} again with a toolkit that suits the driver, or delete that build.`;
  return `Run ${build}, which compiles llama.cpp for this machine with no network, or update the GPU's driver.`;
}

export const describeFailure = ({ build, reason, fix }: Failure): string =>
  `The ${build} build of llama.cpp does not work here: ${reason}\n  ${fix}`;

/** The build for work that needs no GPU, which is not tried first. */
export function cpuBuild(): Build {
  const build = listBuilds().find(({ device }) => device === "cpu");
  if (build !== undefined) return build;
  throw new CotlabError(
    `node-llama-cpp has installed no llama.cpp for ${process.platform}-${process.arch}.\n` +
      "Run `cotlab build`, which compiles it with no network.",
  );
}

/**
 * The first build for `gpu` that passes `trial`, which gives the reason for a failure. Only `auto` goes on to another
 * kind of device. Verdicts are remembered, unless `afresh`; a device that was asked for by name gets another try.
 */
export async function chooseBuild(
  gpu: string,
  trial: (build: Build) => Promise<string | null>,
  afresh = false,
): Promise<Choice> {
  if (!GPU_CHOICES.includes(gpu)) throw unknownName("--gpu", gpu, GPU_CHOICES);
  if (gpu === "off") return { build: cpuBuild(), failures: [] };
  const driver = await nvidiaDriver();
  const wanted = ({ device, local }: Build) =>
    gpu === "auto" ? device !== "cpu" && (device !== "cuda" || driver !== null || local) : device === gpu;

  async function verdictOn(build: Build): Promise<string | null> {
    const file = verdictFile(build, driver);
    const known = afresh ? undefined : tryReadJson(file, Verdict);
    if (known !== undefined) return known.reason;
    const reason = await trial(build);
    if (!TRANSIENT_ERRORS.test(reason ?? "")) saveFact(file, { reason });
    return reason;
  }

  const failed = new Map<Build, string>();
  const failures = (worthTelling: (build: Build) => boolean): Failure[] =>
    [...failed]
      .filter(([build, reason]) => !reason.startsWith(NO_DEVICE) || worthTelling(build))
      .map(([build, reason]) => ({ build: build.name, reason, fix: fixFor(build, reason) }));
  // It is no news that a machine has no GPU for Vulkan, or that one of two CUDA libraries lacks its toolkit.
  const chosen = (build: Build) => ({
    build,
    failures: failures(({ device, local }) => local || (device === "cuda" && build.device !== "cuda")),
  });
  const builds = listBuilds().filter(wanted);
  if (driver !== null && (gpu === "auto" || gpu === "cuda") && !builds.some(({ device }) => device === "cuda")) {
    const lacking = { name: "prebuilt CUDA", device: "cuda", local: false, folder: "" } as const;
    failed.set(lacking, `None is installed for ${process.platform}-${process.arch}.`);
  }
  for (const build of builds) {
    const reason = await verdictOn(build);
    if (reason === null) return chosen(build);
    failed.set(build, reason);
  }
  if (gpu === "auto") return chosen(cpuBuild());
  if (!afresh) return chooseBuild(gpu, trial, true);
  const all = failures(() => true);
  const reasons = all.map(describeFailure).join("\n") || `It has no ${gpu} build of llama.cpp.`;
  throw new CotlabError(`--gpu ${gpu} does not work on this machine.\n${reasons}\nOr use --gpu auto or --gpu off.`);
}
