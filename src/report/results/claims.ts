/** A verdict on each claim of each paper, for each model and each set of run settings. */

import type { Claim } from "../../analysis/claims/definition.ts";
import { distinct, groupBy } from "../../analysis/group.ts";
import { counted } from "../../analysis/numbers.ts";
import { key, noteIf, perModel, text } from "../layout.ts";
import { defineResult, type ReportedStudy } from "../result.ts";

function notes({ claims }: Pick<ReportedStudy, "claims">, study: ReportedStudy): string[] {
  const tested = claims.filter(({ verdict }) => verdict !== "not run");
  const untested = study.papers
    .flatMap((paper) => paper.claims)
    .filter(({ id }) => !tested.some((claim) => claim.id === id));
  const presets = distinct(untested.map(({ preset }) => preset)).join(", ");
  return noteIf(
    untested.length > 0,
    `${counted(untested.length, "claim")} not run. The presets for \`cotlab reproduce\` are ${presets}.`,
  );
}

export const CLAIMS_RESULT = defineResult({
  name: "claims",
  title: "The papers' claims",
  summary: "What these results say about each claim of the papers. Brackets are 95% intervals.",
  hint: "Run `cotlab reproduce` to list the experiments.",
  lists: { claims: (study) => study.claims },
  tables: ({ claims }) =>
    groupBy(
      claims.filter(({ verdict }) => verdict !== "not run"),
      ({ model, settings, own_data }) => [model, settings, own_data],
    ).flatMap((rows) =>
      perModel<Claim>(rows[0].own_data ? "Claims, on data that is not the papers'" : "Claims", rows, [
        key("Finding", ({ finding }) => finding),
        text("The paper's claim", ({ verdict }) => verdict),
        text("Evidence", ({ reason, next }) => (next ? `${reason} To decide it: ${next.command}` : reason)),
      ]),
    ),
  notes,
});
