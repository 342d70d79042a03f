import { type Command, Option } from "commander";
import { OUTCOMES, type Outcome } from "../core/task.ts";
import type { ResultRow } from "../store/results.ts";
import { wholeNumber } from "./flag-values.ts";
import { addFilter, type FilterFlags, filterOf } from "./options.ts";
import { print, printJson, warn } from "./output.ts";

interface Flags extends FilterFlags {
  readonly item?: number;
  readonly outcome?: Outcome;
  readonly limit?: number;
  readonly calls?: boolean;
  readonly json?: boolean;
}

/** More than anyone reads in a terminal at once. */
const LISTED = 50;

async function listOutcome(flags: Flags, outcome: Outcome): Promise<void> {
  const [{ withStore }, { conditionsWithResults, resultRows }, { describeReply }] = await Promise.all([
    import("../store/store.ts"),
    import("../store/results.ts"),
    import("./item-text.ts"),
  ]);
  const limit = flags.limit ?? (flags.json ? Number.POSITIVE_INFINITY : LISTED);
  const listed: ResultRow[] = [];
  let total = 0;
  await withStore(flags.db, { readonly: true }, (store) => {
    conditionsWithResults(store, filterOf(flags));
    for (const row of resultRows(store, filterOf(flags))) {
      if (row.outcome === outcome && row.item === (flags.item ?? row.item) && ++total <= limit) listed.push(row);
    }
  });
  if (flags.json) await printJson(listed);
  else for (const row of listed) await print(`${describeReply(row)}\n`);
  warn(
    `Listed ${listed.length} of ${total} with the outcome ${outcome}.${total > limit ? " Raise --limit for more." : ""}`,
  );
}

async function action(flags: Flags, command: Command): Promise<void> {
  if (flags.outcome !== undefined) return listOutcome(flags, flags.outcome);
  if (flags.limit !== undefined) command.error("error: --limit goes with --outcome.");
  const [{ withStore }, { readItem }, { describeItem }] = await Promise.all([
    import("../store/store.ts"),
    import("../store/item.ts"),
    import("./item-text.ts"),
  ]);
  const attempts = await withStore(flags.db, { readonly: true }, (store) =>
    readItem(store, filterOf(flags), flags.item),
  );
  await (flags.json
    ? printJson(attempts)
    : print(describeItem(attempts, flags.calls === true, process.stdout.columns)));
}

export function register(program: Command): void {
  addFilter(program.command("show").description("print one item's prompts, replies and grades, methods side by side"))
    .option("--item <id>", "the item (default: the first that has results)", wholeNumber(0))
    .addOption(
      new Option("--outcome <outcome>", "list the replies with this outcome, to audit them")
        .choices(OUTCOMES)
        .conflicts("calls"),
    )
    .option("--limit <n>", `how many of those to list (default: ${LISTED}, or all as JSON)`, wholeNumber(1))
    .option("--calls", "print every call, not only the last of each attempt")
    .option("--json", "print JSON")
    .action(action);
}
