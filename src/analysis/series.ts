import type { Attempt, Condition } from "../store/rows.ts";
import type { Ended } from "../store/stopping.ts";
import { distinct, groupBy, naturalOrder } from "./group.ts";
import { correct, type Measure } from "./measures.ts";
import { armOf, keepSettings, ownSettings, PICKED, runKey, type Settings, type Varied, variedBy } from "./settings.ts";
import { type ClusterSums, meanOf, sumByCluster, sumOf } from "./stats/clusters.ts";
import { type Estimate, rate } from "./stats/estimates.ts";

/** A condition with its attempts, in rising order of item. Where draws are pooled, an item has an attempt for each. */
export interface Series {
  readonly condition: Condition;
  readonly attempts: readonly Attempt[];
  readonly planned: number;
  readonly complete: boolean;
  /** Only a `random` sample can decide anything. `picked` is by `--items`, and `file-order` is the start of the file. */
  readonly sample: "random" | "picked" | "file-order";
  /** How many finished attempts lie beyond the sample, and are left out until the gap before them is filled. */
  readonly beyond: number;
  /** True where a run could stop early for what it had found, which intervals and p-values then allow for. */
  readonly sequential: boolean;
  /** Why such a run ended at these items, if it did. */
  readonly ended?: Ended["reason"];
  /** Under `--prompts`, the run of its first attempt: the methods of one run read one folder of templates. */
  readonly promptsRun?: string;
  /** The stored conditions that were pooled into this one. `condition` has the id of the first. */
  readonly draws?: readonly Series[];
}

export function seriesOf(condition: Condition, attempts: readonly Attempt[], planned: number): Series {
  return {
    condition,
    attempts: attempts.toSorted((a, b) => a.item - b.item),
    planned: Math.max(planned, attempts.length),
    complete: attempts.length >= planned && attempts.every(({ outcome }) => outcome !== "error"),
    sample: "random",
    beyond: 0,
    sequential: false,
  };
}

/** Makes one series of the conditions that are repeats, wordings or example seeds of each other. */
export function poolDraws(all: readonly Series[]): Series[] {
  const keyOf = ({ condition }: Series): unknown => {
    const { id, model, task, dataFingerprint, arm, method, pooled } = condition;
    const rest = [runKey(condition), ownSettings(condition, pooled)];
    return pooled.length === 0
      ? [id, condition.settings[PICKED]]
      : [model, task, dataFingerprint, arm, method, pooled, rest];
  };
  return groupBy(all, keyOf).map((group) => {
    const draws = group.toSorted((a, b) => a.condition.id - b.condition.id);
    const [first = group[0], second] = draws;
    if (!second) return first;
    const { settings: own, pooled } = first.condition;
    const counts = pooled.map((name) => [
      `${name}s`,
      distinct(draws.map(({ condition }) => condition.settings[name])).length,
    ]);
    const settings = { ...keepSettings(own, (name) => !pooled.includes(name)), ...Object.fromEntries(counts) };
    const condition = { ...first.condition, settings, variant: variedBy({ ...first.condition, settings }).variant };
    const whole = seriesOf(
      condition,
      draws.flatMap(({ attempts }) => attempts),
      sumOf(draws, ({ planned }) => planned),
    );
    return {
      ...whole,
      sample: (draws.find(({ sample }) => sample !== "random") ?? first).sample,
      beyond: sumOf(draws, ({ beyond }) => beyond),
      sequential: draws.some(({ sequential }) => sequential),
      ended: first.ended,
      promptsRun: first.promptsRun,
      draws,
    };
  });
}

/** What a row is about. */
export interface Subject extends Varied {
  readonly model: string;
  readonly task: string;
}

/** A row about one condition. The id holds within one database. */
export interface ConditionRef extends Subject {
  readonly method: string;
  /** The name that the experiment gave it, or else the method's. */
  readonly arm: string;
  readonly condition: number;
}

export function subjectOf(condition: Condition, settings?: Settings): Subject {
  return { model: condition.model, task: condition.task, ...variedBy(condition, settings) };
}

export function refOf(condition: Condition): ConditionRef {
  const { id, model, task, method } = condition;
  return { model, task, method, arm: armOf(condition), ...variedBy(condition), condition: id };
}

/** The same series with only the attempts that pass. */
export function where(series: Series, keep: (attempt: Attempt) => boolean): Series {
  return { ...series, attempts: series.attempts.filter(keep), draws: series.draws?.map((draw) => where(draw, keep)) };
}

/** A part for each value of a column, in natural order. Items that have none are in the group "". */
export function groupsBy(series: Series, column: string): { group: string; part: Series }[] {
  const groupOf = ({ columns }: Attempt): string => {
    const value = columns?.[column] ?? "";
    return typeof value === "string" ? value : JSON.stringify(value);
  };
  return groupBy(series.attempts, groupOf)
    .map((attempts) => {
      const group = groupOf(attempts[0]);
      return { group, part: where({ ...series, attempts }, (attempt) => groupOf(attempt) === group) };
    })
    .sort((a, b) => naturalOrder(a.group, b.group));
}

/** Each series on the items that all of them have. */
export function onCommonItems<T extends readonly Series[]>(all: readonly [...T]): { [K in keyof T]: Series };
export function onCommonItems(all: readonly Series[]): Series[] {
  const first = all[0]?.attempts ?? [];
  const aligned = ({ attempts }: Series): boolean =>
    attempts.length === first.length && attempts.every(({ item }, at) => item === first[at]?.item);
  if (all.every(aligned)) return [...all];
  const items = all.map(({ attempts }) => new Set(attempts.map(({ item }) => item)));
  return all.map((series) => where(series, ({ item }) => items.every((own) => own.has(item))));
}

/** An attempt for each item, with the mean over the item's draws, so that one that was drawn more often weighs no more. */
export function itemMeans({ attempts, condition }: Series, measure: Measure) {
  const items: Attempt[] = [];
  const means: (number | null)[] = [];
  let [sum, count] = [0, 0];
  attempts.forEach((attempt, at) => {
    const value = measure(attempt, condition);
    sum += value ?? 0;
    count += Number(value !== null);
    if (attempts[at + 1]?.item === attempt.item) return;
    items.push(attempt);
    means.push(count > 0 ? sum / count : null);
    sum = count = 0;
  });
  return { items, means };
}

export function sumsOf(series: Series, measure: Measure): ClusterSums {
  const { items, means } = itemMeans(series, measure);
  return { ...sumByCluster(items, (_, at) => means[at] ?? null), sequential: series.sequential };
}

export function averageOf(series: Series, measure: Measure): number | null {
  if (!series.draws) return meanOf(series.attempts, (attempt) => measure(attempt, series.condition));
  return meanOf(itemMeans(series, measure).means, (mean) => mean);
}

export function rateOf(series: Series, measure: Measure = correct): Estimate | null {
  return rate([sumsOf(series, measure)]);
}

/** Up to this share of replies with thinking, as from a model that now and then opens a tag, does not count. */
const STRAY_THINKING = 0.02;

/** 1 for a reply with thinking. A server that counts a reply but not its thinking leaves null only where there was some. */
export const hasThinking = ({ thinkingTokens, outputTokens }: Attempt): number =>
  Number(thinkingTokens === null ? outputTokens !== null : thinkingTokens > 0);

/** Whether the model thought before it answered, by its settings or in fact. */
export function thought({ condition, attempts }: Series): boolean {
  return condition.thinking || (meanOf(attempts, hasThinking) ?? 0) > STRAY_THINKING;
}
