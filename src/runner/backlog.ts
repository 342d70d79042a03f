import type { Item } from "../core/task.ts";
import { type Ended, recordEnd } from "../store/stopping.ts";
import { idOf, missingItems, type RunnableCondition } from "./condition.ts";
import type { Todo, Work } from "./rounds.ts";
import type { ActiveRun } from "./stage.ts";

/** Reads a run's results so far, and gives the conditions that its stopping rule has ended, by id. */
type Look = () => ReadonlyMap<number, Ended>;
/** Undefined for a run that has no stopping rule. */
export type Watcher = (run: ActiveRun) => Look | undefined;

/** A look reads every attempt of the run, so the next one waits for this share more. */
const LOOK_AFTER = 1 / 32;

/** The attempts that a run has yet to finish. They get fewer when its stopping rule ends an arm. */
export class Backlog {
  readonly #run: ActiveRun;
  readonly #left: Map<RunnableCondition, Set<Item>>;
  readonly #look: Look | undefined;
  readonly #ended = new Set<RunnableCondition>();
  #sinceLook = 0;
  /** The attempts that the experiment asks of this shard, and how many of them the store had. */
  readonly asked: number;
  readonly stored: number;
  /** How many this run has finished, and how many are still wanted. */
  made = 0;
  size: number;

  constructor(run: ActiveRun, watcher: Watcher) {
    const conditions = run.design.attention === "reference" ? [] : run.conditions;
    this.#run = run;
    this.#left = new Map(conditions.map((condition) => [condition, new Set(missingItems(condition, run.store))]));
    this.asked = conditions.reduce((sum, { items }) => sum + items.shard.length, 0);
    this.size = [...this.#left.values()].reduce((sum, { size }) => sum + size, 0);
    this.stored = this.asked - this.size;
    this.#look = this.size > 0 ? watcher(run) : undefined;
    this.#endArms();
  }

  /** The sets change as work is done. */
  get todos(): Todo[] {
    return [...this.#left].filter(([, items]) => items.size > 0).map(([condition, items]) => ({ condition, items }));
  }

  get hasEndedArms(): boolean {
    return this.#ended.size > 0;
  }

  wants({ condition, item }: Work): boolean {
    return this.#left.get(condition)?.has(item) ?? false;
  }

  /** Call it once the attempt is stored. */
  finish({ condition, item }: Work): void {
    this.made++;
    if (this.#left.get(condition)?.delete(item)) this.size--;
    if (++this.#sinceLook > LOOK_AFTER * (this.stored + this.made) || this.size === 0) this.#endArms();
  }

  #endArms(): void {
    const ends = this.#look?.();
    this.#sinceLook = 0;
    if (ends === undefined) return;
    for (const [condition, left] of this.#left) {
      const id = idOf(condition, this.#run.store);
      const ended = ends.get(id);
      if (ended === undefined || this.#ended.has(condition)) continue;
      this.#ended.add(condition);
      recordEnd(this.#run.store.runTable, id, this.#run.runId, ended);
      for (const item of condition.items.order.slice(ended.items)) if (left.delete(item)) this.size--;
    }
  }
}
