import type { DistancePoint, Estimate, Report } from "../types.ts";
import { ACCURACY, type Axis, DISTANCE } from "./axis.ts";
import { barChart } from "./bar-chart.ts";
import { INTERVALS } from "./estimates.ts";
import { figuresOf, grouped } from "./facets.ts";
import type { About, Figure } from "./figure.ts";
import { lineChart } from "./line-chart.ts";
import { dummySeries, methodOf, sharedSettings, subjectOf } from "./names.ts";
import { rowChart } from "./row-chart.ts";

/** Points need a measured distance. Where a panel lacks one, as with a server's model, it lists the methods instead. */
function byDistance(
  about: About,
  points: readonly DistancePoint[],
  y: Axis,
  estimateOf: (point: DistancePoint) => Estimate | null,
): Figure[] {
  const known = points.flatMap((point) => {
    const estimate = estimateOf(point);
    return estimate ? [{ ...point, estimate }] : [];
  });
  const subjects = [...grouped(known, (point) => JSON.stringify([point.model, subjectOf(point)])).values()];
  const measured = (rows: readonly DistancePoint[]): boolean => rows.every(({ distance }) => distance !== null);
  const listed = {
    ...about,
    name: `${about.name}-by-method`,
    caption: `Not every distance could be measured here. ${INTERVALS}`,
  };
  return [
    ...figuresOf(about, {
      rows: subjects.filter(measured).flat(),
      panel: subjectOf,
      data: (point) => [{ ...point, series: dummySeries(point.method), name: point.method, x: point.distance ?? 0 }],
      chart: (panels) =>
        lineChart(panels, {
          x: DISTANCE,
          y,
          order: ["direct", "cot", ...points.map(({ method }) => dummySeries(method))],
        }),
    }),
    ...figuresOf(listed, {
      rows: subjects.filter((rows) => !measured(rows)).flat(),
      panel: subjectOf,
      data: (point) => [{ ...point, row: point.method, series: "" }],
      chart: (panels) => rowChart(panels, y),
    }),
  ];
}

export function distanceFigures({ distance }: Report): Figure[] {
  const caption = `Distance is the mean number of tokens from the end of the demonstrations to the answer. ${INTERVALS}`;
  const section = "distance";
  return [
    ...byDistance(
      { name: "distance", section, title: "Accuracy by distance", caption },
      distance,
      ACCURACY,
      ({ accuracy }) => accuracy,
    ),
    ...byDistance(
      { name: "distance-logprob", section, title: "The right answer's log-probability by distance", caption },
      distance,
      { label: "Log-probability (nats)", unit: "number" },
      ({ answer_logprob }) => answer_logprob,
    ),
  ];
}

export function frontloadFigures({ frontload }: Report): Figure[] {
  const caption = `In frontload the rationale stands before the demonstrations. A rationale that still holds the answer has leaked. ${INTERVALS}`;
  return figuresOf(
    { name: "frontload", section: "frontload", title: "Frontloading the rationale", caption },
    {
      rows: frontload,
      panel: subjectOf,
      data: (result) =>
        (["direct", "cot", "frontload"] as const).flatMap((row) => {
          const estimate = result[row];
          const series = result.items === "all" ? "all items" : "items without a leak";
          return estimate ? [{ row, series, estimate, complete: result.complete }] : [];
        }),
      chart: (panels) => rowChart(panels, ACCURACY),
    },
  );
}

export function stageFigures({ stages, decomposition }: Report): Figure[] {
  const seriesOf = (method: string): string =>
    method === "infer"
      ? "states the rule"
      : method.includes("execute")
        ? "applies a stated rule"
        : "answers from the demonstrations";
  return [
    ...figuresOf(
      { name: "stages", section: "stages", title: "Inference against execution", caption: INTERVALS },
      {
        rows: stages,
        panel: ({ task }) => task,
        data: (stage) => [
          { row: methodOf(stage), series: seriesOf(stage.method), estimate: stage.accuracy, complete: stage.complete },
        ],
        chart: (panels) => rowChart(panels, ACCURACY, ["direct", "infer", "execute"].map(seriesOf)),
      },
    ),
    ...figuresOf(
      {
        name: "decomposition",
        section: "stages",
        title: "Where CoT's successes come from",
        caption:
          "The items that CoT got right, by whether direct (implicit) and infer (explicit) got them right too. Their number is at the right.",
      },
      {
        rows: decomposition.filter(({ cot_correct }) => cot_correct > 0),
        panel: () => "",
        data: (row) => [
          {
            row: subjectOf(row) + (row.complete ? "" : ", incomplete"),
            parts: [row.implicit_only, row.explicit_only, row.both, row.neither].map(
              (count) => count / row.cot_correct,
            ),
            total: `n = ${row.cot_correct}`,
          },
        ],
        chart: (panels) =>
          barChart(panels, { label: "Share of CoT's successes (%)", unit: "rate" }, [
            "implicit only",
            "explicit only",
            "both",
            "neither",
          ]),
      },
    ),
  ];
}

export function stateErrorFigures({ state_errors }: Report): Figure[] {
  const kinds = [
    {
      name: "state-errors",
      title: "Wrongly restated states by depth",
      label: "Wrong states (%)",
      rate: "wrong_state_rate",
    },
    {
      name: "action-errors",
      title: "Inapplicable actions by depth",
      label: "Inapplicable actions (%)",
      rate: "inapplicable_rate",
    },
  ] as const;
  const caption =
    "Depth is the number of actions from the initial state. Lines and bands are 95% intervals, which widen where few replies go so deep.";
  const order = sharedSettings(state_errors).rest.map(methodOf);
  return kinds.flatMap(({ name, title, label, rate }) =>
    figuresOf(
      { name, section: "state-errors", title, caption },
      {
        rows: state_errors,
        panel: ({ task, items, method, paired_with }) =>
          items === "all" ? task : `${task} · items where ${[method, paired_with].sort().join(" and ")} both go deep`,
        data: (row) =>
          row.by_depth.flatMap(({ depth, [rate]: estimate }) =>
            estimate ? [{ series: methodOf(row), x: depth, estimate, complete: row.complete }] : [],
          ),
        chart: (panels) =>
          lineChart(panels, { x: { label: "Depth", unit: "count" }, y: { label, unit: "rate" }, steps: true, order }),
      },
    ),
  );
}
