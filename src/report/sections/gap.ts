import { finePoints, fixed, percent, points, pValue, withInterval } from "../../analysis/numbers.ts";
import { groupBy } from "../../analysis/pairing.ts";
import { isGemma2, RAVEN_AS_RELEASED } from "../../analysis/papers.ts";
import { scaled } from "../../analysis/stats/estimates.ts";
import { incompleteNote, key, METHOD, marked, number, orNone, perModel, type SectionLayout, TASK } from "../layout.ts";
import type { Average, ShotsPoint, ShotsSeries } from "../types.ts";

function coverage(rows: readonly Average[]): string[] {
  const list = (names: readonly string[]): string => names.join(", ");
  const spanning = rows.filter(({ kind }) => kind !== "task");
  const notes = [
    ...spanning.map(({ group, tasks }) => `${group}: ${list(tasks)}.`),
    ...spanning.map(({ left_out }) =>
      left_out.length > 0 ? `Left out, since not every method has it: ${list(left_out)}. Narrow with --method.` : "",
    ),
    ...groupBy(rows, ({ model, models }) => model ?? models).map((alike, at) => {
      const groups = [...new Set(alike.map(({ group }) => group))];
      return alike[0].model === null ? `Models${at > 0 ? ` for ${list(groups)}` : ""}: ${list(alike[0].models)}.` : "";
    }),
  ];
  return [...new Set(notes.filter(Boolean))];
}

export const GAP: SectionLayout = {
  title: "Averages and the gap",
  summary:
    "Means in which every task weighs the same, on the tasks and items that every compared method has. " +
    "The gap is the baseline minus the method, and the relative gap is that divided by the method.",
  hint: "Run `cotlab reproduce curse-main`, or keep with --method the methods that share some tasks.",
  lay: ({ averages, cells }) => ({
    tables: perModel<Average>(
      "Averages",
      averages,
      [
        key("Tasks", ({ group, kind, tasks }) => (kind === "task" ? group : `${group} (${tasks.length})`)),
        METHOD,
        number("Accuracy %", ({ accuracy }) => withInterval(accuracy)),
        number("Gap, points", ({ delta }) => withInterval(delta && scaled(delta, -1), points)),
        number("Relative gap %", ({ relative_gap }) => orNone(relative_gap, points)),
        number("p", ({ delta }) => orNone(delta?.p, pValue)),
        number("Output tokens", ({ output_tokens }) => orNone(output_tokens, fixed(0))),
      ],
      coverage,
    ),
    notes: [
      ...(averages.some(({ group }) => group === RAVEN_AS_RELEASED)
        ? [`${RAVEN_AS_RELEASED} stands outside the averages: 43% of its items are corrupt.`]
        : []),
      ...(cells.some(({ model, task }) => task === "arc-agi" && isGemma2(model))
        ? ["Gemma 2 is left out of arc-agi, as in the paper."]
        : []),
      ...incompleteNote(averages),
    ],
  }),
};

export const SHOTS: SectionLayout = {
  title: "The gap by shots",
  summary: "The baseline minus the method at each number of demonstrations, on the items that every number has.",
  hint: "Run `cotlab reproduce curse-shots`.",
  lay: ({ shots }) => {
    const against = (row: ShotsSeries): string => marked(`${row.baseline} - ${row.method}`, row);
    const rows = shots.flatMap((series) => series.points.map((point) => ({ ...series, point })));
    const linked = (text: string, { condition, baseline_condition }: ShotsPoint) => ({
      text,
      condition,
      baseline: baseline_condition,
    });
    return {
      tables: [
        ...perModel("Gap by shots", rows, [
          TASK,
          key("Gap", against),
          key("Shots", ({ point }) => String(point.shots)),
          number("Items", ({ point }) => String(point.gap.n)),
          number("Baseline %", ({ point }) => ({
            text: percent(point.baseline_accuracy.value),
            condition: point.baseline_condition,
          })),
          number("Method %", ({ point }) => ({ text: percent(point.accuracy.value), condition: point.condition })),
          number("Gap, points", ({ point }) => linked(withInterval(point.gap, points), point)),
        ]),
        ...perModel<ShotsSeries>("Paired slope of the gap", shots, [
          TASK,
          key("Gap", against),
          number("Items", ({ slope }) => String(slope?.n ?? 0)),
          number("Points a demonstration", ({ slope }) => withInterval(slope, finePoints)),
          number("p", ({ slope }) => orNone(slope?.p, pValue)),
        ]),
      ],
      notes: incompleteNote(shots),
    };
  },
};
