import type { ConditionAccuracy } from "../analysis/cells.ts";
import type { Claim } from "../analysis/claims/definition.ts";
import { isDecided } from "../analysis/claims/verdicts.ts";
import type { Comparison, SummaryRow } from "../analysis/comparisons.ts";
import type { Difference } from "../analysis/differences.ts";
import { distinct, groupBy } from "../analysis/group.ts";
import type { Conclusion } from "../analysis/judgement.ts";
import { describeLoops } from "../analysis/loops.ts";
import { counted, fixed, interval, points } from "../analysis/numbers.ts";
import { isDiagnostic, settingsText } from "../analysis/settings.ts";
import { sumOf } from "../analysis/stats/clusters.ts";
import { directWarnings } from "./differences.ts";
import { withVariant } from "./figures/names.ts";
import { noteIf } from "./layout.ts";
import type { ReportedStudy } from "./result.ts";

const isClear = ({ result }: Difference): boolean => result === "better" || result === "worse";

/** A mean over tasks can be clear where no one task is, so it is said first. */
function ofMeans(rows: readonly SummaryRow[]): string[] {
  return rows
    .filter((row) => row.tasks.length > 1 && isClear(row))
    .map(
      (row) =>
        `${withVariant(row.model, settingsText(row.settings))}: ${row.arm} is ${row.result} than ${row.baseline_arm} as a mean over ` +
        `${counted(row.tasks.length, "task")}: ${points(row.delta)} ${interval(row, points)} points. ${describeLoops(row.loops)}`.trim(),
    );
}

const CAUSES: Partial<Record<Conclusion, string>> = {
  unclear: "chance",
  "not a sample": "the choice of items",
  unanswered: "unanswered items",
  "second step": "answers that had to be asked for",
  "depends on wording": "wording",
};

function ofComparisons(model: string, rows: readonly Comparison[], diagnostics: ReadonlySet<number>): string[] {
  if (rows.length === 0) return [];
  const count = (...results: Conclusion[]): number => rows.filter((row) => results.includes(row.result)).length;
  const clear = rows.filter(isClear).sort((a, b) => Math.abs(b.delta) - Math.abs(a.delta));
  // A diagnostic may be given the rule itself, so its gain is no headline.
  const largest = clear.find(({ condition }) => !diagnostics.has(condition)) ?? clear[0];
  const total = counted(rows.length, "comparison");
  if (!largest) {
    const causes = distinct(rows.flatMap(({ result }) => CAUSES[result] ?? [])).join(" or ");
    return [
      rows.length > 1
        ? `${model}: taken one task at a time, and corrected for their number, none of ${total} with a baseline is clear: ${causes} could explain each.`
        : `${model}: the comparison with the baseline is not clear: ${causes} could explain it.`,
    ];
  }
  const { arm, baseline_arm, task, settings, delta } = largest;
  return [
    `${model}: of ${total} with a baseline, ${count("better")} came out better, ${count("worse")} worse and ` +
      `${rows.length - count("better", "worse")} unclear. The largest clear difference${largest === clear[0] ? "" : ", diagnostics aside,"} is ${arm} minus ${baseline_arm} on ` +
      `${withVariant(task, settingsText(settings))}: ${points(delta)} ${interval(largest, points)} points. ${describeLoops(largest.loops)}`.trim(),
  ];
}

/** From this share of attempts without an answer, accuracy is as much about form and length as about reasoning. */
const MANY_UNANSWERED = 0.1;

function ofOutcomes(model: string, cells: readonly ConditionAccuracy[]): string[] {
  const n = sumOf(cells, (cell) => cell.n);
  const unanswered = n - sumOf(cells, ({ correct, wrong }) => correct + wrong);
  const incomplete = cells.filter(({ complete }) => !complete).length;
  return [
    ...noteIf(
      unanswered >= MANY_UNANSWERED * n,
      `${model}: ${fixed(0)((100 * unanswered) / n)}% of ${counted(n, "attempt")} gave no answer and count as not correct.`,
    ),
    ...noteIf(incomplete > 0, `${model}: ${incomplete} of ${counted(cells.length, "result")} are not complete.`),
  ];
}

/** For each model: the claims that were decided, the clear means, the tally of its comparisons, and what calls for care. */
export function findingsOf(
  { cells, comparisons, series }: ReportedStudy,
  claims: readonly Claim[],
  summary: readonly SummaryRow[],
): string[] {
  const diagnostics = new Set(series.flatMap(({ condition }) => (isDiagnostic(condition) ? condition.id : [])));
  return groupBy([...cells, ...claims], ({ model }) => model).flatMap(([{ model }]) => {
    const own = <Row extends { readonly model: string }>(rows: readonly Row[]): Row[] =>
      rows.filter((row) => row.model === model);
    const decided = own(claims)
      .filter(isDecided)
      .map(({ settings, finding, reason }) => `${withVariant(model, settingsText(settings))}: ${finding}. ${reason}`);
    const warnings = directWarnings(series.filter(({ condition }) => condition.model === model));
    const care = own(cells).length > 0 ? ofOutcomes(model, own(cells)) : [];
    // Without one readable answer, it is not chance that makes the methods alike.
    const isMute = own(cells).every(({ correct, wrong }) => correct + wrong === 0);
    return [
      ...warnings,
      ...decided,
      ...ofMeans(own(summary)),
      ...(isMute ? [] : ofComparisons(model, own(comparisons), diagnostics)),
      ...care,
    ];
  });
}
