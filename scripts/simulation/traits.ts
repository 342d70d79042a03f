import { METHODS, TASKS } from "../../src/library/built-in.ts";
import type { Condition } from "../../src/store/rows.ts";

/** The traits that the built-in task and method of these names declare. Any other task is a user's own. */
export function traitsOf(task: string, method: string): Pick<Condition, "family" | "taskTraits" | "methodTraits"> {
  const [kind = "", count, place] = method.split(":");
  const placement = place === "forced" || place === "in-prompt" ? place : "response";
  const dummy = { kind, placement, nominalTokens: Number(count) * (kind === "sonnets" ? 150 : 3) } as const;
  const known = TASKS.find(({ name }) => name === task);
  return {
    family: known?.family ?? "pattern",
    taskTraits: known?.traits ?? { baseline: "direct", own: true },
    methodTraits: count ? { diagnostic: true, dummy } : (METHODS.find(({ name }) => name === method)?.traits ?? {}),
  };
}
