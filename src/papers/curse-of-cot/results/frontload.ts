/** The model's own rationale, placed before the demonstrations. */

import { differenceOf } from "../../../analysis/contrasts.ts";
import { flag } from "../../../analysis/measures.ts";
import { points, pValue, withInterval } from "../../../analysis/numbers.ts";
import { type MatchedSet, pick } from "../../../analysis/pairing.ts";
import { onCommonItems, rateOf, type Series, type Subject, subjectOf, where } from "../../../analysis/series.ts";
import type { Effect, Estimate } from "../../../analysis/stats/estimates.ts";
import type { Study } from "../../../analysis/study.ts";
import { ACCURACY } from "../../../report/figures/axis.ts";
import { INTERVALS } from "../../../report/figures/estimates.ts";
import { figuresOf } from "../../../report/figures/facets.ts";
import type { Figure } from "../../../report/figures/figure.ts";
import { taskOf } from "../../../report/figures/names.ts";
import { rowChart } from "../../../report/figures/row-chart.ts";
import { incompleteNote, key, marked, number, orNone, perModel, rateText, TASK } from "../../../report/layout.ts";
import { defineResult } from "../../../report/result.ts";

/** `direct`, `cot` and `frontload` on the items that all of those that were run have. */
export interface Frontload extends Subject {
  readonly condition: number;
  readonly items: "all" | "no-leak";
  readonly direct: Estimate | null;
  readonly cot: Estimate | null;
  readonly frontload: Estimate;
  /** `frontload` minus the other. */
  readonly vs_cot: Effect | null;
  readonly vs_direct: Effect | null;
  /** How often the answer stayed in the rationale. Null on the `no-leak` row. */
  readonly leaked: Estimate | null;
  readonly complete: boolean;
}

const leaked = flag("leaked");

/** Without the items whose rationale still gave the answer away. */
export const withoutLeaks = (series: Series): Series => where(series, (attempt) => leaked(attempt) !== 1);

function rowOf(set: MatchedSet, whole: Series, items: Frontload["items"]): Frontload | [] {
  const references = ["direct", "cot"].flatMap((method) => pick(set, method, whole) ?? []);
  const [series, ...others] = onCommonItems([items === "all" ? whole : withoutLeaks(whole), ...references]);
  const [direct, cot] = [pick(others, "direct"), pick(others, "cot")];
  const frontload = rateOf(series);
  if (!frontload) return [];
  return {
    ...subjectOf(series.condition),
    condition: series.condition.id,
    items,
    direct: direct ? rateOf(direct) : null,
    cot: cot ? rateOf(cot) : null,
    frontload,
    vs_cot: differenceOf(series, cot),
    vs_direct: differenceOf(series, direct),
    leaked: items === "all" ? rateOf(series, leaked) : null,
    complete: [series, ...others].every(({ complete }) => complete),
  };
}

function frontloadOf({ sets }: Study): Frontload[] {
  return sets.flatMap((set) =>
    set
      .filter(({ condition }) => condition.method === "frontload")
      .flatMap((series) => [rowOf(set, series, "all"), rowOf(set, series, "no-leak")].flat()),
  );
}

function figures({ frontload }: { frontload: Frontload[] }): Figure[] {
  const caption = `In frontload the rationale stands before the demonstrations. A rationale that still holds the answer has leaked. ${INTERVALS}`;
  return figuresOf(
    { name: "frontload", title: "Frontloading the rationale", caption },
    {
      rows: frontload,
      panel: taskOf,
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

export const FRONTLOAD_RESULT = defineResult({
  name: "frontload",
  title: "Frontloading",
  summary:
    "The model's own rationale, without its conclusion, placed before the demonstrations. " +
    "An item leaks when that rationale still holds the answer.",
  hint: "Run `cotlab reproduce curse-frontload`.",
  lists: { frontload: frontloadOf },
  tables: ({ frontload }) => ({
    tables: perModel<Frontload>("Frontloading", frontload, [
      TASK,
      key("Items", (row) => marked(`${row.items === "all" ? "all" : "no leak"} (${row.frontload.n})`, row)),
      number("Leaked %", ({ leaked }) => rateText(leaked)),
      number("direct %", ({ direct }) => rateText(direct)),
      number("cot %", ({ cot }) => rateText(cot)),
      number("frontload %", (row) => ({ text: rateText(row.frontload), condition: row.condition })),
      number("Against cot", ({ vs_cot }) => withInterval(vs_cot, points)),
      number("p", ({ vs_cot }) => orNone(vs_cot?.p, pValue)),
      number("Against direct", ({ vs_direct }) => orNone(vs_direct?.value, points)),
    ]),
    notes: incompleteNote(frontload),
  }),
  figures,
});
