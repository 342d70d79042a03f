import type { Column, Table, TableCell } from "../table.ts";
import { itemsAddress } from "./browser/selection.ts";
import { html, type Markup } from "./markup.ts";

function cellView({ text, condition, baseline }: TableCell, kind: Column["kind"]): Markup {
  const content =
    condition === undefined || text === "" ? text : html`<a href="${itemsAddress(condition, baseline)}">${text}</a>`;
  return kind === "key" ? html`<th scope="row">${content}</th>` : html`<td class="${kind}">${content}</td>`;
}

export function notesView(notes: readonly string[]): Markup {
  return html`${notes.map((note) => html`<p class="note">${note}</p>`)}`;
}

/** A table that scrolls by itself when it is wide or long. A cell that stands for a condition links to its items. */
export function tableView({ title, columns, rows, notes }: Table, heading = title): Markup {
  const head = columns.map(({ header, kind }) => html`<th scope="col" class="${kind}">${header}</th>`);
  const body = rows.map(
    (row) => html`<tr>${row.map((cell, at) => cellView(cell, columns[at]?.kind ?? "text"))}</tr>\n`,
  );
  return html`<div class="table">${heading !== "" && html`<h3>${heading}</h3>`}
<div class="scroll" tabindex="0" role="group" aria-label="${title || "Table"}"><table>
<thead><tr>${head}</tr></thead>
<tbody>${body}</tbody></table></div>
${notesView(notes)}</div>`;
}

export function foldedTable(table: Table, open: boolean): Markup {
  return html`<details class="folded" ${open && "open"}><summary>${table.title}</summary>${tableView(table, "")}</details>`;
}
