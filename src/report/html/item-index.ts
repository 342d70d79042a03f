import { groupBy } from "../../analysis/group.ts";
import { OUTCOMES } from "../../core/task.ts";
import { attentionOf } from "../../store/attention.ts";
import type { Condition } from "../../store/rows.ts";
import type { Store } from "../../store/store.ts";
import { sharedSettings } from "../figures/names.ts";
import type { Report } from "../types.ts";
import { NOT_RUN, type TaskIndex } from "./browser/data.ts";

export type IndexedTask = Omit<TaskIndex, "embedded">;

function indexTask(name: string, conditions: readonly Condition[], report: Report, store: Store): IndexedTask {
  const read = conditions
    .map((condition) => {
      const scope = store.itemsOf(condition.id, report.filter);
      const attempts = store.attemptTable.status(condition.id).filter(({ item }) => scope?.has(item) ?? true);
      const codes = new Map(attempts.map(({ item, outcome }) => [item, OUTCOMES.indexOf(outcome)]));
      const attention = attentionOf(store.db, condition.id, scope);
      const measured = [...new Set(attention.map(({ item }) => item))];
      return { condition, codes, measured, queries: attention[0]?.queries ?? "reply" };
    })
    .filter(({ codes, measured }) => codes.size + measured.length > 0);
  const items = [...new Set(read.flatMap(({ codes, measured }) => [...codes.keys(), ...measured]))].sort(
    (a, b) => a - b,
  );
  const baselines = new Map(report.comparisons.map((row) => [row.condition, row.baseline_condition]));
  return {
    name,
    items,
    conditions: read.map(({ condition, codes, measured, queries }) => ({
      id: condition.id,
      model: condition.model,
      arm: condition.arm ?? condition.method,
      method: condition.method,
      pooled: condition.pooled.length > 0,
      variant: condition.variant,
      data: condition.dataFingerprint,
      baseline: baselines.get(condition.id) ?? null,
      outcomes: items.map((item) => codes.get(item) ?? NOT_RUN).join(""),
      measured,
      queries,
    })),
  };
}

/** Every attempt's outcome, so that the page's counts are those of the tables however few replies it holds. */
export function indexItems(report: Report, store: Store): IndexedTask[] {
  return groupBy(sharedSettings(report.conditions).rest, ({ task }) => task)
    .map((conditions) => indexTask(conditions[0].task, conditions, report, store))
    .filter(({ items }) => items.length > 0);
}
