/** Where a reply's attention goes. */
import { ATTENTION_MEASURES } from "../../analysis/attention.ts";
import {
  type Attention,
  type AttentionComparison,
  type AttentionShare,
  attentionComparisonsOf,
  attentionMeansOf,
} from "../../analysis/attention-means.ts";
import { finePoints, fixed, NONE, percent, pValue, signed, withInterval } from "../../analysis/numbers.ts";
import type { MethodPairs } from "../../analysis/pairing.ts";
import type { Study } from "../../analysis/study.ts";
import { labelsOf, TOKEN_LABELS, type TokenLabel } from "../../core/attention.ts";
import { attentionOf, attentionSummary } from "../../store/attention.ts";
import type { Store } from "../../store/store.ts";
import { type Axis, DISTANCE } from "../figures/axis.ts";
import { exactly, INTERVALS } from "../figures/estimates.ts";
import { figuresOf } from "../figures/facets.ts";
import type { Figure } from "../figures/figure.ts";
import { type HeadMap, heatChart } from "../figures/heat-chart.ts";
import { lineChart } from "../figures/line-chart.ts";
import { lineOf, methodOf, withVariant } from "../figures/names.ts";
import { type RowDatum, rowChart } from "../figures/row-chart.ts";
import { type Field, key, number, orNone, perModel, TASK } from "../layout.ts";
import { defineResult } from "../result.ts";

type Data = { attention: Attention[]; attention_comparisons: AttentionComparison[] };

type Traced = Pick<Attention, "method" | "trace">;

const METHOD = key("Method", ({ method }: Traced) => method);

const TRACE = key(
  "Trace",
  ({ trace }: Traced) => trace,
  ({ trace }) => trace !== "own",
);

function shareFields(read: (row: Attention) => AttentionShare | null): Field<Attention>[] {
  return [
    number("Items", (row) => String(read(row)?.share.n ?? 0)),
    number("Share %", (row) => ({ text: withInterval(read(row)?.share ?? null), condition: row.condition })),
    number("Uniform %", (row) => orNone(read(row)?.uniform, percent)),
    number("Lift", (row) => withInterval(read(row)?.lift ?? null, fixed(2))),
  ];
}

const SHARE: Axis = { label: "Share of attention (%)", unit: "rate" };

const UNIFORM = "if attention were uniform";

const WHY_UNIFORM = "A long span gets a large share by its length alone, so read each share against its uniform value.";

const READINGS = [
  {
    measure: "steps_vs_problem",
    name: "attention-steps",
    against: "the problem",
    label: "Steps ÷ (steps + problem) (%)",
  },
  {
    measure: "steps_vs_problem_states",
    name: "attention-steps-states",
    against: "the problem and the restated states",
    label: "Steps ÷ (steps + problem + states) (%)",
  },
] as const;

const taskOf = ({ task, trace }: Attention): string => (trace === "own" ? task : `${task} · solver's traces`);

const conditionOf = (row: Attention): string => `${taskOf(row)} · ${methodOf(row)}`;

function besideUniform(
  row: string,
  { share, uniform }: Pick<Attention["spans"][number], "share" | "uniform">,
): RowDatum[] {
  return [
    { row, series: "measured", estimate: share, complete: true },
    { row, ...exactly(UNIFORM, uniform) },
  ];
}

/** Each head's share for `label`: the mean over the row's items. */
export function headMap(row: Attention, label: TokenLabel, { filter }: Pick<Study, "filter">, store: Store): HeadMap[] {
  const items = attentionOf(store.db, row.condition, store.itemsOf(row.condition, filter)).filter(
    ({ trace }) => trace === row.trace,
  );
  let map: HeadMap | undefined;
  for (const { item } of items) {
    const summary = attentionSummary(store.db, { conditionId: row.condition, item, trace: row.trace });
    if (!summary) continue;
    const { layers, heads, byHead } = summary;
    const shareOf = (head: number): number =>
      byHead[head * labelsOf(summary).length + TOKEN_LABELS.indexOf(label)] ?? 0;
    const before = map?.values;
    const values = Array.from(
      { length: layers * heads },
      (_, head) => (before?.[head] ?? 0) + shareOf(head) / items.length,
    );
    map = { layers, heads, values };
  }
  return map?.values.some((value) => value > 0) ? [map] : [];
}

function headFigures(
  all: readonly Attention[],
  study: Study,
  store: Store,
  label: "steps" | "demonstrations",
): Figure[] {
  const whose = label === "steps" ? "reply" : "answer";
  const rows = all.filter((row) => (label === "steps" ? row.steps_vs_problem : row.demonstrations));
  return figuresOf(
    {
      name: `attention-heads-${label}`,

      title: `Attention to the ${label}, by layer and head`,
      caption: `The share of each head's attention that the ${whose}'s tokens pay to the ${label}, averaged over items. Layers and heads count from 0.`,
    },
    {
      rows,
      panel: conditionOf,
      data: (row) => headMap(row, label, study, store),
      chart: (panels) => heatChart(panels, { label: `Attention to the ${label} (%)`, unit: "rate" }),
    },
  );
}

