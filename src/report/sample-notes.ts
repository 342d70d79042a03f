/** What a reader must know of how the items behind every table were chosen, and of outcomes marked by hand. */
import { distinct } from "../analysis/group.ts";
import { marksIn } from "../analysis/marks.ts";
import { counted } from "../analysis/numbers.ts";
import type { Series } from "../analysis/series.ts";
import { sumOf } from "../analysis/stats/clusters.ts";
import { IMPORTED } from "../store/rows.ts";
import { noteIf } from "./layout.ts";

export const SEQUENCE_NOTE =
  "Where a run could stop early (--until, --precision), intervals and p-values are a confidence sequence's: " +
  "wider, and valid wherever it stopped.";

export function sampleNotes(all: readonly Series[]): string[] {
  const named = (passes: (series: Series) => boolean): string =>
    distinct(all.filter(passes).map(({ condition }) => `${condition.task} (${condition.model})`)).join(", ");
  const beyond = sumOf(all, (series) => series.beyond);
  const inFileOrder = named(({ sample, condition }) => sample === "file-order" && condition.family !== IMPORTED);
  const limited = named(({ sample, condition }) => sample === "file-order" && condition.family === IMPORTED);
  const atFloor = named(({ ended }) => ended === "floor");
  const marks = marksIn(all);
  const empty = named(({ attempts, planned }) => attempts.length === 0 && planned > 0);
  return [
    ...noteIf(marks > 0, `Outcomes marked by hand in these results: ${marks}. --ignore-marks leaves the marks out.`),
    ...noteIf(
      beyond > 0,
      "Results use the start of each task's seeded order, as far as every compared arm has finished it. " +
        `Kept for when a run gets that far: ${counted(beyond, "finished attempt")} beyond it.`,
    ),
    ...noteIf(empty !== "", `Left out where an arm has no item in its sample yet: ${empty}.`),
    ...noteIf(
      inFileOrder !== "",
      `No random sample, and so no verdict: ${inFileOrder}. The run that was stopped there went in the file's order. ` +
        "Run its command again to resume it.",
    ),
    ...noteIf(
      limited !== "",
      `No random sample, and so no verdict: ${limited}. A log there has only the first items (--limit), ` +
        "or came without the results file that gives the task's size.",
    ),
    ...noteIf(
      all.some(({ sample, attempts }) => sample === "picked" && attempts.length > 0),
      "Items picked with --items are no random sample. They are shown apart from any, and get no verdict.",
    ),
    ...noteIf(atFloor !== "", `Stopped early with every method at the floor: ${atFloor}.`),
  ];
}
