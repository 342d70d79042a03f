import type { Database, Statement } from "better-sqlite3";
import type { EngineRequest, EngineResult, Segment } from "../core/engine.ts";
import type { Message } from "../core/text.ts";

/** What else a call depends on. Each is absent at its default. */
export interface CallOptions extends Pick<EngineRequest, "thinkingBudget" | "effort" | "givenThinking" | "stopLoops"> {
  /** Tells apart the draws of a sampled call. */
  readonly repeat?: number;
}

/** What was asked. `key` covers all of it but `maxTokens`, so that a higher limit finds the replies that had ended. */
export interface CallRequest {
  readonly key: string;
  readonly modelFingerprint: string;
  readonly messages: readonly Message[];
  readonly plan: readonly Segment[];
  readonly temperature: number;
  readonly sample: number;
  readonly thinks: boolean;
  readonly maxTokens: number;
  readonly options: CallOptions;
  /** The key that it would have with no thinking budget. */
  readonly unbudgetedKey: string;
}

export interface StoredCall extends CallRequest, Omit<EngineResult, "windowFull"> {
  readonly id: number;
  /** The size of the window, if that is what stopped the call; 0 where a server does not say how large it is. */
  readonly fullWindow: number | null;
}

interface CallRow {
  id: number;
  key: string;
  max_tokens: number;
  full_window: number | null;
  model: string;
  temperature: number;
  sample: number;
  thinks: number;
  stop: EngineResult["stop"];
  prompt_tokens: number | null;
  output_tokens: number | null;
  thinking_tokens: number | null;
  evaluated_tokens: number | null;
  reused_tokens: number | null;
  logprobs: string;
  text_start: number;
  raw: string;
  thinking: string;
  messages: string;
  plan: string;
  prompt_spans: string | null;
  prompt_ids: Buffer | null;
  reply_ids: Buffer | null;
  reply_offsets: Buffer | null;
  options: string | null;
  unbudgeted_key: string | null;
}

/** The window of a server that does not tell its own. It may have grown, so what it stopped is always tried again. */
export const UNKNOWN_WINDOW = 0;

/** Whether a window of `now` tokens could change what one of `then` tokens stopped. */
export function windowGrew(then: number | null, now: number): boolean {
  return then !== null && (now === UNKNOWN_WINDOW || now > then);
}

function pack(values: readonly number[] | undefined): Buffer | null {
  if (values === undefined) return null;
  const bytes = Buffer.allocUnsafe(values.length * 4);
  for (const [index, value] of values.entries()) bytes.writeInt32LE(value, index * 4);
  return bytes;
}

function unpack(bytes: Buffer | null): number[] {
  const values: number[] = [];
  for (let at = 0; bytes !== null && at < bytes.length; at += 4) values.push(bytes.readInt32LE(at));
  return values;
}

function fromRow(row: CallRow): StoredCall {
  return {
    id: row.id,
    key: row.key,
    modelFingerprint: row.model,
    messages: JSON.parse(row.messages),
    plan: JSON.parse(row.plan),
    temperature: row.temperature,
    sample: row.sample,
    thinks: row.thinks === 1,
    maxTokens: row.max_tokens,
    options: JSON.parse(row.options ?? "{}"),
    unbudgetedKey: row.unbudgeted_key ?? row.key,
    fullWindow: row.full_window,
    raw: row.raw,
    text: Buffer.from(row.raw).subarray(row.text_start).toString(),
    thinking: row.thinking,
    stop: row.stop,
    logprobs: JSON.parse(row.logprobs),
    promptTokens: row.prompt_tokens,
    outputTokens: row.output_tokens,
    thinkingTokens: row.thinking_tokens,
    evaluatedTokens: row.evaluated_tokens,
    reusedTokens: row.reused_tokens,
    tokens:
      row.prompt_spans === null
        ? null
        : {
            promptIds: unpack(row.prompt_ids),
            replyIds: unpack(row.reply_ids),
            replyOffsets: unpack(row.reply_offsets),
            promptSpans: JSON.parse(row.prompt_spans),
          },
  };
}

