import type { Dispatcher } from "undici";
import { codeOf, messageOf } from "../errors.ts";

export interface HttpOptions {
  readonly method?: "GET" | "POST";
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly signal?: AbortSignal;
  /** The longest silence before the answer or inside it. 0 waits for ever. */
  readonly idleMs: number;
}

const LOOPBACK = /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/;
const dispatchers = new Map<string, Dispatcher>();

/** `fetch`, but honouring `HTTPS_PROXY` and `NO_PROXY`, and without Node's fixed five-minute limits. */
export async function httpFetch(url: string, { idleMs, ...init }: HttpOptions): Promise<Response> {
  const undici = await import("undici");
  const direct = LOOPBACK.test(new URL(url).hostname);
  const key = `${direct} ${idleMs}`;
  const limits = { headersTimeout: idleMs, bodyTimeout: idleMs };
  const dispatcher = dispatchers.get(key) ?? (direct ? new undici.Agent(limits) : new undici.EnvHttpProxyAgent(limits));
  dispatchers.set(key, dispatcher);
  // undici's Response is the standard one, declared a second time.
  return (await undici.fetch(url, { ...init, dispatcher })) as unknown as Response;
}

/** `fetch` only says "fetch failed"; the reason is further down. */
export function networkReason(error: unknown): string {
  let inner = error;
  while (inner instanceof Error && inner.cause !== undefined) inner = inner.cause;
  const code = codeOf(inner);
  return code === undefined || code.startsWith("UND_") ? messageOf(inner) : code;
}

/** The address without a user name, password or query, any of which may be a secret. */
export function printableUrl(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\/$/, "");
}

/** Splits `user:password@` off an address, since `fetch` takes it only as a header. */
export function splitCredentials(address: string): { url: string; headers: Record<string, string> } {
  const url = new URL(address);
  if (!url.username && !url.password) return { url: url.href, headers: {} };
  const pair = `${url.username}:${url.password}`.replace(/(%[0-9a-f]{2})+/gi, (escaped) =>
    Buffer.from(escaped.replaceAll("%", ""), "hex").toString(),
  );
  url.username = "";
  url.password = "";
  return { url: url.href, headers: { authorization: `Basic ${Buffer.from(pair).toString("base64")}` } };
}

export function isTransient(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

/** What `Retry-After` asks for, in seconds or as a date, or else when the hub's `RateLimit` says that a 429 will end. */
export function retryAfterMs({ headers, status }: Response): number | undefined {
  const reset = status === 429 ? /;\s*t=(\d+)/.exec(headers.get("ratelimit") ?? "")?.[1] : undefined;
  const value = headers.get("retry-after")?.trim() || reset;
  if (!value) return undefined;
  const wait = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
