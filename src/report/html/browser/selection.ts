import { OUTCOMES, type Outcome } from "../../../core/task.ts";
import { type ConditionIndex, NOT_RUN, type TaskIndex } from "./data.ts";

/** What the item browser shows. */
export interface Selection {
  readonly task: TaskIndex;
  readonly condition: ConditionIndex;
  readonly baseline: ConditionIndex | null;
  readonly filter: string;
  /** The items behind the number that led here, where those are not all. */
  readonly only: readonly number[] | null;
  readonly item: number | null;
  readonly allMethods: boolean;
}

export interface ItemFilter {
  readonly key: string;
  readonly label: string;
  readonly items: readonly number[];
}

/** The conditions that answered the same questions, and the baseline, which as a named arm may have had other shots. */
export function pairable(task: TaskIndex, condition: ConditionIndex): ConditionIndex[] {
  const { data, baseline } = condition;
  return task.conditions.filter((other) => other !== condition && (other.data === data || other.id === baseline));
}

export function outcomeAt(condition: ConditionIndex, position: number): Outcome | undefined {
  const code = condition.outcomes[position];
  return code === NOT_RUN ? undefined : OUTCOMES[Number(code)];
}

export function fullName({ arm, method, variant }: ConditionIndex): string {
  const details = [arm !== method && method, variant].filter(Boolean).join(", ");
  return details === "" ? arm : `${arm} (${details})`;
}

/** A condition's name beside `other`: its arm, with its model and settings where those are needed to tell the two apart. */
export function nameBeside(condition: ConditionIndex, other: ConditionIndex | null): string {
  const name =
    other?.variant === condition.variant || (other && condition.arm !== condition.method && other.arm !== condition.arm)
      ? condition.arm
      : fullName(condition);
  return other && other.model !== condition.model ? `${condition.model} ${name}` : name;
}

/**
 * The filters on offer. They count what the tables count, whether or not the replies are in the file, and those on a pair
 * cover the items that both sides have. Attempts that the tables leave out or show apart have filters of their own.
 */
export function filtersOf({ task, condition, baseline, only }: Selection): ItemFilter[] {
  const kept = new Set(only ?? task.items);
  const countedOf = (side: ConditionIndex | null): (Outcome | undefined)[] => {
    const uncounted = new Set(side?.uncounted);
    return task.items.map((item, at) => (side && !uncounted.has(item) ? outcomeAt(side, at) : undefined));
  };
  const [ours, theirs] = [countedOf(condition), countedOf(baseline)];
  const where = (key: string, label: string, keep: (own: Outcome, other?: Outcome) => boolean): ItemFilter => ({
    key,
    label,
    items: task.items.filter((item, at) => kept.has(item) && ours[at] !== undefined && keep(ours[at], theirs[at])),
  });
  const pair = (key: string, label: string, ownRight: boolean, otherRight: boolean): ItemFilter =>
    where(
      key,
      label,
      (own, other) => !!other && (own === "correct") === ownRight && (other === "correct") === otherRight,
    );

  const name = nameBeside(condition, baseline);
  const baseName = baseline && nameBeside(baseline, condition);
  const pairs = [
    pair("lost", `${baseName} right, ${name} wrong`, false, true),
    pair("gained", `${name} right, ${baseName} wrong`, true, false),
    pair("both", "both right", true, true),
    pair("neither", "both wrong", false, false),
  ];
  const outcomes = OUTCOMES.filter((outcome) => !baseline || (outcome !== "correct" && outcome !== "wrong")).map(
    (outcome) => where(outcome, baseline ? `${name} ${outcome}` : outcome, (own) => own === outcome),
  );
  const all = where("all", "all", () => true);
  const { looped, marked, measured, picked, uncounted } = condition;
  const isPicked = new Set(picked);
  const others = [
    ...outcomes,
    { key: "looped", label: baseline ? `${name} looped` : "looped", items: looped },
    { key: "marked", label: "marked by hand", items: marked },
    { key: "attention", label: "with attention", items: measured },
    { key: "picked", label: "picked with --items, reported apart", items: picked },
    { key: "beyond", label: "beyond the sample, not counted", items: uncounted.filter((item) => !isPicked.has(item)) },
  ].map((filter) => ({ ...filter, items: filter.items.filter((item) => kept.has(item)) }));
  const attempted = all.items.length > 0 ? [all, ...(baseline ? pairs : [])] : [];
  return [...attempted, ...others.filter(({ items }) => items.length > 0)];
}
