import { ATTENTION_MEASURES } from "../../analysis/attention.ts";
import { finePoints, fixed, NONE, percent, pValue, signed, withInterval } from "../../analysis/numbers.ts";
import { TOKEN_LABELS } from "../../core/attention.ts";
import { type Field, key, number, orNone, perModel, type SectionLayout, TASK } from "../layout.ts";
import type { Attention, AttentionComparison, AttentionShare } from "../types.ts";

type Traced = Pick<Attention, "method" | "trace">;

const METHOD = key("Method", ({ method }: Traced) => method);
const TRACE = key(
  "Trace",
  ({ trace }: Traced) => trace,
  ({ trace }) => trace !== "own",
);

function shareFields(read: (row: Attention) => AttentionShare | null): Field<Attention>[] {
  return [
    number("Items", (row) => String(read(row)?.share.n ?? 0)),
    number("Share %", (row) => ({ text: withInterval(read(row)?.share ?? null), condition: row.condition })),
    number("Uniform %", (row) => orNone(read(row)?.uniform, percent)),
    number("Lift", (row) => withInterval(read(row)?.lift ?? null, fixed(2))),
  ];
}

export const ATTENTION: SectionLayout = {
  title: "Attention",
  summary:
    "Where the reply's tokens look, averaged over tokens, heads, layers and items. Uniform is the share that the " +
    "spans' lengths alone would give, and lift is the share divided by it.",
  hint: "Run `cotlab reproduce aot-attention` or `cotlab reproduce curse-attention`.",
  lay({ attention, attention_comparisons: comparisons }) {
    const onPatterns = attention.filter(({ demonstrations }) => demonstrations !== null);
    const onPlans = attention.filter(({ demonstrations }) => demonstrations === null);
    const [ofProblem, ofProblemAndStates] = ATTENTION_MEASURES;
    const readings = [ofProblem, ofProblemAndStates].flatMap(({ name, title }) => [
      ...perModel<Attention>(`Attention, ${title}`, onPlans, [TASK, METHOD, TRACE, ...shareFields((row) => row[name])]),
      ...perModel<AttentionComparison>(
        `Restating's effect on ${title}`,
        comparisons.filter(({ measure }) => measure === name),
        [
          TASK,
          key("Pair", ({ method, baseline }) => `${method} - ${baseline}`),
          TRACE,
          number("Share, points", ({ share }) => withInterval(share, finePoints)),
          number("Lift", ({ lift }) => withInterval(lift, signed(fixed(2)))),
          number("Lift's p", ({ lift }) => pValue(lift.p)),
        ],
      ),
    ]);
    const spanOf = (row: Attention, name: string) => row.spans.find(({ label }) => label === name);
    const spans = TOKEN_LABELS.filter((label) => label !== "first_token").map((label) =>
      number<Attention>(
        label,
        (row) => orNone(spanOf(row, label)?.share.value, percent),
        (row) => spanOf(row, label) !== undefined,
      ),
    );
    return {
      tables: [
        ...readings,
        ...perModel<Attention>("The answer's attention to the demonstrations, by distance", onPatterns, [
          TASK,
          METHOD,
          number("Distance", ({ distance }) => orNone(distance, fixed(0))),
          ...shareFields(({ demonstrations }) => demonstrations),
        ]),
        ...perModel<Attention>("Attention by span, %", attention, [
          TASK,
          METHOD,
          TRACE,
          number("first token", ({ first_token }) => withInterval(first_token)),
          ...spans,
        ]),
      ],
      notes: onPlans.some((row) => (row.steps_vs_problem?.share.n ?? 0) < row.n)
        ? [`A reply without solution steps has no share of them, and is left out; "${NONE}" means that none had any.`]
        : [],
    };
  },
};
