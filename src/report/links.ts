/** Where a difference leads on the HTML page: to the items that it was computed from. */
import { type Contrast, type Sides, seriesIn } from "../analysis/contrasts.ts";
import { type Tester, testedTogether } from "../analysis/corrections.ts";
import { distinct } from "../analysis/group.ts";
import type { Conclusion } from "../analysis/judgement.ts";
import { onCommonItems, type Series } from "../analysis/series.ts";
import type { Study } from "../analysis/study.ts";
import { itemsLink, type Target } from "./html/browser/data.ts";
import type { ReportedStudy } from "./result.ts";

/** Kept beside the differences, whose own fields all go into the JSON report. */
const TARGETS = new WeakMap<object, Target>();

const commonItems = (all: readonly Series[]): number[] =>
  distinct(onCommonItems(all)[0]?.attempts.map(({ item }) => item) ?? []);

/** Records that `found` comes from `contrasts`. A mean, slope or interaction leads to its first pair. */
export function leadingTo<T extends object | null>(found: T, [contrast = []]: readonly Contrast[], study: Study): T {
  const sides = seriesIn([contrast]);
  const [own, other] = sides.map(({ condition }) => condition);
  if (!found || !own) return found;
  const baseline = other !== own && other?.task === own.task ? other : undefined;
  const whole = study.series.filter(({ condition }) => condition === own || condition === baseline);
  const items = commonItems(sides);
  const only = items.length < commonItems(whole).length ? items : undefined;
  TARGETS.set(found, { condition: own.id, baseline: baseline?.id, only });
  return found;
}

/** As `testedTogether`, and each difference leads to its items. */
export function withTests<T>(study: ReportedStudy, build: (test: Tester) => T): T {
  return testedTogether(study.corrections, (test) =>
    build((question) => leadingTo(test(question), question.contrasts, study)),
  );
}

export const targetOf = (found: Sides): Partial<Target> =>
  TARGETS.get(found) ?? { condition: found.condition, baseline: found.baseline_condition };

export const linkOf = (found: Sides & { result?: Conclusion }): string | undefined =>
  itemsLink({ ...targetOf(found), show: found.result === "not a sample" ? "picked" : undefined });
