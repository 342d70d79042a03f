import { type Command, InvalidArgumentError, Option } from "commander";
import type { ReplyFormat } from "../core/method.ts";
import type { Experiment } from "../runner/experiment.ts";
import type { Filter } from "../store/rows.ts";
import { addEngineFlags, type EngineFlags, thinkingOf } from "./engine-flags.ts";
import { names, numbers, repeated, wholeNumber } from "./flag-values.ts";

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

export interface DbFlags {
  readonly db: string;
}

export function addDb(command: Command): Command {
  return command.option("--db <file>", "the results database", "results.db");
}

export interface FilterFlags extends DbFlags {
  readonly model?: string[];
  readonly task?: string[];
  readonly method?: string[];
}

/** `--db`, and the flags that choose among stored results. */
export function addFilter(command: Command): Command {
  return addDb(command)
    .option("--model <names>", "only these models", names)
    .option("--task <names>", "only these tasks", names)
    .option("--method <names>", "only these methods", names);
}

export function filterOf({ model, task, method }: FilterFlags): Filter {
  return { models: model, tasks: task, methods: method };
}

export interface PromptFlags {
  readonly shots?: number[];
  readonly replyFormat?: ReplyFormat;
  readonly prompts?: string;
  readonly set?: Record<string, number>;
}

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
    .option("--prompts <dir>", "templates that replace the shipped ones, one by one")
    .option("--set <name=value>", "a method's setting; may repeat", setting);
}

export interface RunFlags extends DbFlags, EngineFlags, PromptFlags {
  readonly model?: string[];
  readonly task?: string[];
  readonly method?: string[];
  readonly limit?: number;
  readonly seed?: number;
  readonly items?: number[];
  readonly shard?: Experiment["shard"];
  readonly judge?: string;
  readonly extractAnswer?: "on" | "off";
  readonly json?: boolean;
}

/** The flags of every command that runs an experiment. */
export function addRunFlags(command: Command): Command {
  command
    .option("--model <spec>", "a catalog name, hf:owner/repo, path or server URL; may repeat", repeated)
    .option("--task <names>", "task names or paths, with commas between", names)
    .option("--method <names>", "method names, with commas between", names)
    .option("--limit <n>", "a seeded random sample of each task", wholeNumber(1))
    .option("--seed <n>", "which sample (default: 0)", wholeNumber(0))
    .option("--items <ids>", "these items only, such as 3,17 or 0-9", numbers)
    .option("--shard <i/n>", "the i-th of n parts of the items, from 1", shard)
    .option("--judge <spec>", "the model that judges (default: the one under test)")
    .addOption(
      new Option(
        "--extract-answer <state>",
        "continue a reply that has no readable answer with a lead-in (default: on for question tasks)",
      ).choices(["on", "off"]),
    );
  return addDb(addEngineFlags(addPromptFlags(command))).option("--json", "print JSON");
}

/** The experiment that the flags describe. What they leave out is absent, so that it can be laid over a preset. */
export function experimentOf(flags: RunFlags): Experiment {
  const { limit, seed, items, shard, judge, shots, replyFormat, prompts, set, maxTokens } = flags;
  const fields = { limit, seed, items, shard, judge, shots, replyFormat, prompts, set, maxTokens };
  const all: Experiment = {
    ...fields,
    models: [],
    tasks: flags.task,
    methods: flags.method,
    thinking: thinkingOf(flags),
    extractAnswer: flags.extractAnswer && flags.extractAnswer === "on",
  };
  return {
    ...Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined)),
    models: flags.model ?? [],
  };
}
