/** What hiding a span, or editing the reply, does to the scored tokens: paired changes, as means over items. */
import type { ItemKnockout } from "../core/attention.ts";
import type { Ruling } from "./claims/definition.ts";
import { ruleOnSign } from "./claims/verdicts.ts";
import { groupBy, naturalOrder } from "./group.ts";
import { fixed, signed } from "./numbers.ts";
import { type ConditionRef, refOf, type Series } from "./series.ts";
import { differenceOf, meanOf, sumByCluster } from "./stats/clusters.ts";
import { type Effect, type Estimate, meanDifference, rate } from "./stats/estimates.ts";
import type { Study } from "./study.ts";

/** Quantised weights and the order of sums move a log-probability by about this much, in nats. */
const ROUNDING = { name: "Rounding", size: 0.05 };

export interface KnockoutEffect {
  /** The log-probability with the intervention minus that without, in nats. */
  readonly change: Effect;
  /** How often the greedy choice changes. */
  readonly changed: Estimate;
  /** The mean distance of the tokens that were hidden or replaced. */
  readonly distance: number;
}

export interface Knockout
  extends ConditionRef,
    KnockoutEffect,
    Pick<ItemKnockout, "trace" | "intervention" | "scored"> {
  readonly n: number;
  readonly logprob: number;
  readonly tokens: number;
  /** On the items that have a control. `excess` is the span's change minus the control's, on those items. */
  readonly control: (KnockoutEffect & { readonly excess: Effect }) | null;
}

const COLUMNS = {
  span: ["intervenedLogprob", "changed", "distance"],
  control: ["controlLogprob", "controlChanged", "controlDistance"],
} as const;

function effectOf(items: readonly ItemKnockout[], hidden: keyof typeof COLUMNS): KnockoutEffect | null {
  const [logprob, greedy, distance] = COLUMNS[hidden];
  const change = meanDifference([sumByCluster(items, (item) => differenceOf(item[logprob], item.logprob))]);
  const changed = rate([sumByCluster(items, (item) => item[greedy])]);
  return change && changed && { change, changed, distance: meanOf(items, (item) => item[distance]) ?? 0 };
}

export function knockoutMeansOf({ series: all, knockouts }: Study): Knockout[] {
  return all.flatMap(({ condition }) =>
    groupBy(
      knockouts(condition).toSorted((a, b) => naturalOrder(a.intervention, b.intervention)),
      ({ trace, scored, intervention }) => [trace, scored, intervention],
    ).flatMap((items) => {
      const { trace, scored, intervention } = items[0];
      const [effect, control] = [effectOf(items, "span"), effectOf(items, "control")];
      const excess = meanDifference([
        sumByCluster(items, (one) => differenceOf(one.intervenedLogprob, one.controlLogprob)),
      ]);
      if (!effect) return [];
      return {
        ...refOf(condition),
        ...{ trace, intervention, scored, n: items.length },
        logprob: meanOf(items, (item) => item.logprob) ?? 0,
        tokens: meanOf(items, (item) => item.tokens) ?? 0,
        ...effect,
        control: control && excess && { ...control, excess },
      };
    }),
  );
}

/** One task's results, of one trace. */
export interface KnockedOut {
  readonly series: Series;
  readonly items: readonly ItemKnockout[];
}

/**
 * For a claim that an intervention lowers the log-probability: by more than the intervention `than` does on the same
 * items, if that is given. Null where it was not measured.
 */
export function ruleOnKnockout(all: readonly KnockedOut[], what: string, name: string, than?: string): Ruling | null {
  const tasks = all
    .map(({ series, items }) => {
      const under = (wanted?: string) => items.filter(({ intervention }) => intervention === wanted);
      const others = new Map(under(than).map((item) => [item.item, item.intervenedLogprob]));
      const sums = sumByCluster(under(name), ({ item, intervenedLogprob, logprob }) =>
        differenceOf(intervenedLogprob, than === undefined ? logprob : others.get(item)),
      );
      return { series, sums };
    })
    .filter(({ sums }) => sums.n > 0);
  if (tasks.length === 0) return null;
  const contrasts = tasks.map(({ series }) => [{ series, weight: 1 }]);
  const evidence = { contrasts, what, unit: "nats", word: signed(fixed(2)), residue: ROUNDING };
  return ruleOnSign(evidence, meanDifference(...tasks.map(({ sums }) => [sums])), -1);
}
