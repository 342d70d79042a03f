import { type Command, Option } from "commander";
import { TRACES, type Trace } from "../core/attention.ts";
import { names, wholeNumber } from "./flag-values.ts";
import { addRunFlags, type RunFlags } from "./run-flags.ts";

export interface AttentionFlags extends RunFlags {
  readonly file?: string;
  readonly trace: Trace;
  readonly mask?: string[];
  readonly edit?: string[];
  readonly view?: string;
  readonly viewFrom?: number;
}

/** The flags that mean something only for a benchmark. */
const NOT_WITH_FILE = [
  ...["task", "method", "trace", "edit", "limit", "seed", "items", "shard", "judge", "baseline", "db"],
  ...["shots", "replyFormat", "prompts", "set", "instruction", "wordings", "exampleSeeds", "extractAnswer"],
  ...["maxTokens", "temperature", "repeats", "thinkingBudget", "effort", "stopLoops"],
];

export function register(program: Command): void {
  addRunFlags(program.command("attention").description("measure where the model looks, and what its answer rests on"))
    .addOption(
      new Option("--trace <kind>", "the model's own replies, or a solver's to the same prompts")
        .choices(TRACES)
        .default("own"),
    )
    .addOption(
      new Option(
        "--file <file>",
        "your own conversations: JSON Lines with `messages` and `reply`; - for stdin",
      ).conflicts(NOT_WITH_FILE),
    )
    .option("--mask <labels>", "also hide each of these spans from the answer, such as demonstrations,rationale", names)
    .option("--edit <names>", "also score the answer after each of these edits, such as rationale:50", names)
    .option("--view <file>", "write a page that shows one reply's attention by token, layer and head")
    .option("--view-from <token>", "the first reply token on that page, where not all fit", wholeNumber(0))
    .action(async (flags: AttentionFlags) => (await import("./attention-run.ts")).measure(flags));
}
