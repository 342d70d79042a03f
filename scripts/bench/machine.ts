import { chooseBuild, describeFailure } from "../../src/engines/llama/choose-build.ts";
import { selfTest } from "../../src/engines/llama/self-test.ts";
import type { Machine } from "./types.ts";
import { ggufOf } from "./weights.ts";

export async function openMachine(
  { model, threads, gpu }: { readonly model: string; readonly threads: number; readonly gpu: string },
  folder: string,
): Promise<Machine> {
  const { build, failures } = await chooseBuild(gpu, selfTest);
  for (const failure of failures) console.log(`warning: ${describeFailure(failure)}`);
  // Where `auto` finds no GPU, the peers must get a CPU's settings.
  return {
    weights: await ggufOf(model),
    threads,
    gpu: build.device === "cpu" ? "off" : gpu,
    build: build.folder,
    folder,
  };
}
