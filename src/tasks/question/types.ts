import type { Json, JsonObject } from "../../json.ts";

export interface QuestionText {
  readonly question: string;
  /** Shown as `A.`, `B.` and so on. */
  readonly options?: readonly string[];
}

/** One question with its right answer. */
export interface QuestionRow extends QuestionText {
  /** The file and line, for messages. */
  readonly where: string;
  /** The accepted answers, of which there is at least one. For options, their letters. */
  readonly targets: readonly string[];
  /** Shown when the row is a demonstration in a CoT prompt. */
  readonly rationale?: string;
  readonly cluster?: string;
  /** An item is shown only demonstrations of its own group. */
  readonly group?: string;
  /** The fields that are stored with its attempts. */
  readonly columns?: JsonObject;
  /** The whole row, for a user's own scorer. */
  readonly fields?: JsonObject;
}

export interface Demonstration extends QuestionText {
  readonly rationale?: string;
  readonly answer: string;
}

export interface QuestionProblem extends QuestionText {
  readonly description?: string;
  readonly demonstrations: readonly Demonstration[];
  /** The scorer's `id`. It makes the scorer part of an attempt's identity, so that two scorers are never pooled. */
  readonly scorer: string;
}

export type QuestionKey = Pick<QuestionRow, "targets" | "fields">;

export const letterOf = (index: number): string => String.fromCharCode(65 + index);
export const MAX_OPTIONS = 26;

/** A worked solution in GSM8K's layout: steps with `<<6*2=12>>` calculator notes, then a line `#### 12`. */
export function splitSolution(value: Json): { readonly rationale: string; readonly target: string } | undefined {
  if (typeof value !== "string") return undefined;
  const at = value.lastIndexOf("####");
  const target = value.slice(at + 4).trim();
  if (at < 0 || /\S/.test(value.charAt(at - 1)) || target === "" || target.includes("\n")) return undefined;
  const steps = value.slice(0, at).replace(/<<[^<>\n]*>>/g, "");
  return { rationale: steps.trim(), target };
}
