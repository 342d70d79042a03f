/** What the logs of other tools have in common, once they are read. */

import type { z } from "zod";
import type { Message } from "../../core/text.ts";
import type { JsonObject } from "../../json.ts";
import { parseJson } from "../../json-lines.ts";
import type { Attempt, AttemptText, Condition } from "../rows.ts";

/** One reply with one grade. */
export interface LoggedAttempt
  extends Omit<AttemptText, "notes">,
    Pick<Attempt, "outcome" | "score" | "promptTokens" | "outputTokens" | "thinkingTokens"> {
  /** The same wherever this item is asked, whatever the prompt and its place in the log. */
  readonly content: unknown;
  /** The tool's own id for the item. */
  readonly columns: JsonObject;
  readonly messages: readonly Message[];
  readonly thinking: string;
}

/** A log's replies under one of its metrics. */
export interface Grades {
  readonly settings: Condition["settings"];
  /** One list for each time that the tool went through the items. */
  readonly epochs: readonly (readonly LoggedAttempt[])[];
  /** The tool's own mean, where it gives one. */
  readonly reported: number | undefined;
}

export interface Log {
  readonly tool: "lm-eval" | "inspect";
  readonly model: string | undefined;
  readonly modelArgs: Readonly<Record<string, unknown>>;
  readonly task: string;
  readonly taskSize: number | undefined;
  /** `random` is also the whole task. A log that does not say how large its task is may be just the start of it. */
  readonly sample: "random" | "file-order" | "picked";
  readonly method: string;
  readonly grades: readonly Grades[];
  /** The metrics that are no score from 0 to 1 for each item. */
  readonly leftOut: readonly string[];
}

export const isScore = (value: unknown): value is number => typeof value === "number" && value >= 0 && value <= 1;

/** Python writes NaN and Infinity, which JSON does not have. The first alternative steps over strings. */
const NOT_FINITE = /("[^"\\]*(?:\\.[^"\\]*)*")|NaN|-?Infinity/g;

export function parseLog<T>(text: string, schema: z.ZodType<T>, fault: string): T {
  const json = text.replace(NOT_FINITE, (_, string?: string) => string ?? "null");
  return parseJson(json, schema, fault);
}
