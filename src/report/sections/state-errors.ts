import { NONE, percent, withInterval } from "../../analysis/numbers.ts";
import { groupBy } from "../../analysis/pairing.ts";
import { PAPER_DEPTH } from "../../analysis/state-errors.ts";
import { sumOf } from "../../analysis/stats/sample.ts";
import { incompleteNote, key, METHOD, number, perModel, type SectionLayout, TASK, tableOf } from "../layout.ts";
import type { Table } from "../table.ts";
import type { StateErrors } from "../types.ts";

/** Past the paper's depth few replies are left, and a looping one may reach thousands. JSON and CSV have every depth. */
const LATER_BANDS = [30, 40, 60, 100, Number.POSITIVE_INFINITY];

const BANDS = [...Array(PAPER_DEPTH + 1).keys(), ...LATER_BANDS].map((last, at, all) => {
  const first = (all[at - 1] ?? -1) + 1;
  return {
    first,
    last,
    name: first === last ? String(last) : Number.isFinite(last) ? `${first}-${last}` : `${first}+`,
  };
});
type Band = (typeof BANDS)[number];

const KINDS = [
  ["Inapplicable actions", "inapplicable", "actions"],
  ["Wrong states", "wrong_states", "states"],
] as const;

function depthTables(rows: readonly [StateErrors, ...StateErrors[]]): Table[] {
  const { model, task, items } = rows[0];
  const subset = items === "all" ? "all items" : `items where both reach depth ${PAPER_DEPTH}`;
  return KINDS.flatMap(([title, bad, all]) => {
    const count = (row: StateErrors, { first, last }: Band, name: typeof bad | typeof all): number =>
      sumOf(row.by_depth, (counts) => (counts.depth >= first && counts.depth <= last ? counts[name] : 0));
    const bands = BANDS.filter((band) => rows.some((row) => count(row, band, all) > 0));
    const columns = rows
      .filter((row) => row[all] > 0)
      .map((row) =>
        number(row.variant ? `${row.method} (${row.variant})` : row.method, (band: Band) => {
          const [errors, total] = [count(row, band, bad), count(row, band, all)];
          return total > 0 ? `${errors}/${total} (${percent(errors / total)}%)` : NONE;
        }),
      );
    const name = `${title} by depth: ${model}, ${task}, ${subset}`;
    return bands.length > 0 ? tableOf<Band>(name, bands, [key("Depth", (band) => band.name), ...columns]) : [];
  });
}

const totalsOf = (title: string, rows: readonly StateErrors[]): Table[] =>
  perModel<StateErrors>(title, rows, [
    TASK,
    METHOD,
    key(
      "With",
      ({ paired_with }) => paired_with ?? NONE,
      ({ paired_with }) => paired_with !== null,
    ),
    number("Items", ({ n, condition }) => ({ text: String(n), condition })),
    number("Actions", ({ inapplicable, actions }) => `${inapplicable}/${actions}`),
    number("Inapplicable %", ({ inapplicable_rate }) => withInterval(inapplicable_rate)),
    number("States", ({ wrong_states, states }) => `${wrong_states}/${states}`),
    number("Wrong %", ({ wrong_state_rate }) => withInterval(wrong_state_rate)),
    number("Unread lines", ({ unread }) => String(unread)),
  ]);

export const STATE_ERRORS: SectionLayout = {
  title: "State errors",
  summary:
    "Each reply replayed in the simulator, branches included. Compare methods on inapplicable actions, counted up to " +
    "each branch's first, which all of them show. Wrong states are only of the states that a reply chose to state.",
  hint: "Run `cotlab reproduce aot-state-errors`.",
  lay({ state_errors: rows }) {
    const [all, deep] = [rows.filter(({ items }) => items === "all"), rows.filter(({ items }) => items === "deep")];
    const byDepth = (of: readonly StateErrors[]): Table[] =>
      groupBy(of, ({ model, task, method, paired_with }) => [
        model,
        task,
        paired_with && [method, paired_with].sort(),
      ]).flatMap(depthTables);
    return {
      tables: [
        ...totalsOf("State errors, all items", all),
        ...byDepth(all),
        ...totalsOf(`State errors where both methods reach depth ${PAPER_DEPTH}`, deep),
        ...byDepth(deep),
      ],
      notes: incompleteNote(rows),
    };
  },
};
