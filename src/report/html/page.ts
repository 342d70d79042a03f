import { FLOOR } from "../../analysis/claims/verdicts.ts";
import { distinct } from "../../analysis/group.ts";
import { marksIn } from "../../analysis/marks.ts";
import { counted } from "../../analysis/numbers.ts";
import { sumOf } from "../../analysis/stats/clusters.ts";
import { IMPORTED } from "../../store/rows.ts";
import type { Store } from "../../store/store.ts";
import { cotlabVersion } from "../../version.ts";
import { reportFigures } from "../figures/index.ts";
import { sharedSettings } from "../figures/names.ts";
import type { Report } from "../types.ts";
import { INDEX_ELEMENT, type PageIndex } from "./browser/data.ts";
import { htmlDocument, pack } from "./document.ts";
import { findingsPart, holdsClaims } from "./findings.ts";
import { indexItems } from "./item-index.ts";
import { itemsPart } from "./items-section.ts";
import { html, type Markup } from "./markup.ts";
import { minuteOf, provenancePart } from "./provenance.ts";
import { sampleReplies } from "./sample.ts";
import { type Part, partViews, resultPart } from "./sections.ts";
import { REPORT_STYLES } from "./styles.ts";

/** For the results and the replies together. With the page's own code and index, the file stays under 25 MB. */
const CONTENT_BYTES = 20e6;

/** Names beyond this many are counted, not listed. */
const NAMES_LISTED = 3;

function listed({ conditions }: Report, noun: "model" | "task" | "method"): string {
  const names = distinct(conditions.map((condition) => (noun === "method" && condition.arm) || condition[noun]));
  return names.length > NAMES_LISTED ? counted(names.length, noun) : new Intl.ListFormat("en-GB").format(names);
}

function titleOf(report: Report): string {
  return report.conditions.length === 0 ? "No results yet" : `${listed(report, "model")} on ${listed(report, "task")}`;
}

/** The page opens on the first, so those that score next to nothing come last. */
function modelsOf({ conditions, cells }: Report): string[] {
  const scores = (model: string): number => Number(cells.some((cell) => cell.model === model && cell.accuracy > FLOOR));
  return distinct(conditions.map(({ model }) => model)).sort((a, b) => scores(b) - scores(a));
}

/** What to know before reading any number. The notes under the tables say more. */
function cautionsOf({ cells, series, conditions }: Report): string {
  const incomplete = cells.filter(({ complete }) => !complete).length;
  const [beyond, marks] = [sumOf(series, (one) => one.beyond), marksIn(series)];
  const imported = distinct(conditions.filter(({ family }) => family === IMPORTED).map(({ model }) => model));
  return [
    incomplete > 0 &&
      `Incomplete: ${incomplete} of ${counted(cells.length, "condition")}, so numbers may still change.`,
    beyond > 0 && `Not counted yet: ${counted(beyond, "finished attempt")} beyond a gap in the seeded order.`,
    cells.some(({ sample }) => sample === "picked") && "Items picked with --items get no verdict.",
    cells.some(({ sample }) => sample === "file-order") && "A run that stopped in the file's order gets no verdict.",
    marks > 0 && `The numbers include ${counted(marks, "outcome")} marked by hand.`,
    imported.length > 0 && `Some results of ${imported.join(", ")} were imported, with the other tool's grades.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function headerView(report: Report): Markup {
  const { cells, conditions, runs, filter } = report;
  const attempts = sumOf(cells, ({ n }) => n);
  const last = runs.at(-1);
  const runIds = filter.runs?.map((id) => `run ${id}`);
  const kept = [filter.models, filter.tasks, filter.methods, filter.arms, runIds].flatMap((names) => names ?? []);
  const facts = [
    listed(report, "method"),
    sharedSettings(conditions).settings,
    attempts > 0 && counted(attempts, "attempt"),
    last && `last run ${minuteOf(last.finished_at ?? last.started_at)}`,
    kept.length > 0 && `filtered to ${kept.join(", ")}`,
  ];
  const cautions = cautionsOf(report);
  return html`<header><h1>${titleOf(report)}</h1>
<p class="byline">${facts.filter(Boolean).join(" · ")}</p>
${cautions !== "" && html`<p class="notice">${cautions}</p>`}
<div id="unknown-model"></div></header>`;
}

/** The report as one file that works offline. Where the replies would pass `contentBytes`, it holds a sample. */
export async function renderHtml(report: Report, store: Store, contentBytes = CONTENT_BYTES): Promise<string> {
  const figures = reportFigures(report, store);
  const models = modelsOf(report);
  const sections = report.sections.filter((section) => !holdsClaims(section));
  const parts: Part[] = [];
  for (const section of sections) parts.push(await resultPart(section, figures, models));
  // The numbers come first, and what they mean after them.
  parts.splice(1, 0, findingsPart(report, models));
  if (report.conditions.length > 0) parts.push(provenancePart(report));
  const room = contentBytes - sumOf(parts, ({ content }) => Buffer.byteLength(content.markup));
  const { tasks, records } = sampleReplies(indexItems(report, store), store, room);
  if (tasks.length > 0) parts.splice(-1, 0, itemsPart(tasks));
  const body = html`<a class="skip" href="#${parts[0]?.name}">Skip to the results</a>
<nav aria-label="Contents"><p class="brand">cotlab report</p>
<ul>${parts.map(({ name, title }) => html`<li><a href="#${name}">${title}</a></li>`)}</ul>
<div class="buttons"><div id="links"></div><button type="button" id="theme" hidden></button></div></nav>
<main>
${headerView(report)}
${partViews(parts)}
<footer>Made by cotlab ${cotlabVersion()}.</footer>
</main>
${pack(INDEX_ELEMENT, JSON.stringify({ models, tasks } satisfies PageIndex))}${records}`;
  return htmlDocument(titleOf(report), "report-page", REPORT_STYLES, body);
}