/** A finished call as the store would give it back, with 0 for its id. */
export function unstoredCall(
  request: CallRequest,
  { windowFull, ...result }: EngineResult,
  window: number,
): StoredCall {
  return { ...request, ...result, id: 0, fullWindow: windowFull || result.stop === "overflow" ? window : null };
}

/** The `calls` table: every completion, once. */
export class Calls {
  readonly #byId: Statement<[number], CallRow>;
  readonly #candidates: Statement<{ key: string; maxTokens: number }, { id: number; full_window: number | null }>;
  readonly #exact: Statement<[string, number, number], CallRow>;
  readonly #longer: Statement<{ key: string; budget: number }, CallRow>;
  readonly #insert: Statement<unknown[]>;

  constructor(db: Database) {
    this.#byId = db.prepare("SELECT * FROM calls WHERE id = ?");
    this.#candidates = db.prepare(
      `SELECT id, full_window FROM calls
       WHERE key = :key AND (max_tokens = :maxTokens
         OR max_tokens < :maxTokens AND (stop <> 'length' OR full_window IS NOT NULL))
       ORDER BY full_window IS NOT NULL, full_window DESC, max_tokens DESC`,
    );
    this.#exact = db.prepare("SELECT * FROM calls WHERE key = ? AND max_tokens = ? AND ifnull(full_window, -1) = ?");
    this.#longer = db.prepare(
      `SELECT * FROM calls WHERE key = :key OR unbudgeted_key = :key AND options ->> 'thinkingBudget' >= :budget
       ORDER BY thinking_tokens DESC`,
    );
    this.#insert = db.prepare(
      `INSERT INTO calls (key, max_tokens, full_window, model, run_id, temperature, sample, thinks, stop, prompt_tokens,
         output_tokens, thinking_tokens, evaluated_tokens, reused_tokens, logprobs, text_start, raw, thinking, messages,
         plan, prompt_spans, prompt_ids, reply_ids, reply_offsets, options, unbudgeted_key)
       VALUES (${Array(26).fill("?").join(", ")}) ON CONFLICT DO NOTHING`,
    );
  }

  get(id: number): StoredCall | undefined {
    const row = this.#byId.get(id);
    return row && fromRow(row);
  }

  /** The stored call that answers this request under this window, if there is one. */
  find({ key, maxTokens }: CallRequest, window: number): StoredCall | undefined {
    const best = this.#candidates.get({ key, maxTokens });
    return best === undefined || windowGrew(best.full_window, window) ? undefined : this.get(best.id);
  }

  /** A stored call that differs from this request only in that it could think for longer. */
  findLonger({ unbudgetedKey, options }: CallRequest): StoredCall | undefined {
    const row = this.#longer.get({ key: unbudgetedKey, budget: options.thinkingBudget ?? 0 });
    return row && fromRow(row);
  }

  /** Commits a call. If another process stored it first, that one counts, so that both go on from the same reply. */
  add(request: CallRequest, result: EngineResult, window: number, runId: string): StoredCall {
    const call = unstoredCall(request, result, window);
    const { fullWindow } = call;
    const { changes, lastInsertRowid } = this.#insert.run(
      request.key,
      request.maxTokens,
      fullWindow,
      request.modelFingerprint,
      runId,
      request.temperature,
      request.sample,
      Number(request.thinks),
      result.stop,
      result.promptTokens,
      result.outputTokens,
      result.thinkingTokens,
      result.evaluatedTokens,
      result.reusedTokens,
      JSON.stringify(result.logprobs),
      Buffer.byteLength(result.raw) - Buffer.byteLength(result.text),
      result.raw,
      result.thinking,
      JSON.stringify(request.messages),
      JSON.stringify(request.plan),
      result.tokens && JSON.stringify(result.tokens.promptSpans),
      pack(result.tokens?.promptIds),
      pack(result.tokens?.replyIds),
      pack(result.tokens?.replyOffsets),
      Object.keys(request.options).length > 0 ? JSON.stringify(request.options) : null,
      request.unbudgetedKey === request.key ? null : request.unbudgetedKey,
    );
    const earlier = changes === 0 ? this.#exact.get(request.key, request.maxTokens, fullWindow ?? -1) : undefined;
    return earlier ? fromRow(earlier) : { ...call, id: Number(lastInsertRowid) };
  }
}
