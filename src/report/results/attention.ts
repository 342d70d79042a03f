/** Where a reply's attention goes. */
import { OF_DEMONSTRATIONS, OF_PROBLEM, OF_PROBLEM_AND_STATES } from "../../analysis/attention.ts";
import {
  type Attention,
  type AttentionComparison,
  type AttentionShare,
  attentionComparisonsOf,
  attentionMeansOf,
  sharesOnCommonItems,
} from "../../analysis/attention-means.ts";
import { distinct, groupBy } from "../../analysis/group.ts";
import {
  counted,
  finePoints,
  fixed,
  NONE,
  percent,
  points,
  pValue,
  signed,
  withInterval,
} from "../../analysis/numbers.ts";
import type { MethodPairs } from "../../analysis/pairing.ts";
import type { Study } from "../../analysis/study.ts";
import { labelsOf, TOKEN_LABELS, type TokenLabel } from "../../core/attention.ts";
import { attentionOf, attentionSummary } from "../../store/attention.ts";
import type { Store } from "../../store/store.ts";
import { type Axis, DISTANCE } from "../figures/axis.ts";
import { exactly } from "../figures/estimates.ts";
import type { Figure } from "../figures/figure.ts";
import { type HeadMap, heatFigures } from "../figures/heat-chart.ts";
import { lineFigures } from "../figures/line-chart.ts";
import { lineOf, methodOf, withVariant } from "../figures/names.ts";
import { type RowDatum, rowFigures } from "../figures/row-chart.ts";
import { type Field, key, minor, noteIf, number, optional, orNone, perModel, TASK } from "../layout.ts";
import { defineResult } from "../result.ts";
import type { TableCell } from "../table.ts";

type Data = { attention: Attention[]; attention_comparisons: AttentionComparison[] };

type Traced = Pick<Attention, "task" | "method" | "arm" | "variant" | "trace">;

export const ARM = key<Traced>("Method", ({ arm }) => arm);

/** A cell that leads to the items on which attention was measured. */
export const linked = (text: string, { condition }: Pick<Attention, "condition">): TableCell => ({
  text,
  condition,
  show: "attention",
});

export const TRACE = key(
  "Trace",
  ({ trace }: Traced) => trace,
  ({ trace }) => trace !== "own",
);

function shareFields(read: (row: Attention) => AttentionShare | null): Field<Attention>[] {
  return [
    number("Items", (row) => String(read(row)?.share.n ?? 0)),
    number("Share %", (row) => linked(withInterval(read(row)?.share ?? null), row)),
    number("Uniform %", (row) => orNone(read(row)?.uniform, percent)),
    minor(number("Lift", (row) => withInterval(read(row)?.lift ?? null, fixed(2)))),
    optional(number("By distance %", (row) => orNone(read(row)?.by_distance, percent))),
    optional(number("Lift over that", (row) => withInterval(read(row)?.distance_lift ?? null, fixed(2)))),
  ];
}

const SHARE: Axis = { label: "Share of attention (%)", unit: "rate" };

const UNIFORM = "if attention were uniform";

const BY_DISTANCE = "if it depended on distance alone";

const STEP_SHARES = [
  { ...OF_PROBLEM, file: "attention-steps", against: "the problem" },
  { ...OF_PROBLEM_AND_STATES, file: "attention-steps-states", against: "the problem and the restated states" },
];

export const tracedTaskOf = ({ task, trace }: Traced): string => (trace === "own" ? task : `${task} · solver's traces`);

export const conditionOf = (row: Traced): string => `${tracedTaskOf(row)} · ${methodOf(row)}`;

function besideBaselines(
  row: string,
  { share, uniform, by_distance }: Omit<Attention["spans"][number], "label">,
): RowDatum[] {
  return [
    { row, series: "measured", estimate: share, complete: true },
    { row, ...exactly(UNIFORM, uniform) },
    ...(by_distance === null ? [] : [{ row, ...exactly(BY_DISTANCE, by_distance), reference: false }]),
  ];
}

