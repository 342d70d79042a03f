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

/** The one value that a sentence gives. */
export interface Value {
  /** In canonical form. */
  readonly text: string;
  /** The part of the sentence that it was read from. */
  readonly written?: string;
  /** As in `Answer`. */
  readonly doubtful?: boolean;
  /** What a doubtful value comes to if the model gives it twice, where that is not `text`. */
  readonly confirmed?: string;
  /** True when it stood among other words, so that it may be a step on the way to a later value. */
  readonly embedded?: boolean;
}

/** A kind of answer. */
export interface Kind {
  /** The one spelling that equal answers share; null when the text is not one answer of this kind and nothing else. */
  canonical(text: string): string | null;
  /** Null unless the sentence gives exactly one whole value of this kind. */
  read(sentence: string, asked: Asked): Value | null;
  /** Whether a read answer equals a target or another answer. By default their canonical forms must be the same. */
  equals?(answer: string, other: string, asked: Asked): boolean;
  /** True when Markdown's and LaTeX's marks may be part of an answer, so that only those around it come off. */
  readonly literal?: boolean;
  /** True when nearly any words are an answer, so that a full stop does not end one. */
  readonly freeText?: boolean;
  /** A line of an answer that is written over several. */
  readonly row?: RegExp;
  /** Matches the end of a reply that was cut off after a whole answer. By default the answer's line must have ended. */
  readonly ended?: RegExp;
}
