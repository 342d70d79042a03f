import { counted } from "../../analysis/numbers.ts";
import { NOT_RUN } from "./browser/data.ts";
import { html, type Markup } from "./markup.ts";
import type { SampledTask } from "./sample.ts";
import { tableView } from "./tables.ts";

const number = (count: number): string => count.toLocaleString("en-US");

function countAttempts({ items, conditions }: SampledTask, among: readonly number[]): number {
  const wanted = new Set(among);
  return items.reduce(
    (sum, item, at) =>
      sum + (wanted.has(item) ? conditions.filter(({ outcomes }) => outcomes[at] !== NOT_RUN).length : 0),
    0,
  );
}

function sampleStatement(tasks: readonly SampledTask[]): Markup {
  const rows = tasks.map((task) => ({
    task,
    held: countAttempts(task, task.embedded),
    all: countAttempts(task, task.items),
  }));
  if (tasks.every(({ embedded, items }) => embedded.length === items.length)) {
    return html`<p id="sample" class="note">This file holds every item, with all its replies.</p>`;
  }
  const total = (side: "held" | "all"): number => rows.reduce((sum, row) => sum + row[side], 0);
  const tooLarge = tasks.reduce((sum, task) => sum + task.tooLarge, 0);
  const table = tableView({
    title: "",
    columns: [
      { header: "Task", kind: "key" },
      ...["Items in this file", "Items in all", "Attempts in this file", "Attempts in all"].map((header) => ({
        header,
        kind: "number" as const,
      })),
    ],
    rows: rows.map(({ task, held, all }) =>
      [task.name, ...[task.embedded.length, task.items.length, held, all].map(number)].map((text) => ({ text })),
    ),
    notes: [],
  });
  return html`<div id="sample" class="notice">
<p><strong>To stay small, this file holds a sample of the replies: ${number(total("held"))} of ${counted(total("all"), "attempt")}.</strong>
Every table, figure and count covers all attempts. Items were drawn at random, without regard to outcome and starting
with those that the most methods have; each comes with all its models and methods.
${tooLarge > 0 && `${counted(tooLarge, "item")} had too much text to include.`}
A report on one <code>--task</code> or <code>--model</code> has room for more.</p>
<details><summary>The sample by task</summary>${table}</details></div>`;
}

const menu = (name: string, label: string): Markup => html`<label>${label}<select id="items-${name}"></select></label>`;

/** The frame that `browser/item-browser.ts` fills. */
export function itemsSection(tasks: readonly SampledTask[]): Markup {
  return html`<section id="items" aria-labelledby="items-heading">
<h2 id="items-heading" tabindex="-1">Items and replies</h2>
<p class="summary">What the model wrote. An underlined number in a table leads here, to the items behind it.</p>
${sampleStatement(tasks)}
<noscript><p class="notice">Reading the replies needs JavaScript.</p></noscript>
<div id="items-browser" hidden>
<div class="menus">${menu("task", "Task")}${menu("model", "Model")}${menu("method", "Method")}${menu("baseline", "Beside")}</div>
<div id="items-filters" class="filters" role="radiogroup" aria-label="Which items to show"></div>
<div id="items-count" aria-live="polite"></div>
<div id="items-stepper" class="stepper">
<button type="button" id="items-previous">← Previous</button>
<select id="items-item" aria-label="Item"></select>
<button type="button" id="items-next">Next →</button>
<span id="items-position" class="note"></span>
<button type="button" id="items-copy">Copy link to this item</button>
<label class="check"><input type="checkbox" id="items-all"> All methods</label>
</div>
<div id="items-view"></div>
</div>
</section>`;
}
