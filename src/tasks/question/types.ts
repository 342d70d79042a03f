import type { Json, JsonObject } from "../../json.ts";
import { closingBrace } from "../answers/markup.ts";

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

export interface Solution {
  readonly rationale: string;
  readonly target: string;
  /** Where the target stands, for a summary. */
  readonly place: string;
}

/** GSM8K's layout: steps with `<<6*2=12>>` calculator notes, then a line `#### 12`. */
function endingInMark(text: string): Solution | undefined {
  const at = text.lastIndexOf("####");
  const target = text.slice(at + 4).trim();
  if (at < 0 || /\S/.test(text.charAt(at - 1)) || target === "" || target.includes("\n")) return undefined;
  const steps = text.slice(0, at).replace(/<<[^<>\n]*>>/g, "");
  return { rationale: steps.trim(), target, place: "after ####" };
}

/** MATH's layout, whose authors take the last box for the answer. A few boxes have no braces, as in `\boxed 2$`. */
function withBox(text: string): Solution | undefined {
  const box = [...text.matchAll(/\\(?:boxed|fbox)(?:\s?\{| (\w+)(?=\.?\$))/g)].at(-1);
  if (box === undefined) return undefined;
  const inside = text.slice(box.index + box[0].length);
  const target = box[1] ?? inside.slice(0, Math.max(0, closingBrace(inside)));
  return { rationale: text.trim(), target: target.trim(), place: "its last box" };
}

/** The answer in a worked solution, and the steps to it. */
export function splitSolution(value: Json | undefined): Solution | undefined {
  return typeof value === "string" ? (endingInMark(value) ?? withBox(value)) : undefined;
}
