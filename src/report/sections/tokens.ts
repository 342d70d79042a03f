import { fixed, withInterval } from "../../analysis/numbers.ts";
import { groupBy } from "../../analysis/pairing.ts";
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
  tableOf,
} from "../layout.ts";
import type { Cost, Spread, Tokens } from "../types.ts";

const COST_FIELDS: readonly Field<Cost>[] = [
  number("Accuracy %", ({ accuracy, condition }) => ({
    text: withInterval(accuracy),
    condition: condition ?? undefined,
  })),
  number("Prompt", ({ prompt_tokens }) => orNone(prompt_tokens, fixed(0))),
  number("Output", ({ output_tokens }) => orNone(output_tokens, fixed(0))),
  number(
    "Of it thinking",
    ({ thinking_tokens }) => orNone(thinking_tokens, fixed(0)),
    ({ thinking, thinking_tokens }) => thinking || (thinking_tokens ?? 0) > 0,
  ),
  number("Cost", ({ cost }) => orNone(cost, fixed(1))),
];

export const COST: SectionLayout = {
  title: "Token cost",
  summary: "Accuracy against mean token cost, which is 0.25 × prompt + output. Output includes thinking.",
  hint: "Run `cotlab reproduce curse-long-cot`.",
  lay: ({ cost }) => ({
    tables: [
      ...perModel<Cost>(
        "Token cost",
        cost.filter(({ task }) => task !== null),
        [key("Task", ({ task }) => task ?? ""), METHOD, ...COST_FIELDS],
      ),
      ...groupBy(
        cost.filter(({ task }) => task === null),
        ({ tasks }) => tasks,
      ).map((rows) =>
        tableOf<Cost>(
          "Token cost: mean over tasks",
          rows,
          [
            key("Model", ({ model, thinking }) => (thinking ? `${model} (thinks)` : model)),
            METHOD,
            key(
              "Settings",
              ({ variant }) => variant.replaceAll(",", ", "),
              ({ variant }) => variant !== "",
            ),
            ...COST_FIELDS,
          ],
          [`Tasks: ${rows[0].tasks.join(", ")}.`],
        ),
      ),
    ],
    notes: incompleteNote(cost),
  }),
};

const spread = ({ mean, sd }: Spread): string => fixed(1)(mean) + (sd === null ? "" : ` ± ${fixed(1)(sd)}`);

export const TOKENS: SectionLayout = {
  title: "Tokens",
  summary: "Tokens for each item as mean ± sd, added up over all of a method's calls to the model.",
  hint: "Run `cotlab reproduce aot-main`.",
  lay: ({ tokens }) => ({
    tables: perModel<Tokens>("Tokens", tokens, [
      TASK,
      METHOD,
      number("Items", ({ n }) => String(n)),
      number("Calls", ({ calls }) => fixed(1)(calls)),
      number("Input", ({ input }) => spread(input)),
      number("Output", ({ output }) => spread(output)),
      number("Total", ({ total, condition }) => ({ text: spread(total), condition })),
    ]),
    notes: incompleteNote(tokens),
  }),
};
