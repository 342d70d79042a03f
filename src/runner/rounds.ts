/**
 * The order of a run's work. A round takes the next few items of every task, in each task's seeded order, so that
 * wherever a run stops it has finished a random sample of each. Models take turns of many rounds.
 */

import type { Model } from "../core/model.ts";
import type { Item } from "../core/task.ts";
import { memo } from "../memo.ts";
import type { RunnableCondition } from "./condition.ts";

/** A round is this share of the work so far. Longer rounds prefill a task's shared prefix less often. */
const ROUND_GROWTH = 1 / 8;
/** A round, or a turn of all models, is planned to take no more than this share of the time that is left. */
const SHARE_OF_TIME_LEFT = { round: 1 / 8, turn: 4 / 5 };

/** A condition, and the items on which it has yet to be attempted. */
export interface Todo {
  readonly condition: RunnableCondition;
  readonly items: ReadonlySet<Item>;
}

export interface Work {
  readonly condition: RunnableCondition;
  readonly item: Item;
}

/** What is known of the run's speed. It is read as the order unfolds, so it may change meanwhile. */
export interface Speed {
  /** The fewest attempts for which a turn of this model is worth its cost. */
  shortestTurn(model: Model): number;
  /** How many more attempts there is time for. Infinite without a time limit, or before any has finished. */
  affordable(): number;
  /** Into how many turns each model's remaining work may be split, for what swapping weights costs. At least 1. */
  turnsLeft(): number;
}

/** One model's turn. Each step is all the attempts on one item, which share their prompt's prefix. */
export interface Turn {
  readonly model: Model;
  readonly steps: Iterable<readonly Work[]>;
}

/** One task's missing attempts, by their item's place in the seeded order. */
type Lane = (Work[] | undefined)[];

function lanesByModel(todos: readonly Todo[]): Map<Model, Map<string, Lane>> {
  const models = new Map<Model, Map<string, Lane>>();
  for (const { condition, items } of todos) {
    const tasks = memo(models, condition.subject.model, () => new Map<string, Lane>());
    const lane = memo(tasks, condition.record.taskSpec, (): Lane => []);
    condition.items.order.forEach((item, place) => {
      if (items.has(item)) lane[place] = [...(lane[place] ?? []), { condition, item }];
    });
  }
  return models;
}

/** Each turn at least doubles the work done, unless time runs short. */
export function* inTurns(todos: readonly Todo[], speed: Speed): Generator<Turn> {
  const models = lanesByModel(todos);
  const lanes = [...models.values()].flatMap((tasks) => [...tasks.values()]);
  const end = Math.max(0, ...lanes.map(({ length }) => length));
  /** For each place, the attempts of all models that come before it. */
  const before = [0];
  const attemptsBefore = (place: number): number => before[place] ?? 0;
  for (let place = 0; place < end; place++) {
    before.push(lanes.reduce((sum, lane) => sum + (lane[place]?.length ?? 0), attemptsBefore(place)));
  }
  /** The end of the longest stretch from `from` on that has at most so many attempts. It has at least one place. */
  const reach = (from: number, attempts: number): number => {
    let to = from + 1;
    while (to < end && attemptsBefore(to + 1) - attemptsBefore(from) <= attempts) to++;
    return to;
  };

  function* rounds(tasks: ReadonlyMap<string, Lane>, start: number, turnEnd: () => number): Generator<Work[]> {
    for (let from = start; from < turnEnd(); ) {
      const size = Math.min(ROUND_GROWTH * attemptsBefore(from), SHARE_OF_TIME_LEFT.round * speed.affordable());
      const to = Math.min(reach(from, size), turnEnd());
      for (const lane of tasks.values()) yield* lane.slice(from, to).filter((step) => step !== undefined);
      from = to;
    }
  }

  // Back and forth, so that the model that ends one turn begins the next with its weights loaded and its batch full.
  for (let from = 0, order = [...models]; order[0] !== undefined && from < end; order = order.toReversed()) {
    const [first] = order[0];
    const start = from;
    const done = attemptsBefore(start);
    const affordable = SHARE_OF_TIME_LEFT.turn * speed.affordable();
    const goal = Math.min(attemptsBefore(end), done + affordable);
    const factor = done === 0 ? 1 : Math.max(2, (goal / done) ** (1 / speed.turnsLeft()));
    // The first model's engine tells its width only once it is loaded, so its turn may lengthen while it runs.
    let to = start;
    const planned = (): number => {
      const wanted = Math.max((factor - 1) * done, models.size * speed.shortestTurn(first));
      const isLast = attemptsBefore(end) - done < 1.5 * wanted;
      to = Math.max(to, reach(start, Math.min(isLast ? Number.POSITIVE_INFINITY : wanted, affordable)));
      return to;
    };
    for (const [model, tasks] of order)
      yield { model, steps: rounds(tasks, start, model === first ? planned : () => to) };
    from = to;
  }
}
