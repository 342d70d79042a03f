import { UsageError } from "../errors.ts";
import { METHODS, TASKS } from "./built-in.ts";

/** Refuses a name that would make a user's task or method read like a built-in one. */
export function checkName(what: "task" | "method", name: string): void {
  if (typeof name !== "string" || name.trim() === "") throw new UsageError(`A ${what} needs a name.`);
  if ((what === "task" ? TASKS : METHODS).some((one) => one.name === name)) {
    throw new UsageError(`"${name}" is a built-in ${what}, and reports would take yours for it. Choose another name.`);
  }
}
