import { setImmediate } from "node:timers/promises";
import type { Method, MethodContext } from "../core/method.ts";
import type { PromptLibrary, PromptSet } from "../core/prompts.ts";
import type { Ask, DataSource, Request } from "../core/request.ts";
import type { ConditionSettings } from "../core/settings.ts";
import type { Item, Task } from "../core/task.ts";
import { UsageError } from "../errors.ts";
import type { Dataset } from "./dataset.ts";
import type { ItemSelection } from "./items.ts";
import { methodSettings } from "./method-settings.ts";

/** A condition but for its model: one task and one method under one set of settings. */
export interface ConditionSpec {
  readonly task: Task;
  readonly dataset: Dataset;
  /** The fingerprint of the task's items at its default number of demonstrations. */
  readonly itemsFingerprint: string | null;
  readonly items: ItemSelection;
  readonly method: Method;
  readonly settings: ConditionSettings;
  /** Null where the experiment gave it no name. */
  readonly arm: string | null;
  /** The settings over which its draws are pooled. */
  readonly pooled: readonly string[];
  /** The templates that it renders, and the library that they are from. */
  readonly prompts: PromptSet;
  readonly library: PromptLibrary;
  readonly data: DataSource;
}

export function templatesOf(task: Task, method?: Method): string[] {
  return [...(task.templates ?? []), ...(method?.templates?.(task) ?? [])];
}

export const isJudged = ({ task, method }: ConditionSpec): boolean => Boolean(task.judged || method.judged?.(task));

/** The judge gets no system prompt, since it must be the same for every arm. */
export function withSystem(request: Request, { system }: ConditionSettings): Request {
  if (system === undefined || request.role === "judge") return request;
  if (request.messages.some(({ role }) => role === "system")) {
    throw new UsageError("A method here writes a system prompt of its own. Run it without --system.");
  }
  return { ...request, messages: [{ role: "system", content: system }, ...request.messages] };
}

/** All that a method is given. The item's answer is not in it. */
export function contextFor(spec: ConditionSpec, item: Item, ask: Ask): MethodContext {
  const { task, method, prompts, data, settings } = spec;
  const changed = methodSettings(spec);
  return {
    task,
    problem: item.problem,
    ask: async (request) => ask(withSystem(request, settings)),
    prompts,
    data,
    replyFormat: settings.replyFormat ?? "free",
    rule: method.givenRule?.(task, item),
    other: method.pickOther?.(task, spec.dataset.items, item).problem,
    setting(name) {
      const value = changed[name] ?? method.settings?.(task)[name]?.default;
      if (value === undefined) throw new UsageError(`${method.name} reads "${name}", which is not in its settings.`);
      return value;
    },
  };
}

/** What a method asks before it has seen any reply. No model is involved: the requests are left unanswered. */
export async function firstRequests(spec: ConditionSpec, item: Item): Promise<Request[]> {
  const requests: Request[] = [];
  await new Promise((asked, failed) => {
    const context = contextFor(spec, item, (request) => {
      requests.push(request);
      asked(undefined);
      return new Promise(() => {});
    });
    const { method } = spec;
    (method.runInFull?.(context) ?? method.run(context)).then(asked, failed);
  });
  await setImmediate();
  return requests;
}
