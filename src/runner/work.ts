import { setImmediate } from "node:timers/promises";
import type { Item } from "../core/task.ts";
import { CotlabError } from "../errors.ts";
import type { FullAttempt } from "../store/attempts.ts";
import type { Store } from "../store/store.ts";
import type { AttemptContext } from "./attempt.ts";
import { makeAttempt } from "./attempt.ts";
import { idOf, type RunnableCondition } from "./condition.ts";

/** Enough to keep the widest batch full and give the scheduler a choice, and few enough for memory to stay flat. */
const OPEN_ATTEMPTS = 1024;
/** With a separate judge, each round of open attempts costs two loads of weights, so rounds are longer. */
const OPEN_ATTEMPTS_WITH_JUDGE = 2048;
/** So many errors with no success between them mean that something is wrong with the whole run. */
const MAX_ERRORS_IN_A_ROW = 200;

/** A condition, and the items on which it has yet to be attempted. */
export interface Todo {
  readonly condition: RunnableCondition;
  readonly items: readonly Item[];
}

export interface WorkContext extends AttemptContext {
  readonly store: Store;
  readonly stop: AbortController;
  readonly parallel: number | undefined;
  onAttempt(attempt: FullAttempt): void;
}

export function openWidth(parallel: number | undefined): number {
  return Math.max(OPEN_ATTEMPTS, 4 * (parallel ?? 0));
}

/** Task by task and item by item, so that the prompts that share a prefix reach the engine together. */
function* inOrder(todos: readonly Todo[]): Generator<{ condition: RunnableCondition; item: Item }> {
  for (const spec of new Set(todos.map(({ condition }) => condition.record.taskSpec))) {
    const cursors = todos
      .filter(({ condition }) => condition.record.taskSpec === spec)
      .map((todo) => ({ ...todo, at: 0 }));
    for (;;) {
      const id = Math.min(...cursors.map(({ items, at }) => items[at]?.id ?? Number.POSITIVE_INFINITY));
      if (id === Number.POSITIVE_INFINITY) break;
      for (const cursor of cursors) {
        const item = cursor.items[cursor.at];
        if (item?.id !== id) continue;
        cursor.at++;
        yield { condition: cursor.condition, item };
      }
    }
  }
}

/** Makes and commits one model's missing attempts, a bounded number at a time. Returns early once `stop` is aborted. */
export async function workThrough(todos: readonly Todo[], context: WorkContext): Promise<void> {
  const { store, stop } = context;
  const swaps = todos.some(
    ({ condition }) => condition.judge.model.fingerprint !== condition.subject.model.fingerprint,
  );
  const width = Math.max(swaps ? OPEN_ATTEMPTS_WITH_JUDGE : 0, openWidth(context.parallel));
  const queue = inOrder(todos);
  let errorsInARow = 0;

  const worker = async () => {
    for (let next = queue.next(); !next.done && !stop.signal.aborted; next = queue.next()) {
      const { condition, item } = next.value;
      const attempt = await makeAttempt(condition, item, context);
      // What a stopping run cuts short is not a result.
      if (stop.signal.aborted) return;
      store.attemptTable.put(idOf(condition, store), attempt);
      context.onAttempt(attempt);
      errorsInARow = attempt.outcome === "error" ? errorsInARow + 1 : 0;
      if (errorsInARow >= MAX_ERRORS_IN_A_ROW) {
        throw new CotlabError(`Stopped after ${errorsInARow} errors in a row. The last: ${attempt.error}`);
      }
      // Attempts that the store answers never wait, and would otherwise keep Ctrl-C from being heard.
      await setImmediate();
    }
  };
  await Promise.all(Array.from({ length: width }, () => worker().catch((error) => stop.abort(error))));
}
