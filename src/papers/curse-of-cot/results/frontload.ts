/** The model's own rationale, placed before the demonstrations. */

import { type Tested, type Tester, testPair } from "../../../analysis/corrections.ts";
import { flag } from "../../../analysis/measures.ts";
import { type MatchedSet, pick } from "../../../analysis/pairing.ts";
import { type ConditionRef, onCommonItems, rateOf, refOf, type Series, where } from "../../../analysis/series.ts";
import type { Estimate } from "../../../analysis/stats/estimates.ts";
import type { Study } from "../../../analysis/study.ts";
import { testedData, testedFields } from "../../../report/differences.ts";
import { taskOf } from "../../../report/figures/names.ts";
import { differenceFigures } from "../../../report/figures/row-chart.ts";
import { key, METHOD, number, perModel, rateText, TASK } from "../../../report/layout.ts";
import { defineResult } from "../../../report/result.ts";

/** `direct`, `cot` and `frontload` (or `frontload-redacted`) on the items that all of those that were run have. */
export interface Frontload extends ConditionRef {
  /** `no-leak` drops items by what CoT wrote, which favours frontloading. It is in no table or verdict. */
  readonly items: "all" | "no-leak";
  readonly direct: Estimate | null;
  readonly cot: Estimate | null;
  readonly frontload: Estimate;
  /** `frontload` minus the other. */
  readonly vs_cot: Tested | null;
  readonly vs_direct: Tested | null;
  /** Minus `frontload-control`, which is given another item's rationale. */
  readonly vs_control: Tested | null;
  /** How often the answer stayed in the rationale. Null on the `no-leak` row. */
  readonly leaked: Estimate | null;
  readonly complete: boolean;
}

export const REDACTED = "frontload-redacted";
export const CONTROL = "frontload-control";

export const leaked = flag("leaked");

/** Without the items whose rationale still gave the answer away. */
const withoutLeaks = (series: Series): Series => where(series, (attempt) => leaked(attempt) !== 1);

function rowOf(test: Tester, set: MatchedSet, whole: Series, items: Frontload["items"]): Frontload | [] {
  const references = ["direct", "cot"].flatMap((method) => pick(set, method, whole) ?? []);
  const [series, ...others] = onCommonItems([items === "all" ? whole : withoutLeaks(whole), ...references]);
  const [direct, cot] = [pick(others, "direct"), pick(others, "cot")];
  const frontload = rateOf(series);
  if (!frontload) return [];
  return {
    ...refOf(series.condition),
    items,
    direct: direct ? rateOf(direct) : null,
    cot: cot ? rateOf(cot) : null,
    frontload,
    vs_cot: testPair(test, series, cot),
    vs_direct: testPair(test, series, direct),
    vs_control: testPair(test, series, pick(set, CONTROL, whole)),
    leaked: items === "all" ? rateOf(series, leaked) : null,
    complete: [series, ...others].every(({ complete }) => complete),
  };
}

function frontloadOf({ sets }: Study, test: Tester): Frontload[] {
  return sets.flatMap((set) =>
    set.flatMap((series) => {
      const { method } = series.condition;
      if (method === REDACTED) return rowOf(test, set, series, "all");
      return method === "frontload"
        ? [rowOf(test, set, series, "all"), rowOf(test, set, series, "no-leak")].flat()
        : [];
    }),
  );
}

/** A row for each of the comparisons on all items. */
const comparisonsIn = (rows: readonly Frontload[]) =>
  rows
    .filter(({ items }) => items === "all")
    .flatMap((row) =>
      Object.entries({ cot: row.vs_cot, direct: row.vs_direct, "the control": row.vs_control })
        // Where nothing else was run, the first row still gives the accuracy.
        .filter(([, delta], at) => delta !== null || at === 0)
        .map(([against, delta]) => ({ ...row, against, delta })),
    );

export const FRONTLOAD_RESULT = defineResult({
  name: "frontload",
  title: "Frontloading",
  summary:
    "The model's own rationale, without its conclusion, placed before the demonstrations. " +
    "It leaks when it still holds the answer, which frontload-redacted takes out. The control is another item's rationale.",
  hint: "Run `cotlab reproduce curse-frontload`.",
  lists: { frontload: frontloadOf },
  tables({ frontload }) {
    const rows = comparisonsIn(frontload);
    return perModel<(typeof rows)[number]>("Frontloading", rows, [
      TASK,
      METHOD,
      key("Minus", ({ against }) => against),
      number("Items", (row) => String(row.delta?.n ?? row.frontload.n)),
      number("Leaked %", ({ leaked }) => rateText(leaked)),
      number("Accuracy %", (row) => ({ text: rateText(row.frontload), condition: row.condition })),
      ...testedFields<(typeof rows)[number]>(({ delta }) => delta),
    ]);
  },
  figures: ({ frontload }) =>
    differenceFigures({
      name: "frontload",
      title: "Frontloading the rationale",
      caption: "Paired on the same items. Right of zero, frontloading does better.",
      rows: comparisonsIn(frontload),
      panel: taskOf,
      data: ({ method, against, delta, complete }) => testedData(`${method} minus ${against}`, delta, complete),
    }),
});
