import { type Command, Option } from "commander";
import { TRACES, type Trace } from "../core/attention.ts";
import { engineOptionsOf, thinkingOf } from "./engine-flags.ts";
import { names } from "./flag-values.ts";
import { interruptSignal } from "./interrupt.ts";
import { printJsonLine } from "./output.ts";
import type { RunFlags } from "./run-flags.ts";
import { addRunFlags, experimentOf } from "./run-flags.ts";

interface AttentionFlags extends RunFlags {
  readonly file?: string;
  readonly trace: Trace;
  readonly mask?: string[];
}

/** The flags that mean something only for a benchmark. */
const NOT_WITH_FILE = [
  ...["task", "method", "trace", "limit", "seed", "items", "shard", "judge"],
  ...["shots", "replyFormat", "prompts", "set", "maxTokens", "db"],
];

async function measureFile(file: string, flags: AttentionFlags): Promise<void> {
  const [
    { describeAttention, readConversations },
    errors,
    { resolveModel },
    models,
    { checkAttends },
    { terminalProgress },
  ] = await Promise.all([
    import("./attention-file.ts"),
    import("../errors.ts"),
    import("../engines/resolve.ts"),
    import("../runner/model.ts"),
    import("../runner/attention/check.ts"),
    import("./progress.ts"),
  ]);
  const [spec, ...others] = flags.model ?? [];
  if (spec === undefined || others.length > 0) throw new errors.UsageError("Give --file exactly one --model.");
  const [mask, ...moreMasks] = flags.mask ?? [];
  if (moreMasks.length > 0) throw new errors.UsageError("With --file, give --mask one label at a time.");
  const conversations = await readConversations(file, mask);
  const signal = interruptSignal("The lines printed so far are whole; give the rest of the file to go on.");
  const progress = terminalProgress();
  const model = await resolveModel(spec, { progress });
  checkAttends(
    model,
    conversations.some(({ request }) => request.probes),
  );
  models.checkModel(model, thinkingOf(flags), flags.context, progress);
  const { thinks } = models.configure(model, thinkingOf(flags), flags.context);

  const engine = await model.open(engineOptionsOf(flags), progress);
  const bar = progress.bar(`${model.label} attention`, conversations.length, "items");
  const unmasked: number[] = [];
  try {
    for (const [done, { line, request }] of conversations.entries()) {
      bar.update(done);
      const summary = await engine.attend({ ...request, thinking: thinks }).catch((error: unknown) => {
        signal.throwIfAborted();
        throw error instanceof errors.CallError
          ? new errors.CallError(`${file}, line ${line}: ${error.message}`)
          : error;
      });
      signal.throwIfAborted();
      const described = describeAttention(summary, request.queries);
      if (described.masked_tokens === 0) unmasked.push(line);
      await printJsonLine(described);
    }
    bar.update(conversations.length);
  } finally {
    bar.stop();
    await engine.close();
  }
  if (unmasked.length > 0) {
    progress.note(
      `There was nothing to hide before the scored tokens in ${unmasked.length} of ${conversations.length} ` +
        `conversations, the first on line ${unmasked[0]}. To hide a part of the reply, add "queries": "answer".`,
    );
  }
}

export function register(program: Command): void {
  addRunFlags(program.command("attention").description("measure where the model looks while it replies"))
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
    .option("--mask <labels>", "also hide each of these spans from the scored tokens, such as demonstrations", names)
    .action(async (flags: AttentionFlags) => {
      if (flags.file !== undefined) return measureFile(flags.file, flags);
      const { execute } = await import("./execute.ts");
      await execute({ ...experimentOf(flags), attention: flags.trace }, ["attention"], flags);
    });
}
