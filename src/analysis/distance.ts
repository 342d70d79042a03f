import type { DistancePoint, DistanceSlope, DummyPlacement } from "../report/types.ts";
import { groupBy, type Panel, pick, sharedVariant } from "./pairing.ts";
import { dummyOf } from "./papers.ts";
import {
  type Contrast,
  contrastSample,
  correct,
  differenceOf,
  flag,
  type Measure,
  onCommonItems,
  rateOf,
  refOf,
  type Series,
  where,
} from "./series.ts";
import { contrastEffect, slopeWeights } from "./slopes.ts";
import { mean, meanDifference } from "./stats/estimates.ts";
import { meanOf, sampleOf } from "./stats/sample.ts";

/** Slopes are for this many tokens, about the longest dummy. */
const SLOPE_TOKENS = 1000;

/** A third of a sonnet. Over less, as when a model skips every dummy, a slope would be noise divided by nothing. */
const MIN_SPREAD_TOKENS = 50;

export const produced = flag("dummy_produced");
const logprob: Measure = ({ answerLogprob }) => (Number.isFinite(answerLogprob) ? answerLogprob : null);
const distanceOf = ({ attempts }: Series): number | null => meanOf(attempts, ({ distance }) => distance);

/** The panel's dummies of one placement, each method once. */
export function dummiesOf(panel: readonly Series[], placement?: DummyPlacement): Series[] {
  const methods = new Set(panel.map(({ condition }) => condition.method));
  return [...methods].flatMap((method) => {
    const dummy = dummyOf(method);
    return dummy && (!placement || dummy.placement === placement) ? (pick(panel, method) ?? []) : [];
  });
}

/** Each item's slope over the mean distances of `all`; null where those hardly differ. */
export function distanceSlope(all: readonly Series[]): { contrast: Contrast; measured: boolean } | null {
  const aligned = onCommonItems(all);
  const measured = aligned.some((series) => distanceOf(series) !== null);
  const points = aligned.flatMap((series) => {
    const tokens = measured ? distanceOf(series) : (dummyOf(series.condition.method)?.nominalTokens ?? 0);
    return tokens === null ? [] : { series, tokens };
  });
  const tokens = points.map((point) => point.tokens);
  if (Math.max(...tokens) - Math.min(...tokens) < MIN_SPREAD_TOKENS) return null;
  const weights = slopeWeights(tokens.map((count) => count / SLOPE_TOKENS));
  return { contrast: points.map(({ series }, at) => ({ series, weight: weights[at] ?? 0 })), measured };
}

export function distancePointsOf(panels: readonly Panel[]): DistancePoint[] {
  return panels
    .filter((panel) => dummiesOf(panel).length > 0)
    .flatMap((panel) =>
      panel.flatMap((series) => {
        const { method } = series.condition;
        const dummy = dummyOf(method);
        const accuracy = rateOf(series);
        if (!accuracy || (!dummy && method !== "direct" && method !== "cot")) return [];
        const direct = method === "direct" ? undefined : pick(panel, "direct", series);
        const whenProduced = where(series, (attempt) => produced(attempt) === 1);
        return {
          ...refOf(series.condition),
          dummy: dummy?.kind ?? null,
          placement: dummy?.placement ?? null,
          distance: distanceOf(series),
          accuracy,
          delta: differenceOf(series, direct),
          produced: rateOf(series, produced),
          produced_accuracy: rateOf(whenProduced),
          produced_delta: differenceOf(whenProduced, direct),
          answer_logprob: mean([sampleOf(series.attempts, logprob)]),
          complete: series.complete,
        };
      }),
    );
}

export function distanceSlopesOf(panels: readonly Panel[]): DistanceSlope[] {
  return panels.flatMap((panel) => {
    const { model, task } = panel[0].condition;
    const kindOf = ({ condition }: Series): unknown => ({ ...dummyOf(condition.method), nominalTokens: 0 });
    return groupBy(dummiesOf(panel), kindOf).flatMap((dummies) => {
      const dummy = dummyOf(dummies[0].condition.method);
      if (!dummy) return [];
      const all = [pick(panel, "direct") ?? [], dummies].flat();
      const scored = all.filter(({ attempts }) => attempts.some((attempt) => logprob(attempt) !== null));
      const about = { model, task, variant: sharedVariant(panel[0].condition), dummy: dummy.kind };
      return (["accuracy", "answer_logprob"] as const).flatMap((measure) => {
        const found = distanceSlope(measure === "accuracy" ? all : scored);
        if (!found) return [];
        const slope =
          measure === "accuracy"
            ? contrastEffect([found.contrast], () => correct)
            : meanDifference([contrastSample(found.contrast, logprob)]);
        return slope ? { ...about, placement: dummy.placement, measure, measured: found.measured, slope } : [];
      });
    });
  });
}
