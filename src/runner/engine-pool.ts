import type { Engine, EngineOptions } from "../core/engine.ts";
import type { Model } from "../core/model.ts";
import { CotlabError } from "../errors.ts";
import type { Progress } from "../progress.ts";

interface Parked {
  readonly model: Model;
  readonly resume: () => void;
}

/**
 * Loads engines when they are first needed. An engine takes as much memory as helps it, so only one local model is
 * loaded at a time: calls to another are parked, and the weights are swapped when nothing else can go on.
 */
export class EnginePool {
  readonly #options: EngineOptions;
  readonly #progress: Progress;
  readonly #onOpen: (model: Model, engine: Engine) => void;
  readonly #engines = new Map<string, Promise<Engine>>();
  #local: string | undefined;
  #unloading: Promise<void> = Promise.resolve();
  #parked: Parked[] = [];
  #inFlight = 0;
  #working = 0;
  #closed = false;

  constructor(options: EngineOptions, progress: Progress, onOpen: (model: Model, engine: Engine) => void = () => {}) {
    this.#options = options;
    this.#progress = progress;
    this.#onOpen = onOpen;
  }

  async use<T>(model: Model, work: (engine: Engine) => Promise<T>): Promise<T> {
    if (model.backend === "server") return work(await this.#engine(model));
    this.#local ??= model.fingerprint;
    if (this.#local === model.fingerprint) this.#inFlight++;
    else {
      await new Promise<void>((resume) => {
        this.#parked.push({ model, resume });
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

  /** Counts attempts that are busy with something other than a call, and so may yet ask the loaded model. */
  working(change: 1 | -1): void {
    this.#working += change;
    this.#swapWhenIdle();
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const { resume } of this.#parked.splice(0)) resume();
    await Promise.all([this.#unloading, ...[...this.#engines.keys()].map((key) => this.#unload(key))]);
  }

  async #engine(model: Model): Promise<Engine> {
    let opening = this.#engines.get(model.fingerprint);
    if (opening === undefined && !this.#closed) {
      opening = this.#open(model);
      this.#engines.set(model.fingerprint, opening);
    }
    const engine = await opening;
    if (engine === undefined || this.#closed) throw new CotlabError("The run was stopped.");
    return engine;
  }

  async #open(model: Model): Promise<Engine> {
    await this.#unloading;
    const engine = await model.open(this.#options, this.#progress);
    try {
      this.#onOpen(model, engine);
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
    const idle = () => this.#inFlight === 0 && this.#working === 0 && this.#parked.length > 0;
    if (!idle()) return;
    // An attempt that has just got its reply may be about to ask again.
    setImmediate(() => {
      const next = this.#parked[0]?.model.fingerprint;
      if (!idle() || next === undefined || this.#local === undefined) return;
      this.#unloading = this.#unload(this.#local);
      this.#local = next;
      const woken = this.#parked.filter(({ model }) => model.fingerprint === next);
      this.#parked = this.#parked.filter(({ model }) => model.fingerprint !== next);
      this.#inFlight += woken.length;
      for (const { resume } of woken) resume();
    });
  }
}
