/** Accuracy when a dummy rationale stands between the demonstrations and the answer. */

import { type Contrast, contrastEffect, contrastSums, minus } from "../../../analysis/contrasts.ts";
import { type Tested, type Tester, testPair } from "../../../analysis/corrections.ts";
import { distinct, groupBy } from "../../../analysis/group.ts";
import { flag } from "../../../analysis/measures.ts";
import { fixed, points, pValue, signed, withInterval } from "../../../analysis/numbers.ts";
import { type MatchedSet, onEqualItems, pick } from "../../../analysis/pairing.ts";
import {
  averageOf,
  type ConditionRef,
  onCommonItems,
  rateOf,
  refOf,
  type Series,
  type Subject,
  subjectOf,
  sumsOf,
  where,
} from "../../../analysis/series.ts";
import { runSettings } from "../../../analysis/settings.ts";
import { meanOf, sumOf } from "../../../analysis/stats/clusters.ts";
import { type Effect, type Estimate, mean, meanDifference } from "../../../analysis/stats/estimates.ts";
import type { Study } from "../../../analysis/study.ts";
import { resultCell, testedFields } from "../../../report/differences.ts";
import { ACCURACY, type Axis, DISTANCE } from "../../../report/figures/axis.ts";
import type { About, Figure } from "../../../report/figures/figure.ts";
import { lineFigures } from "../../../report/figures/line-chart.ts";
import { lineOf, taskOf } from "../../../report/figures/names.ts";
import { rowFigures } from "../../../report/figures/row-chart.ts";
import {
  ACCURACY_FIELD,
  type Field,
  key,
  METHOD,
  noteIf,
  number,
  optional,
  orNone,
  perModel,
  rateText,
  TASK,
  text,
} from "../../../report/layout.ts";
import { targetOf } from "../../../report/links.ts";
import { defineResult } from "../../../report/result.ts";
import type { Attempt, Condition } from "../../../store/rows.ts";

export type DummyPlacement = "response" | "in-prompt" | "forced";

/** A dummy rationale, or `direct` or `cot` for reference, on which `dummy` and `placement` are null. */
export interface DistancePoint extends ConditionRef {
  readonly dummy: "sonnets" | "countdown" | null;
  readonly placement: DummyPlacement | null;
  /** Mean tokens from the end of the demonstrations to the answer. */
  readonly distance: number | null;
  readonly accuracy: Estimate;
  /** The accuracy minus that of `direct`. */
  readonly delta: Tested | null;
  /** How often the dummy was really produced, and the result on those items alone. */
  readonly produced: Estimate | null;
  readonly produced_accuracy: Estimate | null;
  readonly produced_delta: Tested | null;
  readonly answer_logprob: Estimate | null;
  readonly complete: boolean;
}

/** How a measure changes with distance, for the dummies of one kind. Slopes are for 1,000 tokens. */
export interface DistanceSlope extends Subject {
  readonly dummy: "sonnets" | "countdown";
  readonly placement: DummyPlacement;
  readonly measure: "accuracy" | "answer_logprob";
  /** False where the engine has no tokenizer, and the paper's nominal lengths stand in. */
  readonly measured: boolean;
  /** From `direct` through the dummies. It mixes the two below, so no table or verdict uses it. */
  readonly slope: Effect;
  /** Among the dummies alone; null with fewer than two lengths. */
  readonly among_dummies: Effect | Tested | null;
  /** The shortest dummy minus `direct`: what it costs to have a dummy at all. */
  readonly step: Effect | Tested | null;
}

/** Slopes are for this many tokens, about the longest dummy. */
const SLOPE_TOKENS = 1000;

/** A third of a sonnet. Over less, as when a model skips every dummy, a slope would be noise divided by nothing. */
const MIN_SPREAD_TOKENS = 50;

export const produced = flag("dummy_produced");

const logprob = ({ answerLogprob }: Attempt): number | null => (Number.isFinite(answerLogprob) ? answerLogprob : null);

const distanceOf = (series: Series): number | null => averageOf(series, ({ distance }) => distance);

/** The condition's dummy rationale, if it is one of the paper's two kinds. */
function dummyOf({ methodTraits: { dummy } }: Condition) {
  return dummy?.kind === "sonnets" || dummy?.kind === "countdown" ? ({ ...dummy, kind: dummy.kind } as const) : null;
}

/** The set's dummies of one placement, each method once. */
export function dummiesOf(set: readonly Series[], placement?: DummyPlacement): Series[] {
  const dummies = set.filter(({ condition }) => {
    const dummy = dummyOf(condition);
    return dummy && (!placement || dummy.placement === placement);
  });
  return distinct(dummies.map(({ condition }) => condition.method)).flatMap((method) => pick(dummies, method) ?? []);
}

