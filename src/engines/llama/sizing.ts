/** How large a KV cache to ask for, from the lengths seen so far. */
import { type Backend, type Demand, largest, MAX_SLOTS, type Plan, padded, type Shape, sum } from "./backend.ts";
import { BLOCK_TOKENS, HEADROOM_TOKENS, type Job } from "./job.ts";
import type { Queue } from "./queue.ts";
import { isExact } from "./tuning.ts";

/** Slots beyond the width, for keeping the prefixes of calls that have just finished. */
const SPARE_SLOTS = 2;

/** The forecast rests on this many of the latest replies. */
const REPLIES_KEPT = 256;

/** The width follows the replies' lengths once each slot has served this many calls. */
const TURNOVERS = 4;

/** A sequence gets this many times the room that it needs, so that the cache is resized only a few times. */
const GROWTH = 1.5;

/** Where memory is to spare, a GPU has room for replies of this many times the usual length. */
const GPU_GROWTH = 4;

/** Slots that the cache is too small to fill may take this share of it, since short calls can use them. */
const IDLE_SLOT_SHARE = 0.02;

/**
 * How many times the calls that have started may be expected to fill a unified cache. They do not all end together, so
 * a little is safe. More needs room to swap.
 */
const [MIN_OVERCOMMIT, MAX_OVERCOMMIT] = [1.1, 8];

/** A cache is resized for this many times the concurrency or the room. */
export const WORTHWHILE_GAIN = 1.25;

export class Forecast {
  /** The most calls at once. */
  maxWidth: number;
  readonly #backend: Backend;
  readonly #replies: number[] = [];
  readonly #freeAtFirst: number;

  constructor(backend: Backend) {
    this.#backend = backend;
    this.maxWidth = backend.tuning.parallel;
    this.#freeAtFirst = Math.max(0, backend.freeBytes(0));
  }

