#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import { cotlabVersion } from "../version.ts";
import * as attention from "./attention.ts";
import * as datasets from "./datasets.ts";
import * as demo from "./demo.ts";
import * as doctor from "./doctor.ts";
import * as exportRows from "./export.ts";
import * as generate from "./generate.ts";
import * as grade from "./grade.ts";
import { Interrupted } from "./interrupt.ts";
import * as merge from "./merge.ts";
import * as models from "./models.ts";
import { warn } from "./output.ts";
import * as prompt from "./prompt.ts";
import * as report from "./report.ts";
import * as reproduce from "./reproduce.ts";
import * as rescore from "./rescore.ts";
import * as run from "./run.ts";
import * as show from "./show.ts";
import * as validate from "./validate.ts";

/** In the order of `--help`. Each imports what it needs only when it runs, which keeps `--help` quick. */
const COMMANDS = [
  ...[demo, run, reproduce, attention],
  ...[report, exportRows, show, rescore, merge],
  ...[prompt, generate, grade, validate],
  ...[models, datasets, doctor],
];

async function exitCodeOf(error: unknown): Promise<number | undefined> {
  // Commander has printed its own message, and an interrupt has set its own code.
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  if (error instanceof Interrupted) return undefined;
  const { codeOf, messageOf, UsageError } = await import("../errors.ts");
  const advice = codeOf(error) === "ENOSPC" ? "\nThe disk is full. Free some space and run the command again." : "";
  warn(process.env.COTLAB_DEBUG && error instanceof Error ? `${error.stack}` : `error: ${messageOf(error)}${advice}`);
  return error instanceof UsageError ? 2 : 1;
}

// A reader such as `head` that has seen enough is no failure.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") warn(`error: Cannot write the output: ${error.message}`);
  process.exit(error.code === "EPIPE" ? 0 : 1);
});

const program = new Command("cotlab")
  .description("Prompting experiments on open-weight models, on your own hardware, logged to SQLite")
  .version(cotlabVersion())
  .exitOverride();
for (const command of COMMANDS) command.register(program);

try {
  await program.parseAsync();
} catch (error) {
  const code = await exitCodeOf(error);
  process.exitCode ||= code;
}
