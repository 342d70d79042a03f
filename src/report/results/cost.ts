/** Accuracy against what it costs in tokens. */

import { groupBy } from "../../analysis/group.ts";
import { correct, type Measure, outputTokens, promptTokens, totalTokens } from "../../analysis/measures.ts";
import { fixed, withInterval } from "../../analysis/numbers.ts";
import { newestOf } from "../../analysis/pairing.ts";
import { averageOf, type Series, sumsOf, where } from "../../analysis/series.ts";
import {
  armKey,
  armOf,
  isDiagnostic,
  keepSettings,
  runKey,
  settingsText,
  type Varied,
  variedBy,
  variedOverTasks,
} from "../../analysis/settings.ts";
import { meanOf } from "../../analysis/stats/clusters.ts";
import { type Estimate, rate } from "../../analysis/stats/estimates.ts";
import type { Study } from "../../analysis/study.ts";
import type { Attempt } from "../../store/rows.ts";
import { ACCURACY, type Axis } from "../figures/axis.ts";
import { INTERVALS } from "../figures/estimates.ts";
import { figuresOf } from "../figures/facets.ts";
import type { Figure } from "../figures/figure.ts";
import { lineChart } from "../figures/line-chart.ts";
import { methodOf, withVariant } from "../figures/names.ts";
import { type Field, incompleteNote, key, METHOD, number, orNone, perModel, tableOf } from "../layout.ts";
import { defineResult } from "../result.ts";

/** A prompt token is priced at a quarter of an output token, as hosted models roughly price it. */
const PROMPT_WEIGHT = 0.25;

export function tokenCost(attempt: Attempt): number | null {
  const [prompt, output] = [promptTokens(attempt), outputTokens(attempt)];
  return prompt === null || output === null ? null : PROMPT_WEIGHT * prompt + output;
}

/** Settings that trade tokens for accuracy. The figure joins the points of a method that differ only in these. */
const DIALS = ["thinking-budget", "effort"];

/** Accuracy against token cost, 0.25 × prompt + output. Where `task` is null, the mean over `tasks`. */
export interface Cost extends Varied {
  readonly model: string;
  readonly task: string | null;
  readonly tasks: readonly string[];
  readonly method: string;
  readonly arm: string;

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
function costOf(tasks: readonly [Series, ...Series[]]): Cost | [] {
  const { condition } = tasks[0];
  const { model, task, method, id, thinking } = condition;
  const accuracy = rate(...tasks.map((series) => [sumsOf(series, correct)]));
  if (!accuracy) return [];
  const served = tasks.map((series) => where(series, (attempt) => totalTokens(attempt) !== null));
  const tokens = (measure: Measure): number | null => {
    const means = served.map((series) => averageOf(series, measure));
    return means.includes(null) ? null : meanOf(means, (value) => value);
  };
  const [prompt, output] = [tokens(promptTokens), tokens(outputTokens)];
  return {
    model,
    task: tasks.length > 1 ? null : task,
    tasks: tasks.map(({ condition }) => condition.task),
    method,
    arm: armOf(condition),
    ...(tasks.length > 1 ? variedOverTasks(condition) : variedBy(condition)),
    condition: tasks.length > 1 ? null : id,
    thinking,
    accuracy,
    prompt_tokens: prompt,
    output_tokens: output,
    thinking_tokens: tokens(({ thinkingTokens }) => thinkingTokens),
    cost: prompt === null || output === null ? null : PROMPT_WEIGHT * prompt + output,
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
      const [first, ...rest] = groupBy(arm.filter(everywhere), ({ condition }) => condition.task).map(([one]) => one);
      return first && rest.length > 0 ? costOf([first, ...rest]) : [];
    });
  });
  return [...study.sets.flat().flatMap((series) => (solving(series) ? costOf([series]) : [])), ...means];
}

const COST_FIELDS: readonly Field<Cost>[] = [
  number("Accuracy %", ({ accuracy, condition }) => ({
    text: withInterval(accuracy),
    condition: condition ?? undefined,
  })),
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

function figures({ cost }: { cost: Cost[] }): Figure[] {
  const sweep = cost.some(({ settings }) => DIALS.some((name) => name in settings))
    ? "Joined points differ in thinking budget or effort, which the table gives. "
    : "";
  const caption = `Cost is a quarter of the prompt tokens plus the output tokens, for each item. Up and to the left is better. ${sweep}${INTERVALS}`;
  return figuresOf(
    { name: "cost", title: "Accuracy against token cost", caption },
    {
      rows: cost.toSorted((a, b) => Number(a.task !== null) - Number(b.task !== null)),
      panel: ({ task, tasks }) => task ?? `mean of ${tasks.length} tasks`,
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
      chart: (panels) => lineChart(panels, { x: COST, y: ACCURACY, order: ["direct", "cot"] }),
    },
  );
}

export const COST_RESULT = defineResult({
  name: "cost",
  title: "Token cost",
  summary: "Accuracy against mean token cost, which is 0.25 × prompt + output. Output includes thinking.",
  hint: "Run a method that is not a diagnostic, such as direct or cot.",
  lists: { cost: costsOf },
  tables: ({ cost }) => ({
    tables: [
      ...perModel<Cost>(
        "Token cost",
        cost.filter(({ task }) => task !== null),
        [key("Task", ({ task }) => task ?? ""), METHOD, ...COST_FIELDS],
      ),
      ...groupBy(
        cost.filter(({ task }) => task === null),
        ({ tasks }) => tasks,
      ).map((rows) =>
        tableOf<Cost>(
          "Token cost: mean over tasks",
          rows,
          [
            key("Model", ({ model }) => model),
            METHOD,
            key(
              "Settings",
              ({ settings }) => settingsText(settings),
              ({ settings }) => settingsText(settings) !== "",
            ),
            ...COST_FIELDS,
          ],
          [`Tasks: ${rows[0].tasks.join(", ")}.`],
        ),
      ),
    ],
    notes: incompleteNote(cost),
  }),
  figures,
});