function figures({ attention: rows }: Data, study: Study, store: Store): Figure[] {
  const caption = `${WHY_UNIFORM} ${INTERVALS}`;
  return [
    ...READINGS.flatMap(({ measure, name, against, label }) =>
      figuresOf(
        { name, title: `Attention to the steps, against ${against}`, caption },
        {
          rows: rows.filter((row) => row[measure]),
          panel: taskOf,
          data: (row) => (row[measure] ? besideUniform(methodOf(row), row[measure]) : []),
          chart: (panels) => rowChart(panels, { label, unit: "rate" }),
        },
      ),
    ),
    ...figuresOf(
      {
        name: "attention-distance",

        title: "Attention to the demonstrations, by distance",
        caption: `What the answer's tokens pay to the demonstrations. ${caption}`,
      },
      {
        rows: rows.filter(({ demonstrations }) => demonstrations),
        panel: taskOf,
        data: ({ demonstrations, distance: x, ...row }) =>
          demonstrations && x !== null
            ? [
                {
                  series: withVariant(lineOf(study, row), row.variant),
                  name: row.method,
                  x,
                  estimate: demonstrations.share,
                  complete: true,
                },
                { x, ...exactly(UNIFORM, demonstrations.uniform) },
              ]
            : [],
        chart: (panels) => lineChart(panels, { x: DISTANCE, y: SHARE }),
      },
    ),
    ...figuresOf(
      { name: "attention-spans", title: "Attention by span", caption },
      {
        rows,
        panel: conditionOf,
        data: ({ spans }) =>
          spans
            .filter(({ uniform }) => uniform > 0)
            .flatMap((span) => besideUniform(span.label.replace("_", " "), span)),
        chart: (panels) => rowChart(panels, SHARE),
      },
    ),
    ...headFigures(rows, study, store, "steps"),
    ...headFigures(rows, study, store, "demonstrations"),
  ];
}

/** `pairs` are the methods to compare: one that restates states, and one that does not. */
export const attentionResult = (pairs: MethodPairs) =>
  defineResult<Data>({
    name: "attention",
    title: "Attention",
    summary:
      "Where the reply's tokens look, averaged over tokens, heads, layers and items. Uniform is the share that the " +
      "spans' lengths alone would give, and lift is the share divided by it.",
    hint: "Run `cotlab reproduce aot-attention` or `cotlab reproduce curse-attention`.",
    lists: { attention: attentionMeansOf, attention_comparisons: (study) => attentionComparisonsOf(study, pairs) },
    tables({ attention, attention_comparisons: comparisons }) {
      const onPatterns = attention.filter(({ demonstrations }) => demonstrations !== null);
      const onPlans = attention.filter(({ demonstrations }) => demonstrations === null);
      const [ofProblem, ofProblemAndStates] = ATTENTION_MEASURES;
      const readings = [ofProblem, ofProblemAndStates].flatMap(({ name, title }) => [
        ...perModel<Attention>(`Attention, ${title}`, onPlans, [
          TASK,
          METHOD,
          TRACE,
          ...shareFields((row) => row[name]),
        ]),
        ...perModel<AttentionComparison>(
          `Restating's effect on ${title}`,
          comparisons.filter(({ measure }) => measure === name),
          [
            TASK,
            key("Pair", ({ method, baseline }) => `${method} - ${baseline}`),
            TRACE,
            number("Share, points", ({ share }) => withInterval(share, finePoints)),
            number("Lift", ({ lift }) => withInterval(lift, signed(fixed(2)))),
            number("Lift's p", ({ lift }) => pValue(lift.p)),
          ],
        ),
      ]);
      const spanOf = (row: Attention, name: string) => row.spans.find(({ label }) => label === name);
      const spans = TOKEN_LABELS.filter((label) => label !== "first_token").map((label) =>
        number<Attention>(
          label,
          (row) => orNone(spanOf(row, label)?.share.value, percent),
          (row) => spanOf(row, label) !== undefined,
        ),
      );
      return {
        tables: [
          ...readings,
          ...perModel<Attention>("The answer's attention to the demonstrations, by distance", onPatterns, [
            TASK,
            METHOD,
            number("Distance", ({ distance }) => orNone(distance, fixed(0))),
            ...shareFields(({ demonstrations }) => demonstrations),
          ]),
          ...perModel<Attention>("Attention by span, %", attention, [
            TASK,
            METHOD,
            TRACE,
            number("first token", ({ first_token }) => withInterval(first_token)),
            ...spans,
          ]),
        ],
        notes: onPlans.some((row) => (row.steps_vs_problem?.share.n ?? 0) < row.n)
          ? [`A reply without solution steps has no share of them, and is left out; "${NONE}" means that none had any.`]
          : [],
      };
    },
    figures,
  });
