import type { Ask, Method, MethodContext } from "../core/method.ts";
import type { PromptSet } from "../core/prompts.ts";
import type { DataSource, Item, Task } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import type { Dataset } from "./dataset.ts";
import type { Settings } from "./experiment.ts";
import type { ItemSelection } from "./items.ts";

/** One value for each setting, where an experiment may give several. */
export interface ConditionSettings
  extends Pick<
    Settings,
    "replyFormat" | "maxTokens" | "thinking" | "extractAnswer" | "instruction" | "temperature" | "stopLoops"
  > {
  readonly thinkingBudget?: number;
  readonly effort?: string;
  /** Which draw it is, from 2. The first has no number, so that it is the run without repeats. */
  readonly repeat?: number;
  /** Which wording it has, from 2. */
  readonly wording?: number;
}

/** A condition but for its model: one task and one method under one set of settings. */
export interface ConditionSpec {
  readonly task: Task;
  readonly dataset: Dataset;
  /** The fingerprint of the task's items at its default number of demonstrations. */
  readonly itemsFingerprint: string | null;
  readonly items: ItemSelection;
  readonly method: Method;
  /** The method's settings that differ from its defaults. */
  readonly set: Readonly<Record<string, number>>;
  readonly settings: ConditionSettings;
  /** The experiment's own, whatever the arm's, so that every arm meets the same judge. */
  readonly judgeSettings: Pick<Settings, "thinking" | "maxTokens">;
  /** Null where the experiment gave it no name. */
  readonly arm: string | null;
  /** The settings over which its draws are pooled. */
  readonly pooled: readonly string[];
  readonly prompts: PromptSet;
  readonly data: DataSource;
}

export function templatesOf(task: Task, method?: Method): string[] {
  return [...(task.templates ?? []), ...(method?.templates?.(task) ?? [])];
}

export const isJudged = ({ task, method }: ConditionSpec): boolean => Boolean(task.judged || method.judged?.(task));

/** All that a method is given. The item's answer is not in it. */
export function contextFor(spec: ConditionSpec, item: Item, ask: Ask): MethodContext {
  const { task, method, prompts, data, settings } = spec;
  return {
    task,
    problem: item.problem,
    ask,
    prompts,
    data,
    replyFormat: settings.replyFormat ?? "free",
    rule: method.givenRule?.(task, item),
    other: method.pickOther?.(task, spec.dataset.items, item).problem,
    setting(name) {
      const value = spec.set[name] ?? method.settings?.(task)[name]?.default;
      if (value === undefined) throw new UsageError(`${method.name} reads "${name}", which is not in its settings.`);
      return value;
    },
  };
}
