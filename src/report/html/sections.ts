import { drawFigure } from "../figures/draw.ts";
import type { NamedFigure } from "../figures/index.ts";
import type { Section } from "../types.ts";
import { termsOf } from "./glossary.ts";
import { html, type Markup, trusted } from "./markup.ts";
import { notesView, tableView } from "./tables.ts";

/** A section of the page, with its entry in the contents. */
export interface Part extends Pick<Section, "name" | "title"> {
  readonly summary?: string;
  readonly content: Markup;
}

export function partViews(parts: readonly Part[]): Markup[] {
  const terms = termsOf(parts.map(({ summary, content }) => html`${summary} ${content}`));
  return parts.map(
    ({ name, title, summary, content }, at) => html`<section id="${name}" aria-labelledby="${name}-heading">
<h2 id="${name}-heading" tabindex="-1">${title}</h2>
${summary && html`<p class="summary">${summary}</p>`}${terms[at]}
${content}</section>\n`,
  );
}

/** Where `browser/model-menu.ts` puts a menu for the parts that follow. */
export const MODEL_MENU = html`<div class="model-menu"></div>`;

async function figureView(figure: NamedFigure): Promise<Markup> {
  const { file, title, caption } = figure;
  return html`<figure class="figure" id="figure-${file}">${trusted(await drawFigure(figure))}
<figcaption><span><strong>${title}.</strong> ${caption}</span>
<button type="button" data-file="${file}" aria-label="Save SVG: ${title}" hidden>Save SVG</button></figcaption>
</figure>\n`;
}

/** What is about one of `models` alone is marked for the page's model menu, and comes after what is about several. */
export async function resultPart(section: Section, figures: readonly NamedFigure[], models: string[]): Promise<Part> {
  const own = figures.filter((figure) => figure.section === section.name);
  const views = [
    ...(await Promise.all(own.map(async (figure) => ({ model: figure.model, view: await figureView(figure) })))),
    ...section.tables.map((table) => ({ model: table.model ?? "", view: tableView(table) })),
  ];
  const ofModels = models.flatMap((model) => {
    const about = views.filter((one) => one.model === model).map(({ view }) => view);
    return about.length > 0 ? html`<div data-model="${model}">${about}</div>` : [];
  });
  const content = html`${section.paragraphs.map((paragraph) => html`<p>${paragraph}</p>`)}
${views.filter(({ model }) => !models.includes(model)).map(({ view }) => view)}
${ofModels.length > 0 && MODEL_MENU}${ofModels}
${notesView(section.notes)}`;
  return { ...section, content };
}