/** Dummies of one kind and placement differ only in length. */
export const byKind = (dummies: readonly Series[]): [Series, ...Series[]][] =>
  groupBy(dummies, ({ condition }) => ({ ...dummyOf(condition), nominalTokens: 0 }));

const nominalTokens = ({ condition }: Series): number => dummyOf(condition)?.nominalTokens ?? 0;

export const shortest = (dummies: readonly [Series, ...Series[]]): Series =>
  dummies.reduce((best, series) => (nominalTokens(series) < nominalTokens(best) ? series : best));

/**
 * Each item's slope over the mean distances of the series, within each of `kinds`, so that a kind that is both longer
 * and more distracting adds nothing. Null where the distances hardly differ.
 */
export function distanceSlope(
  ...kinds: readonly (readonly Series[])[]
): { contrast: Contrast; measured: boolean } | null {
  const measured = kinds.flat().some((series) => distanceOf(series) !== null);
  const centred = kinds.flatMap((all) => {
    const points = onCommonItems(all).flatMap((series) => {
      const tokens = measured ? distanceOf(series) : nominalTokens(series);
      return tokens === null ? [] : { series, tokens };
    });
    const lengths = points.map(({ tokens }) => tokens);
    if (Math.max(...lengths) - Math.min(...lengths) < MIN_SPREAD_TOKENS) return [];
    const centre = meanOf(lengths, (tokens) => tokens / SLOPE_TOKENS) ?? 0;
    return points.map(({ series, tokens }) => ({ series, offset: tokens / SLOPE_TOKENS - centre }));
  });
  const spread = sumOf(centred, ({ offset }) => offset ** 2);
  return centred.length > 0
    ? { contrast: centred.map(({ series, offset }) => ({ series, weight: offset / spread })), measured }
    : null;
}

/** `shown` is `series` on the items of its group. The tests pair the whole series, which comes to the same items. */
function pointOf(test: Tester, set: MatchedSet, shown: Series): DistancePoint | [] {
  const series = set.find(({ condition }) => condition === shown.condition) ?? shown;
  const dummy = dummyOf(series.condition);
  const accuracy = rateOf(shown);
  if (!accuracy) return [];
  const direct = series.condition.method === "direct" ? undefined : pick(set, "direct", series);
  const whenProduced = where(shown, (attempt) => produced(attempt) === 1);
  return {
    ...refOf(series.condition),
    dummy: dummy?.kind ?? null,
    placement: dummy?.placement ?? null,
    distance: distanceOf(shown),
    accuracy,
    delta: testPair(test, series, direct),
    produced: rateOf(shown, produced),
    produced_accuracy: rateOf(whenProduced),
    produced_delta: testPair(test, whenProduced, direct),
    answer_logprob: mean([sumsOf(shown, logprob)]),
    complete: series.complete,
  };
}

/** Where the arms ran on different items, `direct` has a point on the items of each. */
function distancePointsOf({ sets }: Study, test: Tester): DistancePoint[] {
  return sets
    .filter((set) => dummiesOf(set).length > 0)
    .flatMap((set) => {
      const directs = set.filter(({ condition }) => condition.method === "direct");
      const arms = set.filter(({ condition }) => condition.method === "cot" || dummyOf(condition));
      return onEqualItems(directs, arms).flatMap((group) => group.flatMap((shown) => pointOf(test, set, shown)));
    });
}

function distanceSlopesOf({ sets }: Study, test: Tester): DistanceSlope[] {
  return sets.flatMap((set) =>
    byKind(dummiesOf(set)).flatMap((dummies) => {
      const { condition } = dummies[0];
      const [dummy, direct] = [dummyOf(condition), pick(set, "direct")];
      if (!dummy) return [];
      const about = { ...subjectOf(condition, runSettings(condition)), dummy: dummy.kind, placement: dummy.placement };
      return (["accuracy", "answer_logprob"] as const).flatMap((measure) => {
        const has = ({ attempts }: Series): boolean =>
          measure === "accuracy" || attempts.some((attempt) => logprob(attempt) !== null);
        const effectOf = (contrast: Contrast | undefined, tested = true): Effect | null =>
          !contrast
            ? null
            : measure === "accuracy"
              ? tested
                ? test({ contrasts: [contrast] })
                : contrastEffect([contrast])
              : meanDifference([contrastSums(contrast, logprob)]);
        const found = distanceSlope([direct ?? [], dummies].flat().filter(has));
        const slope = effectOf(found?.contrast, false);
        if (!found || !slope) return [];
        const among_dummies = effectOf(distanceSlope(dummies.filter(has))?.contrast);
        const step = effectOf(direct && minus(shortest(dummies), direct));
        return { ...about, measure, measured: found.measured, slope, among_dummies, step };
      });
    }),
  );
}

