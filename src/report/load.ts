import { withDirectness } from "../analysis/directness.ts";
import { fairSamples } from "../analysis/fair-sample.ts";
import { distinct, groupBy, naturalOrder } from "../analysis/group.ts";
import { matchedSetsOf } from "../analysis/pairing.ts";
import { poolDraws, type Series } from "../analysis/series.ts";
import { armOf, PICKED } from "../analysis/settings.ts";
import type { Clustered } from "../analysis/stats/clusters.ts";
import type { Study } from "../analysis/study.ts";
import type { ItemAttention } from "../core/attention.ts";
import { unknownName } from "../errors.ts";
import { attentionOf } from "../store/attention.ts";
import { knockoutsOf } from "../store/knockouts.ts";
import { missingShards, progressOfRuns } from "../store/progress.ts";
import type { Condition, Filter, ItemSet } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import type { PaperReport, Run } from "./result.ts";
import type { ReportOptions } from "./types.ts";

const namesIn = (conditions: readonly Condition[], field: "model" | "task" | "method"): string[] =>
  distinct(conditions.map((condition) => condition[field]));

/** Gives the rows that were stored without a cluster the one that a paper knows. */
function withClusters<Row extends Clustered>(rows: Row[], condition: Condition, papers: readonly PaperReport[]): Row[] {
  if (rows.every(({ cluster }) => cluster !== null)) return rows;
  const known = papers.flatMap((paper) => paper.clustersOf?.(condition) ?? []);
  return known.length === 0 ? rows : rows.map((row) => ({ ...row, cluster: row.cluster ?? known[row.item] ?? null }));
}

function readSeries(
  store: Store,
  papers: readonly PaperReport[],
  conditions: readonly Condition[],
  filter: Filter,
): Series[] {
  const runs = filter.runs?.map((start) => store.runTable.idOf(start));
  const hidden = store.runTable.hiddenIds();
  const stored = conditions.map((condition) => {
    const asked = store.runTable.itemsFor(condition.id);
    const kept = store.itemsOf(condition.id, filter);
    return {
      condition,
      attempts: withDirectness(
        withClusters(store.attempts(condition.id, filter), condition, papers),
        condition,
        (item) => store.attemptTable.get(condition.id, item),
      ),
      planned: store.plannedItems(condition.id).filter((item) => kept.has(item)),
      asked: asked.filter(({ runId }) => runs?.includes(runId) ?? !hidden.includes(runId)),
      sequential: asked.some(({ stopping }) => stopping !== null),
    };
  });
  return fairSamples(stored).map((series) => {
    const { id, settings } = series.condition;
    const [first] = series.attempts;
    return first && "prompts" in settings
      ? { ...series, promptsRun: store.attemptText(id, first.item)?.runId }
      : series;
  });
}

/** The items whose attention and knockouts count: where some are shown apart as picked, only those or only the rest. */
function measuredItems(store: Store, { id, settings }: Condition, filter: Filter): ItemSet {
  const kept = store.itemsOf(id, filter);
  const asked = store.runTable.itemsFor(id);
  const alike = asked.filter(({ picked }) => picked === PICKED in settings);
  const named = new Set(alike.flatMap(({ items }) => items));
  return alike.length === 0 || alike.length === asked.length
    ? kept
    : { has: (item) => kept.has(item) && named.has(item) };
}

/** The label of the model that `name` means: itself if it is one, since a bare name also matches other quantisations. */
function labelOf(store: Store, name: string): string | undefined {
  const labels = namesIn(store.conditions({ models: [name] }), "model");
  if (labels.length === 0) checkName("baseline model", name, namesIn(store.conditions(), "model"));
  return labels.find((label) => label === name) ?? labels[0];
}

const PLACEMENTS = ["response", "forced", "in-prompt"];

/** By model, and then as the papers' tables run, whatever the order of the runs. Dummy rationales come last. */
function tableOrder(papers: readonly PaperReport[]): (a: Condition, b: Condition) => number {
  const [tasks, methods] = [papers.flatMap((paper) => paper.tasks), papers.flatMap((paper) => paper.methods)];
  const rank = (order: readonly string[], name: string): number =>
    order.includes(name) ? order.indexOf(name) : order.length;
  const placement = ({ methodTraits: { dummy } }: Condition): number =>
    dummy ? PLACEMENTS.indexOf(dummy.placement) : -1;
  const kind = ({ method, methodTraits: { dummy } }: Condition): number => rank(methods, dummy?.kind ?? method);

  return (a, b) =>
    naturalOrder(a.model, b.model) ||
    rank(tasks, a.task) - rank(tasks, b.task) ||
    naturalOrder(a.task, b.task) ||
    naturalOrder(a.replyFormat, b.replyFormat) ||
    (a.shots ?? 0) - (b.shots ?? 0) ||
    placement(a) - placement(b) ||
    kind(a) - kind(b) ||
    naturalOrder(a.method, b.method) ||
    naturalOrder(armOf(a), armOf(b)) ||
    naturalOrder(a.variant, b.variant);
}

