import { readFileSync } from "node:fs";
import { parse } from "csv-parse/sync";
import { z } from "zod";
import { packageFile } from "../paths.ts";
import type { Attention, Estimate, Published } from "../report/types.ts";
import type { Condition } from "../store/rows.ts";
import { ownSettings, sharedVariant } from "./pairing.ts";
import { AOT_PLUS, CURSE_OF_COT, RAVEN_AS_RELEASED } from "./papers.ts";
import { rateOf, refOf, type Series } from "./series.ts";

const CURSE_TASKS: Readonly<Record<string, string>> = {
  "ARC-AGI": "arc-agi",
  MiniARC: "mini-arc",
  "1D-ARC": "1d-arc",
  SCAN: "scan",
  MiniSCAN: "miniscan",
  COGS: "cogs",
  SALT: "salt",
  "List Function": "list-functions",
  RAVEN: "raven",
};

const AOT_TASKS: Readonly<Record<string, string>> = {
  Blocksworld: "blocksworld",
  Logistics: "logistics",
  "List Functions": "list-programs",
  ACRE: "acre",
};

const AOT_METHODS: Readonly<Record<string, string>> = { "AoT+": "aot-plus", "AoT+R": "aot-r", "AoT+M": "aot-m" };

/** The files that give a figure for one named model. Where two give the same cell, the first counts. */
const SOURCES = [
  ["curse-of-cot-tables-7-15.csv", CURSE_OF_COT, CURSE_TASKS, "accuracy"],
  ["curse-of-cot-tables-5-6.csv", CURSE_OF_COT, CURSE_TASKS, "accuracy"],
  ["curse-of-cot-table-2.csv", CURSE_OF_COT, CURSE_TASKS, "accuracy"],
  ["aot-plus-table-5.csv", AOT_PLUS, AOT_TASKS, "accuracy"],
  ["aot-plus-table-2.csv", AOT_PLUS, AOT_TASKS, "attention_share"],
] as const;

const ROWS = z.array(z.looseObject({ table: z.string(), dataset: z.string(), model: z.string(), method: z.string() }));

interface Figure extends Pick<Published, "paper" | "table" | "measure" | "published" | "method"> {
  readonly task: string | undefined;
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

function readFigures(): Figure[] {
  return SOURCES.flatMap(([file, paper, tasks, measure]) =>
    ROWS.parse(parse(readFileSync(packageFile("datasets/published", file)), { columns: true })).map((row) => ({
      paper,
      table: row.table,
      measure,
      published: Number(`${row[measure]}e-2`),
      task: tasks[row.dataset],
      model: paperName(row.model),
      method: AOT_METHODS[row.method] ?? row.method.toLowerCase(),
    })),
  );
}

function describes(figure: Figure, { task, method, thinking }: Condition): boolean {
  // Table 2 does not say which prompt its thinking models had.
  const sameMethod =
    figure.method === "long-cot" ? thinking && (method === "direct" || method === "cot") : figure.method === method;
  return sameMethod && figure.task === (task === RAVEN_AS_RELEASED ? "raven" : task);
}

function sampleDifference({ task, taskSize }: Condition, n: number, paper: string): string[] {
  const resampled = paper === AOT_PLUS || task === "cogs" || task === "list-functions";
  return [
    ...(n < taskSize ? [`sample: ${n} of ${taskSize} items`] : []),
    ...(resampled ? ["sample: the paper's items are not known"] : []),
    ...(task.startsWith("raven") ? ["data: the paper may have used either RAVEN file"] : []),
  ];
}

function differences(condition: Condition, n: number, { paper, method }: Figure): string[] {
  const settings = [sharedVariant(condition, ["reply-format"]), ...ownSettings(condition)].filter(Boolean);
  return [
    `quantisation: ${condition.quant ?? "not known"}`,
    method === "long-cot" ? "wording: the paper does not say which prompt" : "wording: our own",
    ...sampleDifference(condition, n, paper),
    ...(condition.replyFormat === "free" ? [] : [`reply format: ${condition.replyFormat}`]),
    ...(settings.length > 0 ? [`settings: ${settings.join(",")}`] : []),
  ];
}

export function publishedOf(all: readonly Series[], attention: readonly Attention[]): Published[] {
  const figures = readFigures();
  return all.flatMap((series) => {
    const { condition, complete } = series;
    const model = paperName(condition.modelName);
    const beside = (measure: Published["measure"], read: () => Estimate | null, extra: string[]): Published[] => {
      const figure = figures.find((one) => one.model === model && one.measure === measure && describes(one, condition));
      const ours = figure && read();
      if (!figure || !ours) return [];
      const { paper, table, published } = figure;
      const { ci_low, ci_high } = ours;
      const within_interval = ci_low === null || ci_high === null ? null : ci_low <= published && published <= ci_high;
      const differs = [...differences(condition, ours.n, figure), ...extra];
      return [{ ...refOf(condition), paper, table, measure, published, ours, within_interval, differs, complete }];
    };
    // The papers' figures are for their own numbers of demonstrations.
    if ("shots" in condition.settings) return [];
    return [
      ...beside("accuracy", () => rateOf(series), []),
      ...attention
        .filter((row) => row.condition === condition.id)
        .flatMap((row) =>
          beside("attention_share", () => row.steps_vs_problem_states?.share ?? null, [
            "measure: our reading, steps ÷ (steps + problem + states)",
            ...(row.trace === "reference" ? ["replies: a solver's"] : []),
          ]),
        ),
    ];
  });
}
