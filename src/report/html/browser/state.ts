/** All that a reader can choose on the report's page, and its address: `?model=M#section?cell=12&item=40`. */
import type { ConditionIndex, PageIndex, TaskIndex } from "./data.ts";
import { filtersOf, pairable, type Selection } from "./selection.ts";

export interface State {
  readonly section: string;
  /** Null for all models. Otherwise `selection` is of this model too. */
  readonly model: string | null;
  /** Null where the model has no items. */
  readonly selection: Selection | null;
  /** What the address named that this report lacks. */
  readonly unknown?: { readonly model?: string; readonly cell?: boolean };
}

/** With more models than this, the page opens on the first. */
const MAX_SHOWN_TOGETHER = 2;

/** Moves on to the first filter, and the first item in the file, where the wanted ones are not there. */
export function settled(wanted: Selection): Selection {
  const filters = filtersOf(wanted);
  const { key = "all", items = [] } = filters.find(({ key }) => key === wanted.filter) ?? filters[0] ?? {};
  const embedded = new Set(wanted.task.embedded);
  const readable = items.filter((id) => embedded.has(id));
  return { ...wanted, filter: key, item: readable.find((id) => id === wanted.item) ?? readable[0] ?? null };
}

/** A condition beside its own baseline. The other choices stay as in `from`. */
export function selectionOf(task: TaskIndex, condition: ConditionIndex, from: Selection | null): Selection {
  const baseline = pairable(task, condition).find(({ id }) => id === condition.baseline) ?? null;
  const item = from?.task === task ? from.item : null;
  return settled({ filter: "all", allMethods: false, ...from, task, condition, baseline, item, only: null });
}

/** The condition of `model` that is most like the one in `from`, so that changing one choice keeps the others. */
export function nearest(tasks: readonly TaskIndex[], model: string | null, from: Selection | null): Selection | null {
  const likeness = ([task, { arm, variant, baseline }]: readonly [TaskIndex, ConditionIndex]): number =>
    8 * Number(task === from?.task) +
    4 * Number(baseline !== null && from?.baseline !== null) +
    2 * Number(arm === from?.condition.arm) +
    Number(variant === from?.condition.variant);
  const [best] = tasks
    .flatMap((task) => task.conditions.map((condition) => [task, condition] as const))
    .filter(([, condition]) => model === null || condition.model === model)
    .sort((a, b) => likeness(b) - likeness(a));
  return best ? selectionOf(...best, from) : null;
}

export function withModel({ section, selection }: State, model: string | null, { tasks }: PageIndex): State {
  const stays = selection !== null && (model === null || model === selection.condition.model);
  return { section, model, selection: stays ? selection : nearest(tasks, model, selection) };
}

/** Where the page shows one model, it follows the one whose items are being read. */
export function withSelection({ model }: Pick<State, "model">, selection: Selection): State {
  return { section: "items", model: model === null ? null : selection.condition.model, selection };
}

/** Null where the query names a condition, or a pair of them, that this report lacks. */
function readSelection(query: URLSearchParams, tasks: readonly TaskIndex[]): Selection | null {
  const isNamed = (name: string) => (condition: ConditionIndex) => String(condition.id) === query.get(name);
  const task = tasks.find(({ conditions }) => conditions.some(isNamed("cell")));
  const condition = task?.conditions.find(isNamed("cell"));
  if (!task || !condition) return null;
  const own = selectionOf(task, condition, null);
  const baseline = query.has("baseline") ? (pairable(task, condition).find(isNamed("baseline")) ?? null) : own.baseline;
  if (!baseline && (query.get("baseline") ?? "none") !== "none") return null;
  const only = query.get("only")?.split(".").map(Number) ?? null;
  const wanted = {
    ...own,
    baseline,
    only,
    filter: query.get("show") ?? "all",
    item: null,
    allMethods: query.has("all"),
  };
  if (!query.get("item")) return settled(wanted);
  // A link never shows an item other than its own, so it is the filter that gives way.
  const item = Number(query.get("item"));
  const holding = filtersOf(wanted).filter(({ items }) => items.includes(item));
  return { ...wanted, item, filter: (holding.find(({ key }) => key === wanted.filter) ?? holding[0])?.key ?? "all" };
}

export function stateAt({ search, hash }: Pick<URL, "search" | "hash">, { models, tasks }: PageIndex): State {
  const [section = "", items] = hash.slice(1).split("?");
  const named = new URLSearchParams(search).get("model");
  const known = models.find((model) => model === named);
  const showsAll = named === "" || (known === undefined && models.length <= MAX_SHOWN_TOGETHER);
  const linked = items ? readSelection(new URLSearchParams(items), tasks) : null;
  const model = showsAll ? null : (linked?.condition.model ?? known ?? models[0] ?? null);
  const unknown = { model: named && known === undefined ? named : undefined, cell: !!items && !linked };
  return { section, model, selection: linked ?? nearest(tasks, model, null), unknown };
}

export function itemsQuery({ condition, baseline, filter, only, item, allMethods }: Selection): string {
  const query = new URLSearchParams({ cell: String(condition.id), baseline: String(baseline?.id ?? "none") });
  if (filter !== "all") query.set("show", filter);
  if (only) query.set("only", only.join("."));
  if (item !== null) query.set("item", String(item));
  if (allMethods) query.set("all", "1");
  return String(query);
}

/** The inverse of `stateAt`. Outside the items, it leaves out a selection that the page would open on anyway. */
export function addressOf({ section, model, selection }: State, { models, tasks }: PageIndex): string {
  const [items, opening] = [selection, nearest(tasks, model, null)].map((one) => one && itemsQuery(one));
  const isImplied = items === null || (items === opening && section !== "items");
  const search = models.length > 1 ? `?${new URLSearchParams({ model: model ?? "" })}` : "";
  return `${search}#${section}${isImplied ? "" : `?${items}`}`;
}
