import { counted } from "../../../analysis/numbers.ts";
import { type ConditionIndex, type ItemRecord, recordElement, type TaskIndex } from "./data.ts";
import { byId, type Child, disclosure, element, fill, textBlock } from "./dom.ts";
import { itemView } from "./item-view.ts";
import {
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

function offer(name: string, choices: readonly Choice[], chosen: string | number): void {
  const options = choices.map(([value, label]) => element("option", { value, selected: value === chosen }, [label]));
  fill(selectOf(name), options);
}

function drawChoices(tasks: readonly TaskIndex[], { task, condition, baseline }: Selection): void {
  const models = [...new Set(task.conditions.map(({ model }) => model))];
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
  offer(
    "item",
    readable.map((id) => [id, `Item ${id}: ${describe(id)}`]),
    item ?? "",
  );
  const at = readable.indexOf(item ?? -1);
  // `disabled` would drop the keyboard's focus at either end.
  partOf("previous").ariaDisabled = String(at <= 0);
  partOf("next").ariaDisabled = String(at === readable.length - 1);
  fill(partOf("position"), [`${at + 1} of ${readable.length}`]);
  partOf("stepper").hidden = readable.length === 0;
}

function shellWord(text: string): string {
  return /^[\w./:@+-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

function countNotice({ task, baseline }: Selection, matching: number, absent: readonly number[]): Child[] {
  const matches = matching === 1 ? "1 item matches" : `${counted(matching, "item")} match`;
  const held =
    absent.length > 0
      ? `; this file holds the replies to ${(matching - absent.length).toLocaleString("en-US")} of them`
      : "";
  const meaning = baseline ? " Here “wrong” is any outcome but correct, and a pair needs both sides to have run." : "";
  const command = `cotlab show --task ${shellWord(task.name)} --item ${absent[0]}`;
  return [
    element("p", { class: "note" }, [`${matches}${held}.${meaning}`]),
    absent.length > 0 &&
      disclosure(`The other ${counted(absent.length, "item")}`, () => [
        textBlock([absent.join(", ")], "short"),
        element("p", { class: "note" }, ["Read one from the database with ", element("code", {}, [command])]),
      ]),
  ];
}

/** The nearest thing to `like` among a task's conditions, so that changing one choice keeps the others. */
function nearest(conditions: readonly ConditionIndex[], like: ConditionIndex): ConditionIndex | undefined {
  const likeness = ({ model, method, variant }: ConditionIndex): number =>
    4 * Number(model === like.model) + 2 * Number(method === like.method) + Number(variant === like.variant);
  return conditions.toSorted((a, b) => likeness(b) - likeness(a))[0];
}

export function startItemBrowser(tasks: readonly TaskIndex[]): void {
  const conditions = tasks.flatMap((task) => task.conditions);
  const first = conditions.find(({ baseline }) => baseline !== null) ?? conditions[0];
  const opening = first && readAddress(itemsAddress(first.id), tasks);
  if (!opening) return;
  let current = opening;
  const showAll = byId("items-all", HTMLInputElement);

  async function show(wanted: Selection): Promise<void> {
    const filters = filtersOf(wanted);
    const { key = "all", items = [] } = filters.find((filter) => filter.key === wanted.filter) ?? filters[0] ?? {};
    const embedded = new Set(wanted.task.embedded);
    const readable = items.filter((id) => embedded.has(id));
    const item = readable.find((id) => id === wanted.item) ?? readable[0] ?? null;
    const selection = { ...wanted, filter: key, item };
    current = selection;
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
    const view = partOf("view");
    view.ariaBusy = "true";
    const record = item === null ? null : await unpack<ItemRecord>(recordElement(tasks.indexOf(wanted.task), item));
    if (current !== selection) return;
    fill(view, record ? itemView(selection, record, showAll.checked) : []);
    view.ariaBusy = "false";
  }

  function go(
    cell: number | undefined,
    baseline: number | null | undefined,
    filter: string,
    item: number | null,
  ): void {
    const address = itemsAddress(cell ?? current.condition.id, baseline, filter, item);
    history.replaceState(null, "", address);
    void show(readAddress(address, tasks) ?? current);
  }
  const goTo = (filter: string, item: number | null): void => go(undefined, current.baseline?.id ?? null, filter, item);
  const onChange = (name: string, act: (value: number) => void): void =>
    selectOf(name).addEventListener("change", () => act(Number(selectOf(name).value)));

  onChange("task", (at) =>
    go(nearest(tasks[at]?.conditions ?? [], current.condition)?.id, undefined, current.filter, null),
  );
  onChange("model", (at) => {
    const { task, condition, filter, item } = current;
    const model = [...new Set(task.conditions.map((other) => other.model))][at];
    const ofModel = task.conditions.filter((other) => other.model === model);
    go(nearest(ofModel, condition)?.id, undefined, filter, item);
  });
  onChange("method", (id) => go(id, undefined, current.filter, current.item));
  onChange("baseline", (id) => go(undefined, Number.isNaN(id) ? null : id, current.filter, current.item));
  onChange("item", (item) => goTo(current.filter, item));
  partOf("filters").addEventListener("change", ({ target }) => {
    if (target instanceof HTMLInputElement) goTo(target.value, null);
  });
  for (const [name, step] of [
    ["previous", -1],
    ["next", 1],
  ] as const) {
    partOf(name).addEventListener("click", () => {
      const option = selectOf("item").options[selectOf("item").selectedIndex + step];
      if (option) goTo(current.filter, Number(option.value));
    });
  }
  showAll.addEventListener("change", () => void show(current));

  function followAddress(): void {
    const selection = readAddress(location.hash, tasks);
    if (!selection) return;
    void show(selection);
    byId("items", HTMLElement).scrollIntoView();
    partOf("heading").focus({ preventScroll: true });
  }
  addEventListener("hashchange", followAddress);
  // A link to the address that is already current fires no event of its own.
  addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest("a")?.hash === location.hash) followAddress();
  });
  partOf("browser").hidden = false;
  void show(opening);
  followAddress();
}
