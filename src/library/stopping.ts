/** Gives the runner, which knows no statistics, the rule of `--until` and `--precision`. */
import { StoppingRule } from "../analysis/stopping.ts";
import { loadStudy } from "../report/load.ts";
import type { Watcher } from "../runner/backlog.ts";
import { REPORTS } from "./results.ts";

export const watchRun: Watcher = ({ design: { until, precision }, store, runId }) => {
  if (until === undefined && precision === undefined) return undefined;
  const filter = { runs: [runId] };
  const orders = store.conditions(filter).map(({ id }) => {
    const asked = store.runTable.itemsFor(id).find((one) => one.runId === runId);
    return [id, asked?.itemOrder ?? []] as const;
  });
  const rule = new StoppingRule({ until, precision }, new Map(orders), REPORTS);
  return () => rule.advance(store.snapshot(() => loadStudy(store, REPORTS, { filter })));
};