/** A condition remembers the baseline of its last study. Where that is not among `all`, its task's applies. */
function withBaselinesAmong(all: readonly Condition[]): Condition[] {
  return groupBy(all, ({ model, task }) => [model, task]).flatMap((own) => {
    const names = new Set(own.flatMap((condition) => [armOf(condition), condition.method]));
    return own.map((condition) =>
      condition.baselineArm === null || names.has(condition.baselineArm)
        ? condition
        : { ...condition, baselineArm: null },
    );
  });
}

function checkName(kind: string, name: string | undefined, known: readonly string[]): void {
  if (name !== undefined && known.length > 0 && !known.includes(name)) throw unknownName(kind, name, known);
}

/** A filter keeps what the user chose to compare with. */
function including(names: readonly string[] | undefined, ...more: (string | undefined)[]): string[] | undefined {
  return names && distinct([...names, ...more.filter((name) => name !== undefined)]);
}

/** Call it, and use what it returns, within one snapshot of the store. */
export function loadStudy(store: Store, papers: readonly PaperReport[], options: ReportOptions): Study {
  const { baseline, baselineTask, filter: given = {} } = options;
  const all = store.conditions();
  checkName("baseline", baseline, distinct([...all.map(armOf), ...namesIn(all, "method")]));
  checkName("baseline task", baselineTask, namesIn(all, "task"));
  const baselineModel = options.baselineModel === undefined ? undefined : labelOf(store, options.baselineModel);
  const ofBaseline = all.filter(({ arm }) => arm === baseline);
  const filter = {
    ...given,
    methods: including(given.methods, baseline, ...namesIn(ofBaseline, "method")),
    arms: including(given.arms, baseline),
    tasks: including(given.tasks, baselineTask),
    models: including(given.models, baselineModel),
  };
  const kept = store.conditions(filter);
  const series = poolDraws(readSeries(store, papers, withBaselinesAmong(kept).sort(tableOrder(papers)), filter));
  const checks = all.filter(({ taskTraits }) => taskTraits.role === "check");
  const ids = new Set(kept.map(({ id }) => id));
  // Finding the missing attempts scans the database again, so it is skipped when every series is complete.
  const isComplete = series.every(({ complete }) => complete);
  const attention = new Map<string, ItemAttention[]>();
  return {
    series,
    sets: matchedSetsOf(series.filter(({ attempts }) => attempts.length > 0)),
    checks: readSeries(store, papers, checks, filter),
    baseline,
    baselineModel,
    baselineTask,
    filter,
    setAside: store.conditions({ ...filter, oldRevisions: true }).length - kept.length,
    modalities: papers.flatMap(({ modalities }) => modalities ?? []),
    averaged: (condition) =>
      condition.taskTraits.role === undefined && !papers.some((paper) => paper.leavesOut?.(condition)),
    unfinished: () =>
      (isComplete ? [] : progressOfRuns(store))
        .map((progress) => ({ ...progress, left: progress.left.filter(({ condition }) => ids.has(condition.id)) }))
        .filter(({ run, left }) => !run.hidden && left.length > 0),
    missingShards: () => (isComplete ? [] : missingShards(store, kept)),
    answer: ({ id }, item) => store.attemptText(id, item)?.answer ?? null,
    knockouts: (condition) =>
      withClusters(knockoutsOf(store.db, condition.id, measuredItems(store, condition, filter)), condition, papers),
    attention(condition) {
      const key = `${condition.id} ${PICKED in condition.settings}`;
      const items =
        attention.get(key) ??
        withClusters(attentionOf(store.db, condition.id, measuredItems(store, condition, filter)), condition, papers);
      attention.set(key, items);
      return items;
    },
  };
}

export function readRuns(store: Store): Run[] {
  return store.runs().map(({ id, startedAt, finishedAt, experiment, environment, summary }) => ({
    id,
    started_at: startedAt,
    finished_at: finishedAt,
    experiment,
    environment,
    summary,
  }));
}

export function whyEmpty(store: Store, filter: Filter): string {
  const all = store.conditions();
  if (all.length === 0) {
    return "There are no results yet. Run `cotlab demo`, or `cotlab run --model M --task T --method direct,cot`.";
  }
  if (store.conditions(filter).length > 0) {
    const started = store.conditions(filter).some(({ id }) => store.attemptedItems(id, filter).length > 0);
    const state = started
      ? "The first item of the seeded order has not finished in every arm"
      : "No attempt has finished";
    return `${state} yet. Wait for the run, or run the same command again, with more --time if it had one.`;
  }
  const have = (["model", "task", "method"] as const).map((field) => `${field}s ${namesIn(all, field).join(", ")}`);
  const wanted = [
    `--model ${filter.models?.join(" --model ") ?? "M"}`,
    `--task ${filter.tasks?.join(",") ?? "T"}`,
    `--method ${filter.methods?.join(",") ?? "direct,cot"}`,
  ];
  return `No results match. To get them, run \`cotlab run ${wanted.join(" ")}\`.\nThe database has ${have.join("; ")}.`;
}
