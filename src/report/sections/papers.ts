import { NONE, percent, withInterval } from "../../analysis/numbers.ts";
import { groupBy } from "../../analysis/pairing.ts";
import { incompleteNote, key, METHOD, number, perModel, type SectionLayout, TASK, text } from "../layout.ts";
import type { Claim, Published } from "../types.ts";

/** Each difference once, with the tasks that it is true of unless it is true of every row. */
function differences(rows: readonly Published[]): string[] {
  const all = [...new Set(rows.flatMap(({ differs }) => differs))].map((difference) => {
    const where = rows.filter(({ differs }) => differs.includes(difference));
    const tasks = [...new Set(where.map(({ task }) => task))].join(", ");
    return where.length === rows.length ? difference : `${difference} (${tasks})`;
  });
  return [`What differs from the paper: ${all.join("; ")}.`];
}

export const PUBLISHED: SectionLayout = {
  title: "Against the papers",
  summary:
    "The published figure beside ours. The papers give no intervals, so a figure just outside ours may still be the " +
    "paper's own sampling error.",
  hint: "The papers give no figure for these models on these tasks.",
  lay: ({ published }) => ({
    tables: groupBy(published, ({ model, paper }) => [model, paper]).flatMap((rows) =>
      perModel<Published>(
        rows[0].paper,
        rows,
        [
          TASK,
          METHOD,
          text(
            "Measure",
            ({ measure }) => measure.replace("_", " "),
            ({ measure }) => measure !== "accuracy",
          ),
          number("Table", ({ table }) => table),
          number("Published %", (row) => percent(row.published)),
          number("Ours %", ({ ours, condition }) => ({ text: withInterval(ours), condition })),
          text("In our interval", ({ within_interval: within }) => (within === null ? NONE : within ? "yes" : "no")),
        ],
        differences,
      ),
    ),
    notes: incompleteNote(published),
  }),
};

export const CLAIMS: SectionLayout = {
  title: "The papers' claims",
  summary: "Each claim of the two papers, tested on these results. Brackets are 95% intervals.",
  hint: "Run `cotlab reproduce` to list the experiments.",
  lay: ({ claims }) => ({
    tables: groupBy(claims, ({ model, variant }) => [model, variant]).flatMap((rows) =>
      perModel<Claim>("Claims", rows, [
        key("Claim", ({ claim }) => claim),
        text("Verdict", ({ verdict }) => verdict),
        text("Evidence", ({ reason }) => reason),
      ]),
    ),
    notes: [],
  }),
};
