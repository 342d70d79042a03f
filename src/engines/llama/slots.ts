import type { Backend, Context, Shape } from "./backend.ts";
import { planMoves } from "./batches.ts";
import { BLOCK_TOKENS, type Job, type Prefix, roughlyShared, sharedLength } from "./job.ts";
import { Pool } from "./pool.ts";
import type { SequenceState } from "./sequence-state.ts";

/** A prefix is moved to a spare slot, not overwritten, if this many of its tokens are cached nowhere else. */
const WORTH_KEEPING_TOKENS = 128;

/** For each slot. One is a recurrent model's whole state, which for a large model is 100 MB or more. */
export const MAX_CHECKPOINTS = 4;

export interface Slot {
  readonly index: number;
  job: Job | null;
  /** How many tokens it has cached. */
  length: number;
  /** What the last job left. Only meaningful while `job` is null. */
  left: Prefix;
  /** The lengths to which a recurrent model can go back, rising. */
  checkpoints: readonly { readonly length: number; readonly state: Uint8Array }[];
  lastUsed: number;
}

export type BusySlot = Slot & { readonly job: Job };

export interface SavedPrefix extends Prefix {
  readonly state: SequenceState;
}

const NOTHING: Prefix = { given: [], hashes: [] };

const prefixOf = ({ job, left }: Slot): Prefix => job ?? left;

const sharedWith = (slot: Slot, prefix: Prefix) => Math.min(slot.length, roughlyShared(prefixOf(slot), prefix));

/** Whether its next token is one of several that go in together: a prompt's, or forced or scored text's. */
export const isReading = ({ job, length }: BusySlot): boolean => !job.isAlone(length);

/** A context, and what each of its slots holds. Calls run in the first `width` slots; the rest are spare. */
export class Slots {
  readonly context: Context;
  readonly all: readonly Slot[];
  readonly width: number;
  readonly capacity: number;
  readonly pooled: boolean;
  /** Whether a batch may hold any slots and any number of tokens from each. */
  readonly mixesFreely: boolean;
  /** Whether memory would have allowed this context another capacity. */
  readonly couldHold: (capacity: number) => boolean;
  readonly #canRewind: boolean;
  /** A prefix is worth copying, or waiting for, if that saves this many tokens. */
  readonly #worthCopying: number;
  readonly #worthWaiting: number;
  readonly #pool: Pool | null;
  #clock = 0;

  constructor(context: Context, shape: Shape, width: number, backend: Backend, couldHold: Slots["couldHold"]) {
    this.context = context;
    this.width = width;
    this.capacity = shape.capacity;
    this.pooled = shape.pooled;
    this.mixesFreely = shape.pooled && backend.canRewind;
    this.couldHold = couldHold;
    this.#canRewind = backend.canRewind;
    this.#worthWaiting = backend.tuning.passTokens;
    this.#worthCopying = Math.min(BLOCK_TOKENS, this.#worthWaiting);
    this.#pool = shape.pooled ? new Pool(shape.slots) : null;
    const empty = { job: null, length: 0, left: NOTHING, checkpoints: [], lastUsed: 0 };
    this.all = Array.from({ length: shape.slots }, (_, index) => ({ index, ...empty }));
  }

  get busy(): BusySlot[] {
    return this.all.filter((slot): slot is BusySlot => slot.job !== null);
  }

  /** What the slots have cached or are about to. */
  get prefixes(): Prefix[] {
    return this.all.map(prefixOf);
  }

  /** The hashes of the cached prefixes that a new call can start from, and of those that it would have to wait for. */
  cachedPrefixes(): [usable: Set<number>, locked: Set<number>] {
    const [usable, locked] = [new Set<number>(), new Set<number>()];
    for (const slot of this.all) {
      const { hashes } = prefixOf(slot);
      const ready = slot.job === null || this.context.copy !== undefined ? Math.floor(slot.length / BLOCK_TOKENS) : 0;
      if (slot.job !== null) for (const hash of hashes.slice(ready)) locked.add(hash);
      // A prefix that is there already has all the shorter ones with it.
      for (let at = Math.min(ready, hashes.length) - 1; at >= 0 && !usable.has(hashes[at] ?? 0); at--)
        usable.add(hashes[at] ?? 0);
    }
    return [usable, locked];
  }

