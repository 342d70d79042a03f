import type { Command } from "commander";
import { addFilter, type FilterFlags, filterOf } from "./options.ts";
import { print, printJson, warn } from "./output.ts";
import { oneFolder } from "./run-flags.ts";

interface Flags extends FilterFlags {
  readonly prompts?: string;
  readonly json?: boolean;
}

async function action(flags: Flags): Promise<void> {
  const [{ rescore }, { terminalProgress }] = await Promise.all([import("../library/run.ts"), import("./progress.ts")]);
  const { db, prompts } = flags;
  const summary = await rescore({ db, prompts, filter: filterOf(flags), progress: terminalProgress() });
  await (flags.json
    ? printJson(summary)
    : print(`${summary.graded} replies graded again; ${summary.changed} changed.`));
  for (const { cell, attempts, reason } of summary.skipped)
    warn(`error: Left ${attempts} of ${cell} as they were: ${reason}`);
  if (summary.skipped.length > 0) process.exitCode = 1;
}

export function register(program: Command): void {
  addFilter(program.command("rescore").description("grade the stored replies again, with no model"))
    .option("--prompts <dir>", "the run's own templates, if they changed a judge's", oneFolder)
    .option("--json", "print JSON")
    .action(action);
}
