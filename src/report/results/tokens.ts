/** The tokens that each method takes for an item. */

import { outputTokens, promptTokens, totalTokens } from "../../analysis/measures.ts";
import { fixed } from "../../analysis/numbers.ts";
import { averageOf, type ConditionRef, refOf } from "../../analysis/series.ts";
import { sumOf } from "../../analysis/stats/clusters.ts";
import type { Study } from "../../analysis/study.ts";
import type { Attempt } from "../../store/rows.ts";
import { type Axis, formatValue } from "../figures/axis.ts";
import { barChart } from "../figures/bar-chart.ts";
import { figuresOf } from "../figures/facets.ts";
import type { Figure } from "../figures/figure.ts";
import { methodOf } from "../figures/names.ts";
import { incompleteNote, METHOD, number, perModel, TASK } from "../layout.ts";
import { defineResult } from "../result.ts";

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
    const attempts = series.attempts.filter((attempt) => totalTokens(attempt) !== null);
    const n = attempts.length;
    if (n === 0 || series.condition.taskTraits.role === "check") return [];
    const spread = (measure: (attempt: Attempt) => number | null): Spread => {
      const mean = averageOf({ ...series, attempts }, measure) ?? 0;
      const squares = sumOf(attempts, (attempt) => ((measure(attempt) ?? mean) - mean) ** 2);
      return { mean, sd: n > 1 ? Math.sqrt(squares / (n - 1)) : null };
    };
    return {
      ...refOf(series.condition),
      n,
      input: spread(promptTokens),
      output: spread(outputTokens),
      total: spread(totalTokens),
      calls: averageOf({ ...series, attempts }, ({ calls }) => calls) ?? 0,
      complete: series.complete,
    };
  });
}

const TOKENS: Axis = { label: "Mean tokens per item", unit: "count" };

function figures({ tokens }: { tokens: Tokens[] }): Figure[] {
  const caption =
    "Means, added up over all of a method's calls. The total is at the right, and the spread is in the table.";
  return figuresOf(
    { name: "tokens", title: "Tokens by method", caption },
    {
      rows: tokens,
      panel: ({ task }) => task,
      data: (row) => [
        {
          row: methodOf(row) + (row.complete ? "" : ", incomplete"),
          parts: [row.input.mean, row.output.mean],
          total: formatValue(TOKENS, row.total.mean),
        },
      ],
      chart: (panels) => barChart(panels, TOKENS, ["input", "output"]),
    },
  );
}

const spread = ({ mean, sd }: Spread): string => fixed(1)(mean) + (sd === null ? "" : ` ± ${fixed(1)(sd)}`);

export const TOKENS_RESULT = defineResult({
  name: "tokens",
  title: "Tokens",
  summary: "Tokens for each item as mean ± sd, added up over all of a method's calls to the model.",
  hint: "Run `cotlab run` with a model, a task and a method.",
  lists: { tokens: tokensOf },
  tables: ({ tokens }) => ({
    tables: perModel<Tokens>("Tokens", tokens, [
      TASK,
      METHOD,
      number("Items", ({ n }) => String(n)),
      number("Calls", ({ calls }) => fixed(1)(calls)),
      number("Input", ({ input }) => spread(input)),
      number("Output", ({ output }) => spread(output)),
      number("Total", ({ total, condition }) => ({ text: spread(total), condition })),
    ]),
    notes: incompleteNote(tokens),
  }),
  figures,
});
