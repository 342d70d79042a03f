/** The tokens that each method takes for an item, and its accuracy against their cost. */

import { meanAccuracy, meanOverTasks } from "../../analysis/averages.ts";
import { firstOfEach, groupBy } from "../../analysis/group.ts";
import { costOf, outputTokens, promptTokens, totalTokens } from "../../analysis/measures.ts";
import { fixed } from "../../analysis/numbers.ts";
import { newestOf } from "../../analysis/pairing.ts";
import { averageOf, type ConditionRef, refOf, type Series, where } from "../../analysis/series.ts";
import { armKey, isDiagnostic, keepSettings, runKey, settingsText, variedOverTasks } from "../../analysis/settings.ts";
import { sumOf } from "../../analysis/stats/clusters.ts";
import type { Estimate } from "../../analysis/stats/estimates.ts";
import type { Study } from "../../analysis/study.ts";
import { ACCURACY, type Axis, formatValue } from "../figures/axis.ts";
import { barFigures } from "../figures/bar-chart.ts";
import type { Figure } from "../figures/figure.ts";
import { lineFigures } from "../figures/line-chart.ts";
import { methodOf, withVariant } from "../figures/names.ts";
import {
  ACCURACY_FIELD,
  type Field,
  key,
  METHOD,
  noteIf,
  number,
  orNone,
  perModel,
  TASK,
  withSettings,
} from "../layout.ts";
import { defineResult } from "../result.ts";

const withTokenCounts = (series: Series): Series => where(series, (attempt) => totalTokens(attempt) !== null);

const earlyVotes = (rows: readonly { readonly method: string }[]): string[] =>
  noteIf(
    rows.some(({ method }) => method === "cot-sc"),
    "cot-sc stops sampling once the vote cannot change, so its cost is that of the samples really drawn.",
  );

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

function tokensOf(study: Study): Tokens[] {
  return study.series.flatMap((series) => {
    const served = withTokenCounts(series);
    const { attempts } = served;
    const n = attempts.length;
    if (n === 0 || series.condition.taskTraits.role === "check") return [];
    const spread = (measure: typeof totalTokens): Spread => {
      const mean = averageOf(served, measure) ?? 0;
      const squares = sumOf(attempts, (attempt) => ((measure(attempt) ?? mean) - mean) ** 2);
      return { mean, sd: n > 1 ? Math.sqrt(squares / (n - 1)) : null };
    };
    return {
      ...refOf(series.condition),
      n,
      input: spread(promptTokens),
      output: spread(outputTokens),
      total: spread(totalTokens),
      calls: averageOf(served, ({ calls }) => calls) ?? 0,
      complete: series.complete,
    };
  });
}

const TOKENS: Axis = { label: "Mean tokens per item", unit: "count" };

function tokenFigures({ tokens }: { tokens: Tokens[] }): Figure[] {
  const caption =
    "Means, added up over all of a method's calls. The total is at the right, and the spread is in the table.";
  return barFigures({
    name: "tokens",
    title: "Tokens by method",
    caption,
    rows: tokens,
    panel: ({ task }) => task,
    data: (row) => [
      {
        row: methodOf(row) + (row.complete ? "" : ", incomplete"),
        parts: [row.input.mean, row.output.mean],
        total: formatValue(TOKENS, row.total.mean),
      },
    ],
    axis: TOKENS,
    names: ["input", "output"],
  });
}

const spread = ({ mean, sd }: Spread): string => fixed(1)(mean) + (sd === null ? "" : ` ± ${fixed(1)(sd)}`);

export const TOKENS_RESULT = defineResult({
  name: "tokens",
  title: "Tokens",
  summary: "Tokens for each item as mean ± sd, added up over all of a method's calls to the model.",
  hint: "Run `cotlab run` with a model, a task and a method.",
  lists: { tokens: tokensOf },
  tables: ({ tokens }) =>
    perModel<Tokens>("Tokens", tokens, [
      TASK,
      METHOD,
      number("Items", ({ n }) => String(n)),
      number("Calls", ({ calls }) => fixed(1)(calls)),
      number("Input", ({ input }) => spread(input)),
      number("Output", ({ output }) => spread(output)),
      number("Total", ({ total, condition }) => ({ text: spread(total), condition })),
    ]),
  notes: ({ tokens }) => earlyVotes(tokens),
  figures: tokenFigures,
});

/** Settings that trade tokens for accuracy. The figure joins the points of a method that differ only in these. */
const DIALS = ["thinking-budget", "effort"];

