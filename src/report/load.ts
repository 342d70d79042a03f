import type { Captured } from "../analysis/attention-means.ts";
import { inPaperOrder, JUDGE_CHECK } from "../analysis/papers.ts";
import { type Series, seriesOf } from "../analysis/series.ts";
import { unknownName } from "../errors.ts";
import { attentionOf } from "../store/attention.ts";
import type { Condition, Filter } from "../store/rows.ts";
import type { Store } from "../store/store.ts";
import type { ReportOptions, Run } from "./types.ts";

/** All that analysis reads, from one moment of the database. */
export interface Loaded {
  /** The filter that was given, and the baselines that were named. */
  readonly filter: Filter;
  readonly baselineModel: string | undefined;
  readonly series: readonly Series[];
  /** Whatever the filter, since a judge's check belongs to every result that it graded. */
  readonly judgeChecks: readonly Series[];
  readonly captured: Captured;
  readonly runs: readonly Run[];
}

const namesIn = (conditions: readonly Condition[], field: "model" | "task" | "method"): string[] => [
  ...new Set(conditions.map((condition) => condition[field])),
];

function readSeries(store: Store, condition: Condition, filter: Filter): Series {
  const { id, settings } = condition;
  const series = seriesOf(condition, store.attempts(id, filter), store.planned(id, filter));
  const [first] = series.attempts;
  return first && "prompts" in settings ? { ...series, promptsRun: store.attemptText(id, first.item)?.runId } : series;
}

/** The label of the model that `name` means: itself if it is one, since a bare name also matches other quantisations. */
function labelOf(store: Store, name: string): string | undefined {
  const labels = namesIn(store.conditions({ models: [name] }), "model");
  const known = namesIn(store.conditions(), "model");
  if (known.length > 0 && labels.length === 0) throw unknownName("baseline model", name, known);
  return labels.find((label) => label === name) ?? labels[0];
}

function read(store: Store, options: ReportOptions, withAttention: boolean): Loaded {
  const { baseline, filter: given = {} } = options;
  const methods = namesIn(store.conditions(), "method");
  if (baseline !== undefined && methods.length > 0 && !methods.includes(baseline)) {
    throw unknownName("baseline", baseline, methods);
  }
  const baselineModel = options.baselineModel === undefined ? undefined : labelOf(store, options.baselineModel);
  const filter = {
    ...given,
    ...(given.methods && baseline !== undefined && { methods: [...given.methods, baseline] }),
    ...(given.models && baselineModel !== undefined && { models: [...given.models, baselineModel] }),
  };
  const conditions = store.conditions(filter).sort(inPaperOrder);
  const measured = (withAttention ? conditions : []).map(
    ({ id }) => [id, attentionOf(store.db, id, filter.scope?.get(id))] as const,
  );
  return {
    filter,
    baselineModel,
    series: conditions.map((condition) => readSeries(store, condition, filter)),
    judgeChecks: store.conditions({ tasks: [JUDGE_CHECK] }).map((condition) => readSeries(store, condition, filter)),
    captured: new Map(measured.filter(([, items]) => items.length > 0)),
    runs: store.runs().map(({ id, startedAt, finishedAt, experiment, environment, summary }) => ({
      id,
      started_at: startedAt,
      finished_at: finishedAt,
      experiment,
      environment,
      summary,
    })),
  };
}

export function loadResults(store: Store, options: ReportOptions, withAttention: boolean): Loaded {
  return store.snapshot(() => read(store, options, withAttention));
}

export function whyEmpty(store: Store, filter: Filter): string {
  const all = store.conditions();
  if (all.length === 0) {
    return "There are no results yet. Run `cotlab demo`, or `cotlab run --model M --task T --method direct,cot`.";
  }
  if (store.conditions(filter).length > 0) {
    return "No attempt has finished yet. Wait for the run, or run the same `cotlab run` command again to resume it.";
  }
  const have = (["model", "task", "method"] as const).map((field) => `${field}s ${namesIn(all, field).join(", ")}`);
  const wanted = [
    `--model ${filter.models?.join(" --model ") ?? "M"}`,
    `--task ${filter.tasks?.join(",") ?? "T"}`,
    `--method ${filter.methods?.join(",") ?? "direct,cot"}`,
  ];
  return `No results match. To get them, run \`cotlab run ${wanted.join(" ")}\`.\nThe database has ${have.join("; ")}.`;
}
