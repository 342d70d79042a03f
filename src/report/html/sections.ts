import { grouped } from "../figures/facets.ts";
import type { DrawnFigure } from "../figures/index.ts";
import type { Section } from "../types.ts";
import { html, type Markup, trusted } from "./markup.ts";
import { foldedTable, notesView, tableView } from "./tables.ts";

/** A section has a table or two for each model. Beyond this many, all but the first start folded. */
const MAX_OPEN_TABLES = 4;

function figureView(figure: DrawnFigure): Markup {
  return html`<figure data-view="${figure.model}" id="figure-${figure.file}">
${trusted(figure.svg)}
<figcaption><span><strong>${figure.title}.</strong> ${figure.caption}</span>
<button type="button" data-file="${figure.file}" aria-label="Save SVG: ${figure.title}" hidden>Save SVG</button></figcaption>
</figure>\n`;
}

export function sectionView({ name, title, summary, tables, notes }: Section, figures: readonly DrawnFigure[]): Markup {
  const own = figures.filter(({ section }) => section === name);
  const groups = [...grouped(own, (figure) => figure.name).values()];
  return html`<section id="${name}" aria-labelledby="${name}-heading">
<h2 id="${name}-heading">${title}</h2>
<p class="summary">${summary}</p>
${groups.map((views) => html`<div class="views figure">${views.map(figureView)}</div>`)}
${tables.map((table, at) => (tables.length > MAX_OPEN_TABLES ? foldedTable(table, at === 0) : tableView(table)))}
${notesView(notes)}
</section>\n`;
}