  finished(job: Job): void {
    if (this.#replies.push(job.replyTokens) > REPLIES_KEPT) this.#replies.shift();
  }

  /** The length of a running call's whole reply. Each counts by its length, since that is how long it holds a slot. */
  #usualReply(unfinished: readonly Job[]): number {
    const lengths = [...this.#replies, ...unfinished.map(({ replyTokens }) => replyTokens)];
    return Math.max(HEADROOM_TOKENS, sum(lengths, (length) => length ** 2) / (1 + sum(lengths, Number)));
  }

  /** The most calls at once: fewer if that many like these could not all be swapped out for a resize. */
  #widthFor(jobs: readonly Job[], usualReply: number): number {
    const { tuning, sequenceBytes } = this.#backend;
    // Short replies finish first, so each call is expected to reach its token limit until the slots have turned over.
    const reply = this.#replies.length < TURNOVERS * tuning.parallelWhenLong ? Number.POSITIVE_INFINITY : usualReply;
    const length = Math.max(...jobs.map((job) => Math.min(job.longest, job.promptTokens + GROWTH * reply)));
    const swappable = 2 ** Math.floor(Math.log2(this.#freeAtFirst / 2 / sequenceBytes(length)));
    return Math.min(this.maxWidth, Math.max(tuning.parallelWhenLong, swappable));
  }

  /** Whether the calls that have started, and the `next`, would outgrow a unified cache and the room to swap them out. */
  wouldOvercommit(started: readonly Job[], next: Job, capacity: number, swapBytes: number): boolean {
    const reply = this.#usualReply(started);
    const lengths = [...started, next].map(
      (job) => Math.min(job.longest, Math.max(job.need, job.promptTokens + reply)) - job.reusedTokens,
    );
    const [tokens, bytes] = [sum(lengths, Number), sum(lengths, this.#backend.sequenceBytes)];
    const swappable = next.isMostlyShared(started, next.promptTokens + reply / 2) ? 0 : (tokens * swapBytes) / bytes;
    return tokens > Math.min(Math.max(MIN_OVERCOMMIT * capacity, capacity + swappable), MAX_OVERCOMMIT * capacity);
  }

  /** For a cache that holds each of `jobs`, and serves the `waiting` ones as they come. */
  demand(jobs: readonly Job[], waiting: Queue): Demand {
    const [known, usualReply] = [[...jobs, ...waiting.oldest], this.#usualReply(jobs)];
    // In powers of two, so that calls which trickle in do not each resize the cache.
    const width = Math.min(this.#widthFor(known, usualReply), 2 ** Math.ceil(Math.log2(jobs.length + waiting.length)));
    const sample = known.slice(0, Math.max(width, jobs.length));
    const prompt = sum(sample, (job) => job.promptTokens) / sample.length;
    const distinctBlocks = new Set(sample.flatMap(({ hashes }) => hashes)).size;
    const repeated = (sum(sample, ({ hashes }) => hashes.length) - distinctBlocks) * BLOCK_TOKENS;
    const shared = repeated / sample.length;
    const limit = Math.max(...sample.map(({ maxTokens }) => maxTokens));
    const reply = Math.min(limit, usualReply);

    const need = Math.max(0, ...jobs.map((job) => job.need));
    const wanted = Math.max(GROWTH * Math.max(0, ...jobs.map((job) => job.nearNeed)), prompt + reply);
    // With many calls in sight, there is no need for more room than the longest of them can use.
    const usable = known.length > width ? Math.max(...known.map((job) => job.longest)) : this.#backend.window;
    const capacity = padded(Math.max(need, Math.min(wanted, usable + 1)));
    const each = Math.max(...known.map((job) => job.promptTokens)) - shared + Math.min(limit, GPU_GROWTH * reply);
    // On the CPU spare room costs time, since it is copied with a sequence.
    const total = Math.max(capacity, isExact(this.#backend.tuning) ? 0 : padded(shared + width * each));
    return { width, need, capacity, total, shared, own: prompt - shared + reply / 2 };
  }
}

/** How many calls would usually run at once. A windowed cache shares no prefix. */
export function concurrency({ width, capacity, unified, windowed }: Plan, demand: Demand): number {
  const { shared, own } = demand;
  const fitting = windowed ? capacity / (shared + own) : (capacity - shared) / own;
  return Math.min(width, demand.width, unified ? Math.max(1, fitting) : width);
}

/** The best shape that `fits`, and how many of its slots take calls; null if the longest sequence has no room. */
export function shapeFor(
  demand: Demand,
  kind: Pick<Shape, "unified" | "windowed">,
  fits: (shape: Shape) => boolean,
): Omit<Plan, "level"> | null {
  const least = padded(demand.need);
  const mostRoom = (slots: number, upTo: number) =>
    padded(largest(upTo, (tokens) => fits({ ...kind, slots, capacity: padded(tokens) })));
  const alone = mostRoom(1, kind.unified ? demand.total : demand.capacity);
  if (alone < Math.max(1, least)) return null;
  const { shared, own } = demand;
  const toFill = (slots: number) => (kind.windowed ? slots * (shared + own) : shared + slots * own);
  const roomFor = (slots: number) =>
    kind.unified ? Math.max(least, padded(Math.min(toFill(slots), (1 - IDLE_SLOT_SHARE) * alone))) : alone;
  const most = Math.min(MAX_SLOTS, demand.width + SPARE_SLOTS);
  const slots = largest(most, (count) => fits({ ...kind, slots: count, capacity: roomFor(count) }));
  const capacity = mostRoom(slots, kind.unified ? alone : Math.max(alone, Math.floor(demand.total / demand.width)));
  return { ...kind, slots, width: Math.min(demand.width, slots), capacity };
}

/** Whether a cache for this demand would keep the layers on the GPU and the calls at once that `current` has. */
export function costsNothing(backend: Backend, current: Plan, demand: Demand): boolean {
  const next = backend.plan(demand);
  return next !== null && next.level >= current.level && concurrency(next, demand) >= concurrency(current, demand);
}

/** Whether a new cache would put more on the GPU, run more calls at once, or give room to calls that find it full. */
export function isWorthResizing(backend: Backend, current: Plan, demand: Demand, wasFull: boolean): boolean {
  const next = backend.plan(demand);
  if (next === null || next.level !== current.level) return next !== null && next.level > current.level;
  const [now, then] = [concurrency(current, demand), concurrency(next, demand)];
  if (then > now && then >= Math.min(demand.width, WORTHWHILE_GAIN * now)) return true;
  return wasFull && next.unified && then >= now && next.capacity >= WORTHWHILE_GAIN * current.capacity;
}
