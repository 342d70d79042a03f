import type { Backend } from "./backend.ts";
import { padded } from "./batches.ts";
import { Slots } from "./slots.ts";

/** Slots beyond the width, for swapping sequences and keeping the prefixes of calls that have just finished. */
export const SPARE_SLOTS = 2;

/** Under this many slots, all of them are needed for calls. */
const SLOTS_PER_SPARE = 4;

/** A new context has this much more room than is needed, so that it is rebuilt only a few times. */
const GROWTH = 1.5;

/** What the machine allows. */
export interface Resources {
  /** The most calls to run at once. */
  readonly parallel: number;
  /** The longest sequence: prompt plus reply. */
  readonly window: number;
  /** The most tokens of one sequence to evaluate at once. */
  readonly pieceTokens: number;
  /** The fixed cost of a batch, in keys. */
  readonly batchCost: number;
  readonly bytesPerToken: number;
  /** False for a recurrent model, which cannot take a token back. */
  readonly canRewind: boolean;
  /** How many slots of this capacity fit in the memory that is free now. */
  slotsThatFit(capacity: number): Promise<number>;
  /** Main memory that is free now. */
  freeBytes(): number;
}

/** Room for `need` tokens and some growth, but never more than a full window and its padding token can use. */
export function capacityFor(need: number, window: number): number {
  return padded(Math.min(need * GROWTH, window + 1));
}

/** The widest context up to `width` that memory allows, with room for `expected` tokens or else for `need`. */
export async function openSlots(
  backend: Backend,
  resources: Resources,
  { width, need, expected }: { width: number; need: number; expected: number },
): Promise<Slots | null> {
  for (const capacity of new Set([capacityFor(expected, resources.window), padded(need)])) {
    const fitting = Math.min(width + SPARE_SLOTS, await resources.slotsThatFit(capacity));
    for (let slots = fitting; slots >= 1; slots = Math.floor(slots / 2)) {
      const context = await backend.openContext({ slots, capacity });
      if (context === null) continue;
      const spares = Math.min(SPARE_SLOTS, Math.floor(slots / SLOTS_PER_SPARE));
      return new Slots(context, { slots, capacity }, Math.min(width, slots - spares));
    }
  }
  return null;
}
