import type { AttentionRequest, AttentionSummary, Trace } from "../../../core/attention.ts";
import type { Span } from "../../../core/text.ts";
import type { FullAttempt } from "../../../store/attempts.ts";
import type { Condition } from "../../../store/rows.ts";

/** What the page's script knows before it unpacks any item. */
export interface PageIndex {
  readonly models: readonly string[];
  readonly tasks: readonly TaskIndex[];
}

/** The outcome of every attempt in the report, whether or not its reply is in the file. */
export interface TaskIndex {
  readonly name: string;
  /** Rising. */
  readonly items: readonly number[];
  /** The items whose replies are in the file, each for every model and method. */
  readonly embedded: readonly number[];
  readonly conditions: readonly ConditionIndex[];
}

/** Its `variant` is without the settings that the whole report shares. */
export interface ConditionIndex extends Pick<Condition, "id" | "model" | "method" | "variant"> {
  /** The name that an experiment gave it, or else its method's. */
  readonly arm: string;
  /** True for one of several samples (repeats or wordings) that the tables pool. */
  readonly pooled: boolean;
  /** Conditions can be paired only where this is equal: they then answered the same questions. */
  readonly data: string;
  readonly baseline: number | null;
  /** For each of the task's `items`, the outcome's position in `OUTCOMES`, or `NOT_RUN`. */
  readonly outcomes: string;
  /** Attempts that the tables' random sample leaves out: picked with `--items`, or finished beyond a gap in the order. */
  readonly uncounted: readonly number[];
  /** The items of the table's row for those that were picked with `--items`, where it stands apart from a sample. */
  readonly picked: readonly number[];
  readonly looped: readonly number[];
  /** The items whose outcome is a user's mark. */
  readonly marked: readonly number[];
  /** The items on which attention was measured. Over a solver's trace, that needs no attempt. */
  readonly measured: readonly number[];
  /** Whose attention that was. */
  readonly queries: AttentionRequest["queries"];
}

export const NOT_RUN = ".";

export const spanName = (label: string): string => label.replaceAll("_", " ");

/** Some of a condition's items. */
export interface Target {
  readonly condition: number;
  /** The condition to set beside it: by default its own baseline. */
  readonly baseline?: number;
  /** The key of a filter. */
  readonly show?: string;
  /** Present where a number is of fewer items than the two conditions share. */
  readonly only?: readonly number[];
}

export function itemsLink({ condition, baseline, show, only }: Partial<Target>): string | undefined {
  const given = Object.entries({ cell: condition, baseline, show, only: only?.join(".") });
  const query = given.flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`));
  return condition === undefined ? undefined : `#items?${query.join("&")}`;
}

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

export interface AttemptRecord
  extends Pick<
    FullAttempt,
    "outcome" | "score" | "outputTokens" | "looped" | "answer" | "expected" | "reply" | "error"
  > {
  readonly condition: number;
  /** What else answer extraction and grading recorded, each as "name: value". */
  readonly facts: readonly string[];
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
  /** `text` is a position in the item's `texts`. */
  readonly messages: readonly { readonly role: string; readonly text: number; readonly spans: readonly Span[] }[];
  readonly thinking: string;
  readonly reply: string;
}

/** What was measured on one item under one condition, such as its attention by span. The first column names the row. */
export interface ItemTable {
  readonly condition: number;
  readonly item: number;
  readonly title: string;
  readonly headers: readonly string[];
  readonly rows: readonly (readonly string[])[];
}

export interface Shading extends Pick<AttentionSummary, "promptTokens" | "pieces"> {
  readonly condition: number;
  readonly trace: Trace;
  /** Each token's share of all attention. */
  readonly received: readonly number[];
}
