/** Replies replayed in the simulator: actions that cannot be applied, and states that are stated wrongly. */

import { z } from "zod";
import { groupBy } from "../../../analysis/group.ts";
import { NONE, percent, withInterval } from "../../../analysis/numbers.ts";
import { pairingsIn } from "../../../analysis/pairing.ts";
import { type ConditionRef, onCommonItems, refOf, type Series, where } from "../../../analysis/series.ts";
import { settingsText } from "../../../analysis/settings.ts";
import { type Clustered, sumByCluster, sumOf } from "../../../analysis/stats/clusters.ts";
import { type Estimate, rate } from "../../../analysis/stats/estimates.ts";
import type { Study } from "../../../analysis/study.ts";
import type { Figure } from "../../../report/figures/figure.ts";
import { lineFigures } from "../../../report/figures/line-chart.ts";
import { methodOf, sharedSettings, withVariant } from "../../../report/figures/names.ts";
import { key, METHOD, number, optional, perModel, TASK, tableOf } from "../../../report/layout.ts";
import { defineResult } from "../../../report/result.ts";
import type { Table } from "../../../report/table.ts";
import type { Attempt } from "../../../store/rows.ts";
import { RESTATING_PAIRS } from "./pairs.ts";

export interface ErrorCounts {
  /** Actions up to each branch's first inapplicable one. */
  readonly actions: number;
  readonly inapplicable: number;
  readonly inapplicable_rate: Estimate | null;
  readonly states: number;
  readonly wrong_states: number;
  readonly wrong_state_rate: Estimate | null;
  /** Steps, and those after which the state that the reply assumes is not the true one. Errors carry down a branch. */
  readonly assumed: number;
  readonly mismatched: number;
  readonly mismatch_rate: Estimate | null;
}

export interface StateErrors extends ConditionRef, ErrorCounts {
  /** `deep` is the paper's subset: items on which this method and `paired_with` both reach depth 20. */
  readonly items: "all" | "deep";
  readonly paired_with: string | null;
  readonly n: number;
  /** Lines that looked like an action or a state and could not be read. */
  readonly unread: number;
  readonly by_depth: readonly (ErrorCounts & { readonly depth: number })[];
  readonly complete: boolean;
}

/** Appendix A.1 keeps the problems on which both methods get this far. */
const PAPER_DEPTH = 20;

const byDepth = z.array(z.number());

const TRACE = z.object({
  actions: byDepth,
  inapplicable: byDepth,
  states: byDepth,
  wrong_states: byDepth,
  // Attempts with an outdated grader version lack these two until they are rescored.
  assumed: byDepth.optional(),
  mismatched: byDepth.optional(),
  unread: z.number(),
  depth: z.number(),
});

type Trace = z.infer<typeof TRACE>;

export const traceOf = ({ details }: Attempt): Trace | undefined =>
  details?.trace === undefined ? undefined : TRACE.safeParse(details.trace).data;

export const total = (counts: readonly number[]): number => sumOf(counts, (count) => count);

/** A reply's actions are not independent of each other, so each item is a cluster of them. */
function countsOf(replies: readonly (Clustered & Trace)[], read: (counts: readonly number[]) => number): ErrorCounts {
  const tally = (all: "actions" | "states" | "assumed", bad: "inapplicable" | "wrong_states" | "mismatched") =>
    sumByCluster(replies, (reply) =>
      new Array<number>(read(reply[all] ?? [])).fill(0).fill(1, 0, read(reply[bad] ?? [])),
    );
  const [actions, states] = [tally("actions", "inapplicable"), tally("states", "wrong_states")];
  const steps = tally("assumed", "mismatched");
  return {
    actions: actions.n,
    inapplicable: actions.sum,
    inapplicable_rate: rate([actions]),
    states: states.n,
    wrong_states: states.sum,
    wrong_state_rate: rate([states]),
    assumed: steps.n,
    mismatched: steps.sum,
    mismatch_rate: rate([steps]),
  };
}

function rowOf(series: Series, pairedWith: string | null): StateErrors {
  const replies = series.attempts.flatMap((attempt) => {
    const trace = traceOf(attempt);
    return trace ? { item: attempt.item, cluster: attempt.cluster, ...trace } : [];
  });
  const by_depth = [];
  let deep = replies;
  for (let depth = 0; deep.length > 0; depth++) {
    const counts = countsOf(deep, (list) => list[depth] ?? 0);
    if (counts.actions + counts.states + counts.assumed > 0) by_depth.push({ depth, ...counts });
    deep = deep.filter(({ actions, assumed = [] }) => Math.max(actions.length, assumed.length) > depth + 1);
  }
  return {
    ...refOf(series.condition),
    items: pairedWith === null ? "all" : "deep",
    paired_with: pairedWith,
    n: replies.length,
    ...countsOf(replies, total),
    unread: sumOf(replies, ({ unread }) => unread),
    by_depth,
    complete: series.complete,
  };
}