/** Each head's share for `label`: the mean over the row's items. */
export function headMap(row: Attention, label: TokenLabel, { filter }: Pick<Study, "filter">, store: Store): HeadMap[] {
  const items = attentionOf(store.db, row.condition, store.itemsOf(row.condition, filter)).filter(
    ({ trace }) => trace === row.trace,
  );
  let map: (HeadMap & { values: number[] }) | undefined;
  for (const { item } of items) {
    const summary = attentionSummary(store.db, { conditionId: row.condition, item, trace: row.trace });
    if (!summary) continue;
    const { layers, heads, byHead } = summary;
    const [width, column] = [labelsOf(summary).length, TOKEN_LABELS.indexOf(label)];
    map ??= { layers, heads, values: new Array(layers * heads).fill(0) };
    map.values = map.values.map((sum, head) => sum + (byHead[head * width + column] ?? 0) / items.length);
  }
  return map?.values.some((value) => value > 0) ? [map] : [];
}

function headFigures(all: Attention[], study: Study, store: Store, label: "steps" | "demonstrations"): Figure[] {
  const whose = label === "steps" ? "reply" : "answer";
  const rows = all.filter((row) => (label === "steps" ? row.steps_vs_problem : row.demonstrations));
  return heatFigures({
    name: `attention-heads-${label}`,
    title: `Attention to the ${label}, by layer and head`,
    caption: `The share of each head's attention that the ${whose}'s tokens pay to the ${label}, averaged over items. Layers and heads count from 0.`,
    rows,
    panel: conditionOf,
    data: (row) => headMap(row, label, study, store),
    axis: { label: `Attention to the ${label} (%)`, unit: "rate" },
  });
}

function figures({ attention: rows }: Data, study: Study, store: Store): Figure[] {
  const caption = "A span gets a large share by being long or near, so read each share against its baselines.";
  return [
    ...STEP_SHARES.flatMap(({ name, title, file, against }) =>
      rowFigures({
        name: file,
        title: `Attention to the steps, against ${against}`,
        caption,
        rows: rows.filter((row) => row[name]),
        panel: tracedTaskOf,
        data: (row) => (row[name] ? besideBaselines(methodOf(row), row[name]) : []),
        axis: { label: `${title} (%)`, unit: "rate" },
      }),
    ),
    ...lineFigures({
      name: "attention-distance",
      title: "Attention to the demonstrations, by distance",
      caption: `What the answer's tokens pay to the demonstrations. ${caption}`,
      rows: rows.filter(({ demonstrations }) => demonstrations),
      panel: tracedTaskOf,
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
      x: DISTANCE,
      y: SHARE,
    }),
    ...rowFigures({
      name: "attention-spans",
      title: "Attention by span",
      caption,
      rows,
      panel: conditionOf,
      data: ({ spans }) => spans.flatMap((span) => besideBaselines(span.label.replace("_", " "), span)),
      axis: SHARE,
    }),
    ...headFigures(rows, study, store, "steps"),
    ...headFigures(rows, study, store, "demonstrations"),
  ];
}

/** The largest move in a model's share of attention between two methods, and the part of it that distance predicts. */
function whatMoved(
  rows: readonly [Attention, ...Attention[]],
  comparisons: readonly AttentionComparison[],
  study: Study,
): string[] {
  const shareOf = (row: Attention): AttentionShare | null => row.demonstrations ?? row.steps_vs_problem_states;
  const moves = rows.flatMap((row) => {
    const alike = rows.filter(({ task, trace }) => task === row.task && trace === row.trace);
    const paired = comparisons.find(
      ({ condition, trace, measure }) =>
        condition === row.condition && trace === row.trace && measure === "steps_vs_problem_states",
    );
    const baseline = alike.find((other) =>
      paired ? other.condition === paired.baseline_condition : other.method === "direct",
    );
    if (!baseline || baseline === row) return [];
    const measure = row.demonstrations ? OF_DEMONSTRATIONS : OF_PROBLEM_AND_STATES;
    const [from, to] = sharesOnCommonItems([baseline, row], measure, study);
    if (!from || !to) return [];
    return { row, baseline, from, to, paired, size: to.share.value - from.share.value };
  });
  const [largest] = moves.sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
  const row = largest?.row ?? rows.find(shareOf);
  const share = row && shareOf(row);
  if (!row || !share) return [];
  const subject = `${row.model}: on ${tracedTaskOf(row)}, the ${row.demonstrations ? "demonstrations'" : "solution steps'"} share of attention`;
  const unknown = "no baseline for distance was measured";
  if (!largest) {
    const predicted = share.by_distance === null ? unknown : `distance alone predicts ${percent(share.by_distance)}%`;
    return [`${subject} is ${percent(share.share.value)}% under ${row.arm}, and ${predicted}.`];
  }
  const { baseline, from, to, paired, size } = largest;
  const predicted =
    from.by_distance === null || to.by_distance === null
      ? unknown
      : `distance alone predicts a move of ${points(to.by_distance - from.by_distance)}`;
  return [
    `${subject} goes from ${percent(from.share.value)}% under ${baseline.arm} to ${percent(to.share.value)}% under ${row.arm}, ` +
      `${moves.length > 1 ? "the largest move, " : ""}by ${paired ? withInterval(paired.share, points) : points(size)} points on ${counted(to.share.n, "item")}, and ${predicted}.`,
  ];
}

