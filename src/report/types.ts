/**
 * A report as plain data. `ReportData` is what `report --format json` prints, so its fields may grow and never change.
 * Rates and their differences are fractions, and every interval is a 95% interval.
 */
import type { TokenLabel } from "../core/attention.ts";
import type { ReplyFormat } from "../core/method.ts";
import type { Outcome } from "../core/task.ts";
import type { JsonObject } from "../json.ts";
import type { Condition, Filter } from "../store/rows.ts";
import type { Table } from "./table.ts";

export const SECTION_NAMES = [
  "accuracy",
  "gap",
  "models",
  "shots",
  "distance",
  "frontload",
  "stages",
  "cost",
  "tokens",
  "attention",
  "state-errors",
  "published",
  "claims",
] as const;
export type SectionName = (typeof SECTION_NAMES)[number];

export const REPORT_FORMATS = ["table", "md", "csv", "json", "latex", "html"] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

/** A mean of `n` values, usually one for each item. The limits are null only for a measure with no bounds whose spread is unknown. */
export interface Estimate {
  readonly value: number;
  readonly ci_low: number | null;
  readonly ci_high: number | null;
  readonly n: number;
}

/** A paired difference or slope, with the two-sided p-value of its being zero. */
export interface Effect extends Estimate {
  readonly p: number;
}

/** What a row is about. `variant` names the settings that differ from the defaults. */
export interface Subject {
  readonly model: string;
  readonly task: string;
  readonly variant: string;
}

/** A row about one condition. The id holds within one database. */
export interface ConditionRef extends Subject {
  readonly method: string;
  readonly condition: number;
}

/** One condition's accuracy over all its attempts, with a count for each outcome. */
export interface Cell extends ConditionRef, Readonly<Record<Outcome, number>> {
  readonly quant: string | null;
  readonly backend: string;
  readonly shots: number | null;
  readonly reply_format: ReplyFormat;
  readonly n: number;
  readonly accuracy: number;
  readonly ci_low: number;
  readonly ci_high: number;
  /** Equal to `n` where no items share a rule or demonstrations. */
  readonly clusters: number;
  /** Replies that were cut off while repeating themselves. */
  readonly looped: number;
  readonly planned: number;
  /** False while planned attempts are missing or errors remain. */
  readonly complete: boolean;
  /** Means over the attempts that have a count. */
  readonly prompt_tokens: number | null;
  readonly output_tokens: number | null;
}

export interface Difference {
  /** The items that both sides have. */
  readonly n: number;
  readonly delta: number;
  readonly ci_low: number;
  readonly ci_high: number;
  readonly p: number;
  /** Holm's correction, over all rows of the same list. */
  readonly p_adjusted: number;
  /** `permutation` flips whole clusters, and is used where items form clusters. */
  readonly test: "mcnemar" | "permutation";
  /** Both over the `n` items. */
  readonly accuracy: number;
  readonly baseline_accuracy: number;
  /** Items that only this side got right, and items that only the baseline did. */
  readonly wins: number;
  readonly losses: number;
  /** The difference on the items that both sides answered; null where there are none. */
  readonly answered: Effect | null;
  readonly complete: boolean;
  readonly baseline_variant: string;
  readonly baseline_condition: number;
}

/** A method minus its baseline. */
export interface Comparison extends ConditionRef, Difference {
  readonly baseline: string;
}

/** A model minus another, such as two quantisations, under the same task, method and settings. */
export interface ModelComparison extends ConditionRef, Difference {
  readonly baseline_model: string;
}

/** A measure that gives partial credit, from 0 to 1. */
export interface Score extends ConditionRef {
  readonly measure: "query_accuracy" | "letters" | "words" | "score" | "any_finalist_correct";
  readonly mean: Estimate;
  /** Attempts left out of `mean` because none of the judge's marks could be read. */
  readonly unreadable_verdicts: number;
  readonly baseline: string | null;
  readonly delta: Effect | null;
}

/** A mean over tasks, over models or over both, on the items that every compared method has. */
export interface Average {
  /** Null for a mean over `models`. */
  readonly model: string | null;
  readonly models: readonly string[];
  /** `all` pattern tasks, one modality of them, one of the other families, or a single task. */
  readonly kind: "all" | "modality" | "family" | "task";
  /** `all`, or the name of the modality, family or task. */
  readonly group: string;
  readonly tasks: readonly string[];
  /** Tasks left out because a compared method lacks them. */
  readonly left_out: readonly string[];
  readonly method: string;
  readonly variant: string;
  readonly accuracy: Estimate;
  readonly output_tokens: number | null;
  readonly baseline: string;
  /** The method minus the baseline, and null on the baseline's own row. */
  readonly delta: Effect | null;
  /** (baseline − method) ÷ method, as in The Curse of CoT; null where the method scores 0. */
  readonly relative_gap: number | null;
  readonly complete: boolean;
}

