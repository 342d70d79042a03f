import { hash } from "node:crypto";
import { readFileSync } from "node:fs";
import { counted } from "../../analysis/numbers.ts";
import { packageFile } from "../../paths.ts";
import type { Store } from "../../store/store.ts";
import { cotlabVersion } from "../../version.ts";
import { drawFigures } from "../figures/index.ts";
import { sharedSettings } from "../figures/names.ts";
import type { Report } from "../types.ts";
import { INDEX_ELEMENT } from "./browser/data.ts";
import { findingsSection } from "./findings.ts";
import { indexItems } from "./item-index.ts";
import { itemsSection } from "./items-section.ts";
import { html, type Markup, trusted } from "./markup.ts";
import { pack } from "./pack.ts";
import { minuteOf, provenanceSection } from "./provenance.ts";
import { sampleReplies } from "./sample.ts";
import { sectionView } from "./sections.ts";
import { STYLES } from "./styles.ts";

/** For the results and the replies together. With the page's own code and index, the file stays under 25 MB. */
const CONTENT_BYTES = 20e6;

/** Names beyond this many are counted, not listed. */
const NAMES_LISTED = 3;

function listed(names: readonly string[], noun: string): string {
  const distinct = [...new Set(names)];
  return distinct.length > NAMES_LISTED
    ? counted(distinct.length, noun)
    : new Intl.ListFormat("en-GB").format(distinct);
}

function titleOf({ conditions }: Report): string {
  if (conditions.length === 0) return "No results yet";
  return `${listed(
    conditions.map(({ model }) => model),
    "model",
  )} on ${listed(
    conditions.map(({ task }) => task),
    "task",
  )}`;
}

function headerView(report: Report): Markup {
  const { cells, conditions, runs, filter } = report;
  const attempts = cells.reduce((sum, { n }) => sum + n, 0);
  const incomplete = cells.filter(({ complete }) => !complete).length;
  const last = runs.at(-1);
  const kept = [...(filter.models ?? []), ...(filter.tasks ?? []), ...(filter.methods ?? [])];
  const facts = [
    listed(
      conditions.map(({ method }) => method),
      "method",
    ),
    sharedSettings(conditions).settings,
    attempts > 0 && counted(attempts, "attempt"),
    last && `last run ${minuteOf(last.finished_at ?? last.started_at)}`,
    kept.length > 0 && `filtered to ${kept.join(", ")}`,
  ];
  return html`<header><h1>${titleOf(report)}</h1>
<p class="byline">${facts.filter(Boolean).join(" · ")}</p>
${incomplete > 0 && html`<p class="notice">Incomplete: ${incomplete} of ${counted(cells.length, "cell")}. Attempts are missing or ended in an error, so these numbers may still change.</p>`}
</header>`;
}

/** Only the page's own script and style sheet apply, nothing is fetched, and no script can write HTML. */
function policyFor(script: string): string {
  const source = (text: string): string => `'sha256-${hash("sha256", text, "base64")}'`;
  return [
    "default-src 'none'",
    `script-src ${source(script)}`,
    `style-src ${source(STYLES)}`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
  ].join("; ");
}

/** The report as one file that works offline. Where the replies would pass `contentBytes`, it holds a sample. */
export async function renderHtml(report: Report, store: Store, contentBytes = CONTENT_BYTES): Promise<string> {
  const figures = await drawFigures(report, store);
  const sections = report.sections.filter(({ name }) => name !== "claims");
  const results = html`${findingsSection(report)}${sections.map((section) => sectionView(section, figures))}`;
  const provenance = report.conditions.length > 0 && provenanceSection(report);
  const room = contentBytes - Buffer.byteLength(html`${results}${provenance}`.markup);
  const { tasks, records } = sampleReplies(indexItems(report, store), store, room);
  const contents = [
    { name: "findings", title: "Findings" },
    ...sections,
    ...(tasks.length > 0 ? [{ name: "items", title: "Items and replies" }] : []),
    ...(provenance ? [{ name: "runs", title: "How the run was made" }] : []),
  ];
  const script = readFileSync(packageFile("dist/report/html/scripts/report-page.js"), "utf8");
  return html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${trusted(policyFor(script))}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="cotlab ${cotlabVersion()}">
<title>${titleOf(report)} · cotlab</title>
<style>${trusted(STYLES)}</style>
</head>
<body>
<a class="skip" href="#findings">Skip to the findings</a>
<nav aria-label="Contents"><p class="brand">cotlab report</p>
<ul>${contents.map(({ name, title }) => html`<li><a href="#${name}">${title}</a></li>`)}</ul>
<button type="button" id="theme" hidden></button></nav>
<main>
${headerView(report)}
${results}${tasks.length > 0 && itemsSection(tasks)}
${provenance}
<footer>Made by cotlab ${cotlabVersion()}.</footer>
</main>
${tasks.length > 0 && pack(INDEX_ELEMENT, JSON.stringify(tasks))}${records}
<script type="module">${trusted(script)}</script>
</body>
</html>
`.markup;
}
