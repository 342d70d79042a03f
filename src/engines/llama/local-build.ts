/** Compiles the llama.cpp that node-llama-cpp bundles, for a machine on which its own builds do not run. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, renameSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { CotlabError, codeOf } from "../../errors.ts";
import { type Build, bundledFile, type Device, localBuild } from "./builds.ts";

const NEEDS = {
  cuda: "the CUDA toolkit's nvcc, no newer than the CUDA version that nvidia-smi shows",
  vulkan: "the Vulkan SDK",
  metal: "Xcode's command line tools",
  cpu: "nothing else",
};

export interface BuildOptions {
  readonly device: Device;
  readonly jobs?: number;
  /** More of llama.cpp's targets, such as `llama-server`. */
  readonly targets?: readonly string[];
  readonly cmakeFlags?: readonly string[];
}

async function run(program: string, args: readonly string[], device: Device): Promise<void> {
  const needs = `The build needs git, CMake, a C++ compiler and ${NEEDS[device]}.`;
  // The tools' output is progress, so it goes to stderr.
  const [code] = await once(spawn(program, args, { stdio: ["ignore", 2, 2] }), "close").catch((error) => {
    throw codeOf(error) === "ENOENT" ? new CotlabError(`${program} is not on the PATH. ${needs}`) : error;
  });
  if (code !== 0) throw new CotlabError(`${program} failed, and its reason is above. ${needs}`);
}

/** Uses no network. An interrupted build goes on where it stopped. */
export async function buildLlama({ device, jobs, targets = [], cmakeFlags = [] }: BuildOptions): Promise<Build> {
  const build = localBuild(device);
  const { folder } = build;
  const [source, work] = [`${folder}-source`, `${folder}-work`];
  if (!existsSync(source)) {
    const cloning = `${source}.part`;
    rmSync(cloning, { recursive: true, force: true });
    const bundle = bundledFile("gitRelease.bundle");
    await run("git", ["-c", "advice.detachedHead=false", "clone", "--quiet", bundle, cloning], device);
    renameSync(cloning, source);
  }
  // CMake would keep the last build's compiler and flags. What was compiled stays, and serves if they are the same.
  for (const name of ["CMakeCache.txt", "CMakeFiles"]) rmSync(join(work, name), { recursive: true, force: true });
  const output = join(work, "bin");
  const settings = {
    CMAKE_BUILD_TYPE: "Release",
    BUILD_SHARED_LIBS: "ON",
    // The libraries find each other wherever they are, and need no symbolic links.
    CMAKE_BUILD_RPATH_USE_ORIGIN: "ON",
    CMAKE_PLATFORM_NO_VERSIONED_SONAME: "ON",
    // Visual Studio would add a folder of its own.
    CMAKE_RUNTIME_OUTPUT_DIRECTORY_RELEASE: output,
    // The engine keeps ggml's own threads between evaluations.
    GGML_OPENMP: "OFF",
    LLAMA_OPENSSL: "OFF",
    LLAMA_BUILD_TESTS: "OFF",
    LLAMA_BUILD_EXAMPLES: "OFF",
    // This would be downloaded.
    LLAMA_USE_PREBUILT_UI: "OFF",
    GGML_CUDA: device === "cuda" ? "ON" : "OFF",
    GGML_VULKAN: device === "vulkan" ? "ON" : "OFF",
    GGML_METAL: device === "metal" ? "ON" : "OFF",
  };
  const defined = Object.entries(settings).map(([name, value]) => `-D${name}=${value}`);
  await run("cmake", ["-S", source, "-B", work, ...defined, ...cmakeFlags], device);
  const parallel = String(jobs ?? availableParallelism());
  await run("cmake", ["--build", work, "--config", "Release", "-j", parallel, "--target", "llama", ...targets], device);
  // Only a finished build is put where runs look for one.
  rmSync(folder, { recursive: true, force: true });
  cpSync(output, folder, { recursive: true });
  return build;
}
