import type { Job } from "./job.ts";

/** How many of the oldest calls compete for the next slot, and how often the oldest can be passed over. */
const LOOKAHEAD = 1024;

function matchedBlocks(hashes: readonly number[], cached: ReadonlySet<number>): number {
  let matched = 0;
  for (let limit = hashes.length; matched < limit; ) {
    const middle = (matched + limit) >> 1;
    if (cached.has(hashes[middle] ?? Number.NaN)) matched = middle + 1;
    else limit = middle;
  }
  return matched;
}

/**
 * Calls that have not started. Taking the one that shares most with what is cached walks the tree of prompts depth
 * first, so each prefix is evaluated once and the samples of one prompt run side by side.
 */
export class Queue {
  readonly #jobs: Job[] = [];
  #passedOver = 0;

  get length(): number {
    return this.#jobs.length;
  }

  add(job: Job): void {
    this.#jobs.push(job);
  }

  /**
   * `usable` and `locked` hash the cached prefixes that a new call can and cannot use now. A call whose prefix is
   * locked waits for it while there is other work. Among equals the longest goes first, and then the oldest.
   */
  take(usable: ReadonlySet<number>, locked: ReadonlySet<number>): Job | undefined {
    let best = { index: 0, gain: Number.NEGATIVE_INFINITY, maxTokens: 0 };
    if (this.#passedOver < LOOKAHEAD) {
      this.#jobs.slice(0, LOOKAHEAD).forEach(({ hashes, maxTokens }, index) => {
        const [now, later] = [matchedBlocks(hashes, usable), matchedBlocks(hashes, locked)];
        const gain = later > now ? now - later : now;
        if (gain > best.gain || (gain === best.gain && maxTokens > best.maxTokens)) best = { index, gain, maxTokens };
      });
    }
    this.#passedOver = best.index === 0 ? 0 : this.#passedOver + 1;
    return this.#jobs.splice(best.index, 1)[0];
  }
}
