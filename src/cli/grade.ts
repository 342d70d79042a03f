import type { Command } from "commander";
import { addEngineFlags, type EngineFlags, engineOptionsOf, thinkingOf } from "./engine-flags.ts";
import { printJsonLine } from "./output.ts";

interface Flags extends EngineFlags {
  readonly task: string;
  readonly judge?: string;
}

async function action(file: string, flags: Flags): Promise<void> {
  const [{ gradeFile }, { findTask }, { terminalProgress }] = await Promise.all([
    import("../runner/grade-replies.ts"),
    import("../library/registry.ts"),
    import("./progress.ts"),
  ]);
  const { task, judge, maxTokens } = flags;
  const options = { ...engineOptionsOf(flags), judge, maxTokens, thinking: thinkingOf(flags) };
  for await (const graded of gradeFile(file, await findTask(task), options, terminalProgress()))
    await printJsonLine(graded);
}

export function register(program: Command): void {
  addEngineFlags(
    program
      .command("grade")
      .description("grade replies that were made elsewhere; nothing is stored")
      .argument("<file>", "JSON Lines with `item` and `reply`; - for stdin")
      .requiredOption("--task <name>", "a task's name or path")
      .option("--judge <spec>", "the model that scores `writing`; the flags below are for it"),
  ).action(action);
}
