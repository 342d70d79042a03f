import type { Command } from "commander";
import { wholeNumber } from "./flag-values.ts";
import { print, printJson } from "./output.ts";
import type { PromptFlags } from "./run-flags.ts";
import { addPromptFlags } from "./run-flags.ts";

interface Flags extends PromptFlags {
  readonly task: string;
  readonly method: string;
  readonly item: number;
  readonly json?: boolean;
}

async function action({
  task,
  method,
  item: id,
  json,
  shots,
  replyFormat,
  prompts,
  set,
  instruction,
}: Flags): Promise<void> {
  const [
    { UsageError },
    { expand },
    { REGISTRY },
    { firstRequests },
    { expectedOf },
    { openData },
    { terminalProgress },
  ] = await Promise.all([
    import("../errors.ts"),
    import("../runner/expand.ts"),
    import("../library/registry.ts"),
    import("../runner/first-requests.ts"),
    import("../runner/grade.ts"),
    import("../download/datasets.ts"),
    import("./progress.ts"),
  ]);
  if (shots !== undefined && shots.length > 1) throw new UsageError("A prompt has one number of shots. Give one.");
  const design = { tasks: [task], methods: [method], items: [id], shots, replyFormat, prompts, set, instruction };
  const [spec] = await expand(design, REGISTRY, openData(terminalProgress()));
  const item = spec?.items.all[0];
  const [request] = spec && item ? await firstRequests(spec, item) : [];
  if (!(spec && item && request)) throw new UsageError(`${method} asks nothing about item ${id} of ${task}.`);

  const messages = request.messages.map(({ role, content }) => ({ role, content }));
  const plan = request.plan?.filter(({ kind }) => kind === "forced" || kind === "generate") ?? [{ kind: "generate" }];
  const expected = expectedOf(spec, item);
  if (json) return printJson({ messages, expected, plan });
  const forced = plan.map((segment) => (segment.kind === "forced" ? segment.text : "…")).join("");
  const blocks = [
    ...messages,
    ...(forced === "…" ? [] : [{ role: "reply, of which the model writes each …", content: forced }]),
    { role: "expected", content: expected },
  ];
  await print(blocks.map(({ role, content }) => `── ${role} ──\n${content}`).join("\n\n"));
}

export function register(program: Command): void {
  addPromptFlags(
    program
      .command("prompt")
      .description("print a method's first request about one item")
      .requiredOption("--task <name>", "a task's name or path")
      .requiredOption("--method <name>", "a method's name")
      .option("--item <id>", "the item, from 0", wholeNumber(0), 0),
  )
    .option("--json", "print JSON")
    .action(action);
}
