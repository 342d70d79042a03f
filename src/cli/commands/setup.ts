import type { Command } from "commander";
import { names, oneOf, wholeNumber } from "../flag-values.ts";
import { GPU_KINDS } from "../run-flags.ts";

/** The commands that get a machine ready. */
export function addSetupCommands(program: Command): void {
  const models = program.command("models").description("list the catalog, or download models");
  models
    .command("list")
    .description("the catalog, and the models on disk, other programs' included")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("../models.ts")).list(flags));
  models
    .command("pull")
    .description("download, verify and import models, so that later runs need no network")
    .argument("<specs...>", "catalog names, hf:owner/repo, ollama:name or paths, each with an optional :quant")
    .option("--json", "print JSON")
    .action(async (specs, flags) => (await import("../models.ts")).pull(specs, flags));

  const datasets = program.command("datasets").description("list the benchmarks' data, or download it");
  datasets
    .command("list")
    .description("the datasets, their sources, and which are on disk")
    .option("--json", "print JSON")
    .action(async (flags) => (await import("../datasets.ts")).list(flags));
  datasets
    .command("pull")
    .description("download and verify datasets, so that later runs need no network")
    .argument("[names...]", "task names, or sonnets (default: all)")
    .option("--from <dir>", "copy from a folder laid out as <owner>/<repo>/<path>")
    .option("--json", "print JSON")
    .action(async (given, flags) => (await import("../datasets.ts")).pull(given, flags));

  program
    .command("doctor")
    .description("show the backend, GPU and memory, which models fit, and whether attention capture works")
    .addOption(oneOf("--gpu <kind>", "where to compute (default: auto)", GPU_KINDS))
    .option("--json", "print JSON")
    .action(async (flags) => (await import("../doctor.ts")).doctor(flags));

  const usual = process.platform !== "darwin" ? "cuda" : process.arch === "arm64" ? "metal" : "off";
  program
    .command("build")
    .description("compile the bundled llama.cpp for this machine, with no network")
    .argument("[flags...]", "after --, passed on to CMake, such as -DCMAKE_CUDA_ARCHITECTURES=90")
    .addOption(
      oneOf("--gpu <kind>", "what to build for", ["cuda", "metal", "vulkan", "off"]).default(
        usual,
        "metal on Apple silicon, else cuda",
      ),
    )
    .option("--jobs <n>", "compilers at once (default: the cores)", wholeNumber(1))
    .option("--also <targets>", "more of llama.cpp's programs, such as llama-server", names)
    .action(async (cmakeFlags, flags) => (await import("../build.ts")).build(cmakeFlags, flags));
}
