import type { Command } from "commander";
import { wholeNumber } from "./flag-values.ts";
import { addFilter, type FilterFlags, filterOf } from "./options.ts";
import { print, printJson } from "./output.ts";

interface Flags extends FilterFlags {
  readonly item?: number;
  readonly calls?: boolean;
  readonly json?: boolean;
}

async function action(flags: Flags): Promise<void> {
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
    .option("--calls", "print every call, not only the last of each attempt")
    .option("--json", "print JSON")
    .action(action);
}
