import type { EngineResult, PartialReply } from "../core/engine.ts";
import type { Completion } from "../core/request.ts";
import { endsInLoop, holdsLoop } from "../engines/loop.ts";
import { CallError } from "../errors.ts";
import { type CallRequest, type StoredCall, unstoredCall } from "../store/calls.ts";
import { dropPartials, findPartial, savePartial } from "../store/partial-replies.ts";
import type { EnginePool } from "./engine-pool.ts";
import type { PlannedCall } from "./request.ts";
import type { Stage } from "./stage.ts";

/** Null where a server has left out any of the counts: a partial sum would look like a true one. */
export const knownSum = (counts: readonly (number | null)[]): number | null =>
  counts.every((count) => count !== null) ? counts.reduce((sum, count) => sum + count, 0) : null;

export const NO_CALLS = {
  calls_made: 0,
  /** Also those that an identical call in flight answered. */
  calls_from_store: 0,
  tokens_evaluated: knownSum([]),
  tokens_reused: knownSum([]),
  tokens_generated: knownSum([]),
};
export type CallTotals = Readonly<typeof NO_CALLS>;

/** Where a run keeps its calls. Any failure but one call's own aborts `stop`, whatever the method then does. */
type CallLog = Pick<Stage, "store" | "runId" | "stop">;

/** A prompt did not fit the window. It passes through the method, and the attempt ends as `overflow`. */
export class Overflow extends Error {
  override name = "Overflow";
}

/** What a method or grader sees of a call. The expected answer's log-probability is kept from it. */
export function completionOf({ id, text, stop, thinking, logprobs }: StoredCall, answerScore = -1): Completion {
  if (stop === "overflow") throw new Overflow("The prompt does not fit the window.");
  const own = logprobs.filter((_, index) => index !== answerScore);
  return { text, cutOff: stop === "length", thinking, callId: id, logprobs: own };
}

/** The request under which its result is stored: see `ifLooping`. */
function storedAs(
  { ifLooping, target: _target, answerScore: _score, ...plain }: PlannedCall,
  { raw, stop }: EngineResult,
): CallRequest {
  if (ifLooping === undefined) return plain;
  const { options, messages } = ifLooping;
  const loops = options.stopLoops ? stop === "length" && endsInLoop(raw, messages) : holdsLoop(raw, messages);
  return loops ? ifLooping : plain;
}

/** The one way to call a model. With a log, it answers from the store where it can, and commits each new call. */
export class Caller {
  readonly totals: typeof NO_CALLS;
  readonly pool: EnginePool;
  /** Whether any call has gone on from a partial reply. */
  hasResumed = false;
  readonly #log: CallLog | undefined;
  readonly #inFlight = new Map<string, Promise<StoredCall>>();
  /** By their key without a budget, the calls in flight that may think the longest. */
  readonly #longest = new Map<string, { readonly budget: number; readonly call: Promise<StoredCall> }>();

  constructor(pool: EnginePool, log?: CallLog, totals = { ...NO_CALLS }) {
    this.totals = totals;
    this.pool = pool;
    this.#log = log;
  }

  /** Requests of one `group` share a long prefix. A call that was not made for this request evaluated no token. */
  async call(request: PlannedCall, group?: string): Promise<StoredCall> {
    const name = `${(request.ifLooping ?? request).key}/${request.maxTokens}`;
    try {
      this.#log?.stop.signal.throwIfAborted();
      const known = this.#inFlight.get(name) ?? this.#find(request);
      if (known !== undefined) {
        this.totals.calls_from_store++;
        const call = await known;
        return { ...call, evaluatedTokens: 0, reusedTokens: call.promptTokens };
      }
      const { unbudgetedKey } = request;
      const budget = request.options.thinkingBudget ?? Number.POSITIVE_INFINITY;
      const longest = this.#longest.get(unbudgetedKey);
      const longer = longest !== undefined && longest.budget > budget ? longest.call : undefined;
      const made: Promise<StoredCall> = this.#make(request, group, longer).finally(() => {
        this.#inFlight.delete(name);
        if (this.#longest.get(unbudgetedKey)?.call === made) this.#longest.delete(unbudgetedKey);
      });
      this.#inFlight.set(name, made);
      if (longer === undefined) this.#longest.set(unbudgetedKey, { budget, call: made });
      return await made;
    } catch (error) {
      if (!(error instanceof CallError)) this.#log?.stop.abort(error);
      throw error;
    }
  }

  #find(request: PlannedCall): StoredCall | undefined {
    const { window } = request.target;
    const calls = this.#log?.store.callTable;
    return (request.ifLooping && calls?.find(request.ifLooping, window)) ?? calls?.find(request, window);
  }

  /** Greedy thinking under a smaller budget is the start of that under a larger one, and is not generated again. */
  async #knownTokens(request: PlannedCall, longer?: Promise<StoredCall>): Promise<readonly number[] | undefined> {
    const { temperature, options, target } = request;
    if (temperature > 0 || options.thinkingBudget === undefined || target.model.backend === "server") return undefined;
    const source = this.#log?.store.callTable.findLonger(request) ?? (await longer?.catch(() => undefined));
    return source?.tokens?.replyIds;
  }

  #savePartial(request: CallRequest, partial: PartialReply): void {
    try {
      if (this.#log) savePartial(this.#log.store.db, request, partial);
    } catch (error) {
      this.#log?.stop.abort(error);
    }
  }

  async #make(request: PlannedCall, group?: string, longer?: Promise<StoredCall>): Promise<StoredCall> {
    const { model, window } = request.target;
    const [log, exact] = [this.#log, request.ifLooping ?? request];
    const partial = log && findPartial(log.store.db, exact);
    this.hasResumed ||= partial !== undefined;
    // A partial reply lacks the tokens that were known, so a call never has both.
    const knownTokens = partial ? undefined : await this.#knownTokens(request, longer);
    const onPartial = knownTokens ? undefined : (grown: PartialReply) => this.#savePartial(exact, grown);
    const { key, messages, plan, temperature, maxTokens, thinks: thinking, options } = exact;
    const { repeat: _, ...settings } = options;
    const seed = Number.parseInt(key.slice(0, 8), 16) >>> 1;
    const sent = { messages, plan, temperature, seed, maxTokens, thinking, ...settings, group, knownTokens, partial };
    const result = await this.pool.use(model, (engine) => engine.complete(sent, onPartial));
    const stored = storedAs(request, result);
    const call = log?.store.callTable.add(stored, result, window, log.runId) ?? unstoredCall(stored, result, window);
    // A reply that was cut off goes on from its partial one if the limit is raised.
    if (log && result.stop === "end") dropPartials(log.store.db, exact);
    const { totals } = this;
    totals.calls_made++;
    if (result.stop === "overflow") return call;
    totals.tokens_evaluated = knownSum([totals.tokens_evaluated, result.evaluatedTokens]);
    totals.tokens_reused = knownSum([totals.tokens_reused, result.reusedTokens]);
    totals.tokens_generated = knownSum([totals.tokens_generated, result.outputTokens]);
    return call;
  }
}
