import { copiesLink } from "./copy-link.ts";
import { type ConditionIndex, type ItemRecord, recordElement, type TaskIndex } from "./data.ts";
import { byId, type Child, element, fill } from "./dom.ts";
import { itemView } from "./item-view.ts";
import { addressedModel, chooseModel, onModelChosen } from "./model-menu.ts";
import { countNotice, missingItemNotice, UNKNOWN_LINK } from "./notices.ts";
import {
  ADDRESS,
  addressOf,
  filtersOf,
  fullName,
  type ItemFilter,
  itemsAddress,
  nameBeside,
  outcomeAt,
  pairable,
  readAddress,
  type Selection,
} from "./selection.ts";
import { unpack } from "./unpack.ts";

type Choice = readonly [value: string | number, label: string];

const selectOf = (name: string): HTMLSelectElement => byId(`items-${name}`, HTMLSelectElement);
const partOf = (name: string): HTMLElement => byId(`items-${name}`, HTMLElement);

const modelsOf = ({ conditions }: TaskIndex): string[] => [...new Set(conditions.map(({ model }) => model))];

function offer(name: string, choices: readonly Choice[], chosen: string | number): void {
  const options = choices.map(([value, label]) => element("option", { value, selected: value === chosen }, [label]));
  fill(selectOf(name), options);
}

function drawChoices(tasks: readonly TaskIndex[], { task, condition, baseline }: Selection): void {
  const models = modelsOf(task);
  const methods = task.conditions.filter(({ model }) => model === condition.model);
  const partners = pairable(task, condition).sort(
    (a, b) => Number(b.model === condition.model) - Number(a.model === condition.model),
  );
  offer(
    "task",
    tasks.map(({ name }, at) => [at, name]),
    tasks.indexOf(task),
  );
  offer(
    "model",
    models.map((model, at) => [at, model]),
    models.indexOf(condition.model),
  );
  offer(
    "method",
    methods.map((method) => [method.id, fullName(method)]),
    condition.id,
  );
  const others = partners.map((other): Choice => [other.id, nameBeside(other, condition)]);
  offer("baseline", [["none", "nothing"], ...others], baseline?.id ?? "none");
}

function drawFilters(filters: readonly ItemFilter[], chosen: string): void {
  const hadFocus = partOf("filters").contains(document.activeElement);
  const radios = filters.map(({ key, label, items }) =>
    element("label", {}, [
      element("input", { type: "radio", name: "filter", value: key, checked: key === chosen }),
      element("span", {}, [`${label} `, element("b", {}, [items.length.toLocaleString("en-US")])]),
    ]),
  );
  fill(partOf("filters"), radios);
  if (hadFocus) partOf("filters").querySelector<HTMLElement>(":checked")?.focus();
}

function drawItems({ task, condition, baseline, item }: Selection, readable: readonly number[]): void {
  const positions = new Map(task.items.map((id, position) => [id, position]));
  const describe = (id: number): string =>
    [baseline, condition]
      .flatMap((side) => (side ? (outcomeAt(side, positions.get(id) ?? -1) ?? "not run") : []))
      .join(" | ");
  const at = readable.indexOf(item ?? -1);
  offer(
    "item",
    readable.map((id) => [id, `Item ${id}: ${describe(id)}`]),
    item ?? "",
  );
  selectOf("item").selectedIndex = at;
  // `disabled` would drop the keyboard's focus at either end.
  partOf("previous").ariaDisabled = String(at <= 0);
  partOf("next").ariaDisabled = String(at === readable.length - 1);
  fill(partOf("position"), [at >= 0 && `${at + 1} of ${readable.length}`]);
  partOf("stepper").hidden = readable.length === 0;
}

/** The nearest thing to `like` among a task's conditions, so that changing one choice keeps the others. */
function nearest(conditions: readonly ConditionIndex[], like: ConditionIndex): ConditionIndex | undefined {
  const likeness = ({ model, arm, variant }: ConditionIndex): number =>
    4 * Number(model === like.model) + 2 * Number(arm === like.arm) + Number(variant === like.variant);
  return conditions.toSorted((a, b) => likeness(b) - likeness(a))[0];
}

/**
 * Draws `wanted`, and returns what is really shown. Where the filter lacks the item, a menu's choice moves on to the
 * first item, but a link never shows an item other than its own.
 */
