/** How many attempts a run keeps open and how long its turns are, from what it has seen of its own speed. */
import type { Model } from "../core/model.ts";
import type { Backlog } from "./backlog.ts";
import type { EnginePool } from "./engine-pool.ts";
import type { Speed, Todo, Work } from "./rounds.ts";

/** Enough to keep the widest batch full and give the scheduler a choice, and few enough for memory to stay flat. */
const OPEN_ATTEMPTS = 1024;
/** Open attempts are lost at a stop, so beyond filling the engine they are at most this share of the finished ones. */
const OPEN_SHARE = 1 / 8;
/** With a separate local judge, each set of open attempts costs two loads of weights, so as many as this are open. */
const OPEN_ATTEMPTS_WITH_JUDGE = 2048;
/** The share of a run's time that may go to swapping one model's weights for another's. */
const SWAP_SHARE = 0.04;
/** The first turns are short, so their swaps overstate what later ones will add. This cap was chosen in simulation. */
const MAX_SLOWDOWN = 1.2;
/** What an attempt is assumed to take until one has finished. A full batch may finish none within a short time limit. */
const UNTIMED_ATTEMPT_MS = 30_000;
/** Stands for an engine's width until it is loaded. */
const WIDTH_BEFORE_LOADING = 8;

export function openWidth(parallel: number | undefined): number {
  return Math.max(OPEN_ATTEMPTS, 4 * (parallel ?? 0));
}

const localWeights = (models: readonly Model[]): number =>
  new Set(models.filter(({ backend }) => backend !== "server").map(({ fingerprint }) => fingerprint)).size;

const modelsOf = ({ condition: { subject, judge, record } }: Todo): Model[] =>
  record.judgeFingerprint === null ? [subject.model] : [subject.model, judge.model];

export class Pace implements Speed {
  /** Whether the run has local weights that cannot be loaded together. */
  readonly swaps: boolean;
  readonly #swapsForJudge: boolean;
  readonly #subjects: number;
  readonly #judges: readonly Model[];
  readonly #backlog: Backlog;
  readonly #pool: EnginePool;
  readonly #deadline: number;
  readonly #started = performance.now();
  readonly #madeBefore: number;
  #turns = 0;
  /** `busyMs` as it last stood, and the share of the time since then that adds to it. */
  #clock = { since: this.#started, busyMs: 0, share: 1 };

  constructor(backlog: Backlog, pool: EnginePool, deadline: number) {
    const used = backlog.todos.map(modelsOf);
    this.swaps = localWeights(used.flat()) > 1;
    this.#swapsForJudge = used.some((models) => localWeights(models) > 1);
    this.#subjects = new Set(used.map(([subject]) => subject)).size;
    this.#judges = [...new Set(used.flatMap((models) => models.slice(1)))];
    this.#backlog = backlog;
    this.#madeBefore = backlog.made;
    this.#pool = pool;
    this.#deadline = deadline;
  }

  /** The attempts that have finished since `#started`. */
  get #made(): number {
    return this.#backlog.made - this.#madeBefore;
  }

  /** The time so far, but for what swapping weights has cost: loading them, and draining the batch before. */
  get busyMs(): number {
    const { since, busyMs, share } = this.#clock;
    return busyMs + share * (performance.now() - this.#pool.loadingMs - since);
  }

  /** How much longer than `busyMs` the work has taken. The swaps to come are expected to add as much. */
  get slowdown(): number {
    if (!this.swaps) return 1;
    const soFar = (performance.now() - this.#started) / Math.max(1, this.busyMs);
    return this.#swapsForJudge ? soFar : Math.min(soFar, MAX_SLOWDOWN);
  }

  /**
   * Call it at each change while waiting to swap `model` out. A batch that is half empty still works at about three
   * quarters of its speed, and one with a lone reply at next to none.
   */
  isDrained(model: Model, open: number): boolean {
    const empty = open === 0 ? 0 : Math.max(0, 1 - open / (this.#width(model) ?? WIDTH_BEFORE_LOADING));
    this.#clock = { since: performance.now() - this.#pool.loadingMs, busyMs: this.busyMs, share: 1 - empty ** 2 };
    return open === 0;
  }

  endTurn(): void {
    this.#turns++;
  }

  shortestTurn(model: Model): number {
    return 2 * (this.#width(model) ?? WIDTH_BEFORE_LOADING);
  }

  affordable(): number {
    const made = this.#made;
    const now = performance.now();
    return made === 0 ? Number.POSITIVE_INFINITY : (made * (this.#deadline - now)) / (now - this.#started);
  }

  turnsLeft(): number {
    const [made, size] = [this.#made, this.#backlog.size];
    if (!this.swaps || made === 0) return Number.POSITIVE_INFINITY;
    const expectedMs = Math.min(this.#deadline - this.#started, (this.busyMs * (made + size)) / made);
    const taken = this.#turns / this.#subjects;
    const swapMs = Math.max(1, performance.now() - this.#started - this.busyMs) / taken;
    // One turn for each model is needed in any case.
    return Math.max(1, Math.floor(1 + (SWAP_SHARE * expectedMs) / swapMs - taken));
  }

  /** Whether to open another item's attempts. `open` has the time at which each began, oldest first. */
  hasRoom(model: Model, open: ReadonlyMap<Work, number>): boolean {
    const [oldest] = open.values();
    if (oldest === undefined) return true;
    const loaded = this.#width(model);
    if (this.#swapsForJudge && loaded !== undefined) return open.size < OPEN_ATTEMPTS_WITH_JUDGE;
    const width = loaded ?? WIDTH_BEFORE_LOADING;
    const most = Math.min(width + Math.max(width / 2, OPEN_SHARE * this.#backlog.made), openWidth(width));
    // A long reply that misses the deadline holds back all that follows it. It decodes faster in a narrower batch.
    const now = performance.now();
    const left = this.#deadline - now;
    const affordable = this.#made === 0 ? left / UNTIMED_ATTEMPT_MS : this.affordable() / 2;
    const inTime = Math.min((width * left) / (now - oldest), affordable);
    return Math.max(open.size, this.#pool.calls) < most && open.size < inTime;
  }

  /** How many calls the model or its judge takes at once. Undefined until one of them has been loaded. */
  #width(model: Model): number | undefined {
    return Math.max(...[model, ...this.#judges].map((used) => this.#pool.widthOf(used) ?? 0)) || undefined;
  }
}