/** Accuracy against token cost, 0.25 × prompt + output. Where `task` is null, the mean over `tasks`. */
export interface Cost extends Omit<ConditionRef, "task" | "condition"> {
  readonly task: string | null;
  readonly tasks: readonly string[];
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

/** For one series, or the mean over several tasks of one model and method. */
function rowOf(tasks: readonly [Series, ...Series[]]): Cost | [] {
  const { condition } = tasks[0];
  const { model, task, ...arm } = refOf(condition);
  const accuracy = meanAccuracy(tasks);
  if (!accuracy) return [];
  const served = tasks.map(withTokenCounts);
  const [prompt, output] = [meanOverTasks(served, promptTokens), meanOverTasks(served, outputTokens)];
  return {
    model,
    task,
    tasks: tasks.map(({ condition }) => condition.task),
    ...arm,
    ...(tasks.length > 1 && { ...variedOverTasks(condition), task: null, condition: null }),
    thinking: condition.thinking,
    accuracy,
    prompt_tokens: prompt,
    output_tokens: output,
    thinking_tokens: meanOverTasks(served, ({ thinkingTokens }) => thinkingTokens),
    cost: prompt === null || output === null ? null : costOf(prompt, output),
    complete: tasks.every(({ complete }) => complete),
  };
}

/** A row for each condition, then means over the tasks that every model and method of a family has. */
function costsOf(study: Study): Cost[] {
  const solving = ({ condition }: Series): boolean => !isDiagnostic(condition) && condition.taskTraits.role !== "check";
  const averaged = newestOf(study.sets)
    .flat()
    .filter((series) => solving(series) && study.averaged(series.condition));
  // Thinking, and the room that it needs, are what this table sets side by side. Each row is still of one setting.
  const means = groupBy(averaged, ({ condition }) => [
    condition.family,
    runKey(condition, ["thinking", "max-tokens", ...DIALS]),
  ]).flatMap((alike) => {
    const arms = groupBy(alike, ({ condition }) => [condition.model, runKey(condition), armKey(condition)]);
    const everywhere = ({ condition: { task, dataFingerprint } }: Series): boolean =>
      arms.every((arm) =>
        arm.some(({ condition }) => condition.task === task && condition.dataFingerprint === dataFingerprint),
      );
    return arms.flatMap((arm) => {
      const [first, ...rest] = firstOfEach(arm.filter(everywhere), ({ condition }) => condition.task);
      return first && rest.length > 0 ? rowOf([first, ...rest]) : [];
    });
  });
  return [...study.sets.flat().flatMap((series) => (solving(series) ? rowOf([series]) : [])), ...means];
}

const COST_FIELDS: readonly Field<Cost>[] = [
  METHOD,
  number("Items", ({ accuracy }) => String(accuracy.n)),
  ACCURACY_FIELD,
  number("Prompt", ({ prompt_tokens }) => orNone(prompt_tokens, fixed(0))),
  number("Output", ({ output_tokens }) => orNone(output_tokens, fixed(0))),
  number(
    "Of it thinking",
    ({ thinking_tokens }) => orNone(thinking_tokens, fixed(0)),
    ({ thinking, thinking_tokens }) => thinking || (thinking_tokens ?? 0) > 0,
  ),
  number("Cost", ({ cost }) => orNone(cost, fixed(1))),
];

const COST: Axis = { label: "Token cost (log scale)", unit: "count", log: true };

function costFigures({ cost }: { cost: Cost[] }): Figure[] {
  const sweep = cost.some(({ settings }) => DIALS.some((name) => name in settings))
    ? " Joined points differ in thinking budget or effort, which the table gives."
    : "";
  const caption = `Cost is a quarter of the prompt tokens plus the output tokens, for each item. Up and to the left is better.${sweep}`;
  return lineFigures({
    name: "cost",
    title: "Accuracy against token cost",
    caption,
    rows: cost.toSorted((a, b) => Number(a.task !== null) - Number(b.task !== null)),
    panel: ({ task, tasks }) => task ?? `mean of ${tasks.length} tasks`,
    apart: ({ accuracy }) => accuracy.n,
    data: (row) =>
      row.cost
        ? [
            {
              series: withVariant(row.arm, settingsText(keepSettings(row.settings, (name) => !DIALS.includes(name)))),
              name: methodOf(row),
              x: row.cost,
              estimate: row.accuracy,
              complete: row.complete,
            },
          ]
        : [],
    x: COST,
    y: ACCURACY,
    order: ["direct", "cot"],
  });
}

export const COST_RESULT = defineResult({
  name: "cost",
  title: "Token cost",
  summary: "Accuracy against mean token cost, which is 0.25 × prompt + output. Output includes thinking.",
  hint: "Run a method that is not a diagnostic, such as direct or cot.",
  lists: { cost: costsOf },
  tables({ cost }) {
    const [means, ofTasks] = [cost.filter(({ task }) => task === null), cost.filter(({ task }) => task !== null)];
    const [task, model] = [key<Cost>("Task", (row) => row.task ?? ""), key<Cost>("Model", (row) => row.model)];
    const ofMeans = groupBy(means, ({ tasks }) => tasks).map((rows) =>
      withSettings(
        "Token cost: mean over tasks",
        rows,
        [model, ...COST_FIELDS],
        [`Tasks: ${rows[0].tasks.join(", ")}.`],
      ),
    );
    return [...perModel("Token cost", ofTasks, [task, ...COST_FIELDS]), ...ofMeans];
  },
  notes: ({ cost }) => earlyVotes(cost),
  figures: costFigures,
});
