import { resultOf } from "../../analysis/findings.ts";
import { fixed, interval, NONE, percent, points, pValue, withInterval } from "../../analysis/numbers.ts";
import {
  type Field,
  incompleteNote,
  key,
  METHOD,
  number,
  orNone,
  perModel,
  type SectionLayout,
  TASK,
  text,
} from "../layout.ts";
import type { Cell, Comparison, ConditionRef, Difference, ModelComparison, Score } from "../types.ts";

const countOf = (header: string, name: "overflow" | "error" | "looped"): Field<Cell> =>
  number(
    header,
    (cell) => String(cell[name]),
    (cell) => cell[name] > 0,
  );

const CELL_FIELDS: readonly Field<Cell>[] = [
  TASK,
  METHOD,
  number("Correct", ({ correct, n }) => `${correct}/${n}`),
  number("Accuracy %", ({ accuracy, condition }) => ({ text: percent(accuracy), condition })),
  number("95% interval", (cell) => interval(cell, percent)),
  number("Wrong", ({ wrong }) => String(wrong)),
  number("Unparsed", ({ unparsed }) => String(unparsed)),
  number("Cut-off", (cell) => String(cell["cut-off"])),
  countOf("Looped", "looped"),
  countOf("Overflow", "overflow"),
  countOf("Error", "error"),
  number("Output tokens", ({ output_tokens }) => orNone(output_tokens, fixed(0))),
];

const baselineOnly = ({ variant, baseline_variant }: ConditionRef & Difference): string =>
  baseline_variant
    .split(",")
    .filter((part) => !variant.split(",").includes(part))
    .join(", ");

const DIFFERENCE_FIELDS: readonly Field<ConditionRef & Difference>[] = [
  text("Baseline's own settings", baselineOnly, (row) => baselineOnly(row) !== ""),
  number("Items", ({ n }) => String(n)),
  number("Difference, points", (row) => ({
    text: `${points(row.delta)} ${interval(row, points)}`,
    condition: row.condition,
    baseline: row.baseline_condition,
  })),
  number("p", ({ p }) => pValue(p)),
  number("Holm p", ({ p_adjusted }) => pValue(p_adjusted)),
  text("Result", resultOf),
  number(
    "Both answered",
    ({ answered }) => (answered ? `${points(answered.value)} (${answered.n})` : NONE),
    ({ answered, n }) => answered?.n !== n,
  ),
];

const SCORE_NAMES = {
  query_accuracy: "queries",
  letters: "letters",
  words: "words",
  score: "score",
  any_finalist_correct: "any finalist",
};

const SCORE_FIELDS: readonly Field<Score>[] = [
  TASK,
  key("Method", ({ method }) => method),
  key("Measure", ({ measure }) => SCORE_NAMES[measure]),
  number("Mean %", ({ mean, condition }) => ({ text: withInterval(mean), condition })),
  number(
    "Unreadable verdicts",
    (row) => String(row.unreadable_verdicts),
    (row) => row.unreadable_verdicts > 0,
  ),
  text(
    "Baseline",
    ({ baseline }) => baseline ?? NONE,
    ({ delta }) => delta !== null,
  ),
  number(
    "Difference, points",
    ({ delta }) => withInterval(delta, points),
    ({ delta }) => delta !== null,
  ),
  number(
    "p",
    ({ delta }) => orNone(delta?.p, pValue),
    ({ delta }) => delta !== null,
  ),
];

function differenceNotes(rows: readonly Difference[]): string[] {
  if (rows.length === 0) return [];
  const family = rows.length > 1 ? `, after Holm's correction for these ${rows.length} comparisons` : "";
  return [
    `A difference is paired on the same items, with its 95% interval. "Unclear" means that chance could explain it${family}.`,
    ...(rows.some(({ answered, n }) => answered?.n !== n)
      ? ['"Both answered" is the difference on the items, counted in brackets, where both sides gave an answer.']
      : []),
  ];
}

/** Says why a method has no comparison although its baseline was run on that task. */
function unpairedNote(cells: readonly Cell[], comparisons: readonly Comparison[]): string[] {
  const baselines = new Set(comparisons.map(({ baseline }) => baseline).concat("direct", "cot"));
  const paired = new Set(comparisons.flatMap((row) => [row.condition, row.baseline_condition]));
  const lonely = cells.filter(
    (cell) =>
      !paired.has(cell.condition) &&
      cells.some(
        ({ model, task, method, variant }) =>
          model === cell.model &&
          task === cell.task &&
          method !== cell.method &&
          variant !== cell.variant &&
          baselines.has(method),
      ),
  );
  return lonely.length > 0
    ? [
        "A method is compared only with a baseline that has the same data, shots, reply format, token limit and thinking.",
      ]
    : [];
}

export const ACCURACY: SectionLayout = {
  title: "Accuracy",
  summary: "Accuracy over all items: a reply with no answer counts as not correct.",
  hint: "Run `cotlab run` with a model, a task and a method.",
  lay({ cells, comparisons, scores }) {
    const oneBaseline = new Set(comparisons.map(({ baseline }) => baseline)).size === 1;
    const baseline = text(
      "Baseline",
      (row: Comparison) => row.baseline,
      () => !oneBaseline,
    );
    const against = `Against ${oneBaseline ? comparisons[0]?.baseline : "the baseline"}`;
    const tables = [...new Set(cells.map(({ model }) => model))].flatMap((model) => {
      const own = <Row extends ConditionRef>(rows: readonly Row[]): Row[] => rows.filter((row) => row.model === model);
      const weights = ([cell]: readonly Cell[]): string[] =>
        cell?.quant && !model.endsWith(cell.quant) ? [`Weights: ${cell.quant}.`] : [];
      return [
        ...perModel("Accuracy", own(cells), CELL_FIELDS, weights),
        ...perModel<Comparison>(against, own(comparisons), [TASK, METHOD, baseline, ...DIFFERENCE_FIELDS]),
        ...perModel("Partial scores", own(scores), SCORE_FIELDS),
      ];
    });
    const notes = [
      ...differenceNotes(comparisons),
      ...unpairedNote(cells, comparisons),
      ...(cells.some(({ looped }) => looped > 0) ? ['"Looped" replies were cut off while repeating themselves.'] : []),
      ...(cells.some(({ clusters, n }) => clusters < n)
        ? ["Intervals and tests allow for items that share a rule."]
        : []),
      ...(scores.some(({ task }) => task === "writing")
        ? [
            "On writing, correct means that the endings are right. The score is the judge's mark out of 10, so 70% is a 7; it is not comparable with the paper's.",
          ]
        : []),
      ...(cells.some(({ task }) => task === "writing") && !scores.some(({ task }) => task === "writing")
        ? ["There is no score on writing: none of the judge's marks could be read."]
        : []),
      ...incompleteNote(cells),
    ];
    return { tables, notes };
  },
};

export const MODELS: SectionLayout = {
  title: "Model against model",
  summary: "Two quantisations, backends or models on the same items, with the same method and settings.",
  hint: "Run two versions of a model on one task, or name the model to compare with in --baseline-model.",
  lay: ({ model_comparisons: rows }) => ({
    tables: [...new Set(rows.map((row) => row.baseline_model))].flatMap((other) =>
      perModel<ModelComparison>(
        `Against ${other}`,
        rows.filter((row) => row.baseline_model === other),
        [TASK, METHOD, ...DIFFERENCE_FIELDS],
      ),
    ),
    notes: [...differenceNotes(rows), ...incompleteNote(rows)],
  }),
};
