/** Differences between effects. */

import { groupBy } from "../../analysis/group.ts";
import { type Interaction, interactionsOf } from "../../analysis/interactions.ts";
import { counted, NONE, points, pValue } from "../../analysis/numbers.ts";
import { testedFields } from "../differences.ts";
import { type Field, key, marked, minor, number, withSettings } from "../layout.ts";
import { defineResult } from "../result.ts";

const levelsOf = ({ kind, levels }: Interaction): string =>
  kind === "trend" ? `trend: ${levels.join(" → ")}` : levels.toReversed().join(" minus ");

const FIELDS: readonly Field<Interaction>[] = [
  key("Effect", (row) => marked(row.baseline === null ? row.arm : `${row.arm} - ${row.baseline}`, row)),
  key(
    "On",
    ({ tasks }) => (tasks.length > 1 ? counted(tasks.length, "task") : tasks.join()),
    ({ factor }) => factor !== "task",
  ),
  key("Levels", levelsOf),
  minor(number("Items", ({ delta }) => String(delta.n))),
  minor(
    number("At each", ({ kind, effects }) => (kind === "trend" ? NONE : effects.toReversed().map(points).join(", "))),
  ),
  ...testedFields<Interaction>(({ delta }) => delta),
  minor(number("Holm p", ({ delta }) => pValue(delta.p_adjusted))),
];

export const INTERACTIONS_RESULT = defineResult({
  name: "interactions",
  title: "Differences between effects",
  summary:
    'Whether a method\'s difference from its baseline changes between two levels: "better" means that it is higher at the ' +
    "one named first. A trend is its change for each step along the list. That one level is clear and another is not " +
    "shows no such change.",
  hint: "Run a method and its baseline on two models, numbers of shots or thinking settings, or name a task in --baseline-task.",
  lists: { interactions: interactionsOf },
  tables: ({ interactions }) =>
    groupBy(interactions, ({ model, factor }) => [model, factor]).map((rows) => {
      const { model, factor } = rows[0];
      const table = withSettings(model === null ? `Across ${factor}` : `Across ${factor}: ${model}`, rows, FIELDS);
      return { ...table, model: model ?? undefined };
    }),
});