export interface ShotsPoint {
  readonly shots: number;
  readonly condition: number;
  readonly baseline_condition: number;
  readonly accuracy: Estimate;
  readonly baseline_accuracy: Estimate;
  /** The baseline minus the method. */
  readonly gap: Effect;
}

/** Points and slope are over the items that every point has. */
export interface ShotsSeries extends Subject {
  readonly method: string;
  readonly baseline: string;
  readonly points: readonly ShotsPoint[];
  /** The change in the gap for each further demonstration. */
  readonly slope: Effect | null;
  readonly complete: boolean;
}

export type DummyPlacement = "response" | "in-prompt" | "forced";

/** A dummy rationale, or `direct` or `cot` for reference, on which `dummy` and `placement` are null. */
export interface DistancePoint extends ConditionRef {
  readonly dummy: "sonnets" | "countdown" | null;
  readonly placement: DummyPlacement | null;
  /** Mean tokens from the end of the demonstrations to the answer. */
  readonly distance: number | null;
  readonly accuracy: Estimate;
  /** Minus `direct`. */
  readonly delta: Effect | null;
  /** How often the dummy was really produced, and the result on those items alone. */
  readonly produced: Estimate | null;
  readonly produced_accuracy: Estimate | null;
  readonly produced_delta: Effect | null;
  readonly answer_logprob: Estimate | null;
  readonly complete: boolean;
}

/** The change for each 1,000 tokens of distance, from `direct` through the dummies of one kind. */
export interface DistanceSlope extends Subject {
  readonly dummy: "sonnets" | "countdown";
  readonly placement: DummyPlacement;
  readonly measure: "accuracy" | "answer_logprob";
  /** False where the engine has no tokenizer, and the paper's nominal lengths stand in. */
  readonly measured: boolean;
  readonly slope: Effect;
}

/** `direct`, `cot` and `frontload` on the items that all of those that were run have. */
export interface Frontload extends Subject {
  readonly condition: number;
  readonly items: "all" | "no-leak";
  readonly direct: Estimate | null;
  readonly cot: Estimate | null;
  readonly frontload: Estimate;
  /** `frontload` minus the other. */
  readonly vs_cot: Effect | null;
  readonly vs_direct: Effect | null;
  /** How often the answer stayed in the rationale. Null on the `no-leak` row. */
  readonly leaked: Estimate | null;
  readonly complete: boolean;
}

/** One of `direct`, `cot`, `infer`, `execute`, `infer-execute` and `infer-execute-demos`. */
export interface Stage extends ConditionRef {
  readonly accuracy: Estimate;
  /** The judge that graded it, and how many of its verdicts could not be read. */
  readonly judge: string | null;
  readonly judged_itself: boolean;
  readonly unreadable_verdicts: number | null;
  /** That judge's accuracy on `judge-check`, where it was run. */
  readonly judge_agreement: Estimate | null;
  readonly complete: boolean;
}

/** CoT's successes, by whether `direct` (implicit) and `infer` (explicit) also succeeded. */
export interface Decomposition extends Subject {
  /** The items that all three methods have. */
  readonly n: number;
  readonly cot_correct: number;
  readonly implicit_only: number;
  readonly explicit_only: number;
  readonly both: number;
  readonly neither: number;
  /** Implicit only ÷ explicit only; null where that is a division by zero. */
  readonly ratio: number | null;
  /** Implicit only minus explicit only, as a share of CoT's successes. */
  readonly difference: Effect | null;
  readonly complete: boolean;
}

/** Accuracy against token cost, 0.25 × prompt + output. Where `task` is null, the mean over `tasks`. */
export interface Cost {
  readonly model: string;
  readonly task: string | null;
  readonly tasks: readonly string[];
  readonly method: string;
  readonly variant: string;
  readonly condition: number | null;
  readonly thinking: boolean;
  readonly accuracy: Estimate;
  readonly prompt_tokens: number | null;
  readonly output_tokens: number | null;
  /** Part of `output_tokens`. */
  readonly thinking_tokens: number | null;
  readonly cost: number | null;
  readonly complete: boolean;
}

export interface Spread {
  readonly mean: number;
  /** The sample standard deviation; null for one attempt. */
  readonly sd: number | null;
}

/** Tokens for each attempt, added up over its calls. `n` counts the attempts that have counts. */
export interface Tokens extends ConditionRef {
  readonly n: number;
  readonly input: Spread;
  readonly output: Spread;
  readonly total: Spread;
  readonly calls: number;
  readonly complete: boolean;
}

/** A share of attention, the same share under uniform attention, and the first over the second: means over items. */
export interface AttentionShare {
  readonly share: Estimate;
  readonly uniform: number;
  readonly lift: Estimate | null;
}

