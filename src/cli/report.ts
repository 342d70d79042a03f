import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { type Command, Option } from "commander";
import { UsageError } from "../errors.ts";
import { REPORT_FORMATS, type ReportFormat } from "../report/types.ts";
import { names } from "./flag-values.ts";
import { addFilter, type FilterFlags, filterOf } from "./options.ts";
import { warn, write } from "./output.ts";
import { checkOutputFile, writeOutputFile } from "./output-file.ts";

interface Flags extends FilterFlags {
  readonly format?: ReportFormat;
  readonly output?: string;
  readonly table?: string[];
  readonly baseline?: string;
  readonly baselineModel?: string;
  readonly figures?: string;
  readonly theme: "light" | "dark";
}

const FORMAT_BY_ENDING = new Map<string, ReportFormat>([
  [".md", "md"],
  [".csv", "csv"],
  [".json", "json"],
  [".tex", "latex"],
  [".html", "html"],
]);

async function report(flags: Flags): Promise<void> {
  const { buildReport } = await import("../library/results.ts");
  const { renderReport } = await import("../report/render.ts");
  const { withStore } = await import("../store/store.ts");

  const { output, figures, baseline, baselineModel, table: sections } = flags;
  const format = flags.format ?? FORMAT_BY_ENDING.get(extname(output ?? "").toLowerCase()) ?? "table";

  if (output !== undefined) checkOutputFile(output);
  if (figures !== undefined && (figures === "" || statSync(figures, { throwIfNoEntry: false })?.isFile())) {
    throw new UsageError(`--figures needs a folder, and "${figures}" is not one. Name another.`);
  }
  await withStore(flags.db, { readonly: true }, async (store) => {
    const built = buildReport(store, { filter: filterOf(flags), baseline, baselineModel, sections });
    const text = await renderReport(built, format, store);
    if (output === undefined) await write(text);
    else {
      await writeOutputFile(output, text);
      warn(`Wrote ${output}.`);
    }
    if (output !== undefined || format !== "table") {
      const unfilled = built.sections.filter(({ tables }) => tables.length === 0);
      for (const line of built.empty ? [built.empty] : unfilled.map(({ name, summary }) => `${name}: ${summary}`))
        warn(line);
    }
    if (figures === undefined) return;
    const drawn = await (await import("../report/figures/index.ts")).renderFigures(built, flags.theme, store);
    mkdirSync(figures, { recursive: true });
    for (const { name, svg } of drawn) writeFileSync(join(figures, `${name}.svg`), svg);
    warn(`Wrote ${drawn.length} SVG ${drawn.length === 1 ? "figure" : "figures"} to ${figures}.`);
  });
}

export function register(program: Command): void {
  addFilter(program.command("report").description("turn stored results into tables, tests and figures"))
    .addOption(
      new Option("--format <format>", "how to write it (default: by the ending of -o, or table)").choices(
        REPORT_FORMATS,
      ),
    )
    .option("-o, --output <file>", "write to a file")
    .option("--table <names>", "only these tables, such as accuracy,gap,claims (an unknown name lists them all)", names)
    .option(
      "--baseline <name>",
      "compare with this method or arm (default: the experiment's, else direct or cot by task)",
    )
    .option("--baseline-model <name>", "compare other models with this one (default: only versions of one model)")
    .option("--figures <dir>", "also write every figure there as an SVG file")
    .addOption(new Option("--theme <theme>", "the colours of those files").choices(["light", "dark"]).default("light"))
    .action(report);
}
