import { counted } from "../../analysis/numbers.ts";
import { sumOf } from "../../analysis/stats/clusters.ts";
import { key, number, tableOf } from "../layout.ts";
import { NOT_RUN } from "./browser/data.ts";
import { html, type Markup } from "./markup.ts";
import type { SampledTask } from "./sample.ts";
import type { Part } from "./sections.ts";
import { tableView } from "./tables.ts";

const grouped = (count: number): string => count.toLocaleString("en-US");

function countAttempts({ items, conditions }: SampledTask, among: readonly number[]): number {
  const wanted = new Set(among);
  return sumOf(
    conditions,
    ({ outcomes }) => items.filter((id, at) => wanted.has(id) && outcomes[at] !== NOT_RUN).length,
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
  const total = (side: "held" | "all"): number => sumOf(rows, (row) => row[side]);
  const tooLarge = sumOf(tasks, (task) => task.tooLarge);
  const table = tableOf("", rows, [
    key("Task", ({ task }) => task.name),
    number("Items in this file", ({ task }) => grouped(task.embedded.length)),
    number("Items in all", ({ task }) => grouped(task.items.length)),
    number("Attempts in this file", ({ held }) => grouped(held)),
    number("Attempts in all", ({ all }) => grouped(all)),
  ]);
  return html`<div id="sample" class="notice">
<p><strong>To stay small, this file holds a sample of the replies: ${grouped(total("held"))} of ${counted(total("all"), "attempt")}.</strong>
Every table, figure and count covers all attempts. Items were sampled at random, without regard to outcome and starting
with those that the most methods have; each comes with all its models and methods.
${tooLarge > 0 && `${counted(tooLarge, "item")} had too much text to include.`}
A report on one <code>--task</code> or <code>--model</code> has room for more.</p>
<details><summary>The sample by task</summary>${tableView(table)}</details></div>`;
}

/** The frame that `browser/item-browser.ts` fills. */
export function itemsPart(tasks: readonly SampledTask[]): Part {
  const summary =
    "What the model wrote. An underlined number in a table leads here, to the items behind it. " +
    "A mean or an interaction leads to its first task, model or level.";
  const content = html`${sampleStatement(tasks)}
<noscript><p class="notice">Reading the replies needs JavaScript.</p></noscript>
<div id="items-browser"></div>`;
  return { name: "items", title: "Items and replies", summary, content };
}
