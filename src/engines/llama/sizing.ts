import type { Backend, Shape } from "./backend.ts";
import { CACHE_PADDING, padded } from "./batches.ts";
import { BLOCK_TOKENS, type Job } from "./job.ts";
import { largest } from "./largest.ts";
import { Slots } from "./slots.ts";

/** llama.cpp's own limit on the sequences of one context. */
export const MAX_SLOTS = 256;

/** Slots beyond the width, for swapping sequences and keeping the prefixes of calls that have just finished. */
export const SPARE_SLOTS = 2;

/** Under this many slots, all of them are needed for calls. */
const SLOTS_PER_SPARE = 4;

/** A new context has this much more room than is needed, so that it is rebuilt only a few times. */
export const GROWTH = 1.5;

/** When memory is short, slots may not take so much of it that the pool has less than this for each. */
const POOL_TOKENS_PER_SLOT = 1024;

/** Room for `need` tokens and some growth, but never more than a sequence of `longest` and its padding token can use. */
export function capacityFor(need: number, longest: number): number {
  return padded(Math.min(need * GROWTH, longest + 1));
}

/** A pool for these jobs at once, with each shared prefix counted once. */
export function poolFor(jobs: readonly Job[]): number {
  const blocks = new Set(jobs.flatMap(({ hashes }) => hashes)).size;
  const rest = jobs.reduce((sum, job) => sum + Math.max(0, job.expectedNeed - job.hashes.length * BLOCK_TOKENS), 0);
  return padded(GROWTH * (blocks * BLOCK_TOKENS + rest));
}

export interface Wanted {
  readonly width: number;
  /** What the longest sequence needs now, and what it should get. */
  readonly need: number;
  readonly capacity: number;
  /** What all of them should get together, if the caches are pooled. */
  readonly pool: number;
}

/** The shapes to try, best first: what the estimate allows, and then less and less. */
function* shapesFor(wanted: Wanted, pooled: boolean, fits: (shape: Shape) => boolean): Generator<Shape> {
  const most = Math.min(MAX_SLOTS, wanted.width + SPARE_SLOTS);
  const least = padded(wanted.need);
  if (!pooled) {
    for (const capacity of new Set([wanted.capacity, least])) {
      const fitting = largest(most, (slots) => fits({ slots, capacity, pooled }));
      for (let slots = fitting; slots >= 1; slots = Math.floor(slots / 2)) yield { slots, capacity, pooled };
    }
    return;
  }
  const pool = Math.max(wanted.pool, wanted.capacity);
  const floor = (slots: number) => Math.max(least, Math.min(pool, slots * POOL_TOKENS_PER_SLOT));
  let slots = largest(most, (slots) => fits({ slots, capacity: floor(slots), pooled }));
  if (slots === 0) return;
  const steps = largest(pool / CACHE_PADDING, (steps) => fits({ slots, capacity: steps * CACHE_PADDING, pooled }));
  for (let capacity = steps * CACHE_PADDING; ; capacity = Math.max(least, padded(capacity / 2))) {
    yield { slots, capacity, pooled };
    if (slots === 1 && capacity === least) return;
    slots = Math.ceil(slots / 2);
  }
}

/** The widest context up to the wanted width that memory allows. Layers leave the GPU if not even one sequence fits. */
export async function openSlots(backend: Backend, wanted: Wanted): Promise<Slots | null> {
  await backend.placeFor(wanted.capacity);
  do {
    const fits = await backend.room();
    let refused = false;
    for (const shape of shapesFor(wanted, backend.tuning.cache === "pooled", fits)) {
      const context = await backend.openContext(shape);
      if (context === null) {
        refused = true;
        continue;
      }
      const spares = shape.slots === MAX_SLOTS ? 0 : Math.min(SPARE_SLOTS, Math.floor(shape.slots / SLOTS_PER_SPARE));
      const couldHold = (capacity: number) => !refused && fits({ ...shape, capacity });
      return new Slots(context, shape, Math.min(wanted.width, shape.slots - spares), backend, couldHold);
    }
  } while (await backend.moveLayersOff());
  return null;
}
