import { EventEmitter } from "node:events";
import type { Engine, EngineOptions } from "../core/engine.ts";
import type { Model } from "../core/model.ts";
import { CotlabError } from "../errors.ts";
import { memo } from "../memo.ts";
import type { Progress } from "../progress.ts";

/** The width of an engine that does not give its own: llama.cpp's on a GPU. */
const WIDEST = 256;

/**
 * Loads engines when they are first needed. An engine takes as much memory as helps it, so only one local model is
 * loaded at a time: calls to another are parked, and the weights are swapped when nothing else can go on. It
 * emits `change` when an engine has been loaded, and when a call has ended.
 */
export class EnginePool extends EventEmitter<{ open: [Model, Engine]; change: [] }> {
  readonly #options: EngineOptions;
  readonly #progress: Progress;
  readonly #engines = new Map<string, Promise<Engine>>();
  readonly #widths = new Map<string, number>();
  #local: string | undefined;
  #unloading: Promise<void> = Promise.resolve();
  /** What resumes each parked call, by its model's fingerprint. The model that has waited longest is first. */
  readonly #parked = new Map<string, (() => void)[]>();
  #inFlight = 0;
  #working = 0;
  #closed = false;
  /** The calls that have been asked for and not yet answered, over all engines. */
  calls = 0;
  /** The time spent on loading engines. */
  loadingMs = 0;

  constructor(options: EngineOptions, progress: Progress) {
    super();
    this.#options = options;
    this.#progress = progress;
  }

  async use<T>(model: Model, work: (engine: Engine) => Promise<T>): Promise<T> {
    this.calls++;
    try {
      return await this.#whenLoaded(model, work);
    } finally {
      this.calls--;
      this.emit("change");
    }
  }

  async #whenLoaded<T>(model: Model, work: (engine: Engine) => Promise<T>): Promise<T> {
    if (model.backend === "server") return work(await this.#engine(model));
    this.#local ??= model.fingerprint;
    if (this.#local === model.fingerprint) this.#inFlight++;
    else {
      await new Promise<void>((resume) => {
        memo(this.#parked, model.fingerprint, () => []).push(resume);
        this.#swapWhenIdle();
      });
    }
    try {
      return await work(await this.#engine(model));
    } finally {
      this.#inFlight--;
      this.#swapWhenIdle();
    }
  }

  /** How many calls the model's engine runs at once. Undefined until it has been loaded. */
  widthOf(model: Model): number | undefined {
    return this.#widths.get(model.fingerprint);
  }

  /** Counts attempts that are busy with something other than a call, and so may yet ask the loaded model. */
  working(change: 1 | -1): void {
    this.#working += change;
    this.#swapWhenIdle();
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const resume of [...this.#parked.values()].flat()) resume();
    this.#parked.clear();
    await Promise.all([this.#unloading, ...[...this.#engines.keys()].map((key) => this.#unload(key))]);
  }

  async #engine(model: Model): Promise<Engine> {
    const engine = this.#closed ? undefined : await memo(this.#engines, model.fingerprint, () => this.#open(model));
    if (engine === undefined || this.#closed) throw new CotlabError("The run was stopped.");
    return engine;
  }

  async #open(model: Model): Promise<Engine> {
    const started = performance.now();
    await this.#unloading;
    const engine = await model.open(this.#options, this.#progress);
    this.loadingMs += performance.now() - started;
    try {
      this.emit("open", model, engine);
      this.#widths.set(model.fingerprint, Number(engine.describe().parallel ?? this.#options.parallel ?? WIDEST));
      this.emit("change");
      return engine;
    } catch (error) {
      await engine.close();
      throw error;
    }
  }

  async #unload(fingerprint: string): Promise<void> {
    const opening = this.#engines.get(fingerprint);
    this.#engines.delete(fingerprint);
    // A failure to open has already reached whoever asked for the engine.
    await (await opening?.catch(() => undefined))?.close();
  }

  #swapWhenIdle(): void {
    const idle = () => this.#inFlight === 0 && this.#working === 0 && this.#parked.size > 0;
    if (!idle()) return;
    // An attempt that has just got its reply may be about to ask again.
    setImmediate(() => {
      const [first] = this.#parked;
      if (!idle() || first === undefined || this.#local === undefined) return;
      const [next, woken] = first;
      this.#unloading = this.#unload(this.#local);
      this.#local = next;
      this.#parked.delete(next);
      this.#inFlight += woken.length;
      for (const resume of woken) resume();
    });
  }
}
