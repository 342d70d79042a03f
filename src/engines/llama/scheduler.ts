/**
 * Continuous batching: which calls run, wait or are preempted. `KvCache` manages their memory, and `sizing.ts` says how
 * much of it to ask for. On an `exact` backend, nothing decided here changes a reply: see `Job`.
 */
import type { EngineRequest, EngineResult, PartialReply } from "../../core/engine.ts";
import { CallError, CotlabError } from "../../errors.ts";
import type { Chat } from "../chat.ts";
import { followPlan } from "../reply-plan.ts";
import { finite } from "../sampler.ts";
import type { Backend } from "./backend.ts";
import { type Batch, batchTokens, chunksOf, recordBatch } from "./batch.ts";
import { compact, planDecode } from "./decode.ts";
import { BLOCK_TOKENS, Job } from "./job.ts";
import { isPrefilling, KvCache, type RunningSlot, swappedBytes, uncached } from "./kv-cache.ts";
import { planPrefill } from "./prefill.ts";
import { Queue } from "./queue.ts";
import { costsNothing, Forecast, isWorthResizing } from "./sizing.ts";

/** A call that is too long for the cache waits until this many others have finished, or four for each that is running. */
const PATIENCE_CALLS = 16;

/** New calls wait until this share of the slots is free, so that their prompts are prefilled in one batch. */
const ADMISSION_SHARE = 1 / 32;

/** Admission and the cache's size are reviewed when calls come or go, and after this many decode steps at the latest. */
const REVIEW_STEPS = 256;

/** Decode steps between two full prefill batches until the first reply has come, so that a run shows life. Then one. */
const FIRST_STEPS = 8;

export interface SchedulerEvents {
  /** From now on the call takes part in batches. */
  started(id: number): void;
  grew?(id: number, partial: PartialReply): void;
  finished(id: number, result: EngineResult): void;
  failed(id: number, error: CallError): void;
  note(message: string): void;
  /** A batch of this many tokens is done. */
  processed?(tokens: number): void;
}

export class Scheduler {
  readonly #backend: Backend;
  readonly #chat: Chat;
  readonly #events: SchedulerEvents;
  readonly #forecast: Forecast;
  readonly #waiting = new Queue();
  /** Calls that have left the queue and have no slot, oldest first. The running ones are in the cache's slots. */
  #preempted: Job[] = [];
  #cache: KvCache | null = null;
  #finished = 0;
  #narrowest = Number.POSITIVE_INFINITY;
  #stepsToReview = 0;
  #prefilledSinceStep = 0;
  #stepsDue = 0;

  constructor(backend: Backend, chat: Chat, events: SchedulerEvents) {
    this.#backend = backend;
    this.#chat = chat;
    this.#events = events;
    this.#forecast = new Forecast(backend);
  }

  get busy(): boolean {
    return this.#waiting.length + this.#preempted.length + this.#running.length > 0;
  }

