import { setImmediate } from "node:timers/promises";
import type { Ask, Completion, Request } from "../core/request.ts";
import type { Item } from "../core/task.ts";
import { CotlabError } from "../errors.ts";
import type { CallPurpose } from "../store/attempts.ts";
import type { StoredCall } from "../store/calls.ts";
import { type Caller, completionOf } from "./caller.ts";
import { callFor, type RunnableCondition } from "./condition.ts";

interface Entry {
  readonly call: StoredCall;
  readonly answerScore: number;
  readonly purpose: CallPurpose;
}

/** The calls of one attempt, in the order in which they were asked. */
export class Transcript {
  readonly #entries: (Entry | undefined)[] = [];
  readonly #pending = new Set<Promise<unknown>>();
  readonly #condition: RunnableCondition;
  readonly #item: Item;
  readonly #caller: Caller;

  constructor(condition: RunnableCondition, item: Item, caller: Caller) {
    this.#condition = condition;
    this.#item = item;
    this.#caller = caller;
  }

  readonly ask: Ask = (request) => this.#record(request, request.role ?? "model");
  readonly judge: Ask = (request) => this.#record(request, "grading");

  get entries(): Entry[] {
    return this.#entries.filter((entry) => entry !== undefined);
  }

  /** Waits out calls that the method left running, so that what is recorded does not depend on their timing. */
  async settle(): Promise<void> {
    while (this.#pending.size > 0) {
      await Promise.allSettled(this.#pending);
      await setImmediate();
    }
  }

  #record(request: Request, purpose: CallPurpose): Promise<Completion> {
    const completion = this.#complete(request, purpose);
    // An attempt that waits for a call does not keep the loaded model from being swapped out.
    if (this.#pending.add(completion).size === 1) this.#caller.pool.working(-1);
    const done = () => {
      this.#pending.delete(completion);
      if (this.#pending.size === 0) this.#caller.pool.working(1);
    };
    completion.then(done, done);
    return completion;
  }

  async #complete(request: Request, purpose: CallPurpose): Promise<Completion> {
    const { task, method, record, dataset } = this.#condition;
    if (purpose !== "model" && record.judgeFingerprint === null) {
      throw new CotlabError(`${method.name} on ${task.name} asks the judge, so one of them must be \`judged\`.`);
    }
    const position = this.#entries.push(undefined) - 1;
    const planned = callFor(this.#condition, request, this.#item, purpose !== "model");
    const call = await this.#caller.call(planned, `${dataset.fingerprint}/${this.#item.id}`);
    this.#entries[position] = { call, answerScore: planned.answerScore, purpose };
    return completionOf(call, planned.answerScore);
  }
}
