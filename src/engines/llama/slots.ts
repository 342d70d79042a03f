import type { Context, Shape } from "./backend.ts";
import { planMoves } from "./batches.ts";
import { BLOCK_TOKENS, type Job, sharedLength } from "./job.ts";
import type { SequenceState } from "./sequence-state.ts";

/** A prefix is moved to a spare slot, not overwritten, if this many of its tokens are cached nowhere else. */
const WORTH_KEEPING_TOKENS = 128;

/** Cached tokens that another call can start from. */
interface Prefix {
  readonly tokens: readonly number[];
  readonly hashes: readonly number[];
}

export interface Slot {
  readonly index: number;
  job: Job | null;
  /** How many tokens it has cached. */
  length: number;
  /** What the last job left. Only meaningful while `job` is null. */
  left: Prefix;
  lastUsed: number;
}

export interface SavedPrefix extends Prefix {
  readonly state: SequenceState;
}

const NOTHING: Prefix = { tokens: [], hashes: [] };

const prefixOf = ({ job, left }: Slot): Prefix => (job === null ? left : { tokens: job.given, hashes: job.hashes });

const sharedWith = (slot: Slot, tokens: readonly number[]) =>
  Math.min(slot.length, sharedLength(prefixOf(slot).tokens, tokens));

/** A context, and what each of its slots holds. Calls run in the first `width` slots; the rest are spare. */
export class Slots {
  readonly context: Context;
  readonly all: readonly Slot[];
  readonly width: number;
  readonly capacity: number;
  #clock = 0;

  constructor(context: Context, shape: Shape, width: number) {
    this.context = context;
    this.width = width;
    this.capacity = shape.capacity;
    this.all = Array.from({ length: shape.slots }, (_, index) => ({
      index,
      job: null,
      length: 0,
      left: NOTHING,
      lastUsed: 0,
    }));
  }

  get jobs(): Job[] {
    return this.all.flatMap(({ job }) => job ?? []);
  }

  /** The hashes of the cached prefixes that a new call can start from, and of those that it would have to wait for. */
  cachedPrefixes(): [usable: Set<number>, locked: Set<number>] {
    const [usable, locked] = [new Set<number>(), new Set<number>()];
    for (const slot of this.all) {
      const into = slot.job === null || this.context.copy !== undefined ? usable : locked;
      for (const hash of prefixOf(slot).hashes) into.add(hash);
    }
    return [usable, locked];
  }

  /** Gives the job a slot that holds as much of its sequence as can be had. There must be a free one. */
  async place(job: Job): Promise<void> {
    const shared = this.all.map((slot) => sharedWith(slot, job.given));
    const best = (slots: readonly Slot[]) =>
      slots.reduce((a, b) => ((shared[b.index] ?? 0) > (shared[a.index] ?? 0) ? b : a));
    const target = best(this.all.slice(0, this.width).filter((slot) => slot.job === null));
    const { saved } = job;
    job.saved = null;
    let length = 0;
    if (saved !== null) {
      await this.truncate(target, 0);
      if (this.context.restore?.(target.index, saved.state)) length = target.length = saved.length;
    } else {
      const found = best(this.all);
      const gain = (shared[found.index] ?? 0) - (shared[target.index] ?? 0);
      const source = this.context.copy !== undefined && gain >= BLOCK_TOKENS ? found : target;
      length = shared[source.index] ?? 0;
      this.#keepElsewhere(target, source, sharedWith(target, job.given));
      if (source !== target) this.#copy(source, target);
    }
    await this.truncate(target, Math.min(length, job.step.tokens.length - job.outputs));
    target.job = job;
    if (!job.started) job.reusedTokens = target.length;
  }

  /** Frees the slot and keeps its prefix. */
  release(slot: Slot): void {
    const { tokens, hashes } = prefixOf(slot);
    slot.left = { tokens: tokens.slice(0, slot.length), hashes };
    slot.job = null;
    slot.lastUsed = ++this.#clock;
  }

  async truncate(slot: Slot, length: number): Promise<void> {
    if (length < slot.length) slot.length = await this.context.truncate(slot.index, length);
  }

  /** Moves the jobs so that they need fewer or cheaper batches. */
  arrange(batchCost: number): void {
    if (this.context.copy === undefined) return;
    const lengths = this.all.map(({ job, length }) => (job === null ? 0 : length + 1));
    // Copying one cached token costs about as much as attending to it, and llama.cpp copies a slot's whole capacity.
    for (const [from, to] of planMoves(lengths, batchCost, this.capacity)) {
      const [source, target] = [this.all[from], this.all[to]];
      if (source === undefined || target === undefined) throw new RangeError(`Cannot move slot ${from} to ${to}`);
      if (to < this.width) this.#keepElsewhere(target, source, 0);
      this.#copy(source, target);
      target.job = source.job;
      this.release(source);
    }
  }

  /** Saves the jobs' caches into them, and returns the latest idle prefixes, as far as `maxBytes` goes. */
  async save(maxBytes: number, bytesPerToken: number, prefixes: number): Promise<SavedPrefix[]> {
    let room = maxBytes;
    const save = ({ index, length }: Slot) => {
      const state = length > 0 && length * bytesPerToken <= room ? this.context.save?.(index, length) : null;
      if (state) room -= length * bytesPerToken;
      return state ?? null;
    };
    for (const slot of this.all) {
      const state = slot.job === null ? null : save(slot);
      if (slot.job !== null && state !== null) slot.job.saved = { state, length: slot.length };
    }
    const saved: SavedPrefix[] = [];
    const idle = this.all
      .filter(({ job, length }) => job === null && length > 0)
      .sort((a, b) => b.lastUsed - a.lastUsed);
    for (const slot of idle.slice(0, prefixes)) {
      await this.truncate(slot, slot.left.tokens.length);
      const state = save(slot);
      if (state !== null) saved.push({ ...slot.left, state });
    }
    return saved;
  }

  /** Puts saved prefixes into the last slots of a new context. */
  restore(prefixes: readonly SavedPrefix[]): void {
    prefixes.forEach(({ state, ...prefix }, rank) => {
      const slot = this.all.at(-1 - rank);
      if (slot === undefined || prefix.tokens.length > this.capacity) return;
      if (this.context.restore?.(slot.index, state))
        Object.assign(slot, { left: prefix, length: prefix.tokens.length });
    });
  }

  /** Before an idle slot is cut to `staying` tokens: a method's next call may well start with what it holds. */
  #keepElsewhere(slot: Slot, spared: Slot, staying: number): void {
    const { tokens } = slot.left;
    if (this.context.copy === undefined || tokens.length - staying < WORTH_KEEPING_TOKENS) return;
    if (this.all.some((other) => other !== slot && tokens.length - sharedWith(other, tokens) < WORTH_KEEPING_TOKENS)) {
      return;
    }
    const spares = this.all.slice(this.width).filter((spare) => spare.job === null && spare !== spared);
    const [oldest] = spares.sort((a, b) => a.lastUsed - b.lastUsed);
    if (oldest !== undefined) this.#copy(slot, oldest);
  }

  #copy(source: Slot, target: Slot): void {
    this.context.copy?.(source.index, target.index);
    const { tokens, hashes } = prefixOf(source);
    target.length = source.length;
    target.left = { tokens: tokens.slice(0, source.length), hashes };
    target.lastUsed = ++this.#clock;
  }
}
