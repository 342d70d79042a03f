import type { Command } from "commander";
import type { ExecuteFlags } from "./execute.ts";
import { print, printJson } from "./output.ts";
import { addExecuteFlags } from "./run.ts";
import { experimentOf } from "./run-flags.ts";

async function list(json: boolean): Promise<void> {
  const presets = (await import("../library/presets.ts")).presets();
  const { packageFile } = await import("../paths.ts");
  if (json) return printJson(presets);
  const entries = presets.map(({ name, description, paper }) => `${name}  (${paper})\n    ${description}`);
  await print(
    `${entries.join("\n")}\n\nRun one: cotlab reproduce NAME --model MODEL\nCopy one to change it from: ${packageFile("experiments")}`,
  );
}

export function register(program: Command): void {
  addExecuteFlags(
    program
      .command("reproduce")
      .description("run one of the papers' experiments, or your own file; lists them without one")
      .argument("[experiment]", "a preset's name or a YAML file"),
  ).action(async (spec: string | undefined, flags: ExecuteFlags) => {
    if (spec === undefined) return list(flags.json === true);
    const { readExperiment } = await import("../library/experiment-file.ts");
    const file = readExperiment(spec);
    const [{ overlay }, { execute }, { terminalProgress }] = await Promise.all([
      import("../library/overlay.ts"),
      import("./execute.ts"),
      import("./progress.ts"),
    ]);
    await execute(await overlay(file, experimentOf(flags), terminalProgress()), file.tables, flags);
  });
}
