import { unknownName } from "../errors.ts";
import type { Store } from "../store/store.ts";
import { renderCsv, renderJson } from "./formats/data.ts";
import { renderLatex } from "./formats/latex.ts";
import { renderMarkdown } from "./formats/markdown.ts";
import { renderTerminal } from "./formats/terminal.ts";
import { REPORT_FORMATS, type Report, type ReportFormat } from "./types.ts";

/** The whole text of a report, ending in a newline. Only HTML reads the store, for the replies that it embeds. */
export async function renderReport(report: Report, format: ReportFormat, store: Store): Promise<string> {
  switch (format) {
    case "table":
      return renderTerminal(report);
    case "md":
      return renderMarkdown(report);
    case "csv":
      return renderCsv(report);
    case "json":
      return renderJson(report);
    case "latex":
      return renderLatex(report);
    case "html":
      return (await import("./html/page.ts")).renderHtml(report, store);
    default:
      throw unknownName("format", format, REPORT_FORMATS);
  }
}
