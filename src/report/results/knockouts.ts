/** What the answer, or the next action, rests on. */
import { type Knockout, knockoutMeansOf } from "../../analysis/knockouts.ts";
import { fixed, pValue, signed, withInterval } from "../../analysis/numbers.ts";
import type { Estimate } from "../../analysis/stats/estimates.ts";
import { exactly } from "../figures/estimates.ts";
import type { Figure } from "../figures/figure.ts";
import { lineFigures } from "../figures/line-chart.ts";
import { methodOf } from "../figures/names.ts";
import { rowFigures } from "../figures/row-chart.ts";
import { key, noteIf, number, orNone, perModel, TASK } from "../layout.ts";
import { defineResult } from "../result.ts";
import { ARM, conditionOf, linked, TRACE, tracedTaskOf } from "./attention.ts";

const nats = signed(fixed(2));

const isEdit = ({ intervention }: Knockout): boolean => intervention.includes(":");

/** The percentage of the rationale that an edit keeps; NaN for any other intervention. */
const keptBy = ({ intervention }: Knockout): number => Number(/^rationale:(\d+)$/.exec(intervention)?.[1]);

const isOfRationale = ({ intervention }: Knockout): boolean => intervention.startsWith("rationale:");

const fieldsFor = (header: string) => [
  TASK,
  ARM,
  TRACE,
  key<Knockout>("Scored", ({ scored }) => scored),
  key<Knockout>(header, ({ intervention }) => intervention),
  number<Knockout>("Items", ({ n }) => String(n)),
  number<Knockout>("Tokens", ({ tokens }) => fixed(0)(tokens)),
  number<Knockout>("Change, nats", (row) => linked(withInterval(row.change, nats), row)),
  number<Knockout>("Greedy changes %", ({ changed }) => withInterval(changed)),
];

const CONTROL_FIELDS = [
  number<Knockout>("Items", ({ control }) => String(control?.change.n)),
  number<Knockout>("Distance", ({ distance }) => fixed(0)(distance)),
  number<Knockout>("Control's", ({ control }) => orNone(control?.distance, fixed(0))),
  number<Knockout>("Control's change", ({ control }) => withInterval(control?.change ?? null, nats)),
  number<Knockout>("Span - control", ({ control }) => withInterval(control?.excess ?? null, nats)),
  number<Knockout>("p", ({ control }) => orNone(control?.excess.p, pValue)),
];

const complement = ({ value, ci_low, ci_high, n }: Estimate): Estimate => ({
  value: 1 - value,
  ci_low: ci_high === null ? null : 1 - ci_high,
  ci_high: ci_low === null ? null : 1 - ci_low,
  n,
});

function changeFigures(rows: readonly Knockout[], scored: Knockout["scored"], whose: string): Figure[] {
  return rowFigures({
    name: `knockout-${scored}`,
    title: `What the ${whose} rests on`,
    caption:
      `The change in the ${whose}'s log-probability when a span is hidden from it or replaced. ` +
      "A control hides as many other tokens, the nearest to the span.",
    rows: rows.filter((row) => row.scored === scored && !isOfRationale(row)),
    panel: conditionOf,
    data(one) {
      const row = isEdit(one) ? one.intervention : `hide ${one.intervention}`;
      const control = one.control ? [{ row, series: "control", estimate: one.control.change, complete: true }] : [];
      return [{ row, series: "intervention", estimate: one.change, complete: true }, ...control];
    },
    axis: { label: "Change in log-probability (nats)", unit: "number" },
  });
}

function rationaleFigures(all: readonly Knockout[]): Figure[] {
  const rows = all.filter((row) => row.scored === "answer" && isOfRationale(row));
  const isLongest = (row: Knockout): boolean =>
    !rows.some((other) => other.condition === row.condition && keptBy(other) > keptBy(row));
  return lineFigures({
    name: "knockout-rationale",
    title: "The answer after part of the rationale",
    caption:
      "How often the greedy answer is the one that follows the whole rationale. An answer that needs its rationale " +
      "starts low.",
    rows,
    panel: tracedTaskOf,
    data(row) {
      const point = { series: methodOf(row), x: keptBy(row), estimate: complement(row.changed), complete: true };
      if (Number.isNaN(point.x)) return [{ ...point, series: `${point.series}, another item's`, x: 100 }];
      return isLongest(row) ? [point, { ...exactly(point.series, 1), reference: false, x: 100 }] : [point];
    },
    x: { label: "Rationale kept (%)", unit: "count" },
    y: { label: "Same answer (%)", unit: "rate" },
    steps: true,
  });
}

export const KNOCKOUTS_RESULT = defineResult({
  name: "knockouts",
  title: "Knockouts",
  summary:
    "What the answer or the next action rests on: the change in its log-probability, and how often the greedy choice " +
    "changes, when a span is hidden from it or the text before it is edited. Each item is compared with itself.",
  hint: "Run `cotlab attention --mask LABEL`.",
  lists: { knockouts: knockoutMeansOf },
  tables({ knockouts }) {
    const masks = knockouts.filter((row) => !isEdit(row));
    const hidden = fieldsFor("Hidden");
    return [
      ...perModel("Hiding a span", masks, hidden),
      ...perModel(
        "Hiding as many tokens beside it",
        masks.filter(({ control }) => control),
        [...hidden.filter(({ kind }) => kind === "key"), ...CONTROL_FIELDS],
      ),
      ...perModel("Editing the reply", knockouts.filter(isEdit), fieldsFor("Edit")),
    ];
  },
  notes: ({ knockouts }) =>
    noteIf(
      knockouts.some((row) => !isEdit(row) && row.control?.change.n !== row.n),
      "An item has no control where the hidden span is longer than the other text before the scored tokens.",
    ),
  figures: ({ knockouts }) => [
    ...changeFigures(knockouts, "answer", "answer"),
    ...rationaleFigures(knockouts),
    ...changeFigures(knockouts, "actions", "next action"),
  ],
});
