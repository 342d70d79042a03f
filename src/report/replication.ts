/** Whether a paper's difference between two methods is found again. Each figure alone would agree better the less was run. */

import type { Tested } from "../analysis/corrections.ts";
import { contrastsOf, type Pair } from "../analysis/differences.ts";
import { groupBy } from "../analysis/group.ts";
import type { Conclusion } from "../analysis/judgement.ts";
import { newestOf, withBaselines } from "../analysis/pairing.ts";
import type { Series } from "../analysis/series.ts";
import { armKey, armOf, runKey, type Varied, variedOverTasks } from "../analysis/settings.ts";
import { meanOf, sumOf } from "../analysis/stats/clusters.ts";
import { type Estimate, pBeyond } from "../analysis/stats/estimates.ts";
import { Z } from "../analysis/stats/intervals.ts";
import { ALPHA } from "../analysis/stats/significance.ts";
import { doubtIn } from "./differences.ts";
import { withTests } from "./links.ts";
import type { Published } from "./published.ts";
import type { ReportedStudy } from "./result.ts";

export type Replicated = "replicated" | "same sign, another size" | "contradicted" | "too few items to tell";

export interface Replication extends Varied {
  readonly paper: string;
  readonly model: string;
  /** One, or all that are in a mean. */
  readonly tasks: readonly string[];
  readonly method: string;
  readonly arm: string;
  readonly baseline: string;
  /** The method minus the baseline, in the paper and here. */
  readonly published: Estimate;
  readonly delta: Tested;
  /** Ours minus the paper's, with the error of both. */
  readonly discrepancy: Estimate;
  /** Where something other than chance leaves our own difference in doubt, that result. */
  readonly replication: Replicated | Conclusion;
  readonly complete: boolean;
}

/** A pair with the paper's difference, and that difference's variance. */
interface Matched extends Pair {
  readonly paper: string;
  readonly published: number;
  readonly variance: number;
}

type Sides = Pick<Replication, "delta" | "discrepancy"> & { readonly published: number; readonly margin: number };

/** `rows` is the number of rows about the model. */
function verdictOn({ delta, discrepancy, published, margin }: Sides, rows: number): Replication["replication"] {
  if (doubtIn(delta)) return delta.result;
  const differs = pBeyond(discrepancy, 0, Math.sign(discrepancy.value)) < ALPHA;
  const sameSign = delta.value * published > 0;
  if (delta.result !== "unclear") {
    if (sameSign) return differs ? "same sign, another size" : "replicated";
    return differs ? "contradicted" : "too few items to tell";
  }
  if (Math.abs(published) > margin) {
    // No corrected test of our own difference stands behind this, so it takes Bonferroni's correction itself.
    return rows * pBeyond(discrepancy, 0, -Math.sign(published)) < ALPHA ? "contradicted" : "too few items to tell";
  }
  // The paper found no difference either. Agreeing with that takes as precise a result.
  return !differs && (delta.ci_high - delta.ci_low) / 2 <= margin ? "replicated" : "too few items to tell";
}

function rowOf(own: readonly [Matched, ...Matched[]], delta: Tested, rows: number): Replication {
  const { condition } = own[0].series;
  const value = meanOf(own, ({ published }) => published) ?? 0;
  const margin = (Z * Math.sqrt(sumOf(own, ({ variance }) => variance))) / own.length;
  const apart = delta.value - value;
  const reach = (limit: number): number => Math.hypot(limit - delta.value, margin);
  const discrepancy = {
    value: apart,
    ci_low: apart - reach(delta.ci_low),
    ci_high: apart + reach(delta.ci_high),
    n: delta.n,
  };
  return {
    paper: own[0].paper,
    model: condition.model,
    tasks: own.map(({ series }) => series.condition.task),
    method: condition.method,
    arm: armOf(condition),
    baseline: armOf(own[0].baseline.condition),
    ...variedOverTasks(condition),
    published: {
      value,
      ci_low: value - margin,
      ci_high: value + margin,
      n: sumOf(own, ({ series }) => series.condition.taskSize),
    },
    delta,
    discrepancy,
    replication: verdictOn({ delta, discrepancy, published: value, margin }, rows),
    complete: own.every(({ series, baseline }) => series.complete && baseline.complete),
  };
}

/**
 * The papers give no errors. A figure is taken to be over the whole task, and two figures as independent, which errs
 * on the wide side since methods agree on many items.
 */
export function replicationsOf(study: ReportedStudy, figures: readonly Published[]): Replication[] {
  const figureOf = ({ condition }: Series): Published | undefined =>
    figures.find((figure) => figure.condition === condition.id && figure.measure === "accuracy");
  const matched = withBaselines(newestOf(study.sets), study.baseline).flatMap(({ series, baseline }): Matched | [] => {
    const [ours, theirs] = [figureOf(series), figureOf(baseline)];
    // The papers give a thinking model one figure, whichever method it was asked by.
    if (!ours || !theirs || series.condition.thinking || series.condition.method === baseline.condition.method)
      return [];
    const variance = sumOf([ours, theirs], ({ published }) => published * (1 - published)) / series.condition.taskSize;
    return { series, baseline, paper: ours.paper, published: ours.published - theirs.published, variance };
  });
  const arms = groupBy(matched, ({ paper, series: { condition } }) => [
    paper,
    condition.model,
    runKey(condition),
    armKey(condition),
  ]);
  const rows = arms.flatMap((own): [Matched, ...Matched[]][] => {
    const [first, ...rest] = own.filter(({ series }) => study.averaged(series.condition));
    const singles = own.map((one): [Matched] => [one]);
    return first && rest.length > 0 ? [[first, ...rest], ...singles] : singles;
  });
  return groupBy(rows, ([{ series }]) => series.condition.model).flatMap((ofModel) => {
    const deltas = withTests(study, (test) => ofModel.map((own) => test({ contrasts: contrastsOf(own) })));
    return ofModel.flatMap((own, at) => (deltas[at] ? rowOf(own, deltas[at], ofModel.length) : []));
  });
}