/** Points need a measured distance. Where a panel lacks one, as with a server's model, it lists the methods instead. */
function byDistance(
  study: Study,
  about: Omit<About, "caption">,
  points: readonly DistancePoint[],
  measure: DistanceSlope["measure"],
): Figure[] {
  const y: Axis = measure === "accuracy" ? ACCURACY : { label: "Log-probability (nats)", unit: "number" };
  const known = points.flatMap((point) => {
    const estimate = point[measure];
    return estimate ? [{ ...point, estimate }] : [];
  });
  const subjects = groupBy(known, (point) => [point.model, taskOf(point)]);
  const measured = (rows: readonly DistancePoint[]): boolean => rows.every(({ distance }) => distance !== null);
  const order = ["direct", "cot", ...points.map((point) => lineOf(study, point))];
  return [
    ...lineFigures({
      ...about,
      caption: "Distance is the mean number of tokens from the end of the demonstrations to the answer.",
      rows: subjects.filter(measured).flat(),
      panel: taskOf,
      apart: ({ accuracy }) => accuracy.n,
      data: (point) => [{ ...point, series: lineOf(study, point), name: point.method, x: point.distance ?? 0 }],
      x: DISTANCE,
      y,
      order,
    }),
    ...rowFigures({
      ...about,
      name: `${about.name}-by-method`,
      caption: "Not every distance could be measured here.",
      rows: subjects.filter((rows) => !measured(rows)).flat(),
      panel: taskOf,
      apart: ({ accuracy }) => accuracy.n,
      data: (point) => [{ ...point, row: point.method, series: "" }],
      axis: y,
    }),
  ];
}

const LOGPROB_TITLE = "The right answer's log-probability by distance";

const WORDING = { accuracy: points, answer_logprob: signed(fixed(2)) };

/** A log-probability needs no answer, so only an accuracy has a result. */
function effectFields(header: string, name: "step" | "among_dummies"): Field<DistanceSlope>[] {
  const tested = ({ [name]: effect }: DistanceSlope): Tested | null => (effect && "result" in effect ? effect : null);
  return [
    number(header, (row) => ({ text: withInterval(row[name], WORDING[row.measure]), ...targetOf(tested(row) ?? {}) })),
    optional(text("Result", (row) => resultCell(tested(row)))),
  ];
}

export const DISTANCE_RESULT = defineResult({
  name: "distance",
  title: "Contextual distance",
  summary:
    "Accuracy when a dummy rationale stands between the demonstrations and the answer. Distance is the mean number " +
    "of tokens between them, and log-probability is that of the expected answer.",
  hint: "Run `cotlab reproduce curse-dummy`.",
  lists: { distance: distancePointsOf, distance_slopes: distanceSlopesOf },
  tables: ({ distance, distance_slopes: slopes }) => [
    ...perModel<DistancePoint>("Accuracy by distance", distance, [
      TASK,
      METHOD,
      number("Distance", (row) => orNone(row.distance, fixed(0))),
      ACCURACY_FIELD,
      number("Items", ({ accuracy }) => String(accuracy.n)),
      ...testedFields<DistancePoint>(({ delta }) => delta, "Against direct"),
      optional(number("Answer log-probability", (row) => withInterval(row.answer_logprob, fixed(2)))),
    ]),
    ...perModel<DistancePoint>(
      "Where the dummy was really produced",
      distance.filter(({ produced, placement }) => produced && (placement === "response" || produced.value < 1)),
      [
        TASK,
        METHOD,
        number("Produced %", ({ produced }) => rateText(produced)),
        number("Items", ({ produced_accuracy }) => String(produced_accuracy?.n ?? 0)),
        number("Accuracy %", ({ produced_accuracy }) => withInterval(produced_accuracy)),
        ...testedFields<DistancePoint>(({ produced_delta }) => produced_delta, "Against direct"),
      ],
    ),
    ...perModel<DistanceSlope>("The cost of a dummy, and of its length", slopes, [
      TASK,
      key("Dummy", ({ dummy, placement }) => (placement === "response" ? dummy : `${dummy}:${placement}`)),
      key("Measure", ({ measure }) => (measure === "accuracy" ? "accuracy, points" : "log-probability")),
      ...effectFields("Shortest minus direct", "step"),
      ...effectFields("Slope for 1,000 tokens", "among_dummies"),
      number("Its p", ({ among_dummies }) => orNone(among_dummies?.p, pValue)),
    ]),
  ],
  notes: ({ distance_slopes: slopes }) =>
    noteIf(
      slopes.some(({ measured }) => !measured),
      "Without a tokenizer, slopes take 150 tokens for a sonnet and 3 for a number.",
    ),
  figures: ({ distance }, study) => [
    ...byDistance(study, { name: "distance", title: "Accuracy by distance" }, distance, "accuracy"),
    ...byDistance(study, { name: "distance-logprob", title: LOGPROB_TITLE }, distance, "answer_logprob"),
  ],
});
