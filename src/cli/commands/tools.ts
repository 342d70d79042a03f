import type { Command } from "commander";
import { wholeNumber } from "../flag-values.ts";
import { addEngineFlags, addSettingFlags } from "../run-flags.ts";

/** The commands that do one step of an experiment, and store nothing. */
export function addToolCommands(program: Command): void {
  addSettingFlags(
    program
      .command("prompt")
      .description("print a method's first request about one item")
      .requiredOption("--task <name>", "a task's name or path")
      .requiredOption("--method <name>", "a method's name")
      .option("--item <id>", "the item, from 0", wholeNumber(0), 0),
    ({ changes }) => changes === "prompt",
  )
    .option("--json", "print JSON")
    .action(async (flags) => (await import("../prompt.ts")).prompt(flags));

  addEngineFlags(
    program
      .command("generate")
      .description("print greedy replies to a file of conversations; nothing is stored")
      .argument("<file>", "JSON Lines with `messages`; - for stdin")
      .requiredOption("--model <spec>", "a catalog name, hf:owner/repo, path or server URL")
      .option("--chat-template <file>", "a Jinja file in place of the model's own chat template")
      .option("--offline", "download nothing, and fail if the model is not on disk"),
  ).action(async (file, flags) => (await import("../generate.ts")).generateReplies(file, flags));

  addEngineFlags(
    program
      .command("grade")
      .description("grade replies that were made elsewhere; nothing is stored")
      .argument("<file>", "JSON Lines with `item` and `reply`; - for stdin")
      .requiredOption("--task <name>", "a task's name or path")
      .option("--judge <spec>", "the model that scores `writing`; the flags below are for it"),
  ).action(async (file, flags) => (await import("../grade.ts")).grade(file, flags));

  program
    .command("validate")
    .description("check a plan against a PDDL domain and problem; exits 1 if it is invalid")
    .argument("<domain>", "the PDDL domain file")
    .argument("<problem>", "the PDDL problem file")
    .argument("<plan>", "the plan file, one action per line")
    .option("--json", "print valid, step, unmet and reason as JSON")
    .action(async (domain, problem, plan, flags) =>
      (await import("../validate.ts")).validate(domain, problem, plan, flags),
    );
}
