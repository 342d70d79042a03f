import type { Form } from "../../core/form.ts";
import type { Task } from "../../core/task.ts";
import type { Json } from "../../json.ts";
import type { AnswerKind } from "../answers/answer-kinds.ts";

export type Pair<Value = Json> = { readonly input: Value; readonly output: Value };

/** Every value is written as the prompt shows it. */
export interface PatternProblem {
  readonly demonstrations: readonly Pair<string>[];
  readonly input: string;
  /** A user's own words about the task. */
  readonly description?: string;
}

export interface PatternKey {
  /** The true rule, as `execute` is given it. */
  readonly rule?: string;
  /** What a judge holds a stated rule against, where that is less than `rule`. */
  readonly criteria?: string;
  /** The pairs that an inferred program must reproduce. */
  readonly pairs?: readonly Pair[];
}

/** Demonstrations of a hidden rule, and one new input. */
export interface PatternTask extends Task<PatternProblem, PatternKey> {
  readonly form: Form<PatternProblem>;
  readonly answers: AnswerKind;
  /** How an inferred rule is checked; absent where it cannot be. */
  readonly inference?: "python" | "judge";
  /** True when every item has its true rule. */
  readonly hasRules: boolean;
}

export function isPatternTask(task: Task): task is PatternTask {
  return "hasRules" in task;
}

/** What the methods that suit every pattern task have in common. */
export const ANY_PATTERN_TASK = { suited: "pattern tasks", suits: isPatternTask } as const;
