import { guard } from "lit-html/directives/guard.js";
import { live } from "lit-html/directives/live.js";
import { until } from "lit-html/directives/until.js";
import { distinct } from "../../../analysis/group.ts";
import { counted } from "../../../analysis/numbers.ts";
import { shellWord } from "../../../terminal-text.ts";
import { type ItemRecord, recordElement, type TaskIndex } from "./data.ts";
import { type Choice, disclosure, html, menu, note, notice, textBlock, unpack, type View } from "./dom.ts";
import { itemView } from "./item-view.ts";
import { copyButton } from "./links.ts";
import { filtersOf, fullName, type ItemFilter, nameBeside, outcomeAt, pairable, type Selection } from "./selection.ts";
import { itemsQuery, nearest, selectionOf, settled } from "./state.ts";

type Select = (selection: Selection | null) => void;

const UNKNOWN_LINK =
  "The link names results that are not in this report. It may be from another database, or from a report with another filter.";

const labelled = <T>(values: readonly T[], label: (value: T) => string): Choice<T>[] =>
  values.map((value) => [value, label(value)]);

function menusView(tasks: readonly TaskIndex[], now: Selection, select: Select): View {
  const { task, condition, baseline } = now;
  const isOwn = ({ model }: { readonly model: string }): boolean => model === condition.model;
  const models = distinct(tasks.flatMap(({ conditions }) => conditions.map(({ model }) => model)));
  const taskNames = labelled(tasks, ({ name, conditions }) => name + (conditions.some(isOwn) ? "" : " (other models)"));
  const methods = labelled(task.conditions.filter(isOwn), fullName);
  const partners = pairable(task, condition).sort((a, b) => Number(isOwn(b)) - Number(isOwn(a)));
  const besides = labelled([null, ...partners], (other) => (other ? nameBeside(other, condition) : "nothing"));
  const toTask = (next: TaskIndex): void => select(nearest([next], condition.model, now) ?? nearest([next], null, now));
  return html`<div class="menus">
    ${menu("items-task", "Task", taskNames, task, toTask)}
    ${menu("items-model", "Model", labelled(models, String), condition.model, (next) => select(nearest(tasks, next, now)))}
    ${menu("items-method", "Method", methods, condition, (next) => select(selectionOf(task, next, now)))}
    ${menu("items-baseline", "Beside", besides, baseline, (next) => select(settled({ ...now, baseline: next })))}</div>`;
}

function subsetView(now: Selection, select: Select): View | false {
  const showAll = () => select(settled({ ...now, only: null }));
  return (
    now.only !== null &&
    html`<p id="items-only" class="notice">Only the ${counted(now.only.length, "item")} behind the number that led here. <button type="button" @click=${showAll}>Show all</button></p>`
  );
}

function filterView({ key, label, items }: ItemFilter, now: Selection, select: Select): View {
  return html`<label><input type="radio" name="filter" value=${key} .checked=${live(key === now.filter)}
    @change=${() => select(settled({ ...now, filter: key, item: null }))}
    ><span>${label} <b>${items.length.toLocaleString("en-US")}</b></span></label>`;
}

const showCommand = ({ name }: TaskIndex, item: number | null | undefined): View =>
  html`<code>cotlab show --task ${shellWord(name)} --item ${item}</code>`;

/** How many items match the filter, and which of them are `absent` from the file. */
function countView({ task, condition, baseline }: Selection, matching: number, absent: readonly number[]): View {
  const matches = matching === 1 ? "1 item matches" : `${counted(matching, "item")} match`;
  const held = (matching - absent.length).toLocaleString("en-US");
  const sentences = [
    absent.length > 0 ? `${matches}; this file holds the replies to ${held} of them.` : `${matches}.`,
    baseline && "Here “wrong” is any outcome but correct, and a pair needs both sides to have run.",
    condition.pooled && "This is one sample of those that the tables pool; the Method menu has the others.",
  ];
  const listed = [textBlock(absent.join(", "), "short"), note(["Read one with ", showCommand(task, absent[0])])];
  return html`${note(sentences.filter(Boolean).join(" "))}
    ${absent.length > 0 && disclosure(`The other ${counted(absent.length, "item")}`, listed)}`;
}

function stepperView(now: Selection, readable: readonly number[], select: Select): View {
  const positions = new Map(now.task.items.map((id, position) => [id, position]));
  const outcomes = (id: number): string[] =>
    [now.baseline, now.condition].flatMap((side) =>
      side ? (outcomeAt(side, positions.get(id) ?? -1) ?? "not run") : [],
    );
  const items = labelled(readable, (id) => `Item ${id}: ${outcomes(id).join(" | ")}`);
  const at = readable.indexOf(now.item ?? -1);
  const toItem = (item: number | undefined) => item !== undefined && select({ ...now, item });
  // `disabled` would drop the keyboard's focus at either end.
  const step = (id: string, label: string, to: number | undefined): View =>
    html`<button type="button" id=${id} aria-disabled=${String(to === undefined)} @click=${() => toItem(to)}>${label}</button>`;
  return html`<div class="stepper">
    ${step("items-previous", "← Previous", readable[at - 1])}
    ${menu("items-item", "Item", at < 0 ? [[undefined, "Choose an item"], ...items] : items, readable[at], toItem)}
    ${step("items-next", "Next →", readable[at + 1])}
    <span class="note">${at >= 0 && `${at + 1} of ${readable.length}`}</span>
    ${copyButton("Copy link to this item", () => select(now))}
    <label class="check"><input type="checkbox" .checked=${live(now.allMethods)}
      @change=${() => select({ ...now, allMethods: !now.allMethods })}> All methods</label></div>`;
}

/** The item, or why a link to it cannot be followed: it was never `attempted`, or its replies are not in the file. */
function replies(tasks: readonly TaskIndex[], now: Selection, attempted: readonly number[]): unknown {
  const { task, condition, item } = now;
  if (item === null) return false;
  const name = Number.isInteger(item) ? `item ${item}` : "the item that the link names";
  if (!attempted.includes(item)) {
    return notice(
      `This report has no attempt by ${condition.model} with ${fullName(condition)} at ${name} of ${task.name}.`,
    );
  }
  if (!task.embedded.includes(item)) {
    return notice([
      `The replies to ${name} are not in this file, which holds a sample. Read them with `,
      showCommand(task, item),
    ]);
  }
  const unpacked = (): Promise<ItemRecord> => unpack(recordElement(tasks.indexOf(task), item)).json();
  return guard([itemsQuery(now)], () =>
    until(
      unpacked().then((record) => itemView(now, record)),
      "",
    ),
  );
}

export function itemBrowser(tasks: readonly TaskIndex[], wanted: Selection, isUnknown: boolean, select: Select): View {
  const now = isUnknown ? { ...wanted, item: null } : wanted;
  const filters = filtersOf(now);
  const items = filters.find(({ key }) => key === now.filter)?.items ?? [];
  const embedded = new Set(now.task.embedded);
  const [readable, absent] = [items.filter((id) => embedded.has(id)), items.filter((id) => !embedded.has(id))];
  return html`${menusView(tasks, now, select)}${subsetView(now, select)}
    <div id="items-filters" class="filters" role="radiogroup" aria-label="Which items to show">
      ${filters.map((filter) => filterView(filter, now, select))}</div>
    <div id="items-count" aria-live="polite">${countView(now, items.length, absent)}</div>
    ${readable.length > 0 && stepperView(now, readable, select)}
    <div id="items-view">${isUnknown ? notice(UNKNOWN_LINK) : replies(tasks, now, items)}</div>`;
}
