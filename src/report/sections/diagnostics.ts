import { fixed, NONE, percent, points, pValue, signed, withInterval } from "../../analysis/numbers.ts";
import {
  incompleteNote,
  key,
  METHOD,
  marked,
  number,
  orNone,
  perModel,
  type SectionLayout,
  TASK,
  text,
} from "../layout.ts";
import type { Decomposition, DistancePoint, DistanceSlope, Estimate, Frontload, Stage } from "../types.ts";

const rateText = (estimate: Estimate | null): string => orNone(estimate?.value, percent);

export const DISTANCE: SectionLayout = {
  title: "Contextual distance",
  summary:
    "Accuracy when a dummy rationale stands between the demonstrations and the answer. Distance is the mean number " +
    "of tokens between them, and log-probability is that of the expected answer.",
  hint: "Run `cotlab reproduce curse-dummy`.",
  lay: ({ distance, distance_slopes: slopes }) => ({
    tables: [
      ...perModel<DistancePoint>("Accuracy by distance", distance, [
        TASK,
        METHOD,
        number("Distance", (row) => orNone(row.distance, fixed(0))),
        number("Accuracy %", ({ accuracy, condition }) => ({ text: withInterval(accuracy), condition })),
        number("Against direct", ({ delta }) => orNone(delta?.value, points)),
        number(
          "Answer log-probability",
          ({ answer_logprob }) => withInterval(answer_logprob, fixed(2)),
          ({ answer_logprob }) => answer_logprob !== null,
        ),
      ]),
      ...perModel<DistancePoint>(
        "Where the dummy was really produced",
        distance.filter(({ produced, placement }) => produced && (placement === "response" || produced.value < 1)),
        [
          TASK,
          METHOD,
          number("Produced %", ({ produced }) => rateText(produced)),
          number("Items", ({ produced_accuracy }) => String(produced_accuracy?.n ?? 0)),
          number("Accuracy %", ({ produced_accuracy }) => withInterval(produced_accuracy)),
          number("Against direct", ({ produced_delta }) => withInterval(produced_delta, points)),
        ],
      ),
      ...perModel<DistanceSlope>("Paired slope for 1,000 tokens", slopes, [
        TASK,
        key("Dummy", ({ dummy, placement }) => (placement === "response" ? dummy : `${dummy}:${placement}`)),
        key("Measure", ({ measure }) => (measure === "accuracy" ? "accuracy, points" : "log-probability")),
        number("Items", ({ slope }) => String(slope.n)),
        number("Slope", ({ slope, measure }) =>
          withInterval(slope, measure === "accuracy" ? points : signed(fixed(2))),
        ),
        number("p", ({ slope }) => pValue(slope.p)),
      ]),
    ],
    notes: [
      ...(slopes.some(({ measured }) => !measured)
        ? ["Without a tokenizer, slopes take 150 tokens for a sonnet and 3 for a number."]
        : []),
      ...incompleteNote(distance),
    ],
  }),
};

export const FRONTLOAD: SectionLayout = {
  title: "Frontloading",
  summary:
    "The model's own rationale, without its conclusion, placed before the demonstrations. " +
    "An item leaks when that rationale still holds the answer.",
  hint: "Run `cotlab reproduce curse-frontload`.",
  lay: ({ frontload }) => ({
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
};

function judgeNotes(rows: readonly Stage[]): string[] {
  const notes = rows.flatMap(({ task, judge, judged_itself, judge_agreement: agreement }) => {
    if (judge === null) return [];
    const who = judged_itself ? `On ${task} the model judges itself.` : `On ${task} the judge is ${judge}.`;
    const check = agreement
      ? `Its agreement on ${agreement.n} generated right and corrupted rules is ${withInterval(agreement)}%.`
      : "Its agreement has not been measured: run the task judge-check with the method judge.";
    return `${who} ${check}`;
  });
  return [...new Set(notes)];
}

export const STAGES: SectionLayout = {
  title: "Inference against execution",
  summary:
    "Finding the rule (infer), applying the true rule (execute), and applying the rule from CoT's own rationale. " +
    "A success of CoT counts as implicit if direct also succeeds, and as explicit if infer does.",
  hint: "Run `cotlab reproduce curse-stages`.",
  lay: ({ stages, decomposition }) => ({
    tables: [
      ...perModel<Stage>(
        "Stages",
        stages,
        [
          TASK,
          METHOD,
          number("Items", ({ accuracy }) => String(accuracy.n)),
          number("Accuracy %", ({ accuracy, condition }) => ({ text: withInterval(accuracy), condition })),
          number(
            "Unreadable verdicts",
            ({ unreadable_verdicts }) => orNone(unreadable_verdicts, String),
            ({ judge }) => judge !== null,
          ),
        ],
        judgeNotes,
      ),
      ...perModel<Decomposition>("CoT's successes", decomposition, [
        key("Task", (row) => marked(row.task, row)),
        number("CoT right", ({ cot_correct, n }) => `${cot_correct}/${n}`),
        ...(
          [
            ["Implicit only", "implicit_only"],
            ["Explicit only", "explicit_only"],
            ["Both", "both"],
            ["Neither", "neither"],
          ] as const
        ).map(([header, name]) =>
          number(header, (row: Decomposition) =>
            row.cot_correct > 0 ? `${row[name]} (${fixed(0)((100 * row[name]) / row.cot_correct)}%)` : "0",
          ),
        ),
        text("Ratio", ({ ratio, implicit_only }) =>
          ratio === null ? (implicit_only > 0 ? `${implicit_only} to 0` : NONE) : `${fixed(1)(ratio)}×`,
        ),
        number("p", ({ difference }) => orNone(difference?.p, pValue)),
      ]),
    ],
    notes: incompleteNote([...stages, ...decomposition]),
  }),
};