  /** For each slot, how many of the job's tokens could be had from it now. */
  offers(job: Job): number[] {
    return this.all.map((slot) => this.#reachable(slot, Math.min(job.reusable, sharedWith(slot, job))));
  }

  /** Whether a slot is about to have much more of the job's prompt than the `offered` tokens that one has now. */
  isWorthWaiting(job: Job, offered: number): boolean {
    if (this.context.copy === undefined) return false;
    return this.busy.some((slot) => {
      if (slot.length >= slot.job.given.length) return false;
      const shared = Math.min(job.reusable, roughlyShared(slot.job, job));
      const coming = this.#canRewind ? shared : Math.max(0, ...slot.job.checkpointsAt.filter((at) => at <= shared));
      return coming > slot.length && coming - offered >= this.#worthWaiting;
    });
  }

  /** Gives the job a slot that holds as much of its sequence as can be had. There must be a free one. */
  async place(job: Job, offers: readonly number[]): Promise<void> {
    const offer = ({ index }: Slot) => offers[index] ?? 0;
    const best = (slots: readonly Slot[]) => slots.reduce((a, b) => (offer(b) > offer(a) ? b : a));
    const target = best(this.all.slice(0, this.width).filter((slot) => slot.job === null));
    const { saved } = job;
    job.saved = null;
    if (saved !== null) {
      await this.truncate(target, 0);
      if (this.context.restore?.(target.index, saved.state)) this.setLength(target, saved.length);
    } else {
      const found = best(this.all);
      const source =
        this.context.copy !== undefined && offer(found) - offer(target) >= this.#worthCopying ? found : target;
      // An offer rests on hashes, and only the tokens themselves may decide what is reused.
      const length = Math.min(offer(source), sharedLength(prefixOf(source).given, job.given));
      this.#keepElsewhere(target, source, sharedWith(target, job));
      if (source !== target) this.#copy(source, target);
      await this.truncate(target, length);
    }
    target.job = job;
    target.lastUsed = ++this.#clock;
    if (!job.started) job.reusedTokens = target.length;
  }

  /** Frees the slot and keeps its prefix. */
  release(slot: Slot): void {
    const { given, hashes } = prefixOf(slot);
    slot.left = { given: given.slice(0, slot.length), hashes };
    slot.job = null;
    slot.lastUsed = ++this.#clock;
  }

  /** Call it when llama.cpp has added tokens. */
  setLength(slot: Slot, length: number): void {
    slot.length = length;
    this.#pool?.resize(slot.index, length);
  }

  /** Leaves at most `length` tokens. */
  async truncate(slot: Slot, length: number): Promise<void> {
    if (length >= slot.length) return;
    const reachable = this.#reachable(slot, length);
    const state = slot.checkpoints.find((checkpoint) => checkpoint.length === reachable)?.state;
    this.setLength(slot, await this.context.truncate(slot.index, reachable, state));
    slot.checkpoints = slot.checkpoints.filter((checkpoint) => checkpoint.length <= slot.length);
  }

  /** Keeps a recurrent model's state, if the job is at a length that it or another will want to go back to. */
  checkpoint(slot: BusySlot): void {
    const { length, checkpoints, job } = slot;
    if (length === 0 || !job.checkpointsAt.includes(length) || checkpoints.at(-1)?.length === length) return;
    const state = this.context.checkpoint?.(slot.index);
    if (!state) return;
    // The first ones serve other calls, and the last ones this call.
    const dropped = checkpoints.length < MAX_CHECKPOINTS ? 0 : 1;
    slot.checkpoints = [...checkpoints.toSpliced(MAX_CHECKPOINTS / 2, dropped), { length, state }];
  }

  /** Empties idle slots, but for `spared`, oldest first, until a pool has `tokens` free. False if that is not enough. */
  async evictFor(tokens: number, spared?: number): Promise<boolean> {
    const enough = () => this.#pool === null || this.#pool.used + tokens <= this.capacity;
    if (enough()) return true;
    const idle = this.all.filter(({ job, index }) => job === null && index !== spared);
    for (const slot of idle.sort((a, b) => a.lastUsed - b.lastUsed)) {
      await this.truncate(slot, 0);
      slot.left = NOTHING;
      if (enough()) return true;
    }
    return false;
  }

  /** Moves the jobs so that they need fewer or cheaper batches. */
  arrange(batchCost: number): void {
    if (this.context.copy === undefined || this.mixesFreely) return;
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

  /** Saves a job's cache into it. A pool's are read again instead, since each would bring its own copy of a prefix. */
  saveJob({ index, length, job }: BusySlot): void {
    const state = length > 0 && !this.pooled ? this.context.save?.(index, length) : null;
    job.saved = state ? { state, length } : null;
  }

  /** Saves the jobs' caches into them, and returns the latest idle prefixes, as far as `tokens` go. */
  async save(tokens: number, prefixes: number): Promise<SavedPrefix[]> {
    let room = tokens;
    for (const slot of this.busy) {
      if (slot.length <= room) this.saveJob(slot);
      room -= slot.job.saved?.length ?? 0;
    }
    const saved: SavedPrefix[] = [];
    const idle = this.all.filter(({ job, length }) => job === null && length > 0 && !this.pooled);
    for (const slot of idle.sort((a, b) => b.lastUsed - a.lastUsed).slice(0, prefixes)) {
      await this.truncate(slot, slot.left.given.length);
      const state = slot.length > 0 && slot.length <= room ? this.context.save?.(slot.index, slot.length) : null;
      if (!state) continue;
      room -= slot.length;
      saved.push({ given: slot.left.given.slice(0, slot.length), hashes: slot.left.hashes, state });
    }
    return saved;
  }

  /** Puts saved prefixes into the last slots of a new context. */
  restore(prefixes: readonly SavedPrefix[]): void {
    prefixes.forEach(({ state, ...prefix }, rank) => {
      const slot = this.all.at(-1 - rank);
      if (slot === undefined || prefix.given.length > this.capacity) return;
      if (this.context.restore?.(slot.index, state)) Object.assign(slot, { left: prefix, length: prefix.given.length });
    });
  }

  /** The most that the slot can keep, up to `length`. */
  #reachable(slot: Slot, length: number): number {
    if (this.#canRewind) return length;
    // A recurrent model cannot pad a prompt of one token, which is then rounded as no longer one's first token is.
    if (length >= slot.length) return length > 1 ? length : 0;
    return slot.checkpoints.findLast((checkpoint) => checkpoint.length <= length)?.length ?? 0;
  }

  /** Before an idle slot is cut to `staying` tokens: a method's next call may well start with what it holds. */
  #keepElsewhere(slot: Slot, spared: Slot, staying: number): void {
    const { length } = slot.left.given;
    if (this.context.copy === undefined || length - staying < WORTH_KEEPING_TOKENS) return;
    const spares = this.all.slice(this.width).filter((spare) => spare.job === null && spare !== spared);
    const [oldest] = spares.sort((a, b) => a.lastUsed - b.lastUsed);
    const hasIt = (other: Slot) => other !== slot && length - sharedWith(other, slot.left) < WORTH_KEEPING_TOKENS;
    if (oldest !== undefined && !this.all.some(hasIt)) this.#copy(slot, oldest);
  }

  #copy(source: Slot, target: Slot): void {
    this.context.copy?.(source.index, target.index);
    this.#pool?.share(source.index, target.index);
    const { given, hashes } = prefixOf(source);
    target.length = source.length;
    target.checkpoints = source.checkpoints;
    target.left = { given: given.slice(0, source.length), hashes };
    target.lastUsed = ++this.#clock;
  }
}
