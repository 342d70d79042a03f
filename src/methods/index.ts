import type { Method } from "../core/method.ts";
import type { Task } from "../core/task.ts";
import { UsageError, unknownName } from "../errors.ts";
import { PLANNING_METHODS } from "../papers/aot-plus/methods/planning/index.ts";
import { SEARCH_METHODS } from "../papers/aot-plus/methods/search/index.ts";
import { dummyMethod, PATTERN_METHODS } from "../papers/curse-of-cot/methods/index.ts";

/** Methods may share a name: `cot` on a pattern task is not `cot` on a planning task. */
export const METHODS: readonly Method[] = [...PATTERN_METHODS, ...PLANNING_METHODS, ...SEARCH_METHODS];

/** The methods that a name can mean, of which there is at least one. */
export function methodsCalled(given: string | Method): readonly Method[] {
  if (typeof given !== "string") return [given];
  const dummy = dummyMethod(given);
  const named = dummy ? [dummy] : METHODS.filter(({ name }) => name === given);
  if (named.length > 0) return named;
  throw unknownName("method", given, [...new Set(METHODS.map(({ name }) => name)), "sonnets:N", "countdown:N"]);
}

export function findMethod(given: string | Method, task: Task): Method {
  const named = methodsCalled(given);
  const method = named.find((one): boolean => one.suits(task));
  if (method !== undefined) return method;
  const suitable = METHODS.filter((one): boolean => one.suits(task)).map(({ name }) => name);
  throw new UsageError(
    `${named[0]?.name} does not suit ${task.name}: it is for ${named.map(({ suited }) => suited).join(", and for ")}.\n` +
      `For ${task.name} choose from: ${[...new Set(suitable)].join(", ")}.`,
  );
}
