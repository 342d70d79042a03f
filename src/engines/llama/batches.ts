/**
 * Which sequences to evaluate together. llama.cpp batches only neighbouring slots, and without flash attention every
 * sequence of a batch pays for the longest. Costs are counted in keys: one token attending to one cached token.
 */

/** llama.cpp rounds a cache's length up to a multiple of this. */
export const CACHE_PADDING = 256;

/** Moving sequences must pay for itself within this many steps. */
const PAYBACK_STEPS = 16;

/** The slots from `start` up to `end`. */
export interface Batch {
  readonly start: number;
  readonly end: number;
}

export const padded = (tokens: number): number => Math.ceil(tokens / CACHE_PADDING) * CACHE_PADDING;

/** The cheapest batches for one step. `lengths` has 0 for a slot that sits out; `batchCost` is a pass over the weights. */
export function planBatches(lengths: readonly number[], batchCost: number): { batches: Batch[]; cost: number } {
  const best = [{ cost: 0, start: 0 }];
  for (let end = 1; end <= lengths.length; end++) {
    let choice = { cost: lengths[end - 1] ? Number.POSITIVE_INFINITY : (best[end - 1]?.cost ?? 0), start: end };
    let longest = 0;
    for (let start = end - 1; lengths[start]; start--) {
      longest = Math.max(longest, padded(lengths[start] ?? 0));
      const cost = (best[start]?.cost ?? 0) + batchCost + (end - start) * longest;
      if (cost <= choice.cost) choice = { cost, start };
    }
    best.push(choice);
  }
  const batches: Batch[] = [];
  for (let end = lengths.length; end > 0; ) {
    const start = best[end]?.start ?? end;
    if (start < end) batches.unshift({ start, end });
    end = Math.min(start, end - 1);
  }
  return { batches, cost: best.at(-1)?.cost ?? 0 };
}

/**
 * Copies that close the gaps and bring like lengths together, in the order in which to make them; none unless they pay.
 * A copy costs `copyCost`, and overwrites only a slot that sits out or has been moved.
 */
export function planMoves(lengths: readonly number[], batchCost: number, copyCost: number): [number, number][] {
  const ranked = lengths
    .map((length, slot) => ({ length: padded(length), slot }))
    .filter(({ length }) => length > 0)
    .sort((a, b) => b.length - a.length);
  const sorted = planBatches(
    ranked.map(({ length }) => length),
    batchCost,
  );
  const saving = planBatches(lengths, batchCost).cost - sorted.cost;
  if (saving <= 0) return [];

  const wanted = sorted.batches.flatMap(({ start, end }) => {
    const members = ranked.slice(start, end).map(({ slot }) => slot);
    const places = members.map((_, index) => start + index).filter((slot) => !members.includes(slot));
    return members
      .filter((slot) => slot < start || slot >= end)
      .map((from, index) => ({ from, to: places[index] ?? 0 }));
  });
  const taken = lengths.map((length) => length > 0);
  const moves: [number, number][] = [];
  for (let first = wanted[0]; first !== undefined; first = wanted[0]) {
    // When every place is taken the moves form a cycle, and one of them goes by way of a free slot.
    const move = wanted.find(({ to }) => !taken[to]) ?? first;
    const to = taken[move.to] ? taken.lastIndexOf(false) : move.to;
    if (to < 0) return [];
    moves.push([move.from, to]);
    [taken[move.from], taken[to]] = [false, true];
    if (to === move.to) wanted.splice(wanted.indexOf(move), 1);
    else move.from = to;
  }
  return saving * PAYBACK_STEPS > moves.length * copyCost ? moves : [];
}
