import type { Column, Table, TableCell } from "../table.ts";
import { itemsLink } from "./browser/data.ts";
import { html, type Markup } from "./markup.ts";

/** On a phone a row is a card, and each value has its column's header above it. */
function cellView({ text, ...target }: TableCell, { header, kind }: Column): Markup {
  const link = itemsLink(target);
  const content = link && text !== "" ? html`<a href="${link}">${text}</a>` : text;
  return kind === "key"
    ? html`<th scope="row">${content}</th>`
    : html`<td class="${kind}" data-header="${header}">${content}</td>`;
}

export function notesView(notes: readonly string[]): Markup {
  return html`${notes.map((note) => html`<p class="note">${note}</p>`)}`;
}

/** A table that scrolls by itself when it is wide or long. A cell that stands for a condition links to its items. */
export function tableView({ title, columns, rows, notes }: Table): Markup {
  const head = columns.map(({ header, kind }) => html`<th scope="col" class="${kind}">${header}</th>`);
  const body = rows.map(
    (row) => html`<tr>${columns.map((column, at) => cellView(row[at] ?? { text: "" }, column))}</tr>\n`,
  );
  return html`<div class="table">${title !== "" && html`<h3>${title}</h3>`}
<div class="scroll" tabindex="0" role="group" aria-label="${title || "Table"}"><table>
<thead><tr>${head}</tr></thead>
<tbody>${body}</tbody></table></div>
${notesView(notes)}</div>`;
}
