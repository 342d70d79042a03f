import { z } from "zod";
import { httpFetch, isTransient, networkReason, retryAfterMs } from "../../download/http.ts";
import { type Retries, TransientError, withRetries } from "../../download/retry.ts";
import { CotlabError } from "../../errors.ts";
import type { Endpoint } from "./endpoint.ts";

/** A reply of a million tokens is a tenth of this. */
const MAX_BODY_BYTES = 64 * 2 ** 20;
const MAX_REASON_LENGTH = 400;

/** What one request came to. Status 0 stands for no whole response. */
export interface ServerResponse {
  readonly status: number;
  readonly json: unknown;
  /** Why it failed, on one line and without secrets. */
  readonly reason: string;
  readonly waitMs?: number;
}

class TransientResponse extends TransientError {
  readonly response: ServerResponse;
  constructor(response: ServerResponse) {
    super(response.reason, response.waitMs);
    this.response = response;
  }
}

const Message = z
  .object({ message: z.string(), type: z.unknown().optional(), code: z.unknown().optional() })
  .transform(({ message, type, code }) =>
    [message, ...[type, code].filter((tag) => typeof tag === "string").map((tag) => `(${tag})`)].join(" "),
  );
const ErrorBody = z.union([
  z.object({ error: z.union([z.string(), Message]) }).transform(({ error }) => error),
  z.object({ detail: z.string() }).transform(({ detail }) => detail),
  Message,
]);

async function readBody(response: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > MAX_BODY_BYTES) throw new Error(`the answer is longer than ${MAX_BODY_BYTES} bytes`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks).toString();
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export interface Exchange {
  readonly path: string;
  /** Makes it a POST. */
  readonly body?: object;
  readonly signal?: AbortSignal;
  /** Overrules the status: whether this response is worth another try. */
  readonly retry?: (response: ServerResponse) => boolean | undefined;
}

async function once(endpoint: Endpoint, { path, body, signal }: Exchange, timeoutMs: number): Promise<ServerResponse> {
  const line = (text: string) => endpoint.redact(text).replace(/\s+/g, " ").trim().slice(0, MAX_REASON_LENGTH);
  // AbortSignal.any would keep every request alive for as long as the engine's signal lives.
  const stop = new AbortController();
  const abort = () => stop.abort();
  const timer = setTimeout(abort, timeoutMs);
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    const response = await httpFetch(endpoint.url(path), {
      method: body ? "POST" : "GET",
      headers: { ...endpoint.headers, ...(body && { "content-type": "application/json" }) },
      body: body && JSON.stringify(body),
      signal: stop.signal,
      idleMs: 0,
    });
    const text = await readBody(response);
    const json = parseJson(text);
    const reason = line(`HTTP ${response.status}: ${ErrorBody.safeParse(json).data ?? text}`);
    return { status: response.status, json, reason, waitMs: retryAfterMs(response) };
  } catch (error) {
    signal?.throwIfAborted();
    const late = `no answer within ${timeoutMs / 1000} s (COTLAB_SERVER_TIMEOUT sets the limit)`;
    return { status: 0, json: undefined, reason: stop.signal.aborted ? late : line(networkReason(error)) };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", abort);
  }
}

export function wrongKey(endpoint: Endpoint, { status }: ServerResponse): CotlabError | undefined {
  if (status !== 401 && status !== 403) return undefined;
  // The server's own words are left out: some quote a part of the key, which no search for the whole would find.
  const cause = endpoint.headers.authorization ? "refused the key" : "needs a key";
  return new CotlabError(`${endpoint.shown} ${cause} (HTTP ${status}).\nSet COTLAB_API_KEY to the server's key.`);
}

/** Sends a request until the response is final or the tries are spent, which `spent` tells. */
export async function exchange(
  endpoint: Endpoint,
  request: Exchange,
  { timeoutMs, ...retries }: Retries & { readonly timeoutMs: number },
): Promise<ServerResponse & { readonly spent: boolean }> {
  async function send() {
    const response = await once(endpoint, request, timeoutMs);
    const again = request.retry?.(response) ?? (response.status === 0 || isTransient(response.status));
    if (again) throw new TransientResponse(response);
    return { ...response, spent: false };
  }
  return withRetries(send, { ...retries, signal: request.signal }).catch((error: unknown) => {
    if (error instanceof TransientResponse) return { ...error.response, spent: true };
    throw error;
  });
}