/** `pairs` are the methods to compare: one that restates states, and one that does not. */
export const attentionResult = (pairs: MethodPairs) =>
  defineResult<Data>({
    name: "attention",
    title: "Attention",
    summary:
      "Where the reply's tokens look, averaged over tokens, heads, layers and items. Uniform is the share that the " +
      "spans' lengths alone would give, and lift is the share divided by it. By distance is the share that the " +
      "model's own decay with distance would give.",
    hint: "Run `cotlab attention`, or `cotlab run` with --attention.",
    lists: { attention: attentionMeansOf, attention_comparisons: (study) => attentionComparisonsOf(study, pairs) },
    paragraphs: ({ attention, attention_comparisons: comparisons }, study) =>
      groupBy(attention, ({ model }) => model).flatMap((own) => whatMoved(own, comparisons, study)),
    tables({ attention, attention_comparisons: comparisons }) {
      const onPatterns = attention.filter(({ demonstrations }) => demonstrations !== null);
      const onPlans = attention.filter(({ demonstrations }) => demonstrations === null);
      const ofSteps = STEP_SHARES.flatMap(({ name, title }) => [
        ...perModel<Attention>(`Attention, ${title}`, onPlans, [TASK, ARM, TRACE, ...shareFields((row) => row[name])]),
        ...perModel<Attention>(
          `Attention of the actions alone, ${title}`,
          onPlans.filter((row) => row.on_actions[name]),
          [TASK, ARM, TRACE, ...shareFields((row) => row.on_actions[name])],
        ),
        ...perModel<AttentionComparison>(
          `Restating's effect on ${title}`,
          comparisons.filter(({ measure }) => measure === name),
          [
            TASK,
            key("Pair", ({ method, baseline }) => `${method} - ${baseline}`),
            TRACE,
            number("Share, points", (row) => ({
              ...linked(withInterval(row.share, finePoints), row),
              baseline: row.baseline_condition,
            })),
            number("Lift", ({ lift }) => withInterval(lift, signed(fixed(2)))),
            number("Beyond distance, log odds", (row) =>
              withInterval(row.on_actions?.log_odds ?? null, signed(fixed(2))),
            ),
            number("Its p", (row) => orNone(row.on_actions?.log_odds.p, pValue)),
          ],
        ),
      ]);
      const spanOf = (row: Attention, name: string) => row.spans.find(({ label }) => label === name);
      const labels = distinct([...TOKEN_LABELS, ...attention.flatMap((row) => row.spans.map(({ label }) => label))]);
      const spans = labels
        .filter((label) => label !== "first_token")
        .map((label) => optional(number<Attention>(label, (row) => orNone(spanOf(row, label)?.share.value, percent))));
      return [
        ...ofSteps,
        ...perModel<Attention>("The answer's attention to the demonstrations, by distance", onPatterns, [
          TASK,
          ARM,
          number("Distance", ({ distance }) => orNone(distance, fixed(0))),
          ...shareFields(({ demonstrations }) => demonstrations),
        ]),
        ...perModel<Attention>("Attention by span, %", attention, [
          TASK,
          ARM,
          TRACE,
          number("first token", (row) => linked(withInterval(row.first_token), row)),
          ...spans,
        ]),
      ];
    },
    notes: ({ attention }) =>
      noteIf(
        attention.some((row) => !row.demonstrations && (row.steps_vs_problem?.share.n ?? 0) < row.n),
        `A reply without solution steps has no share of them, and is left out; "${NONE}" means that none had any.`,
      ),
    figures,
  });
