import type { EngineRequest, EngineResult } from "../../core/engine.ts";
import { CallError, CotlabError } from "../../errors.ts";
import type { Chat } from "../chat.ts";
import { followPlan } from "../reply-plan.ts";
import { type Backend, MAX_PIECE_OUTPUTS, type Output, type SlotPiece } from "./backend.ts";
import { planBatches } from "./batches.ts";
import { Job } from "./job.ts";
import { Queue } from "./queue.ts";
import { capacityFor, openSlots, type Resources, SPARE_SLOTS } from "./sizing.ts";
import type { SavedPrefix, Slot, Slots } from "./slots.ts";

/** After this many calls that would all have fitted in half the capacity, the context shrinks and may widen again. */
const SHRINK_AFTER_CALLS = 256;

export interface SchedulerEvents {
  /** From now on the call takes part in evaluations. */
  started(id: number): void;
  finished(id: number, result: EngineResult): void;
  failed(id: number, error: CallError): void;
  note(message: string): void;
}

/** Continuous batching. Nothing that it decides changes a reply: see `Job`. */
export class Scheduler {
  readonly #backend: Backend;
  readonly #chat: Chat;
  readonly #resources: Resources;
  readonly #events: SchedulerEvents;
  readonly #queue = new Queue();
  /** Jobs that have been chosen and have no slot, because the context was rebuilt. They go first. */
  #paused: Job[] = [];
  #slots: Slots | null = null;
  #maxWidth: number;
  #canRewind: boolean;
  /** The width that the context was asked for. It has less when memory is short. */
  #askedWidth = 0;
  #narrowest = Number.POSITIVE_INFINITY;
  #recent = { calls: 0, need: 0 };

  constructor(backend: Backend, chat: Chat, resources: Resources, events: SchedulerEvents) {
    this.#backend = backend;
    this.#chat = chat;
    this.#resources = resources;
    this.#events = events;
    this.#maxWidth = resources.parallel;
    this.#canRewind = resources.canRewind;
  }

  get busy(): boolean {
    return this.#queue.length > 0 || this.#paused.length > 0 || this.#running.length > 0;
  }

