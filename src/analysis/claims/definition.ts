import type { Condition } from "../../store/rows.ts";
import type { Sides } from "../contrasts.ts";
import type { Judgement } from "../judgement.ts";
import type { MatchedSet } from "../pairing.ts";
import type { Series } from "../series.ts";
import type { Settings, Varied } from "../settings.ts";
import type { Effect } from "../stats/estimates.ts";
import type { Study } from "../study.ts";

export type ClaimVerdict = "holds" | "reversed" | "inconclusive" | "not run";

/** What to run next. */
export interface NextStep {
  readonly command: string;
  /** The items of each task that it runs; null for a command that takes no number. */
  readonly items: number | null;
}

/** How the run that would decide a claim differs from the one that was made. */
export interface Remedy {
  readonly methods?: readonly string[];
  /** By their flags' names. An empty value takes the flag away. */
  readonly settings?: Settings;
  readonly items?: number;
  /** Where it is no run of the same arms. */
  readonly command?: string;
}

export interface Claim extends Varied, Sides {
  readonly model: string;
  readonly id: string;
  readonly paper: string;
  /** What the paper says. */
  readonly claim: string;
  readonly verdict: ClaimVerdict;
  /** What was found, in a few words. */
  readonly finding: string;
  /** The evidence in a sentence or two; for `not run`, the command to run. */
  readonly reason: string;
  /** Of an inconclusive claim: the part of `reason` that says, in plain words, why there is no verdict. */
  readonly why: string | null;
  /** What would decide it; null where it is decided, and where no run of this model would. */
  readonly next: NextStep | null;
  readonly tasks: readonly string[];
  /** The method minus its baseline. A claim has it under one of these two names. */
  readonly effect?: Effect | null;
  readonly delta?: Effect | null;
  /** The largest p among the tests that the verdict needs, after Holm's correction. */
  readonly p_adjusted: number | null;
  /** Present where the verdict is another on the graders' own outcomes. */
  readonly without_marks?: ClaimVerdict;
  /** True where it was ruled on tasks that are not the paper's kind, or on a user's own data. */
  readonly own_data: boolean;
}

export interface Ruling extends Pick<Claim, "verdict" | "reason" | "tasks"> {
  readonly effect: Effect | null;
  /** The largest p among the tests that the verdict needs. Undefined where nothing was tested. */
  readonly p?: number;
  readonly sides?: Sides;
  /** What it was ruled on. */
  readonly series: readonly Series[];
  /** Present where its test is a comparison, which a table may show too. */
  readonly judgement?: Judgement | null;
  /** The part of `reason` that says how far the arms looped, and did what they were asked. */
  readonly notes?: string;
  readonly why?: string;
  readonly remedy?: Remedy;
  /** The tasks for which the verdict is true, where those are not all. */
  readonly only?: readonly string[];
  /** Tasks that clearly go the other way. */
  readonly exceptions?: readonly string[];
}

/** One model's results under one set of run settings. */
export interface Trial {
  /** One for each task, or where the claim spans shots, for each task and number of demonstrations. */
  readonly sets: readonly MatchedSet[];
  /** For a claim that looks beyond these settings. */
  readonly study: Study;
}

export interface ClaimDefinition {
  readonly id: string;
  readonly claim: string;
  /** What was found when it is reversed. */
  readonly opposite?: string;
  /** The experiment that tests it. */
  readonly preset: string;
  /** True when it rests on attention or knockouts, which only its preset measures. */
  readonly instrumented?: boolean;
  /** True when it compares numbers of demonstrations. */
  readonly spansShots?: boolean;
  /** True when it is about answers given at once, so that a model that thinks first gets no verdict. */
  readonly withoutThinking?: boolean;
  /** The JSON field of its effect, where that is not `effect`. */
  readonly field?: "delta";
  /** Null where it was not run. */
  rule(trial: Trial): Ruling | null;
}

/** A paper, as far as its claims go. */
export interface Claimant {
  readonly title: string;
  readonly claims: readonly ClaimDefinition[];
  /** Whether its claims are about this condition's kind of task. */
  covers(condition: Condition): boolean;
}
