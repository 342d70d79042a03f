import { z } from "zod";
import type { ErrorCounts, StateErrors } from "../report/types.ts";
import type { Attempt } from "../store/rows.ts";
import { type Panel, pick } from "./pairing.ts";
import { RESTATING_PAIRS } from "./papers.ts";
import { type Measure, onCommonItems, refOf, type Series, where } from "./series.ts";
import { rate } from "./stats/estimates.ts";
import { type Clustered, sampleOf, sumOf } from "./stats/sample.ts";

/** Appendix A.1 keeps the problems on which both methods get this far. */
export const PAPER_DEPTH = 20;

const byDepth = z.array(z.number());
const TRACE = z.object({
  actions: byDepth,
  inapplicable: byDepth,
  states: byDepth,
  wrong_states: byDepth,
  unread: z.number(),
  depth: z.number(),
});
type Trace = z.infer<typeof TRACE>;

const traceOf = ({ details }: Attempt): Trace | undefined =>
  details?.trace === undefined ? undefined : TRACE.safeParse(details.trace).data;

const total = (counts: readonly number[]): number => sumOf(counts, (count) => count);

/** The share of one reply's actions that cannot be applied; null where it has none. */
export const inapplicableShare: Measure = (attempt) => {
  const trace = traceOf(attempt);
  return trace && total(trace.actions) > 0 ? total(trace.inapplicable) / total(trace.actions) : null;
};

/** A reply's actions are not independent of each other, so each item is a cluster of them. */
function countsOf(replies: readonly (Clustered & Trace)[], read: (counts: readonly number[]) => number): ErrorCounts {
  const tally = (all: "actions" | "states", bad: "inapplicable" | "wrong_states") =>
    sampleOf(replies, (reply) => new Array<number>(read(reply[all])).fill(0).fill(1, 0, read(reply[bad])));
  const [actions, states] = [tally("actions", "inapplicable"), tally("states", "wrong_states")];
  return {
    actions: actions.n,
    inapplicable: actions.sum,
    inapplicable_rate: rate([actions]),
    states: states.n,
    wrong_states: states.sum,
    wrong_state_rate: rate([states]),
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
    if (counts.actions + counts.states > 0) by_depth.push({ depth, ...counts });
    deep = deep.filter(({ actions, states }) => Math.max(actions.length, states.length) > depth + 1);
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

export function stateErrorsOf(panels: readonly Panel[]): StateErrors[] {
  const reachesDepth = (attempt: Attempt): boolean => (traceOf(attempt)?.depth ?? 0) >= PAPER_DEPTH;
  return panels
    .filter(([{ condition }]) => condition.family === "planning")
    .flatMap((panel) => {
      const subsets = RESTATING_PAIRS.flatMap(([restating, plain]) => {
        const first = pick(panel, restating);
        const second = first && pick(panel, plain, first);
        if (!first || !second) return [];
        const [deepPlain, deepRestating] = onCommonItems([where(second, reachesDepth), where(first, reachesDepth)]);
        return [rowOf(deepPlain, restating), rowOf(deepRestating, plain)];
      });
      return [...panel.map((series) => rowOf(series, null)).filter(({ n }) => n > 0), ...subsets];
    });
}
