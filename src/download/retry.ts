import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { CotlabError } from "../errors.ts";
import { networkReason } from "./http.ts";

/** A host that asks for a longer wait is tried again after this. */
const MAX_WAIT_MS = 600_000;

/** A failure that another try may get past. */
export class TransientError extends Error {
  /** How long the host asked us to wait. */
  readonly waitMs: number | undefined;
  constructor(reason: string, waitMs?: number) {
    super(reason);
    this.waitMs = waitMs;
  }
}

/** Rethrows what `fetch` threw as a `TransientError`. */
export function failedNetwork(error: unknown): never {
  throw error instanceof CotlabError || error instanceof TransientError
    ? error
    : new TransientError(networkReason(error));
}

export interface Retries {
  readonly tries: number;
  /** Doubled after each try, and stretched at random so that calls that failed together do not come back together. */
  readonly firstWaitMs: number;
  readonly signal?: AbortSignal;
  /** Told before each wait, in words for the user. */
  readonly onWait?: (message: string) => void;
}

/** Runs `work` again after each `TransientError`, and throws the last when the tries are spent. */
export function withRetries<T>(work: () => Promise<T>, { tries, firstWaitMs, signal, onWait }: Retries): Promise<T> {
  return pRetry(work, {
    retries: tries - 1,
    minTimeout: firstWaitMs,
    randomize: true,
    signal,
    async shouldRetry({ error, attemptNumber }) {
      if (!(error instanceof TransientError)) return false;
      const waitMs = Math.min(error.waitMs ?? 0, MAX_WAIT_MS);
      const wait = waitMs > 0 ? `Waiting ${Math.ceil(waitMs / 1000)} s, as it asks, and trying` : "Trying";
      onWait?.(`${error.message.replace(/[.:]$/, "")}. ${wait} again (${attemptNumber + 1} of ${tries}).`);
      await sleep(waitMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
      return true;
    },
  });
}