function stateErrorsOf({ sets }: Study): StateErrors[] {
  const reachesDepth = (attempt: Attempt): boolean => (traceOf(attempt)?.depth ?? 0) >= PAPER_DEPTH;
  return sets
    .filter(([{ condition }]) => condition.family === "planning")
    .flatMap((set) => {
      const subsets = pairingsIn(set, RESTATING_PAIRS).flatMap(({ series, baseline }) => {
        const [plain, restating] = onCommonItems([where(baseline, reachesDepth), where(series, reachesDepth)]);
        return [rowOf(plain, series.condition.method), rowOf(restating, baseline.condition.method)];
      });
      return [...set.map((series) => rowOf(series, null)).filter(({ n }) => n > 0), ...subsets];
    });
}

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

/** The three measures: a title, and the fields of `ErrorCounts` with the errors, all cases and their rate. */
const KINDS = [
  ["Wrong assumed states", "mismatched", "assumed", "mismatch_rate"],
  ["Inapplicable actions", "inapplicable", "actions", "inapplicable_rate"],
  ["Wrong states", "wrong_states", "states", "wrong_state_rate"],
] as const;

const FIGURE_NAMES = { assumed: "assumed-state-errors", actions: "action-errors", states: "state-errors" };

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
        number(withVariant(row.arm, settingsText(row.settings)), (band: Band) => {
          const [errors, total] = [count(row, band, bad), count(row, band, all)];
          return total > 0 ? `${errors}/${total} (${percent(errors / total)}%)` : NONE;
        }),
      );
    const name = `${title} by depth: ${model}, ${task}, ${subset}`;
    const table = tableOf<Band>(name, bands, [key("Depth", (band) => band.name), ...columns]);
    return bands.length > 0 ? { ...table, model } : [];
  });
}

const totalsOf = (title: string, rows: readonly StateErrors[]): Table[] =>
  perModel<StateErrors>(title, rows, [
    TASK,
    METHOD,
    optional(key("With", ({ paired_with }) => paired_with ?? NONE)),
    number("Items", ({ n, condition }) => ({ text: String(n), condition })),
    optional(number("Wrong assumed %", ({ mismatch_rate }) => withInterval(mismatch_rate))),
    number("Actions", ({ inapplicable, actions }) => `${inapplicable}/${actions}`),
    number("Inapplicable %", ({ inapplicable_rate }) => withInterval(inapplicable_rate)),
    number("States", ({ wrong_states, states }) => `${wrong_states}/${states}`),
    number("Wrong %", ({ wrong_state_rate }) => withInterval(wrong_state_rate)),
    number("Unread lines", ({ unread }) => String(unread)),
  ]);

const DEPTH = { label: "Depth", unit: "count" } as const;

function figures({ state_errors }: { state_errors: StateErrors[] }): Figure[] {
  const caption =
    "Depth is the number of actions from the initial state. Bands are intervals too, and widen where few replies go so deep.";
  const order = sharedSettings(state_errors).rest.map(methodOf);
  return KINDS.flatMap(([title, , all, rate]) =>
    lineFigures({
      name: FIGURE_NAMES[all],
      title: `${title} by depth`,
      caption,
      rows: state_errors,
      panel: ({ task, items, method, paired_with }) =>
        items === "all" ? task : `${task} · items where ${[method, paired_with].sort().join(" and ")} both go deep`,
      data: (row) =>
        row.by_depth.flatMap(({ depth, [rate]: estimate }) =>
          estimate ? [{ series: methodOf(row), x: depth, estimate, complete: row.complete }] : [],
        ),
      x: DEPTH,
      y: { label: `${title} (%)`, unit: "rate" },
      steps: true,
      order,
    }),
  );
}

export const STATE_ERRORS_RESULT = defineResult({
  name: "state-errors",
  title: "State errors",
  summary:
    "Each reply replayed in the simulator, branches included. The assumed state is wrong from a false restatement, or an " +
    "inapplicable action that the reply goes on from; this is the paper's measure. Inapplicable actions are counted up to " +
    "each branch's first, and wrong states among those that a reply chose to state.",
  hint: "Run `cotlab reproduce aot-state-errors`.",
  lists: { state_errors: stateErrorsOf },
  tables({ state_errors: rows }) {
    const [all, deep] = [rows.filter(({ items }) => items === "all"), rows.filter(({ items }) => items === "deep")];
    const byDepth = (of: readonly StateErrors[]): Table[] =>
      groupBy(of, ({ model, task, method, paired_with }) => [
        model,
        task,
        paired_with && [method, paired_with].sort(),
      ]).flatMap(depthTables);
    return [
      ...totalsOf("State errors, all items", all),
      ...byDepth(all),
      ...totalsOf(`State errors where both methods reach depth ${PAPER_DEPTH}`, deep),
      ...byDepth(deep),
    ];
  },
  figures,
});
