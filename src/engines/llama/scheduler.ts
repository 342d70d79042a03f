import type { EngineRequest, EngineResult } from "../../core/engine.ts";
import { CallError, CotlabError } from "../../errors.ts";
import type { Chat } from "../chat.ts";
import { followPlan } from "../reply-plan.ts";
import { finite } from "../sampler.ts";
import type { Backend, SlotPiece } from "./backend.ts";
import { planBatches } from "./batches.ts";
import { BLOCK_TOKENS, Job } from "./job.ts";
import { Queue } from "./queue.ts";
import { planReading, type Reading, total } from "./reading.ts";
import { capacityFor, GROWTH, openSlots, poolFor, SPARE_SLOTS } from "./sizing.ts";
import { type BusySlot, isReading, type Slots } from "./slots.ts";

/** After this many calls that would all have fitted in half the capacity, the context shrinks. Sooner if it may widen. */
const SHRINK_AFTER_CALLS = 256;

/** A pool that is full grows this many times, since all that it holds must then be read again. */
const POOL_GROWTH = 4;

/** New calls wait until this share of the slots is free, so that their prompts are read in one batch. */
const ADMISSION_SHARE = 1 / 16;

/** Steps between two full batches of prompts: one, but more until the first reply has come, so that a run shows life. */
const FIRST_STEPS = 8;

export interface SchedulerEvents {
  /** From now on the call takes part in evaluations. */
  started(id: number): void;
  finished(id: number, result: EngineResult): void;
  failed(id: number, error: CallError): void;
  note(message: string): void;
  /** A batch of this many tokens, read or generated, is done. */
  processed?(tokens: number): void;
}

/** The tokens that the jobs in these slots have yet to cache, up to their `need` or `expectedNeed`. */
const lacking = (slots: readonly BusySlot[], upTo: "need" | "expectedNeed") =>
  slots.reduce((sum, { job, length }) => sum + job[upTo] - length, 0);

/** Continuous batching. On the CPU, nothing that it decides changes a reply: see `Job`. */
export class Scheduler {
  readonly #backend: Backend;
  readonly #chat: Chat;
  readonly #events: SchedulerEvents;
  readonly #queue = new Queue();
  /** Jobs that have been chosen and have no slot. They go first. */
  #paused: Job[] = [];
  /** Jobs so long that a slot for them would narrow the context. They wait, and then run together. */
  #deferred: Job[] = [];
  #slots: Slots | null = null;
  #maxWidth: number;
  /** Up to this length, sequences at the full width can all keep their caches while the context grows. */
  readonly #safeLength: number;
  /** What the context was asked for. It has less when memory is short. */
  #asked = { width: 0, capacity: 0, pool: 0 };
  #narrowest = Number.POSITIVE_INFINITY;
  #recent = { calls: 0, need: 0 };
  #hasReplied = false;
  #readSinceStep = 0;
  #stepsDue = 0;

  constructor(backend: Backend, chat: Chat, events: SchedulerEvents) {
    this.#backend = backend;
    this.#chat = chat;
    this.#events = events;
    this.#maxWidth = backend.tuning.parallel;
    this.#safeLength = this.#savableTokens / this.#maxWidth;
  }

  get busy(): boolean {
    return this.#calls > 0;
  }

