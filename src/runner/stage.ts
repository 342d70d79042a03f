/** A run has two stages, its replies and then their attention. Each loads its own engines, and can be stopped at any time. */
import { CotlabError } from "../errors.ts";
import type { Store } from "../store/store.ts";
import { EnginePool } from "./engine-pool.ts";
import type { Job } from "./prepare.ts";

/** A job that the store has recorded. */
export interface ActiveRun extends Job {
  readonly store: Store;
  readonly runId: string;
  /** A message for each attempt or capture that has failed. The others go on. */
  readonly errors: string[];
}

export interface Stage extends ActiveRun {
  readonly pool: EnginePool;
  readonly stop: AbortController;
  /** When it will be stopped, on the clock of `performance.now`. Infinite without a time limit. */
  readonly deadline: number;
}

const TIME_IS_UP = new CotlabError("The run's time is up.");
export const ANSWER_IS_KNOWN = new CotlabError("The run has its answer.");
/** Nearly 25 days. A timer that is set for longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** A stop closes the engines at once. Returns whether `deadline` ended the work. */
export async function runStage(
  run: ActiveRun,
  deadline: number,
  work: (stage: Stage) => Promise<void>,
): Promise<boolean> {
  const { store, runId, progress, signal } = run;
  const pool = new EnginePool(run.engine, progress).on("open", (model, engine) => {
    const described = { backend: model.backend, quant: model.quant, ...engine.describe() };
    store.runTable.describe(runId, { engines: { [model.label]: described } });
  });
  const stop = new AbortController();
  const interrupt = () => stop.abort(signal?.reason);
  let closing: Promise<void> | undefined;
  stop.signal.addEventListener("abort", () => {
    closing = pool.close();
  });
  signal?.addEventListener("abort", interrupt);
  const allowedMs = Math.max(0, Math.min(deadline - performance.now(), LONGEST_TIMER_MS));
  const timer = Number.isFinite(deadline) ? setTimeout(() => stop.abort(TIME_IS_UP), allowedMs) : undefined;
  try {
    signal?.throwIfAborted();
    await work({ ...run, pool, stop, deadline });
    stop.signal.throwIfAborted();
  } catch (error) {
    if (![TIME_IS_UP, ANSWER_IS_KNOWN].includes(stop.signal.reason))
      throw stop.signal.aborted ? stop.signal.reason : error;
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", interrupt);
    await (closing ?? pool.close());
  }
  return stop.signal.reason === TIME_IS_UP;
}
