/** The flags that describe an experiment. They only turn text into values: the runner checks those. */
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Experiment } from "../runner/experiment.ts";
import { addEngineFlags, type EngineFlags, thinkingOf } from "./engine-flags.ts";
import { names, numbers, repeated, wholeNumber } from "./flag-values.ts";
import { addDb, type DbFlags } from "./options.ts";

function shard(text: string): Experiment["shard"] {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text.trim())?.slice(1).map(Number) ?? [];
  if (index < 1 || index > count) throw new InvalidArgumentError("Give i/n with i from 1 to n, such as 2/8.");
  return { index, count };
}

function setting(text: string, before: Readonly<Record<string, number>> = {}): Record<string, number> {
  const [, name, value] = /^([^=\s]+)=(-?(?:\d+(?:\.\d*)?|\.\d+))$/.exec(text.trim()) ?? [];
  if (name === undefined) throw new InvalidArgumentError("Give name=number, such as samples=5.");
  return { ...before, [name]: Number(value) };
}

function decimal(text: string): number {
  if (/^(?:\d+\.?\d*|\.\d+)$/.test(text.trim())) return Number(text);
  throw new InvalidArgumentError("Give a number, such as 0.7.");
}

export function oneFolder(text: string, before: string | undefined): string {
  if (before === undefined || before === text) return text;
  throw new InvalidArgumentError("Give one folder. To compare two, make each an arm of an experiment file.");
}

export type PromptFlags = Pick<Experiment, "shots" | "replyFormat" | "prompts" | "set" | "instruction">;

/** The flags that change what a prompt says. */
export function addPromptFlags(command: Command): Command {
  return command
    .option("--shots <numbers>", "demonstrations, such as 3,9, where the task lets you choose", numbers)
    .addOption(
      new Option("--reply-format <format>", "scaffold writes the JSON keys for the model (default: free)").choices([
        "free",
        "scaffold",
      ]),
    )
    .option("--instruction <text>", "replaces the sentence in which a method says how to go about the question")
    .option("--prompts <dir>", "templates that replace the shipped ones, one by one", oneFolder)
    .option("--set <name=value>", "a method's setting; may repeat", setting);
}

/** The flags that are an experiment's fields as they stand. */
const FIELDS = [
  ...["shots", "replyFormat", "prompts", "set", "instruction", "limit", "seed", "items", "shard", "judge", "baseline"],
  ...["maxTokens", "temperature", "repeats", "wordings", "exampleSeeds", "thinkingBudget", "effort", "stopLoops"],
  "chatTemplate",
] as const;

export interface RunFlags extends DbFlags, EngineFlags, Pick<Experiment, (typeof FIELDS)[number]> {
  readonly model?: string[];
  readonly task?: string[];
  readonly method?: string[];
  readonly extractAnswer?: "on" | "off";
  readonly offline?: boolean;
  readonly json?: boolean;
  /** Set by `runs resume`. */
  readonly continues?: string;
}

/** The flags of every command that runs an experiment. */
export function addRunFlags(command: Command): Command {
  command
    .option("--model <spec>", "a catalog name, hf:owner/repo, ollama:name, path or server URL; may repeat", repeated)
    .option("--task <names>", "task names or paths, with commas between", names)
    .option("--method <names>", "method names or paths of modules, with commas between", names)
    .option("--baseline <name>", "the arm or method that the others are compared with")
    .option("--limit <n>", "a seeded random sample of each task", wholeNumber(1))
    .option("--seed <n>", "which sample of items (default: 0); for other draws, see --repeats", wholeNumber(0))
    .option("--items <ids>", "these items only, such as 3,17 or 0-9", numbers)
    .option("--shard <i/n>", "the i-th of n parts of the items, from 1", shard)
    .option("--judge <spec>", "the model that judges (default: the one under test)");
  addPromptFlags(command)
    .option("--temperature <t>", "sample at this temperature (default: 0, or the method's own)", decimal)
    .option("--repeats <n>", "draws of each item, pooled in one row", wholeNumber(1))
    .option("--wordings <n>", "wordings of the prompt, up to 4, pooled in one row", wholeNumber(1))
    .option("--example-seeds <n>", "sets of worked examples, pooled in one row", wholeNumber(1))
    .option("--thinking-budget <numbers>", "close the thinking after this many tokens; a list is a sweep", numbers)
    .option("--effort <names>", "how hard to think, such as low; a list is a sweep", names)
    .option("--stop-loops", "end a greedy reply once it is stuck in a loop")
    .addOption(
      new Option(
        "--extract-answer <state>",
        "continue a reply that has no readable answer with a lead-in (default: on for question tasks)",
      ).choices(["on", "off"]),
    )
    .option("--chat-template <file>", "a Jinja file in place of the model's own chat template")
    .option("--offline", "download nothing, and fail if something is not on disk");
  return addDb(addEngineFlags(command))
    .option("--json", "print JSON")
    .addOption(new Option("--continues <id>").hideHelp());
}

/** The experiment that the flags describe. What they leave out is absent, so that it can be laid over a preset. */
export function experimentOf(flags: RunFlags): Experiment {
  const fields = [
    ...FIELDS.map((field) => [field, flags[field]]),
    ["tasks", flags.task],
    ["methods", flags.method],
    ["thinking", thinkingOf(flags)],
    ["extractAnswer", flags.extractAnswer && flags.extractAnswer === "on"],
  ];
  return { ...Object.fromEntries(fields.filter(([, value]) => value !== undefined)), models: flags.model ?? [] };
}