function draw(tasks: readonly TaskIndex[], wanted: Selection, linked: boolean): Selection {
  const { task } = wanted;
  const filters = filtersOf(wanted);
  const holding = linked ? filters.filter(({ items }) => items.includes(wanted.item ?? -1)) : [];
  const offered = holding.length > 0 ? holding : filters;
  const { key = "all", items = [] } = offered.find((filter) => filter.key === wanted.filter) ?? offered[0] ?? {};
  const embedded = new Set(task.embedded);
  const readable = items.filter((id) => embedded.has(id));
  const found = readable.includes(wanted.item ?? -1);
  const missing = linked && wanted.item !== null && !found;
  const selection = { ...wanted, filter: key, item: found || missing ? wanted.item : (readable[0] ?? null) };
  drawChoices(tasks, selection);
  drawFilters(filters, key);
  drawItems(selection, readable);
  fill(
    partOf("count"),
    countNotice(
      selection,
      items.length,
      items.filter((id) => !embedded.has(id)),
    ),
  );
  if (missing) drawView([missingItemNotice(selection, holding.length > 0)]);
  else if (selection.item === null) drawView([]);
  else void drawItem(recordElement(tasks.indexOf(task), selection.item), selection);
  return selection;
}

/** Counts what was drawn, so that an item that is slow to unpack cannot replace a later one. */
let drawings = 0;

function drawView(children: readonly Child[]): void {
  drawings++;
  fill(partOf("view"), children).ariaBusy = "false";
}

async function drawItem(id: string, selection: Selection): Promise<void> {
  const drawing = ++drawings;
  partOf("view").ariaBusy = "true";
  const record: ItemRecord = await unpack(id).json();
  if (drawing === drawings) drawView(itemView(selection, record, byId("items-all", HTMLInputElement).checked));
}

export function startItemBrowser(tasks: readonly TaskIndex[]): void {
  const conditions = tasks.flatMap((task) => task.conditions);
  const ofModel = conditions.filter(({ model }) => model === addressedModel());
  const candidates = ofModel.length > 0 ? ofModel : conditions;
  const first = candidates.find(({ baseline }) => baseline !== null) ?? candidates[0];
  const opening = first && readAddress(itemsAddress(first.id), tasks);
  if (!opening) return;
  let current = draw(tasks, opening, false);

  const writeAddress = (): void => history.replaceState(null, "", addressOf(current));
  /** Where the page shows one model, it follows the one whose items are being read. */
  function shareModel(): void {
    if (document.querySelector(".other-model")) chooseModel(current.condition.model);
  }
  function go(change: Partial<Selection>): void {
    current = draw(tasks, { ...current, ...change }, false);
    writeAddress();
    shareModel();
  }
  /** With the condition's own baseline. */
  function selectionOf(condition: ConditionIndex | undefined): Selection {
    const { filter, item } = current;
    return (condition && readAddress(itemsAddress(condition.id, undefined, filter, item), tasks)) ?? current;
  }
  const withId = (id: number) => current.task.conditions.find((condition) => condition.id === id);
  const nearestOf = (model: string | undefined) =>
    nearest(
      current.task.conditions.filter((other) => other.model === model),
      current.condition,
    );
  const onChange = (name: string, change: (value: number) => Partial<Selection>): void =>
    selectOf(name).addEventListener("change", () => go(change(Number(selectOf(name).value))));

  onChange("task", (at) => ({ ...selectionOf(nearest(tasks[at]?.conditions ?? [], current.condition)), item: null }));
  onChange("model", (at) => selectionOf(nearestOf(modelsOf(current.task)[at])));
  onChange("method", (id) => selectionOf(withId(id)));
  onChange("baseline", (id) => ({ baseline: withId(id) ?? null }));
  onChange("item", (item) => ({ item }));
  partOf("filters").addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement) go({ filter: target.value, item: null });
  });
  for (const [name, step] of Object.entries({ previous: -1, next: 1 })) {
    partOf(name).addEventListener("click", () => {
      const option = selectOf("item").options[selectOf("item").selectedIndex + step];
      if (option) go({ item: Number(option.value) });
    });
  }
  partOf("all").addEventListener("change", () => draw(tasks, current, true));
  copiesLink(partOf("copy"), writeAddress);
  onModelChosen((model) => {
    if (model === null || model === current.condition.model) return;
    current = draw(tasks, selectionOf(nearestOf(model)), false);
    if (location.hash.startsWith(ADDRESS)) writeAddress();
  });

  function followAddress(): void {
    if (!location.hash.startsWith(ADDRESS)) return;
    const selection = readAddress(location.hash, tasks);
    if (selection) {
      current = draw(tasks, selection, true);
      shareModel();
    } else {
      drawItems(
        { ...current, item: null },
        [...selectOf("item").options].map(({ value }) => Number(value)),
      );
      drawView([element("p", { class: "notice" }, [UNKNOWN_LINK])]);
    }
    byId("items", HTMLElement).scrollIntoView();
    partOf("heading").focus({ preventScroll: true });
  }
  addEventListener("hashchange", followAddress);
  // A link to the address that is already current fires no event of its own.
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.hash === location.hash) followAddress();
  });
  partOf("browser").hidden = false;
  followAddress();
}