  get #running(): Job[] {
    return this.#cache?.running.map(({ job }) => job) ?? [];
  }

  /** Queues a call. It may come while `advance` is running. */
  add(id: number, request: EngineRequest): void {
    this.#guarded(id, () => {
      const steps = followPlan(this.#chat, request, this.#backend.window);
      const first = steps.next();
      if (first.done) return this.#events.finished(id, { ...first.value, evaluatedTokens: 0, reusedTokens: 0 });
      const job = new Job(id, steps, first.value, request, this.#backend);
      const result = job.replay(request.partial?.answers ?? []);
      if (result !== null) return this.#events.finished(id, result);
      this.#waiting.add(job);
      this.#stepsToReview = 0;
    });
  }

  /** Evaluates the next batch. Call it, one at a time, while `busy`. */
  async advance(): Promise<void> {
    let cache = this.#cache;
    if (cache !== null) await this.#makeRoom(cache);
    if (cache !== null && this.#stepsDue > 0 && !cache.running.every(isPrefilling)) return this.#decode(cache);
    this.#stepsDue = 0;
    if (cache === null || this.#stepsToReview <= 0) {
      this.#stepsToReview = REVIEW_STEPS;
      const jobs = cache === null ? this.#preempted : this.#jobsToResizeFor(cache);
      if (jobs !== null) cache = await this.#resize(jobs);
      if (cache === null) return;
      await this.#admit(cache);
    }
    await cache.preparePrefill();
    // A slot may have kept less of a prefix than it was offered, and its call then has to make way again.
    await this.#makeRoom(cache);
    if (cache.running.some(isPrefilling)) return this.#prefill(cache);
    compact(cache);
    return this.#decode(cache);
  }

  /** Frees the context. Calls in flight are recomputed in the next one. */
  async release(): Promise<void> {
    this.#preempted = [...this.#running, ...this.#preempted].sort((a, b) => a.order - b.order);
    await this.#cache?.context.close();
    this.#cache = null;
  }

  /** Preempts calls until the rest have room for their next step: those too long for the cache, then the youngest. */
  async #makeRoom(cache: KvCache): Promise<void> {
    for (const slot of cache.running) if (slot.job.need > cache.plan.capacity) this.#preempt(cache, slot);
    while (!(await cache.evictFor(uncached(cache.running, "need")))) this.#preemptYoungest(cache);
  }

  #preemptYoungest(cache: KvCache): void {
    const youngest = cache.running.reduce((a, b) => (b.job.order > a.job.order ? b : a));
    this.#preempt(cache, youngest);
  }

  #preempt(cache: KvCache, slot: RunningSlot): void {
    this.#preempted = [...this.#preempted, slot.job].sort((a, b) => a.order - b.order);
    cache.swapOut(slot, this.#preempted);
    this.#stepsToReview = 0;
  }

  /** Moves the best waiting call to the preempted ones, from which calls are started. */
  #take(usable: ReadonlySet<number>, locked: ReadonlySet<number>): Job | undefined {
    const job = this.#waiting.take(usable, locked);
    if (job === undefined) return undefined;
    job.finishedBefore = this.#finished;
    this.#preempted.push(job);
    this.#stepsToReview = 0;
    return job;
  }

  /** Fills free slots, until there is a batch to prefill. Preempted calls go first, and later calls fill the gaps. */
  async #admit(cache: KvCache): Promise<void> {
    const { width, capacity } = cache.plan;
    const free = () => width - cache.running.length;
    if (this.#prefilledSinceStep === 0 && free() < Math.floor(width * ADMISSION_SHARE)) return;
    const isOpen = () =>
      free() > 0 && uncached(cache.running.filter(isPrefilling), "need") < this.#backend.tuning.chunkTokens;
    for (const job of this.#preempted.filter(({ need }) => need <= capacity)) {
      if (!isOpen() || (!(await this.#start(cache, job)) && !job.started)) return;
    }
    let prefixes: ReturnType<KvCache["cachedPrefixes"]> | undefined;
    while (isOpen() && this.#waiting.length > 0) {
      prefixes ??= cache.cachedPrefixes();
      const job = this.#take(...prefixes);
      if (job === undefined || job.need > capacity || !(await this.#start(cache, job))) return;
      for (const hash of job.hashes.slice(Math.floor(job.reusedTokens / BLOCK_TOKENS))) prefixes[1].add(hash);
    }
  }

  /** Runs a preempted call, if there is room. The oldest call always runs, so that every call ends. */
  async #start(cache: KvCache, job: Job): Promise<boolean> {
    if (cache.shouldWait(job) || (!job.started && this.#wouldOvercommit(cache, job))) return false;
    while (!(await cache.evictToStart(job))) {
      if (this.#running.some(({ order }) => order < job.order)) return false;
      this.#preemptYoungest(cache);
    }
    this.#preempted = this.#preempted.filter((other) => other !== job);
    await cache.place(job, () => [...this.#waiting.oldest, ...this.#preempted]);
    if (!job.started) this.#events.started(job.id);
    job.started = true;
    this.#stepsToReview = 0;
    return true;
  }

  #wouldOvercommit(cache: KvCache, job: Job): boolean {
    if (!cache.plan.unified || cache.running.length === 0) return false;
    const started = [...this.#running, ...this.#preempted.filter(({ started }) => started)];
    const would = this.#forecast.wouldOvercommit(started, job, cache.plan.capacity, cache.swapBytes(this.#preempted));
    cache.wasFull ||= would;
    return would;
  }

  /** The calls that a new cache should be made for; null if this one serves. */
  #jobsToResizeFor({ plan, wasFull }: KvCache): Job[] | null {
    const running = this.#running;
    const all = [...running, ...this.#preempted];
    const tooLong = all.filter(({ need }) => need > plan.capacity);
    const fitting = all.filter(({ need }) => need <= plan.capacity);
    const demandOf = (jobs: Job[]) => this.#forecast.demand(jobs, this.#waiting);
    if (tooLong.length > 0) {
      // Room for a long call may cost the others their width, or layers on the GPU. So long calls wait for each other.
      const patience = Math.max(PATIENCE_CALLS, 4 * running.length);
      const overdue = tooLong.some(({ finishedBefore }) => this.#finished - finishedBefore >= patience);
      if (overdue || tooLong.length >= plan.width || fitting.length + this.#waiting.length === 0) return all;
      if (costsNothing(this.#backend, plan, demandOf(all))) return all;
    }
    return isWorthResizing(this.#backend, plan, demandOf(fitting), wasFull) ? fitting : null;
  }

  /** Opens a cache that suits these calls. The running ones are swapped out, to go on in it. */
  async #resize(jobs: readonly Job[]): Promise<KvCache | null> {
    const old = this.#cache;
    if (old !== null) for (const slot of old.running) this.#preempt(old, slot);
    await this.release();
    const served = jobs.length > 0 ? jobs : [this.#take(new Set(), new Set()) ?? []].flat();
    const demand = this.#forecast.demand(served, this.#waiting);
    const opened = await this.#backend.open(demand, swappedBytes(this.#preempted));
    if (opened === null) {
      this.#giveUp(served.reduce((a, b) => (b.need > a.need ? b : a)));
      return null;
    }
    const { width, capacity, unified } = opened.plan;
    if (width < Math.min(demand.width, this.#narrowest)) {
      this.#narrowest = width;
      const size = unified ? `, in a cache of ${capacity}` : ` of sequences of ${capacity}`;
      this.#events.note(`Memory allows ${width} at a time${size} tokens.`);
    }
    this.#cache = new KvCache(opened.context, opened.plan, this.#backend);
    return this.#cache;
  }

  /** When no cache can be had. Swapped caches only save time, so they go before any call does. */
  #giveUp(longest: Job): void {
    const swapped = this.#preempted.filter((job) => job.swapped !== null);
    for (const job of swapped) job.swapped = null;
    if (swapped.length > 0) return;
    this.#preempted = this.#preempted.filter((job) => job !== longest);
    const fix = "Free some memory, or use a smaller model or quantisation, and run again.";
    const error = new CallError(`There is no memory for a sequence of ${longest.need} tokens. ${fix}`);
    this.#events.failed(longest.id, error);
  }

  async #prefill(cache: KvCache): Promise<void> {
    const batch = planPrefill(cache, this.#backend);
    this.#stepsToReview = 0;
    if (!(await this.#evaluate(cache, batch))) return;
    this.#prefilledSinceStep += batchTokens(batch);
    if (this.#prefilledSinceStep >= this.#backend.tuning.chunkTokens) this.#stepsDue = this.#finished ? 1 : FIRST_STEPS;
  }

  async #decode(cache: KvCache): Promise<void> {
    this.#prefilledSinceStep = 0;
    this.#stepsDue--;
    this.#stepsToReview--;
    for (const batch of planDecode(cache, this.#backend.batchCost)) if (!(await this.#evaluate(cache, batch))) return;
  }

  /** False if llama.cpp failed, which it does when memory runs out. The calls then go on in a narrower context. */
  async #evaluate(cache: KvCache, batch: Batch): Promise<boolean> {
    let answers: number[];
    try {
      answers = await cache.context.evaluate(chunksOf(batch));
    } catch (error) {
      await this.release();
      const width = Math.max(1, Math.floor(cache.plan.width / 2));
      if (cache.plan.width === 1 && !(await this.#backend.moveLayersOff())) throw error;
      this.#forecast.maxWidth = width;
      this.#events.note(`llama.cpp failed on a batch. Going on with ${width} at a time.`);
      return false;
    }
    this.#events.processed?.(batchTokens(batch));
    await recordBatch(cache, batch, answers, (job) => this.#answer(job));
    return true;
  }

  /** Gives a call the answer to its step. False if that was its last. */
  #answer(job: Job): boolean {
    let goesOn = false;
    this.#guarded(job.id, () => {
      finite(job.answer);
      const result = job.advance();
      goesOn = result === null;
      if (result !== null) return this.#events.finished(job.id, result);
      const partial = job.takePartial();
      if (partial !== null) this.#events.grew?.(job.id, partial);
    });
    if (goesOn) return true;
    this.#finished++;
    this.#forecast.finished(job);
    this.#stepsToReview = 0;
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
