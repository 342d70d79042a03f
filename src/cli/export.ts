import { type Command, Option } from "commander";
import { addFilter, type FilterFlags, filterOf } from "./options.ts";

interface Flags extends FilterFlags {
  readonly format: "jsonl" | "csv";
  readonly rows: "attempts" | "attention" | "knockouts";
  readonly output?: string;
}

export function register(program: Command): void {
  addFilter(program.command("export").description("print one row per attempt"))
    .addOption(new Option("--format <format>", "how to write the rows").choices(["jsonl", "csv"]).default("jsonl"))
    .addOption(
      new Option("--rows <kind>", "what a row is about")
        .choices(["attempts", "attention", "knockouts"])
        .default("attempts"),
    )
    .option("-o, --output <file>", "write to a file")
    .action(async (flags: Flags) => {
      const { exportResults } = await import("./export-rows.ts");
      await exportResults(flags.db, filterOf(flags), flags.format, flags.output, flags.rows);
    });
}
