import type { Report } from "../types.ts";
import { ACCURACY, type Axis, formatValue } from "./axis.ts";
import { barChart } from "./bar-chart.ts";
import { INTERVALS } from "./estimates.ts";
import { figuresOf } from "./facets.ts";
import type { Figure } from "./figure.ts";
import { lineChart } from "./line-chart.ts";
import { methodOf } from "./names.ts";

const COST: Axis = { label: "Token cost (log scale)", unit: "count", log: true };
const TOKENS: Axis = { label: "Mean tokens per item", unit: "count" };

export function costFigures({ cost }: Report): Figure[] {
  const caption = `Cost is a quarter of the prompt tokens plus the output tokens, for each item. Up and to the left is better. ${INTERVALS}`;
  return figuresOf(
    { name: "cost", section: "cost", title: "Accuracy against token cost", caption },
    {
      rows: cost.toSorted((a, b) => Number(a.task !== null) - Number(b.task !== null)),
      panel: ({ task, tasks }) => task ?? `mean of ${tasks.length} tasks`,
      data: (row) =>
        row.cost ? [{ series: methodOf(row), x: row.cost, estimate: row.accuracy, complete: row.complete }] : [],
      chart: (panels) => lineChart(panels, { x: COST, y: ACCURACY, order: ["direct", "cot"] }),
    },
  );
}

export function tokenFigures({ tokens }: Report): Figure[] {
  const caption =
    "Means, added up over all of a method's calls. The total is at the right, and the spread is in the table.";
  return figuresOf(
    { name: "tokens", section: "tokens", title: "Tokens by method", caption },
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