export interface Attention extends ConditionRef {
  /** The model's own replies, or a solver's. */
  readonly trace: "own" | "reference";
  readonly n: number;
  /** Steps ÷ (steps + problem), and steps ÷ (steps + problem + restated states). Null on pattern tasks. */
  readonly steps_vs_problem: AttentionShare | null;
  readonly steps_vs_problem_states: AttentionShare | null;
  /** What the answer's tokens pay to the demonstrations, and the mean distance. Null on the other tasks. */
  readonly demonstrations: AttentionShare | null;
  readonly distance: number | null;
  readonly first_token: Estimate;
  readonly spans: readonly { readonly label: TokenLabel; readonly share: Estimate; readonly uniform: number }[];
}

/** A method that restates states minus one that does not, paired by item. */
export interface AttentionComparison extends ConditionRef {
  readonly trace: "own" | "reference";
  readonly baseline: string;
  readonly baseline_condition: number;
  readonly measure: "steps_vs_problem" | "steps_vs_problem_states";
  readonly share: Effect;
  readonly lift: Effect;
}

export interface ErrorCounts {
  /** Actions up to each branch's first inapplicable one. */
  readonly actions: number;
  readonly inapplicable: number;
  readonly inapplicable_rate: Estimate | null;
  readonly states: number;
  readonly wrong_states: number;
  readonly wrong_state_rate: Estimate | null;
}

export interface StateErrors extends ConditionRef, ErrorCounts {
  /** `deep` is the paper's subset: items on which this method and `paired_with` both reach depth 20. */
  readonly items: "all" | "deep";
  readonly paired_with: string | null;
  readonly n: number;
  /** Lines that looked like an action or a state and could not be read. */
  readonly unread: number;
  readonly by_depth: readonly (ErrorCounts & { readonly depth: number })[];
  readonly complete: boolean;
}

/** One of the papers' figures beside ours. */
export interface Published extends ConditionRef {
  readonly paper: string;
  readonly table: string;
  readonly measure: "accuracy" | "attention_share";
  readonly published: number;
  readonly ours: Estimate;
  readonly within_interval: boolean | null;
  /** What differs from the paper's setting, in words. */
  readonly differs: readonly string[];
  readonly complete: boolean;
}

export type ClaimVerdict = "holds" | "reversed" | "inconclusive" | "not run";

export interface Claim {
  readonly model: string;
  readonly variant: string;
  readonly id: string;
  readonly paper: string;
  readonly claim: string;
  readonly verdict: ClaimVerdict;
  /** The evidence in a sentence or two; for `not run`, the command to run. */
  readonly reason: string;
  readonly tasks: readonly string[];
  readonly effect: Effect | null;
}

export interface Run {
  readonly id: string;
  readonly started_at: string;
  readonly finished_at: string | null;
  readonly experiment: JsonObject;
  readonly environment: JsonObject;
  readonly summary: JsonObject | null;
}

/** `cells` and `comparisons` are always filled. Any other list is empty unless its section was asked for. */
export interface ReportData {
  readonly cells: readonly Cell[];
  readonly comparisons: readonly Comparison[];
  readonly scores: readonly Score[];
  readonly averages: readonly Average[];
  readonly model_comparisons: readonly ModelComparison[];
  readonly shots: readonly ShotsSeries[];
  readonly distance: readonly DistancePoint[];
  readonly distance_slopes: readonly DistanceSlope[];
  readonly frontload: readonly Frontload[];
  readonly stages: readonly Stage[];
  readonly decomposition: readonly Decomposition[];
  readonly cost: readonly Cost[];
  readonly tokens: readonly Tokens[];
  readonly attention: readonly Attention[];
  readonly attention_comparisons: readonly AttentionComparison[];
  readonly state_errors: readonly StateErrors[];
  readonly published: readonly Published[];
  readonly claims: readonly Claim[];
  /** The main results in plain sentences. */
  readonly findings: readonly string[];
  readonly runs: readonly Run[];
}

export interface Section {
  readonly name: SectionName;
  readonly title: string;
  /** What the tables show, in a sentence or two. */
  readonly summary: string;
  /** Empty where the section was asked for by name and has no results; `summary` then says what to run. */
  readonly tables: readonly Table[];
  /** How to read the tables, to go under the last one. */
  readonly notes: readonly string[];
}

export interface Report extends ReportData {
  /** The same results as tables for people, in the order in which to show them. */
  readonly sections: readonly Section[];
  readonly conditions: readonly Condition[];
  readonly filter: Filter;
  /** Where there is nothing to show: why, and what to run. */
  readonly empty: string | null;
}

export interface ReportOptions {
  readonly filter?: Filter;
  /** The method that others are compared with: by default `direct` on pattern tasks and `cot` on the rest. */
  readonly baseline?: string;
  /** The model that others are compared with. By default only versions of one model are paired. */
  readonly baselineModel?: string;
  /** By default every section that has results. */
  readonly sections?: readonly SectionName[];
}
