import type { Average } from "../report/types.ts";
import { outputTokens } from "./accuracy.ts";
import { armOf, armVariant, baselineMethod, groupBy, likeSettings, newestOf, type Panel, pick } from "./pairing.ts";
import { countsInAverages, isDiagnostic, MODALITIES, RAVEN_AS_RELEASED } from "./papers.ts";
import { contrastSample, correct, minus, onCommonItems, type Series } from "./series.ts";
import { rate, rateDifference } from "./stats/estimates.ts";
import { meanOf, type Sample, sampleOf } from "./stats/sample.ts";

/** One method of one model on one task, on the items that every compared method has. */
interface Entry {
  readonly arm: string;
  readonly series: Series;
  readonly accuracy: Sample;
  /** Minus the baseline; null on the baseline itself, and where there is none. */
  readonly delta: Sample | null;
  readonly outputTokens: number | null;
}

type Group = Pick<Average, "kind" | "group" | "tasks">;

const distinct = <T>(values: readonly T[]): T[] => [...new Set(values)];
const taskOf = ({ series }: Entry): string => series.condition.task;

/** Empty unless the panel has every one of `arms`. */
function entriesOf(panel: Panel, arms: readonly string[], chosen: string | undefined): Entry[] {
  const found = arms.flatMap((arm) => panel.findLast(({ condition }) => armOf(condition) === arm) ?? []);
  const aligned = found.length === arms.length ? onCommonItems(found) : [];
  return aligned
    .filter(({ attempts }) => attempts.length > 0)
    .map((series) => {
      const method = baselineMethod(series.condition, chosen);
      const baseline = series.condition.method === method ? undefined : pick(aligned, method, series);
      return {
        arm: armOf(series.condition),
        series,
        accuracy: sampleOf(series.attempts, correct),
        delta: baseline ? contrastSample(minus(series, baseline), correct) : null,
        outputTokens: meanOf(series.attempts, outputTokens),
      };
    });
}

/** A group is worth a row if it says more than another row does. */
function groupsOf(entries: readonly Entry[]): Group[] {
  const family = entries[0]?.series.condition.family;
  const tasks = distinct(entries.filter(({ series }) => countsInAverages(series.condition)).map(taskOf));
  if (family !== "pattern") return family && tasks.length > 1 ? [{ kind: "family", group: family, tasks }] : [];
  const modalities = Object.entries(MODALITIES)
    .map(([group, members]): Group => ({ kind: "modality", group, tasks: tasks.filter((t) => members.includes(t)) }))
    .filter((group) => group.tasks.length > 0 && group.tasks.length < tasks.length);
  return tasks.length > 0 ? [...modalities, { kind: "all", group: "all", tasks }] : [];
}

function rowsOf(
  group: Group,
  entries: readonly Entry[],
  context: Pick<Average, "model" | "left_out">,
  chosen?: string,
) {
  const members = entries.filter((entry) => group.tasks.includes(taskOf(entry)));
  return groupBy(members, ({ arm }) => arm).flatMap((arm): Average | [] => {
    const { condition } = arm[0].series;
    const byTask = groupBy(arm, taskOf);
    const accuracy = rate(...byTask.map((models) => models.map((entry) => entry.accuracy)));
    const delta = rateDifference(...byTask.map((models) => models.flatMap((entry) => entry.delta ?? [])));
    if (!accuracy) return [];
    const counted = arm.every((entry) => entry.outputTokens !== null);
    return {
      ...context,
      models: distinct(arm.map(({ series }) => series.condition.model)),
      ...group,
      method: condition.method,
      variant: armVariant(condition),
      accuracy,
      output_tokens: counted ? meanOf(byTask, (models) => meanOf(models, (entry) => entry.outputTokens)) : null,
      baseline: baselineMethod(condition, chosen),
      delta,
      relative_gap: delta && accuracy.value > 0 ? -delta.value / accuracy.value || 0 : null,
      complete: arm.every(({ series }) => series.complete),
    };
  });
}

const single = (task: string): Group => ({ kind: "task", group: task, tasks: [task] });

