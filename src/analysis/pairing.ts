import type { Condition } from "../store/rows.ts";
import { distinct, groupBy } from "./group.ts";
import { onCommonItems, type Series } from "./series.ts";
import { armOf, ownSettings, PICKED, runKey, runSettings, settingsBeyond } from "./settings.ts";

/** Every method that one model ran on the same items under the same run settings. Comparisons stay within one. */
export type MatchedSet = readonly [Series, ...Series[]];

export function matchedSetsOf(all: readonly Series[]): MatchedSet[] {
  return groupBy(all, ({ condition }) => [
    condition.model,
    condition.task,
    condition.dataFingerprint,
    runKey(condition),
  ]);
}

/** Where a task's data changed between runs, only the newest version stands for it. */
export function newestOf(
  sets: readonly MatchedSet[],
  keyOf = (condition: Condition): unknown => [condition.model, condition.task, runKey(condition)],
): MatchedSet[] {
  const lastId = (set: MatchedSet): number => Math.max(...set.map(({ condition }) => condition.id));
  return groupBy(sets, ([{ condition }]) => keyOf(condition)).map((versions) =>
    versions.reduce((newest, set) => (lastId(set) > lastId(newest) ? set : newest)),
  );
}

/** In how many run settings the two differ, as the points of a sweep do. */
function runSettingsApart({ condition }: Series, other: Series | undefined): number {
  const [ours, theirs] = [runSettings(condition), runSettings(other?.condition ?? condition)];
  return Object.keys({ ...ours, ...theirs }).filter((name) => ours[name] !== theirs[name]).length;
}

/** How many own settings only one of the two has. Templates that were edited for one run count as the same. */
function settingsApart(series: Series, other: Series | undefined): number {
  const editedTogether = series.promptsRun !== undefined && series.promptsRun === other?.promptsRun;
  const except = editedTogether ? ["revision", "prompts"] : ["revision"];
  const [ours, theirs] = [ownSettings(series.condition, except), other ? ownSettings(other.condition, except) : {}];
  return Object.keys(settingsBeyond(ours, theirs)).length + Object.keys(settingsBeyond(theirs, ours)).length;
}

/**
 * The series of `method`. Among several it is the one that differs from `near`, or from the defaults, in the fewest
 * settings; then the one of the same revision; then the newest.
 */
export function pick(set: readonly Series[], method: string, near?: Series): Series | undefined {
  return nearest(
    set.filter(({ condition }) => condition.method === method),
    near,
  );
}

function nearest(candidates: readonly Series[], near: Series | undefined): Series | undefined {
  const otherRevision = ({ condition }: Series): number =>
    Number(!near || condition.settings.revision !== near.condition.settings.revision);
  return candidates.toSorted(
    (a, b) =>
      runSettingsApart(a, near) - runSettingsApart(b, near) ||
      settingsApart(a, near) - settingsApart(b, near) ||
      otherRevision(a) - otherRevision(b) ||
      b.condition.id - a.condition.id,
  )[0];
}

/** The arm or method that a condition is compared with: the user's choice, its experiment's, or its task's. */
export function baselineName({ baselineArm, taskTraits }: Condition, chosen: string | undefined): string {
  return chosen ?? baselineArm ?? taskTraits.baseline;
}

/**
 * The baseline that a series ran beside, unless the user has chosen another, or else the nearest in its set: an arm of that
 * name before a method. The baseline itself has none. `ofTask` has the same model and task under other run settings too.
 */
export function baselineOf(
  set: readonly Series[],
  series: Series,
  chosen: string | undefined,
  ofTask: readonly Series[] = [],
): Series | undefined {
  const { arm, method, baselineKey, dataFingerprint, shots, setAside } = series.condition;
  const name = baselineName(series.condition, chosen);
  if (armOf(series.condition) === name) return undefined;
  const recorded = [...set, ...ofTask].find(
    ({ condition, draws = [] }) =>
      [condition, ...draws.map((draw) => draw.condition)].some(({ key }) => key === baselineKey) &&
      [armOf(condition), condition.method].includes(name) &&
      condition.setAside === setAside,
  );
  const isNamed = ({ condition }: Series): boolean => armOf(condition) === name;
  const found =
    recorded ?? nearest(set.filter(isNamed), series) ?? (method === name ? undefined : pick(set, name, series));
  if (found || arm === null) return found;
  // Named arms are compared whatever their run settings, since that is what they were named for. The data's fingerprint
  // covers its demonstrations, so it cannot be equal where their number differs.
  const onSameItems = ofTask.filter(
    ({ condition }) => condition.dataFingerprint === dataFingerprint || condition.shots !== shots,
  );
  return nearest(onSameItems.filter(isNamed), series);
}

/** A series and the one that it is compared with. */
export interface Pairing {
  readonly set: MatchedSet;
  readonly series: Series;
  readonly baseline: Series;
}

export function withBaselines(sets: readonly MatchedSet[], chosen: string | undefined): Pairing[] {
  const ofTasks = groupBy(sets.flat(), ({ condition: { model, task, settings } }) => [model, task, settings[PICKED]]);
  const others = new Map(ofTasks.flatMap((all) => all.map((series) => [series, all] as const)));
  return sets.flatMap((set) =>
    set.flatMap((series) => {
      const baseline = baselineOf(set, series, chosen, others.get(series));
      return baseline ? { set, series, baseline } : [];
    }),
  );
}

/**
 * Arms that can stand side by side: each group has the same items, and starts with `references` on just those items.
 * An arm that ran on half the items thus gets a group of its own, and never stands beside a reference's whole run.
 */
export function onEqualItems(references: readonly Series[], arms: readonly Series[]): Series[][] {
  const itemsOf = (arm: Series) => distinct(onCommonItems([arm, ...references])[0].attempts.map(({ item }) => item));
  const groups = groupBy(arms, itemsOf).flatMap((own) =>
    itemsOf(own[0]).length > 0 ? [onCommonItems([...references, ...own])] : own.map((arm) => [arm]),
  );
  return groups.length > 0 ? groups : references.map((reference) => [reference]);
}

/** Methods, each with the one that it is set against. */
export type MethodPairs = readonly (readonly [method: string, baseline: string])[];

const hasAttempts = ({ attempts }: Series): boolean => attempts.length > 0;

/** Each of `choices` of which the set has both methods, among the series that were `measured`. */
export function pairingsIn(set: MatchedSet, choices: MethodPairs, measured = hasAttempts): Pairing[] {
  const tried = set.filter(measured);
  return choices.flatMap(([method, other]) => {
    const series = pick(tried, method);
    const baseline = series && pick(tried, other, series);
    return series && baseline ? { set, series, baseline } : [];
  });
}
