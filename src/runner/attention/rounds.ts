/**
 * The order in which attention is measured. A round takes the next few items of every model, task and method, in the
 * task's seeded order, so that wherever a run stops its methods have been measured on the same random sample.
 */
import type { Item } from "../../core/task.ts";
import { memo } from "../../memo.ts";
import type { RunnableCondition } from "../condition.ts";

export interface Capture {
  readonly condition: RunnableCondition;
  readonly item: Item;
  /** The item's place in the seeded order. */
  readonly place: number;
}

const FIRST_ROUND = 4;
/** A round is this many times the work so far. Rounds must be few, since each prefills every method's examples again. */
const ROUND_GROWTH = 3;
const SHARE_OF_TIME_LEFT = 4 / 5;

/**
 * Orders one round to keep a model loaded and to reuse its KV cache. Prompts share a method's worked examples or, in a
 * task with a `form`, an item's demonstrations.
 */
function byPrefix<T extends Capture>(captures: readonly T[]): T[][] {
  const models = new Map<unknown, Map<unknown, T[]>>();
  for (const capture of captures) {
    const { condition, item } = capture;
    const prefixes = memo(models, condition.subject.model, () => new Map<unknown, T[]>());
    memo(prefixes, condition.task.form ? item : condition, () => []).push(capture);
  }
  return [...models.values()].flatMap((prefixes) => [...prefixes.values()]);
}

/** Make each capture before taking the next: their speed sizes the rounds, so that the last ends near `deadline`. */
export function* inRounds<T extends Capture>(captures: readonly T[], deadline: number): Generator<T> {
  const places = [...new Set(captures.map(({ place }) => place))].sort((a, b) => a - b);
  const started = performance.now();
  for (let done = 0, size = FIRST_ROUND, backwards = false; done < places.length; backwards = !backwards) {
    const round = new Set(places.slice(done, done + size));
    const groups = byPrefix(captures.filter(({ place }) => round.has(place)));
    // Back and forth, so that a round begins with the weights and the prefix that ended the one before.
    yield* (backwards ? groups.reverse() : groups).flat();
    done += size;
    const now = performance.now();
    const affordable = (SHARE_OF_TIME_LEFT * (deadline - now) * done) / Math.max(1, now - started);
    size = Math.max(1, Math.floor(Math.min(ROUND_GROWTH * done, affordable)));
  }
}
