import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { counted } from "../analysis/numbers.ts";
import { UsageError, unknownName } from "../errors.ts";
import { buildReport } from "../library/results.ts";
import { FIGURE_FORMATS, type FileOptions, figureFiles } from "../report/figures/index.ts";
import { renderReport } from "../report/render.ts";
import type { ReportFormat, ReportOptions } from "../report/types.ts";
import { withStore } from "../store/store.ts";
import { type FilterFlags, filterOf } from "./options.ts";
import { warn, write } from "./output.ts";
import { checkOutputFile, formatFor, writeOutputFile } from "./output-file.ts";

interface Flags extends FilterFlags, Pick<ReportOptions, "baseline" | "baselineModel" | "baselineTask"> {
  readonly format?: ReportFormat;
  readonly output?: string;
  readonly table?: string[];
  readonly figures?: string;
  readonly figureFormat?: string[];
  readonly figureWidth?: number;
  readonly theme: "light" | "dark";
}

const BY_ENDING = {
  ".txt": "table",
  ".md": "md",
  ".csv": "csv",
  ".json": "json",
  ".tex": "latex",
  ".html": "html",
  ".htm": "html",
} as const;

/** In inches, as in ICML's template. Other two-column templates are within a tenth of it. */
const COLUMN_WIDTH = 3.25;

function figureOptions({ figures, figureFormat, figureWidth, theme }: Flags): FileOptions {
  if (figures !== undefined && (figures === "" || statSync(figures, { throwIfNoEntry: false })?.isFile())) {
    throw new UsageError(`--figures needs a folder, and "${figures}" is not one. Name another.`);
  }
  if (figures === undefined && (figureFormat ?? figureWidth) !== undefined) {
    throw new UsageError("--figure-format and --figure-width need --figures, the folder to write the figures to.");
  }
  const formats = (figureFormat ?? ["svg"]).map((name) => {
    const format = FIGURE_FORMATS.find((known) => known === name.toLowerCase());
    if (!format) throw unknownName("figure format", name, FIGURE_FORMATS);
    return format;
  });
  if (figureWidth !== undefined && formats.every((format) => format === "svg")) {
    throw new UsageError("--figure-width applies to PDF and PNG. Add --figure-format pdf.");
  }
  return { formats, theme, width: figureWidth ?? COLUMN_WIDTH };
}

export async function report(flags: Flags): Promise<void> {
  const { output, figures, baseline, baselineModel, baselineTask, table: sections } = flags;
  if (output !== undefined) checkOutputFile(output);
  const format = formatFor(flags, BY_ENDING) ?? "table";
  const options = figureOptions(flags);
  await withStore(flags.db, { readonly: true }, async (store) => {
    const built = buildReport(store, { filter: filterOf(flags), baseline, baselineModel, baselineTask, sections });
    const text = await renderReport(built, format, store);
    if (output === undefined) await write(text);
    else {
      await writeOutputFile(output, text);
      warn(`Wrote ${output}.`);
    }
    if (output !== undefined || format !== "table") {
      const unfilled = built.sections.filter((section) => section.unfilled);
      for (const line of built.empty ? [built.empty] : unfilled.map(({ name, summary }) => `${name}: ${summary}`))
        warn(line);
    }
    if (figures === undefined) return;
    mkdirSync(figures, { recursive: true });
    let written = 0;
    for await (const { name, content, spans } of figureFiles(built, store, options)) {
      writeFileSync(join(figures, name), content);
      written++;
      if (spans) warn(`${name} is too tall for one column, so it spans two. --task or --model gives a smaller figure.`);
    }
    warn(`Wrote ${counted(written, "figure file")} to ${figures}.`);
  });
}
