import type { AttentionRequest, Trace } from "../../../core/attention.ts";
import type { Outcome } from "../../../core/task.ts";
import type { SpanLabel } from "../../../core/text.ts";

/** The outcome of every attempt in the report, whether or not its reply is in the file. */
export interface TaskIndex {
  readonly name: string;
  /** Rising. */
  readonly items: readonly number[];
  /** The items whose replies are in the file, each for every model and method. */
  readonly embedded: readonly number[];
  readonly conditions: readonly ConditionIndex[];
}

export interface ConditionIndex {
  readonly id: number;
  readonly model: string;
  /** The name that an experiment gave it, or else its method's. */
  readonly arm: string;
  readonly method: string;
  /** True for one of several draws that the tables pool. */
  readonly pooled: boolean;
  /** Without the settings that the whole report shares. */
  readonly variant: string;
  /** Conditions can be paired only where this is equal: they then answered the same questions. */
  readonly data: string;
  readonly baseline: number | null;
  /** For each of the task's `items`, the outcome's position in `OUTCOMES`, or `NOT_RUN`. */
  readonly outcomes: string;
  /** The items on which attention was measured. Over a solver's trace, that needs no attempt. */
  readonly measured: readonly number[];
  /** Whose attention that was. */
  readonly queries: AttentionRequest["queries"];
}

export const NOT_RUN = ".";

export const spanName = (label: string): string => label.replaceAll("_", " ");

export const INDEX_ELEMENT = "item-index";

/** The id of the element that holds an item's packed `ItemRecord`; `task` is a position in the index. */
export function recordElement(task: number, item: number): string {
  return `item-${task}-${item}`;
}

export interface ItemRecord {
  /** Each distinct message once, since models share prompts and a conversation repeats its history. */
  readonly texts: readonly string[];
  /** The other columns of the item's row in a user's file, as name and value. */
  readonly columns: readonly (readonly [string, string])[];
  readonly attempts: readonly AttemptRecord[];
  readonly attention: readonly Shading[];
  readonly totals: readonly ItemTable[];
}

export interface AttemptRecord {
  readonly condition: number;
  readonly outcome: Outcome;
  readonly score: number;
  readonly outputTokens: number | null;
  readonly looped: boolean;
  readonly answer: string | null;
  readonly expected: string;
  readonly reply: string;
  readonly error: string | null;
  /** Further facts from reading and grading, as name and value. */
  readonly facts: readonly (readonly [string, string])[];
  readonly plan: PlanVerdict | null;
  readonly calls: readonly CallRecord[];
  /** How many there were, which is more than `calls` holds after a long search. */
  readonly callCount: number;
}

export interface PlanVerdict {
  /** From 1. Null when every action applies. */
  readonly failingStep: number | null;
  /** The failing step's unmet preconditions, or else the unmet goals. */
  readonly unmet: readonly string[];
}

export interface CallRecord {
  /** From 1. */
  readonly number: number;
  readonly judge: boolean;
  /** True for the call that the graded reply came from. */
  readonly final: boolean;
  readonly messages: readonly MessageRecord[];
  readonly thinking: string;
  readonly reply: string;
}

export interface MessageRecord {
  readonly role: string;
  /** A position in the item's `texts`. */
  readonly text: number;
  readonly spans: readonly { readonly label: SpanLabel; readonly start: number; readonly end: number }[];
}

/** What was measured on one item under one condition, such as its attention by span. The first column names the row. */
export interface ItemTable {
  readonly condition: number;
  readonly item: number;
  readonly title: string;
  readonly headers: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

export interface Shading {
  readonly condition: number;
  readonly trace: Trace;
  readonly promptTokens: number;
  readonly pieces: readonly string[];
  /** Each token's share of all attention. */
  readonly received: readonly number[];
}
