import type { Attempt, Condition } from "../store/rows.ts";
import { correct, type Measure } from "./measures.ts";
import { type Settings, type Varied, variedBy } from "./settings.ts";
import { type ClusterSums, meanOf, sumByCluster } from "./stats/clusters.ts";
import { type Estimate, rate } from "./stats/estimates.ts";

/** A condition with its attempts, in rising order of item. */
export interface Series {
  readonly condition: Condition;
  readonly attempts: readonly Attempt[];
  readonly planned: number;
  readonly complete: boolean;
  /** Under `--prompts`, the run of its first attempt: the methods of one run read one folder of templates. */
  readonly promptsRun?: string;
}

export function seriesOf(condition: Condition, attempts: readonly Attempt[], planned: number): Series {
  return {
    condition,
    attempts: attempts.toSorted((a, b) => a.item - b.item),
    planned: Math.max(planned, attempts.length),
    complete: attempts.length >= planned && attempts.every(({ outcome }) => outcome !== "error"),
  };
}

/** What a row is about. */
export interface Subject extends Varied {
  readonly model: string;
  readonly task: string;
}

/** A row about one condition. The id holds within one database. */
export interface ConditionRef extends Subject {
  readonly method: string;
  readonly condition: number;
}

export function subjectOf(condition: Condition, settings?: Settings): Subject {
  return { model: condition.model, task: condition.task, ...variedBy(condition, settings) };
}

export function refOf(condition: Condition): ConditionRef {
  const { id, model, task, method } = condition;
  return { model, task, method, ...variedBy(condition), condition: id };
}

/** The same series with only the attempts that pass. */
export function where(series: Series, keep: (attempt: Attempt) => boolean): Series {
  return { ...series, attempts: series.attempts.filter(keep) };
}

/** Each series on the items that all of them have, so that equal positions hold the same item. */
export function onCommonItems<T extends readonly Series[]>(all: readonly [...T]): { [K in keyof T]: Series };
export function onCommonItems(all: readonly Series[]): Series[] {
  const first = all[0]?.attempts ?? [];
  const aligned = ({ attempts }: Series): boolean =>
    attempts.length === first.length && attempts.every(({ item }, at) => item === first[at]?.item);
  if (all.every(aligned)) return [...all];
  const counts = new Map<number, number>();
  for (const { attempts } of all) for (const { item } of attempts) counts.set(item, (counts.get(item) ?? 0) + 1);
  return all.map((series) => where(series, ({ item }) => counts.get(item) === all.length));
}

export function sumsOf({ attempts, condition }: Series, measure: Measure): ClusterSums {
  return sumByCluster(attempts, (attempt) => measure(attempt, condition));
}

export function averageOf({ attempts, condition }: Series, measure: Measure): number | null {
  return meanOf(attempts, (attempt) => measure(attempt, condition));
}

export function rateOf(series: Series, measure: Measure = correct): Estimate | null {
  return rate([sumsOf(series, measure)]);
}