/**
 * Every method under the settings at which it was run most widely. Its other settings join in only where that costs
 * no task, so that one trial with `--set` or `--prompts` does not shrink the averages.
 */
function armsOf(panels: readonly Panel[], chosen: string | undefined): string[] {
  const compared = panels.flat().filter(({ condition: { method } }) => method === chosen || !isDiagnostic(method));
  const arms = groupBy(compared, ({ condition }) => armOf(condition));
  const inPanel = (arm: readonly Series[], panel: Panel): boolean => panel.some((series) => arm.includes(series));
  const widest = groupBy(arms, ([{ condition }]) => condition.method).map((ofMethod) =>
    ofMethod.reduce((best, arm) => (arm.length > best.length ? arm : best)),
  );
  const covered = panels.filter((panel) => widest.every((arm) => inPanel(arm, panel)));
  return arms
    .filter((arm) => widest.includes(arm) || covered.every((panel) => inPanel(arm, panel)))
    .map(([{ condition }]) => armOf(condition));
}

/** `panels` are of one family under like settings, and of one model or of several. */
function averagesOver(panels: readonly Panel[], model: string | null, chosen: string | undefined): Average[] {
  const counted = panels.filter(([{ condition }]) => countsInAverages(condition));
  const arms = armsOf(counted, chosen);
  const entries = counted.flatMap((panel) => entriesOf(panel, arms, chosen));
  const covered = distinct(entries.map(taskOf));
  const left_out = distinct(counted.map(([{ condition }]) => condition.task)).filter((task) => !covered.includes(task));
  const severalModels = (of: readonly Entry[]): boolean => distinct(of.map((e) => e.series.condition.model)).length > 1;
  const groups = model !== null || severalModels(entries) ? groupsOf(entries) : [];
  // A single task needs only its own methods, so one that is left out above still has its mean over models.
  const singles = groupBy(panels, ([{ condition }]) => condition.task).flatMap((models) => {
    const { task } = models[0][0].condition;
    if (model !== null && task !== RAVEN_AS_RELEASED) return [];
    const kept = models.filter((panel) => task === RAVEN_AS_RELEASED || counted.includes(panel));
    const own = armsOf(kept, chosen);
    const found =
      covered.includes(task) && own.length === arms.length
        ? entries.filter((entry) => taskOf(entry) === task)
        : kept.flatMap((panel) => entriesOf(panel, own, chosen));
    return model !== null || severalModels(found) ? rowsOf(single(task), found, { model, left_out: [] }, chosen) : [];
  });
  const means = groups.flatMap((group) => rowsOf(group, entries, { model, left_out }, chosen));
  return model === null ? [...singles, ...means] : [...means, ...singles];
}

/** Means over tasks for each model, then means over models. Tasks weigh the same, as do a task's models. */
export function averagesOf(all: readonly Panel[], chosen: string | undefined): Average[] {
  const panels = newestOf(all, (condition) => [condition.model, condition.task, likeSettings(condition)]);
  const alike = (keyOf: (panel: Panel) => unknown): [Panel, ...Panel[]][] =>
    groupBy(panels, (panel) => [keyOf(panel), panel[0].condition.family, likeSettings(panel[0].condition)]);
  const perModel = alike(([{ condition }]) => condition.model)
    // One task at another number of demonstrations is a point of the shots section, not an average.
    .filter((group) => group.length > 1 || !("shots" in group[0][0].condition.settings))
    .flatMap((group) => averagesOver(group, group[0][0].condition.model, chosen));
  const overModels = alike(() => null)
    .map(onSameData)
    .filter((group) => distinct(group.map(([{ condition }]) => condition.model)).length > 1)
    .flatMap((group) => averagesOver(group, null, chosen));
  return [...perModel, ...overModels];
}

/** Drops the models that ran a task on data that has changed since. */
function onSameData(panels: readonly Panel[]): Panel[] {
  const current = newestOf(panels, ({ task }) => task).map(([{ condition }]) => condition.dataFingerprint);
  return panels.filter(([{ condition }]) => current.includes(condition.dataFingerprint));
}
