import { TOKEN_LABELS, type TokenLabel } from "../../core/attention.ts";
import { attentionOf, attentionSummary } from "../../store/attention.ts";
import type { Store } from "../../store/store.ts";
import type { Attention, Report } from "../types.ts";
import { type Axis, DISTANCE } from "./axis.ts";
import { exactly, INTERVALS } from "./estimates.ts";
import { figuresOf } from "./facets.ts";
import type { Figure } from "./figure.ts";
import { type HeadMap, heatChart } from "./heat-chart.ts";
import { lineChart } from "./line-chart.ts";
import { dummySeries, methodOf, withVariant } from "./names.ts";
import { type RowDatum, rowChart } from "./row-chart.ts";

const section = "attention";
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
export function headMap(row: Attention, label: TokenLabel, report: Report, store: Store): HeadMap[] {
  const items = attentionOf(store.db, row.condition, report.filter.scope?.get(row.condition)).filter(
    ({ trace }) => trace === row.trace,
  );
  let map: HeadMap | undefined;
  for (const { item } of items) {
    const summary = attentionSummary(store.db, { conditionId: row.condition, item, trace: row.trace });
    if (!summary) continue;
    const { layers, heads, byHead } = summary;
    const shareOf = (head: number): number => byHead[head * TOKEN_LABELS.length + TOKEN_LABELS.indexOf(label)] ?? 0;
    const before = map?.values;
    const values = Array.from(
      { length: layers * heads },
      (_, head) => (before?.[head] ?? 0) + shareOf(head) / items.length,
    );
    map = { layers, heads, values };
  }
  return map?.values.some((value) => value > 0) ? [map] : [];
}

function headFigures(report: Report, store: Store, label: "steps" | "demonstrations"): Figure[] {
  const whose = label === "steps" ? "reply" : "answer";
  const rows = report.attention.filter((row) => (label === "steps" ? row.steps_vs_problem : row.demonstrations));
  return figuresOf(
    {
      name: `attention-heads-${label}`,
      section,
      title: `Attention to the ${label}, by layer and head`,
      caption: `The share of each head's attention that the ${whose}'s tokens pay to the ${label}, averaged over items. Layers and heads count from 0.`,
    },
    {
      rows,
      panel: conditionOf,
      data: (row) => headMap(row, label, report, store),
      chart: (panels) => heatChart(panels, { label: `Attention to the ${label} (%)`, unit: "rate" }),
    },
  );
}

export function attentionFigures(report: Report, store: Store): Figure[] {
  const rows = report.attention;
  const caption = `${WHY_UNIFORM} ${INTERVALS}`;
  return [
    ...READINGS.flatMap(({ measure, name, against, label }) =>
      figuresOf(
        { name, section, title: `Attention to the steps, against ${against}`, caption },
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
        section,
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
                  series: withVariant(dummySeries(row.method), row.variant),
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
      { name: "attention-spans", section, title: "Attention by span", caption },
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
    ...headFigures(report, store, "steps"),
    ...headFigures(report, store, "demonstrations"),
  ];
}