  get #calls(): number {
    return this.#queue.length + this.#paused.length + this.#deferred.length + (this.#slots?.busy.length ?? 0);
  }

  /** Queues a call. It may come while `advance` is running. */
  add(id: number, request: EngineRequest): void {
    this.#guarded(id, () => {
      const { window, tuning } = this.#backend;
      const steps = followPlan(this.#chat, request, window);
      const first = steps.next();
      if (first.done) return this.#events.finished(id, { ...first.value, evaluatedTokens: 0, reusedTokens: 0 });
      const job = new Job(id, steps, first.value, request, this.#backend);
      if (Math.min(job.longest, window) > this.#safeLength)
        this.#maxWidth = Math.min(this.#maxWidth, tuning.parallelWhenLong);
      this.#queue.add(job);
    });
  }

  /** Does the next piece of work. Call it, one at a time, while `busy`. */
  async advance(): Promise<void> {
    const slots = this.#slots;
    if (slots === null || !(await this.#makeRoom(slots))) return this.#rebuild();
    if (this.#stepsDue > 0 && !slots.busy.every(isReading)) {
      this.#stepsDue--;
      return this.#step(slots);
    }
    this.#stepsDue = 0;
    if (this.#wantsAnotherShape(slots) || !(await this.#admit(slots))) return this.#rebuild();
    if (!this.#backend.canRewind) await this.#prepareRecurrent(slots);
    // A slot may have kept less of a prefix than it was offered.
    if (!(await this.#makeRoom(slots))) return this.#rebuild();
    const readings = planReading(slots, this.#backend);
    if (readings.length > 0) return this.#read(slots, readings);
    slots.arrange(this.#backend.batchCost);
    return this.#step(slots);
  }

  /** Frees the context. Calls in flight go on in a new one. */
  async release(): Promise<void> {
    this.#paused = [...(this.#slots?.busy ?? []).map(({ job }) => job), ...this.#paused];
    await this.#slots?.context.close();
    this.#slots = null;
  }

  /** Sees to it that every running job has room for its next step. False if that takes a larger context. */
  async #makeRoom(slots: Slots): Promise<boolean> {
    if (slots.pooled) {
      while (!(await slots.evictFor(lacking(slots.busy, "need")))) {
        if (this.#growPool(slots) || slots.busy.length === 1) return false;
        // The shortest has the least to read again.
        const shortest = slots.busy.reduce((a, b) => (b.job.need < a.job.need ? b : a));
        this.#paused.unshift(shortest.job);
        slots.release(shortest);
      }
      return true;
    }
    for (const slot of slots.busy.filter(({ job }) => job.need > slots.capacity)) {
      if (!this.#defer(slots, slot.job)) return false;
      if (slot.length <= this.#savableTokens) slots.saveJob(slot);
      slots.release(slot);
    }
    return true;
  }

  #growPool(slots: Slots): boolean {
    const can = slots.couldHold(GROWTH * slots.capacity);
    if (can) this.#asked.pool = POOL_GROWTH * slots.capacity;
    return can;
  }

  #defer(slots: Slots, job: Job): boolean {
    if (this.#queue.length === 0 || slots.couldHold(capacityFor(job.expectedNeed, this.#backend.window))) return false;
    this.#deferred.push(job);
    return true;
  }

  get #savableTokens(): number {
    return this.#backend.freeBytes() / 2 / Math.max(1, this.#backend.bytesPerToken);
  }

  /** Gives free slots to waiting jobs, until there is a batch to read. False if the next job needs a larger context. */
  async #admit(slots: Slots): Promise<boolean> {
    const { tuning, canRewind } = this.#backend;
    const together = tuning.reading === "together";
    const free = () => slots.width - slots.busy.length;
    if (together && this.#readSinceStep === 0 && free() < Math.floor(slots.width * ADMISSION_SHARE)) return true;
    let cached: ReturnType<Slots["cachedPrefixes"]> | undefined;
    for (let placed = false; free() > 0; placed = true) {
      const running = slots.busy;
      if (lacking(running.filter(isReading), "need") >= (together ? tuning.pieceTokens : 1)) break;
      if (this.#paused.length === 0 && this.#queue.length === 0) break;
      cached ??= slots.cachedPrefixes();
      const job = this.#paused.shift() ?? this.#queue.take(...cached);
      if (job === undefined) break;
      const offers = slots.offers(job);
      const offered = Math.max(...offers);
      const wait = job.saved === null && slots.isWorthWaiting(job, offered);
      // A job that would run alone needs only the room for its next step.
      const room = running.length === 0 ? job.need : job.expectedNeed + lacking(running, "expectedNeed");
      const fits =
        !wait && job.need <= slots.capacity && (await slots.evictFor(room - offered, offers.indexOf(offered)));
      if (!fits) {
        if (!wait && !slots.pooled && this.#defer(slots, job)) break;
        this.#paused.unshift(job);
        // What has been placed is read first, since a copy that has not been made yet cannot be saved.
        if (wait || placed) break;
        if (!slots.pooled || this.#growPool(slots) || job.need > slots.capacity) return false;
        if (running.length > 0) break;
        await slots.evictFor(slots.capacity);
        continue;
      }
      if (!canRewind) job.branchFrom([...this.#queue.oldest, ...this.#paused, ...slots.prefixes], offered);
      await slots.place(job, slots.pooled ? slots.offers(job) : offers);
      for (const hash of job.hashes.slice(Math.floor(offered / BLOCK_TOKENS))) cached[1].add(hash);
      if (!job.started) this.#events.started(job.id);
      job.started = true;
    }
    return true;
  }

  /** In powers of two, so that calls which trickle in do not each rebuild the context. */
  get #wantedWidth(): number {
    return Math.min(this.#maxWidth, 2 ** Math.ceil(Math.log2(this.#calls)));
  }

  #wantsAnotherShape(slots: Slots): boolean {
    const running = slots.busy;
    if (running.some(isReading)) return false;
    if (this.#deferred.length >= (this.#queue.length === 0 ? 1 : slots.width)) {
      this.#paused.push(...this.#deferred.splice(0));
      return true;
    }
    const narrowed = slots.width < this.#asked.width;
    if (!narrowed && this.#wantedWidth > slots.width) return true;
    if (this.#recent.calls < (narrowed ? slots.width : SHRINK_AFTER_CALLS)) return false;
    const jobs = [...running.map(({ job }) => job), ...this.#paused];
    const need = Math.max(this.#recent.need, ...jobs.map((job) => job.expectedNeed));
    this.#recent = { calls: 0, need: 0 };
    // Short sequences cost no more in a large pool, unless it has taken the room of layers or slots.
    if (slots.pooled && slots.couldHold(GROWTH * slots.capacity)) return false;
    return this.#queue.length > 0 && capacityFor(need, this.#backend.window) <= this.#asked.capacity / 2;
  }

  /** Opens a context that suits the work and the memory, and carries the caches over where it can. */
  async #rebuild(): Promise<void> {
    const prefixes = (await this.#slots?.save(this.#savableTokens, SPARE_SLOTS)) ?? [];
    await this.release();
    if (this.#queue.length === 0) this.#paused.push(...this.#deferred.splice(0));
    const first = this.#paused[0] ?? this.#queue.take(new Set(), new Set());
    if (first === undefined) return;
    if (this.#paused.length === 0) this.#paused.push(first);

    // Jobs that bring their cache go first, so that the others can start from it.
    this.#paused.sort((a, b) => Number(a.saved === null) - Number(b.saved === null));
    const longest = this.#paused.reduce((a, b) => (b.need > a.need ? b : a));
    const expected = Math.max(...this.#paused.map((job) => job.expectedNeed));
    const width = Math.min(this.#maxWidth, Math.max(this.#asked.width, this.#wantedWidth));
    const known = [...this.#paused, ...this.#queue.oldest];
    // With many calls in sight, there is no need for more room than the longest of them can use.
    const usable = Math.max(...known.map((job) => job.longest));
    const { window } = this.#backend;
    const capacity = capacityFor(
      expected,
      known.length > width && usable >= expected ? Math.min(window, usable) : window,
    );
    this.#asked = { width, capacity, pool: Math.max(this.#asked.pool, poolFor(known.slice(0, width))) };
    this.#slots = await openSlots(this.#backend, { ...this.#asked, need: longest.need });
    if (this.#slots === null) return this.#giveUp(longest, prefixes.length > 0);
    this.#slots.restore(prefixes);
    if (this.#slots.width < Math.min(width, this.#narrowest)) {
      this.#narrowest = this.#slots.width;
      const size = this.#slots.pooled
        ? `, in a cache of ${this.#slots.capacity}`
        : ` of sequences of ${this.#slots.capacity}`;
      this.#events.note(`Memory allows ${this.#narrowest} at a time${size} tokens.`);
    }
  }

  /** When no context can be had. Saved caches only save time, so they go before any call does. */
  #giveUp(longest: Job, hadPrefixes: boolean): void {
    const saved = [...this.#paused, ...this.#deferred].filter((job) => job.saved !== null);
    for (const job of saved) job.saved = null;
    if (saved.length > 0 || hadPrefixes) return;
    this.#paused = this.#paused.filter((job) => job !== longest);
    const fix = "Free some memory, or use a smaller model or quantisation, and run again.";
    this.#events.failed(
      longest.id,
      new CallError(`There is no memory for a sequence of ${longest.need} tokens. ${fix}`),
    );
  }

  async #prepareRecurrent(slots: Slots): Promise<void> {
    for (const slot of slots.busy.filter(isReading)) {
      const { job, length } = slot;
      const isLast = length + 1 === job.step.tokens.length || job.isAlone(length + 1);
      // The last of several tokens that go in together cannot be padded, so it takes the one before it along.
      if (isLast && length > 0 && !job.isAlone(length - 1)) await slots.truncate(slot, length - 1);
      slots.checkpoint(slot);
    }
  }

  /** Evaluates a batch of prompts, or of forced or scored text. */
  async #read(slots: Slots, readings: readonly Reading[]): Promise<void> {
    if (!(await this.#evaluate(slots, readings))) return;
    for (const { slot, tokens } of readings) {
      this.#readSinceStep += tokens;
      if (slot.job !== null) slots.checkpoint(slot);
    }
    if (this.#readSinceStep >= this.#backend.tuning.pieceTokens) this.#stepsDue = this.#hasReplied ? 1 : FIRST_STEPS;
  }

  /** Evaluates one token of every job that is not reading. */
  async #step(slots: Slots): Promise<void> {
    this.#readSinceStep = 0;
    const members = slots.busy.filter((slot) => !isReading(slot));
    let batches = [members];
    if (!slots.mixesFreely) {
      const lengths = slots.all.map(() => 0);
      for (const { index, length } of members) lengths[index] = length + 1;
      const planned = planBatches(lengths, this.#backend.batchCost).batches;
      batches = planned.map(({ start, end }) => members.filter(({ index }) => index >= start && index < end));
    }
    for (const batch of batches.filter(({ length }) => length > 0)) {
      // A job that lost its cache goes over its tokens again, and needs no logits until it has caught up.
      const outputsOf = ({ job, length }: BusySlot) => Number(length + 1 === job.step.tokens.length);
      const tokens = batch.map((slot) => ({ slot, tokens: 1, outputs: outputsOf(slot), padding: 0 }));
      if (!(await this.#evaluate(slots, tokens))) return;
    }
  }

  /** False if llama.cpp failed, which it does when memory runs out. The jobs then go on in a narrower context. */
  async #evaluate(slots: Slots, batch: readonly Reading[]): Promise<boolean> {
    const pieces = batch.map(({ slot: { index, length, job }, tokens, outputs, padding }): SlotPiece => {
      const end = length + tokens;
      // A score that lost its cache starts over.
      if (length <= job.step.tokens.length - job.outputs) job.answer = 0;
      const picks =
        outputs === 1
          ? [job.pickAt(end - 1)]
          : Array.from({ length: outputs }, (_, at) => job.pickAt(end - outputs + at));
      return { sequence: index, start: length, tokens: job.step.tokens.slice(length, end), picks, padding };
    });
    let answers: number[];
    try {
      answers = await slots.context.evaluate(pieces);
    } catch (error) {
      await this.release();
      if (slots.width > 1) this.#maxWidth = Math.floor(slots.width / 2);
      else if (!(await this.#backend.moveLayersOff())) throw error;
      this.#events.note(`llama.cpp failed on a batch. Going on with ${this.#maxWidth} at a time.`);
      return false;
    }
    this.#events.processed?.(total(batch, "tokens"));
    let at = 0;
    for (const { slot, tokens, outputs, padding } of batch) {
      const { job } = slot;
      const end = slot.length + tokens;
      if (isReading(slot)) job.evaluatedTokens += tokens;
      slots.setLength(slot, end + padding);
      for (const last = at + outputs; at < last; at++) job.answer += answers[at] ?? Number.NaN;
      const answered = end === job.step.tokens.length;
      const goesOn = !answered || this.#answer(job);
      const keep = answered && goesOn ? job.step.keep : end;
      if (keep < slot.length) await slots.truncate(slot, keep);
      if (!goesOn) slots.release(slot);
    }
    return true;
  }

  /** Gives a job the answer to its step. False if that was its last. */
  #answer(job: Job): boolean {
    let goesOn = false;
    this.#guarded(job.id, () => {
      finite(job.answer);
      const result = job.advance();
      goesOn = result === null;
      if (result !== null) this.#events.finished(job.id, result);
    });
    if (goesOn) return true;
    this.#hasReplied = true;
    this.#recent = { calls: this.#recent.calls + 1, need: Math.max(this.#recent.need, job.expectedNeed) };
    return false;
  }

  /** Fails the call alone if `work` fails for a reason that concerns only it. */
  #guarded(id: number, work: () => void): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof CotlabError)) throw error;
      this.#events.failed(id, new CallError(error.message));
    }
  }
}