  get #running(): Job[] {
    return this.#slots?.jobs ?? [];
  }

  /** Queues a call. It may come while `advance` is running. */
  add(id: number, request: EngineRequest): void {
    this.#guarded(id, () => {
      const steps = followPlan(this.#chat, request, this.#resources.window);
      const first = steps.next();
      if (first.done) this.#events.finished(id, { ...first.value, evaluatedTokens: 0, reusedTokens: 0 });
      else this.#queue.add(new Job(id, steps, first.value, request.maxTokens));
    });
  }

  /** Does the next piece of work. Call it, one at a time, while `busy`. */
  async advance(): Promise<void> {
    const slots = this.#slots;
    const running = this.#running;
    if (slots === null || running.some((job) => job.need > slots.capacity)) return this.#rebuild();
    const reader = slots.all.find(({ job, length }) => job !== null && !job.isAlone(length));
    if (reader?.job) return this.#read(slots, reader, reader.job);
    if (this.#wantsAnotherShape(slots, running)) return this.#rebuild();
    const next = running.length < slots.width ? this.#takeNext() : undefined;
    if (next === undefined) return this.#step(slots);
    if (next.need > slots.capacity) {
      this.#paused.unshift(next);
      return this.#rebuild();
    }
    await slots.place(next);
    if (!next.started) this.#events.started(next.id);
    next.started = true;
  }

  /** Frees the context. Calls in flight go on in a new one. */
  async release(): Promise<void> {
    this.#paused = [...this.#running, ...this.#paused];
    await this.#slots?.context.close();
    this.#slots = null;
  }

  #takeNext(): Job | undefined {
    if (this.#paused.length > 0 || this.#queue.length === 0) return this.#paused.shift();
    const [usable, locked] = this.#slots?.cachedPrefixes() ?? [new Set<number>(), new Set<number>()];
    return this.#queue.take(usable, locked);
  }

  /** In powers of two, so that calls which trickle in do not each rebuild the context. */
  get #wantedWidth(): number {
    const calls = this.#queue.length + this.#paused.length + this.#running.length;
    return Math.min(this.#maxWidth, 2 ** Math.ceil(Math.log2(calls)));
  }

  #wantsAnotherShape(slots: Slots, running: readonly Job[]): boolean {
    if (slots.width === this.#askedWidth && this.#wantedWidth > slots.width) return true;
    if (this.#recent.calls < SHRINK_AFTER_CALLS) return false;
    const need = Math.max(this.#recent.need, ...[...running, ...this.#paused].map((job) => job.expectedNeed));
    this.#recent = { calls: 0, need: 0 };
    return capacityFor(need, this.#resources.window) <= slots.capacity / 2;
  }

  /** Opens a context that suits the work and the memory, and carries the caches over where it can. */
  async #rebuild(): Promise<void> {
    const { bytesPerToken, freeBytes } = this.#resources;
    const prefixes: SavedPrefix[] = (await this.#slots?.save(freeBytes() / 2, bytesPerToken, SPARE_SLOTS)) ?? [];
    await this.release();
    const first = this.#paused[0] ?? this.#takeNext();
    if (first === undefined) return;
    if (this.#paused.length === 0) this.#paused.push(first);

    // Jobs that bring their cache go first, so that the others can start from it.
    this.#paused.sort((a, b) => Number(a.saved === null) - Number(b.saved === null));
    const longest = this.#paused.reduce((a, b) => (b.need > a.need ? b : a));
    const expected = Math.max(...this.#paused.map((job) => job.expectedNeed));
    const width = Math.min(this.#maxWidth, Math.max(this.#askedWidth, this.#wantedWidth));
    this.#slots = await openSlots(this.#backend, this.#resources, { width, need: longest.need, expected });
    this.#askedWidth = width;
    if (this.#slots === null) {
      // Saved caches only save time, so they go before any call does.
      const saved = this.#paused.filter((job) => job.saved !== null);
      for (const job of saved) job.saved = null;
      if (saved.length > 0 || prefixes.length > 0) return;
      this.#paused = this.#paused.filter((job) => job !== longest);
      const fix = "Free some memory, or use a smaller model or quantisation, and run again.";
      this.#events.failed(
        longest.id,
        new CallError(`There is no memory for a sequence of ${longest.need} tokens. ${fix}`),
      );
      return;
    }
    this.#slots.restore(prefixes);
    if (this.#slots.width < Math.min(width, this.#narrowest)) {
      this.#narrowest = this.#slots.width;
      this.#events.note(`Memory allows ${this.#narrowest} at a time of sequences of ${this.#slots.capacity} tokens.`);
    }
  }

  /** Evaluates a job's next run of tokens that go in together: its prompt, or forced or scored text. */
  async #read(slots: Slots, slot: Slot, job: Job): Promise<void> {
    const { tokens } = job.step;
    const { pieceTokens } = this.#resources;
    const firstOutput = tokens.length - job.outputs;
    let answer = 0;
    while (slot.length < tokens.length && !job.isAlone(slot.length)) {
      const start = slot.length;
      // A piece pays for the cache up to its own end, rounded up, so it ends on a round number where it can.
      const limit = Math.min(
        start + pieceTokens - (start % pieceTokens),
        Math.max(start, firstOutput) + MAX_PIECE_OUTPUTS - 1,
      );
      let end = start + 1;
      while (end < Math.min(limit, tokens.length) && !job.isAlone(end)) end++;
      const from = Math.max(start, firstOutput);
      const outputs = Math.max(0, end - from);
      // A lone token would be rounded the other way, so a copy of it keeps it company and is then removed.
      const padding = end - start === 1 && this.#canRewind ? tokens.slice(start, end) : [];
      const piece = {
        sequence: slot.index,
        start,
        tokens: tokens.slice(start, end).concat(padding),
        outputs: outputs && outputs + padding.length,
        greedy: job.greedy,
      };
      const results = await this.#evaluate(slots, [piece]);
      if (results === null) return;
      slot.length = end + padding.length;
      job.evaluatedTokens += end - start;
      const ok = this.#guarded(job.id, () => {
        for (const [index, output] of results.slice(0, outputs).entries()) answer += job.read(output, from + index);
      });
      await slots.truncate(slot, end);
      if (!ok) return slots.release(slot);
      if (slot.length < end) {
        this.#canRewind = false;
        return;
      }
    }
    if (slot.length === tokens.length) await this.#answer(slots, slot, job, () => answer);
  }

  /** Evaluates one token of every running job. */
  async #step(slots: Slots): Promise<void> {
    const { batchCost } = this.#resources;
    slots.arrange(batchCost);
    const lengths = slots.all.map(({ job, length }) => (job === null ? 0 : length + 1));
    for (const { start, end } of planBatches(lengths, batchCost).batches) {
      const members = slots.all.slice(start, end).flatMap((slot) => (slot.job === null ? [] : { slot, job: slot.job }));
      const pieces = members.map(({ slot: { index, length }, job: { step, greedy } }) => ({
        sequence: index,
        start: length,
        tokens: step.tokens.slice(length, length + 1),
        // A job that lost its cache goes over its tokens again, and needs no logits until it has caught up.
        outputs: length + 1 === step.tokens.length ? 1 : 0,
        greedy,
      }));
      const results = await this.#evaluate(slots, pieces);
      if (results === null) return;
      for (const { slot, job } of members) {
        const position = slot.length++;
        const output = slot.length === job.step.tokens.length ? results.shift() : undefined;
        if (output !== undefined) await this.#answer(slots, slot, job, () => job.read(output, position));
      }
    }
  }

  async #answer(slots: Slots, slot: Slot, job: Job, answer: () => number): Promise<void> {
    let goesOn = false;
    this.#guarded(job.id, () => {
      const result = job.advance(answer());
      goesOn = result === null;
      if (result !== null) this.#events.finished(job.id, result);
    });
    if (goesOn) return slots.truncate(slot, job.step.keep);
    this.#recent = { calls: this.#recent.calls + 1, need: Math.max(this.#recent.need, job.expectedNeed) };
    slots.release(slot);
  }

  /** Null if llama.cpp failed, which it does when memory runs out. The jobs then go on in a narrower context. */
  async #evaluate(slots: Slots, pieces: readonly SlotPiece[]): Promise<Output[] | null> {
    try {
      return await slots.context.evaluate(pieces);
    } catch (error) {
      if (slots.width === 1) throw error;
      this.#maxWidth = Math.floor(slots.width / 2);
      this.#events.note(`llama.cpp failed on a batch. Going on with ${this.#maxWidth} at a time.`);
      await this.release();
      return null;
    }
  }

  /** False if `work` failed for a reason that concerns this call alone. */
  #guarded(id: number, work: () => void): boolean {
    try {
      work();
      return true;
    } catch (error) {
      if (!(error instanceof CotlabError)) throw error;
      this.#events.failed(id, new CallError(error.message));
      return false;
    }
  }
}
