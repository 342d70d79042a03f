import { CallError } from "../errors.ts";
import type { CallRequest, StoredCall } from "../store/calls.ts";
import type { Store } from "../store/store.ts";
import type { EnginePool } from "./engine-pool.ts";
import type { Participant } from "./jobs.ts";
import { engineRequest } from "./request.ts";
import { NO_TOKENS, type TokenTotals, withTokensOf } from "./token-totals.ts";

export interface CallTotals {
  /** Calls that an engine answered. */
  made: number;
  /** Calls that the store answered, or an identical one in flight. */
  stored: number;
  tokens: TokenTotals;
}

/** Answers calls from the store where it can and from an engine where it must, committing each as it finishes. */
export class Caller {
  readonly totals: CallTotals = { made: 0, stored: 0, tokens: NO_TOKENS };
  readonly #store: Store;
  readonly #pool: EnginePool;
  readonly #runId: string;
  readonly #stop: AbortController;
  readonly #inFlight = new Map<string, Promise<StoredCall>>();

  /** Any failure but one call's own aborts `stop`, whatever the method that asked then does with the rejection. */
  constructor(store: Store, pool: EnginePool, runId: string, stop: AbortController) {
    this.#store = store;
    this.#pool = pool;
    this.#runId = runId;
    this.#stop = stop;
  }

  async call(request: CallRequest, speaker: Participant, group: string): Promise<StoredCall> {
    const name = `${request.key}/${request.maxTokens}`;
    try {
      this.#stop.signal.throwIfAborted();
      const known = this.#inFlight.get(name) ?? this.#store.callTable.find(request, speaker.window);
      if (known !== undefined) {
        this.totals.stored++;
        return await known;
      }
      const made = this.#make(request, speaker, group).finally(() => this.#inFlight.delete(name));
      this.#inFlight.set(name, made);
      return await made;
    } catch (error) {
      if (!(error instanceof CallError)) this.#stop.abort(error);
      throw error;
    }
  }

  async #make(request: CallRequest, speaker: Participant, group: string): Promise<StoredCall> {
    const result = await this.#pool.use(speaker.model, (engine) => engine.complete(engineRequest(request, group)));
    const call = this.#store.callTable.add(request, result, speaker.window, this.#runId);
    this.totals.made++;
    this.totals.tokens = withTokensOf(result, this.totals.tokens);
    return call;
  }
}
