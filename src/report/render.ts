import { unknownName } from "../errors.ts";
import type { Store } from "../store/store.ts";
import { renderCsv, renderJson } from "./formats/data.ts";
import { renderLatex } from "./formats/latex.ts";
import { renderMarkdown } from "./formats/markdown.ts";
import { renderTerminal } from "./formats/terminal.ts";
import { REPORT_FORMATS, type Report, type ReportFormat } from "./types.ts";

const RENDERERS: Record<ReportFormat, (report: Report, store: Store) => string | Promise<string>> = {
  table: renderTerminal,
  md: renderMarkdown,
  csv: renderCsv,
  json: renderJson,
  latex: renderLatex,
  html: async (report, store) => (await import("./html/page.ts")).renderHtml(report, store),
};

/** The whole text of a report, ending in a newline. Only HTML reads the store, for the replies that it embeds. */
export async function renderReport(report: Report, format: ReportFormat, store: Store): Promise<string> {
  if (!REPORT_FORMATS.includes(format)) throw unknownName("format", format, REPORT_FORMATS);
  return RENDERERS[format](report, store);
}
