import { type Command, Option } from "commander";
import type { ExecuteFlags } from "./execute.ts";
import { addRunFlags, experimentOf } from "./run-flags.ts";

/** `run`'s flags, which `reproduce` and `demo` take too. */
export function addExecuteFlags(command: Command): Command {
  return addRunFlags(command)
    .option("--attention", "also measure attention over the replies")
    .option("--dry-run", "count calls, tokens, overflows and memory, without loading weights")
    .addOption(
      new Option("--pull", "only download its models and data, for a later --offline").conflicts(["dryRun", "offline"]),
    );
}

export function register(program: Command): void {
  addExecuteFlags(program.command("run").description("run every task with every method, and print the table")).action(
    async (flags: ExecuteFlags) => {
      const { execute } = await import("./execute.ts");
      await execute(experimentOf(flags), ["accuracy"], flags);
    },
  );
}
