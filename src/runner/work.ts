import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { Model } from "../core/model.ts";
import { CotlabError } from "../errors.ts";
import { makeAttempt } from "./attempt.ts";
import type { Backlog } from "./backlog.ts";
import { Caller } from "./caller.ts";
import { idOf } from "./condition.ts";
import { Pace } from "./pace.ts";
import { inTurns, type Work } from "./rounds.ts";
import { ANSWER_IS_KNOWN, type Stage } from "./stage.ts";
import { TimeLeft } from "./time-left.ts";

/** So many errors of one model with no success between them mean that something is wrong with the whole run. */
const MAX_ERRORS_IN_A_ROW = 200;

/** Makes and commits the missing attempts in rounds, a bounded number at a time. Returns early once `stop` is aborted. */
export async function workThrough(backlog: Backlog, stage: Stage, totals: Caller["totals"]): Promise<void> {
  const { store, runId, stop, pool, deadline, errors } = stage;
  const models = [...new Set(stage.conditions.map(({ subject }) => subject.model))];
  const bar = stage.progress.bar(models.map(({ label }) => label).join(", "), backlog.made + backlog.size, "attempts");
  const caller = new Caller(pool, stage, totals);
  const timeLeft = new TimeLeft();
  const pace = new Pace(backlog, pool, deadline);
  const errorsInARow = new Map<Model, number>();
  /** When each open attempt began, oldest first. */
  const open = new Map<Work, number>();

  function showProgress(): void {
    const estimate = timeLeft.estimate(backlog.todos);
    const msLeft = estimate && Math.max(0, Math.min(estimate * pace.slowdown, deadline - performance.now()));
    const tokens = totals.tokens_generated;
    const outlook = { total: backlog.made + backlog.size, msLeft };
    bar.update(backlog.made, tokens ? `${tokens} tokens generated` : undefined, outlook);
  }

  async function make(work: Work): Promise<void> {
    const { condition, item } = work;
    const attempt = await makeAttempt(condition, item, caller, runId);
    // What a stopping run cuts short is not a result.
    if (stop.signal.aborted) return;
    store.attemptTable.put(idOf(condition, store), attempt);
    backlog.finish(work);
    timeLeft.finish(work, attempt, pace.busyMs);
    showProgress();
    // What is still open is of arms that have ended.
    if (backlog.size === 0 && backlog.hasEndedArms) stop.abort(ANSWER_IS_KNOWN);
    if (attempt.error !== null) errors.push(attempt.error);
    const { model } = condition.subject;
    const inARow = attempt.outcome === "error" ? (errorsInARow.get(model) ?? 0) + 1 : 0;
    errorsInARow.set(model, inARow);
    if (inARow >= MAX_ERRORS_IN_A_ROW) {
      throw new CotlabError(`Stopped after ${inARow} errors in a row. The last: ${attempt.error}`);
    }
  }

  function start(work: Work): void {
    open.set(work, performance.now());
    timeLeft.begin(work, pace.busyMs);
    make(work)
      .catch((error) => stop.abort(error))
      .finally(() => {
        open.delete(work);
        pool.emit("change");
      });
  }

  async function until(isMet: () => boolean): Promise<void> {
    while (!isMet()) await once(pool, "change");
  }

  async function startAll(): Promise<void> {
    let previous: Model | undefined;
    for (const { model, steps } of inTurns(backlog.todos, pace)) {
      const leaving = previous;
      if (pace.swaps && leaving && leaving !== model) await until(() => pace.isDrained(leaving, open.size));
      previous = model;
      for (const step of steps) {
        const isWanted = (work: Work): boolean => backlog.wants(work);
        if (!step.some(isWanted)) continue;
        await until(() => pace.hasRoom(model, open));
        if (stop.signal.aborted) return;
        step.filter(isWanted).forEach(start);
        // Lets the new attempts make their first calls, of which a method may make many, and lets Ctrl-C be heard.
        pool.working(1);
        await setImmediate();
        pool.working(-1);
      }
      pace.endTurn();
    }
  }

  try {
    bar.update(backlog.made);
    await startAll();
    await until(() => open.size === 0);
  } finally {
    bar.stop();
  }
  // Calls that the store answered, in whole or in part, or that failed, say nothing of this machine's speed.
  const isTimed = totals.calls_made > totals.calls_from_store && !caller.hasResumed && errors.length < backlog.made / 2;
  const rates = Object.fromEntries(models.map((model) => [model.fingerprint, timeLeft.rateOf(model) ?? null]));
  if (isTimed) store.runTable.describe(runId, { rates });
}
