import type { Captured } from "../attention-means.ts";
import { ownSettings, type Panel, pick } from "../pairing.ts";
import type { Series } from "../series.ts";
import type { Ruling } from "./verdicts.ts";

export interface Results {
  /** One model under like settings, with one panel for each task. */
  readonly panels: readonly Panel[];
  /** The same, at every number of demonstrations. */
  readonly atAnyShots: readonly Panel[];
  readonly judgeChecks: readonly Series[];
  readonly captured: Captured;
}

export interface ClaimDefinition {
  readonly id: string;
  readonly claim: string;
  /** The experiment that tests it. */
  readonly preset: string;
  /** Null where it was not run. */
  rule(results: Results): Ruling | null;
}

export interface Pair {
  readonly panel: Panel;
  readonly series: Series;
  readonly baseline: Series;
}

/** For each task, the first of `choices` (a method, and the one that it is set against) that was run. */
export function pairsOf(panels: readonly Panel[], ...choices: readonly (readonly [string, string])[]): Pair[] {
  return panels.flatMap((panel) => {
    const tried = panel.filter(({ attempts }) => attempts.length > 0);
    const pairs = choices.flatMap(([method, other]) => {
      const series = pick(tried, method);
      const baseline = series && pick(tried, other, series);
      return series && baseline ? { panel, series, baseline } : [];
    });
    return pairs.slice(0, 1);
  });
}

/** Such as "aot-m minus aot", with any settings of their own. */
export function nameOf(pairs: readonly Omit<Pair, "panel">[]): string {
  const name = ({ condition }: Series): string => {
    const own = ownSettings(condition);
    return own.length > 0 ? `${condition.method} (${own.join(",")})` : condition.method;
  };
  return [...new Set(pairs.map(({ series, baseline }) => `${name(series)} minus ${name(baseline)}`))].join(" or ");
}
