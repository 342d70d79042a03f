import type { PeerName, Turn, Workload } from "./types.ts";

export interface Entry {
  readonly runner: "cotlab" | PeerName;
  readonly setting: string;
  /** None where the peer is missing or failed; `setting` then says why. */
  readonly turns: Turn[];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

const medianOf = (turns: readonly Turn[], field: keyof Turn): number => median(turns.map((turn) => turn[field]));

function row({ runner, setting, turns }: Entry, ours: number): string[] {
  if (turns.length === 0) return [runner, setting, "0", ...Array<string>(5).fill("")];
  const seconds = turns.map((turn) => turn.seconds);
  const shown = (ratio: number) => (runner === "limit" ? `${Math.floor(100 * ratio)}%` : `${ratio.toFixed(2)}×`);
  const ratio = median(seconds) / ours;
  return [
    runner,
    setting,
    String(turns.length),
    median(seconds).toFixed(1),
    turns.length > 1 ? `${Math.min(...seconds).toFixed(1)}–${Math.max(...seconds).toFixed(1)}` : "",
    String(Math.round(medianOf(turns, "evaluated"))),
    String(Math.round(medianOf(turns, "generated"))),
    shown(ratio),
  ];
}

/** One workload's results in Markdown. A ratio is that runner's median time over cotlab's, the first entry's. */
export function summarise(work: Workload, entries: readonly Entry[]): string {
  const ours = medianOf(entries[0]?.turns ?? [], "seconds");
  const header = ["Runner", "Setting", "Turns", "Median s", "Range s", "Evaluated", "Generated", "Ratio"];
  const rows = [header, header.map(() => "---"), ...entries.map((entry) => row(entry, ours))];
  const width = (column: number) => Math.max(...rows.map((cells) => cells[column]?.length ?? 0));
  const lines = rows.map((cells) => `| ${cells.map((cell, column) => cell.padEnd(width(column))).join(" | ")} |`);
  return [`${work.name}: ${work.prompts.length} prompts, at most ${work.maxTokens} tokens each`, "", ...lines].join(
    "\n",
  );
}
