/** How the difference between a method and its baseline changes with the number of demonstrations. */
import { type Contrast, minus, slopeWeights, times } from "../../analysis/contrasts.ts";
import { type Tested, type Tester, testPair } from "../../analysis/corrections.ts";
import { groupBy } from "../../analysis/group.ts";
import { finePoints, percent, pValue } from "../../analysis/numbers.ts";
import { type MatchedSet, newestOf, type Pairing, withBaselines } from "../../analysis/pairing.ts";
import { onCommonItems, rateOf, type Subject, subjectOf } from "../../analysis/series.ts";
import { armKey, armOf, ownSettings, runKey, runSettings } from "../../analysis/settings.ts";
import type { Estimate } from "../../analysis/stats/estimates.ts";
import type { Study } from "../../analysis/study.ts";
import { doubtIn, testedFields } from "../differences.ts";
import { DIFFERENCE } from "../figures/axis.ts";
import { lineFigures } from "../figures/line-chart.ts";
import { taskOf } from "../figures/names.ts";
import { key, marked, number, orNone, perModel, TASK } from "../layout.ts";
import { defineResult } from "../result.ts";

export interface ShotsPoint {
  readonly shots: number;
  readonly condition: number;
  readonly baseline_condition: number;
  readonly accuracy: Estimate;
  readonly baseline_accuracy: Estimate;
  /** The method minus the baseline. */
  readonly delta: Tested;
}

/** Points and slope are over the items that every point has. */
export interface ShotsSeries extends Subject {
  readonly method: string;
  readonly arm: string;
  readonly baseline: string;
  readonly points: readonly ShotsPoint[];
  /** The change in `delta` for each further demonstration. */
  readonly delta_slope: Tested | null;
  readonly complete: boolean;
}

/** One method and its baseline on one task, at two or more numbers of demonstrations. */
export type ShotsSweep = readonly [Pairing & { readonly shots: number }, ...(Pairing & { readonly shots: number })[]];

export function sweepsOf(sets: readonly MatchedSet[], chosen: string | undefined): ShotsSweep[] {
  const pairs = withBaselines(newestOf(sets), chosen).flatMap((pair) => {
    const { shots } = pair.series.condition;
    return shots === null ? [] : { ...pair, shots };
  });
  return groupBy(
    pairs.sort((a, b) => a.shots - b.shots),
    ({ series: { condition } }) => [condition.model, condition.task, runKey(condition, ["shots"]), armKey(condition)],
  ).filter((sweep) => sweep.some(({ shots }) => shots !== sweep[0].shots));
}

/** Each item's slope of the method minus the baseline, over the number of demonstrations. */
export function shotsSlope(sweep: ShotsSweep): Contrast {
  const weights = slopeWeights(sweep.map(({ shots }) => shots));
  return sweep.flatMap(({ series, baseline }, at) => times(minus(series, baseline), weights[at] ?? 0));
}

function shotsOf({ sets, baseline: chosen }: Study, test: Tester): ShotsSeries[] {
  return sweepsOf(sets, chosen).map((sweep) => {
    const { condition } = sweep[0].series;
    const aligned = onCommonItems(sweep.flatMap(({ series, baseline }) => [series, baseline]));
    const points = sweep.flatMap(({ shots }, at) => {
      const [series, baseline] = aligned.slice(2 * at);
      if (!series || !baseline) return [];
      const [accuracy, baseline_accuracy, delta] = [rateOf(series), rateOf(baseline), testPair(test, series, baseline)];
      const ids = { condition: series.condition.id, baseline_condition: baseline.condition.id };
      return accuracy && baseline_accuracy && delta ? { shots, ...ids, accuracy, baseline_accuracy, delta } : [];
    });
    return {
      ...subjectOf(condition, { ...runSettings(condition, ["shots"]), ...ownSettings(condition) }),
      method: condition.method,
      arm: armOf(condition),
      baseline: sweep[0].baseline.condition.method,
      points,
      delta_slope: test({ contrasts: [shotsSlope(sweep)], word: finePoints }),
      complete: aligned.every(({ complete }) => complete),
    };
  });
}

function doubtsIn(all: readonly ShotsSeries[]): string {
  const doubts = all.flatMap(({ model, task, points }) =>
    points.flatMap(({ shots, delta }) => (doubtIn(delta) ? `${model} on ${task} at ${shots} (${delta.result})` : [])),
  );
  return doubts.length > 0 ? ` In doubt: ${doubts.join(", ")}.` : "";
}

export const SHOTS_RESULT = defineResult({
  name: "shots",
  title: "The difference by shots",
  summary: "The method minus the baseline at each number of demonstrations, on the items that every number has.",
  hint: "Run a method and its baseline with a list in --shots, such as 3,9,15.",
  lists: { shots: shotsOf },
  tables: ({ shots }) => {
    const methods = key("Methods", (row: ShotsSeries) => marked(`${row.arm} - ${row.baseline}`, row));
    const rows = shots.flatMap((series) => series.points.map((point) => ({ ...series, point })));
    return [
      ...perModel("Difference by shots", rows, [
        TASK,
        methods,
        key("Shots", ({ point }) => String(point.shots)),
        number("Items", ({ point }) => String(point.delta.n)),
        number("Baseline %", ({ point }) => ({
          text: percent(point.baseline_accuracy.value),
          condition: point.baseline_condition,
        })),
        number("Method %", ({ point }) => ({ text: percent(point.accuracy.value), condition: point.condition })),
        ...testedFields<(typeof rows)[number]>(({ point }) => point.delta),
      ]),
      ...perModel<ShotsSeries>("Paired slope of the difference", shots, [
        TASK,
        methods,
        number("Items", ({ delta_slope }) => String(delta_slope?.n ?? 0)),
        ...testedFields<ShotsSeries>(({ delta_slope }) => delta_slope, "Points a demonstration", finePoints),
        number("p", ({ delta_slope }) => orNone(delta_slope?.p, pValue)),
      ]),
    ];
  },
  figures: ({ shots }) =>
    lineFigures({
      name: "shots",
      title: "The difference by number of demonstrations",
      caption: `On the items that every point has. Below zero, the method does worse.${doubtsIn(shots)}`,
      rows: shots,
      panel: taskOf,
      data: ({ arm, baseline, points, complete }) =>
        points.map((point) => ({
          series: `${arm} − ${baseline}`,
          x: point.shots,
          estimate: point.delta,
          complete,
        })),
      x: { label: "Demonstrations", unit: "count" },
      y: DIFFERENCE,
      steps: true,
    }),
});
