/** Sets a paper's published figures beside ours. */

import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { z } from "zod";
import { type ConditionRef, refOf, type Series } from "../analysis/series.ts";
import { ownSettings, runSettings, settingsText } from "../analysis/settings.ts";
import type { Estimate } from "../analysis/stats/estimates.ts";
import { packageFile } from "../paths.ts";
import type { Condition } from "../store/rows.ts";
import { noteIf } from "./layout.ts";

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

const ROWS = z.array(z.looseObject({ table: z.string(), dataset: z.string(), model: z.string(), method: z.string() }));

/** A cell of one of a paper's tables, with its dataset and method as the paper names them. */
export interface PublishedFigure extends Pick<Published, "table" | "measure" | "published" | "method"> {
  readonly dataset: string;
  readonly model: string;
}

/** Reduces `hf:bartowski/Meta-Llama-3.1-8B-Instruct-GGUF`, `llama3.1:8b` and `Llama3.1-8B` to the same text. */
export function paperName(name: string): string {
  const bare = name
    .toLowerCase()
    .replace(/^.*\//s, "")
    .replace(/(?<=[-_.:])(?:i?q\d\w{0,6}|bf16|fp?16|f32)(?![a-z\d])/g, "")
    .replace(/(?<![a-z])(?:meta|instruct|it|chat|gguf|onnx|hf|v0\.3)(?![a-z\d])/g, "")
    .replace(/[^a-z\d]/g, "");
  return /^mistralsmall(?:3|324b|24b2501)$/.test(bare) ? "mistralsmall3" : bare;
}

/** Reads a file of `datasets/published`, whose column `measure` holds percentages. */
export function readPublished(file: string, measure: Published["measure"]): PublishedFigure[] {
  const rows = ROWS.parse(parse(readFileSync(packageFile("datasets/published", file)), { columns: true }));
  return rows.map(({ table, dataset, model, method, [measure]: value }) => ({
    table,
    dataset,
    method,
    measure,
    model: paperName(model),
    published: Number(`${value}e-2`),
  }));
}

/** The first of `figures` that is for this model and that `describes` accepts. */
export function findPublished(
  figures: readonly PublishedFigure[],
  condition: Condition,
  describes: (figure: PublishedFigure) => boolean,
): PublishedFigure | undefined {
  // A paper's figures are for its own numbers of demonstrations.
  if ("shots" in condition.settings) return undefined;
  const model = paperName(condition.modelName);
  return figures.find((figure) => figure.model === model && describes(figure));
}

/** How our run differs from a paper's, in words, apart from what the condition itself shows. */
export interface Departures {
  readonly wording?: string;
  readonly data: readonly string[];
  readonly measure?: readonly string[];
}

export function besidePublished(
  { condition, complete }: Series,
  figure: PublishedFigure | undefined,
  ours: Estimate | null | undefined,
  { wording = "our own", data, measure: ofMeasure = [] }: Departures,
): Omit<Published, "paper">[] {
  if (!figure || !ours) return [];
  const { table, measure, published } = figure;
  const { ci_low, ci_high, n } = ours;
  const { quant, taskSize, replyFormat } = condition;
  const settings = settingsText({ ...runSettings(condition, ["reply-format"]), ...ownSettings(condition) }, ",");
  const differs = [
    `quantisation: ${quant ?? "not known"}`,
    `wording: ${wording}`,
    ...noteIf(n < taskSize, `sample: ${n} of ${taskSize} items`),
    ...data,
    ...noteIf(replyFormat !== "free", `reply format: ${replyFormat}`),
    ...noteIf(settings !== "", `settings: ${settings}`),
    ...ofMeasure,
  ];
  const within_interval = ci_low === null || ci_high === null ? null : ci_low <= published && published <= ci_high;
  return [{ ...refOf(condition), table, measure, published, ours, within_interval, differs, complete }];
}
