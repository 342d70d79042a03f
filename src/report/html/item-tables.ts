/** What was measured on single items, as the small tables that stand under a reply. */
import { groupBy } from "../../analysis/group.ts";
import { fixed, NONE, percent, signed } from "../../analysis/numbers.ts";
import type { ItemAttention, ItemKnockout, Trace } from "../../core/attention.ts";
import { type ItemTable, spanName } from "./browser/data.ts";

const titled = (title: string, trace: Trace): string => (trace === "own" ? title : `${title}, over a solver's trace`);

export function spanTables(condition: number, attention: readonly ItemAttention[]): ItemTable[] {
  return attention.map(({ item, trace, shares, uniform, byDistance }) => {
    const columns = [shares, uniform, ...(byDistance ? [byDistance] : [])];
    return {
      condition,
      item,
      title: titled("Attention by span", trace),
      headers: ["Span", "Share %", "If uniform %", "By distance alone %"].slice(0, columns.length + 1),
      rows: Object.keys(shares)
        .filter((label) => columns.some((column) => column[label]))
        .map((label) => [spanName(label), ...columns.map((column) => percent(column[label] ?? 0))]),
    };
  });
}

export function knockoutTables(condition: number, knockouts: readonly ItemKnockout[]): ItemTable[] {
  const change = (after: number | null, before: number): string =>
    after === null ? NONE : signed(fixed(2))(after - before);
  return groupBy(knockouts, ({ item, trace }) => [item, trace]).map((own) => ({
    condition,
    item: own[0].item,
    title: titled(`Log-probability of the ${own[0].scored}`, own[0].trace),
    headers: ["Hidden or edited", "Change, nats", "Under its control", "Greedy choice changed %"],
    rows: own.map(({ intervention, logprob, intervenedLogprob, controlLogprob, changed }) => [
      spanName(intervention),
      change(intervenedLogprob, logprob),
      change(controlLogprob, logprob),
      percent(changed),
    ]),
  }));
}
