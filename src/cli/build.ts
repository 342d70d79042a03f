import { type Command, Option } from "commander";
import { CotlabError } from "../errors.ts";
import { names, wholeNumber } from "./flag-values.ts";
import { print } from "./output.ts";

interface Flags {
  readonly gpu: "cuda" | "metal" | "vulkan" | "off";
  readonly jobs?: number;
  readonly also?: string[];
}

async function action(cmakeFlags: string[], { gpu, jobs, also }: Flags): Promise<void> {
  const { buildLlama } = await import("../engines/llama/local-build.ts");
  const { selfTest } = await import("../engines/llama/self-test.ts");
  const build = await buildLlama({ device: gpu === "off" ? "cpu" : gpu, jobs, targets: also, cmakeFlags });
  const reason = await selfTest(build);
  if (reason !== null) {
    throw new CotlabError(
      `The build in ${build.folder} does not work here: ${reason}\nIf it is for another machine, run \`cotlab doctor\` there.`,
    );
  }
  await print(`The build in ${build.folder} works, and runs will use it. Delete that folder to stop them.`);
}

export function register(program: Command): void {
  const usual = process.platform !== "darwin" ? "cuda" : process.arch === "arm64" ? "metal" : "off";
  program
    .command("build")
    .description("compile the bundled llama.cpp for this machine, with no network")
    .argument("[flags...]", "after --, passed on to CMake, such as -DCMAKE_CUDA_ARCHITECTURES=90")
    .addOption(
      new Option("--gpu <kind>", "what to build for")
        .choices(["cuda", "metal", "vulkan", "off"])
        .default(usual, "metal on Apple silicon, else cuda"),
    )
    .option("--jobs <n>", "compilers at once (default: the cores)", wholeNumber(1))
    .option("--also <targets>", "more of llama.cpp's programs, such as llama-server", names)
    .action(action);
}
