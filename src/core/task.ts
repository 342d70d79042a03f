import type { JsonObject } from "../json.ts";
import type { Ask } from "./method.ts";
import type { Prompts } from "./prompts.ts";
import type { LabelledText, Message, Span } from "./text.ts";

export const OUTCOMES = ["correct", "wrong", "unparsed", "cut-off", "overflow", "error"] as const;
export type Outcome = (typeof OUTCOMES)[number];

/** Plain JSON throughout, since a dataset is identified by the hash of its items. */
export interface Item<Problem = unknown, Key = unknown> {
  /** The position in the dataset, from 0. */
  readonly id: number;
  /** Items that share a rule or demonstrations have the same cluster. */
  readonly cluster?: string;
  /** The number of demonstrations in the problem. */
  readonly shots?: number;
  /** All that a method may see. */
  readonly problem: Problem;
  /** A right answer, written as a reply would give it. */
  readonly expected: string;
  /** Whatever else grading needs. */
  readonly key: Key;
}

/** Pinned public files, named `<owner>/<repo>/<path>`, fetched on first use and verified. */
export interface DataSource {
  /** The file's text, with LF line ends. */
  read(file: string): Promise<string>;
}

/** A reply without its thinking. */
export interface ReplyText {
  readonly text: string;
  /** True when a token limit ended it. */
  readonly cutOff: boolean;
}

export interface Answer {
  /** In a canonical form, so that equal answers have equal text. */
  readonly text: string;
  /** Where the answer stands in the reply. */
  readonly start: number;
  readonly end: number;
}

export interface Verdict {
  readonly correct: boolean;
  /** From 0 to 1, where there is partial credit. By default 1 if correct and else 0. */
  readonly score?: number;
  /** Small facts for analysis, such as the failing step of a plan. */
  readonly details?: JsonObject;
}

export interface GradingContext {
  /** Asks the judge, through the store. */
  readonly judge: Ask;
  readonly prompts: Prompts;
}

/** Reads a reply and checks the answer. The two are apart so that reading cannot look at the expected answer. */
export interface Grader<Problem = unknown, Key = unknown> {
  /** Null when the reply gives no whole answer. */
  read(reply: ReplyText, problem: Problem): Answer | null;
  /** Where a reply with no whole answer began one, if it did. Contextual distance ends there. */
  begun?(text: string): number | undefined;
  check(answer: Answer, item: Item<Problem, Key>, context: GradingContext): Verdict | Promise<Verdict>;
}

export interface Task<Problem = unknown, Key = unknown> extends Grader<Problem, Key> {
  readonly name: string;
  /** Decides which methods suit it. `pattern` is the first paper's kind; the others are the second's. */
  readonly family: "pattern" | "planning" | "induction" | "search";
  /** The pinned files that `load` reads. */
  readonly files?: readonly string[];
  /** The prompt templates that it renders: names, or folders ending in `/`. */
  readonly templates?: readonly string[];
  /** Present where the number of demonstrations can be chosen. A larger set contains the smaller. */
  readonly shots?: { readonly default: number; readonly min: number; readonly max: number };
  /** True when `check` asks the judge. */
  readonly judged?: boolean;
  load(data: DataSource, shots?: number): Promise<readonly Item<Problem, Key>[]>;
  /** Details about any reply, answered or not, such as its state errors. */
  measure?(reply: ReplyText, item: Item<Problem, Key>): JsonObject;
}

export type ProblemOf<T extends Task> = T extends Task<infer Problem, unknown> ? Problem : never;
export type KeyOf<T extends Task> = T extends Task<unknown, infer Key> ? Key : never;

export const SEARCH_STYLES = ["aot", "aot-m", "aot-r", "aot-plus", "aot-plus-appendix"] as const;
export type SearchStyle = (typeof SEARCH_STYLES)[number];
export type PromptStyle = "direct" | "cot" | SearchStyle;

export interface PoseContext {
  readonly prompts: Prompts;
  readonly data: DataSource;
  /** Chooses the worked examples. */
  readonly exampleSeed: number;
}

/** A task of the second paper, whose prompts hold worked examples that a program writes. */
export interface WorkedTask<Problem = unknown, Key = unknown> extends Task<Problem, Key> {
  readonly family: "planning" | "induction" | "search";
  /** Instructions, worked examples in `style` (labelled `examples`, the same for all items), then the `problem`. */
  pose(problem: Problem, style: PromptStyle, context: PoseContext): Promise<readonly Message[]>;
  /** Splits a model's reply into `steps`, `states` and `answer`; the rest is commentary. */
  labelReply(text: string, problem: Problem): readonly Span[];
  /** A solver's reply to the item. `aot` and `aot-m` take the same steps, as do `aot-r` and `aot-plus`. */
  referenceTrace?(item: Item<Problem, Key>, style: SearchStyle, context: PoseContext): Promise<LabelledText>;
}

export function isWorkedTask(task: Task): task is WorkedTask {
  return "pose" in task;
}
