import { Command } from "commander";
import { cotlabVersion } from "../version.ts";
import * as attention from "./attention.ts";
import * as build from "./build.ts";
import * as datasets from "./datasets.ts";
import * as demo from "./demo.ts";
import * as doctor from "./doctor.ts";
import * as exportRows from "./export.ts";
import * as generate from "./generate.ts";
import * as grade from "./grade.ts";
import * as merge from "./merge.ts";
import * as models from "./models.ts";
import * as prompt from "./prompt.ts";
import * as report from "./report.ts";
import * as reproduce from "./reproduce.ts";
import * as rescore from "./rescore.ts";
import * as run from "./run.ts";
import * as runs from "./runs.ts";
import * as show from "./show.ts";
import * as validate from "./validate.ts";

/** In the order of `--help`. Each imports what it needs only when it runs, which keeps `--help` quick. */
const COMMANDS: readonly { register(program: Command, create: () => Command): void }[] = [
  ...[demo, run, reproduce, attention],
  ...[runs, report, exportRows, show, rescore, merge],
  ...[prompt, generate, grade, validate],
  ...[models, datasets, doctor, build],
];

export function createProgram(): Command {
  const program = new Command("cotlab")
    .description("Prompting experiments on open-weight models, on your own hardware, logged to SQLite")
    .version(cotlabVersion())
    .exitOverride();
  for (const command of COMMANDS) command.register(program, createProgram);
  return program;
}
