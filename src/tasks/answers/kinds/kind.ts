import type { Candidate } from "../candidates.ts";

/** What a reader may know of the question. The expected answer is no part of it. */
export interface Asked {
  /** The question, or the new input, as the prompt shows it. */
  readonly input: string;
  readonly demonstrations?: readonly { readonly input: string; readonly output: string }[];
  /** The options' texts, lettered from A. By default they are looked for in the input. */
  readonly options?: readonly string[];
  /** What the prompt asked for: a last line `Answer: …`, or by default an object with the key `answer`. */
  readonly format?: "line" | "object";
}

/** A kind of answer. */
export interface Kind {
  /** The one spelling that equal answers share; null when the text is not one answer of this kind and nothing else. */
  canonical(text: string): string | null;
  /** Makes a function that finds the values of this kind in a sentence, in order. */
  scanner(asked: Asked): (sentence: string) => Candidate[];
  /** True when Markdown's and LaTeX's marks may be part of an answer, so that only those around it come off. */
  readonly literal?: boolean;
  /** A line of an answer that is written row by row. */
  readonly row?: RegExp;
  /** Matches the end of a reply that was cut off after a whole answer. By default the answer's line must have ended. */
  readonly ended?: RegExp;
}
