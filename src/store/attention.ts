import type { Database } from "better-sqlite3";
import {
  type AttentionSummary,
  type Baselined,
  type ItemAttention,
  sharesOf,
  TOKEN_LABELS,
  type Trace,
} from "../core/attention.ts";
import type { ItemSet } from "./rows.ts";
import { BOOLEAN, type Codec, execute, insert, JSON_TEXT, reader, readStored, values } from "./sql.ts";

export interface AttentionKey {
  readonly conditionId: number;
  readonly item: number;
  readonly trace: Trace;
}

export const ATTENTION_KEY = "condition_id = @conditionId AND item = @item AND trace = @trace";

/** The copy in `decode` aligns the bytes. */
const FLOAT32: Codec = {
  encode: (floats: Float32Array) => Buffer.from(floats.buffer, floats.byteOffset, floats.byteLength),
  decode: (bytes: Buffer) => new Float32Array(new Uint8Array(bytes).buffer),
};

const ACTIONS: Codec = {
  encode: ({ byDistance, ...rest }: Baselined) => JSON.stringify({ ...rest, by_distance: byDistance }),
  decode(json: string) {
    const { by_distance, ...rest } = JSON.parse(json);
    return { ...rest, byDistance: by_distance };
  },
};

const CODECS = {
  shares: JSON_TEXT,
  uniform: JSON_TEXT,
  byDistance: JSON_TEXT,
  actions: ACTIONS,
  pieces: JSON_TEXT,
  byHead: FLOAT32,
  received: FLOAT32,
};

type SummaryRow = Pick<
  AttentionSummary,
  "layers" | "heads" | "promptTokens" | "pieces" | "labels" | "byHead" | "received"
> &
  Pick<Baselined, "uniform">;

const readShares = reader<ItemAttention>(CODECS);
const readSummaries = reader<SummaryRow>(CODECS);
const readStatus = reader<{ source: string; lacksBaseline: boolean }>({ lacksBaseline: BOOLEAN });

/** Stores a summary, in place of any earlier one. `along_reply` is filled only in rows of schema 1. */
export function saveAttention(
  db: Database,
  key: AttentionKey,
  about: Pick<ItemAttention, "cluster" | "queries"> & { readonly source: string },
  summary: AttentionSummary,
): void {
  const replyTokens = summary.labels.length - summary.promptTokens;
  const row = { ...summary, ...sharesOf(summary), ...key, ...about, replyTokens, alongReply: Buffer.alloc(0) };
  insert(db, "attention", row, CODECS, "replace");
}

export function deleteAttention(db: Database, key: AttentionKey): void {
  execute(db, `DELETE FROM attention WHERE ${ATTENTION_KEY}`, key);
}

/** What the stored summary was measured on, and whether it is of a whole reply yet has no distance baseline. */
export function attentionStatus(db: Database, key: AttentionKey) {
  const sql = `SELECT source, queries = 'reply' AND by_distance IS NULL AS lacks_baseline FROM attention WHERE ${ATTENTION_KEY}`;
  return readStatus(db, sql, key)[0];
}

/** Of the condition `:id`, at `:item` or at all items. `export` writes the columns in this order. */
export const ATTENTION_ROWS = `
  SELECT item, trace, cluster, queries, shares, uniform, prompt_tokens, reply_tokens, by_distance, actions
  FROM attention WHERE condition_id = :id AND item = ifnull(:item, item) ORDER BY item, trace`;

/** A condition's per-item shares for both traces, by item. `items` keeps only those, as a filter does. */
export function attentionOf(db: Database, conditionId: number, items?: ItemSet): ItemAttention[] {
  return readShares(db, ATTENTION_ROWS, { id: conditionId, item: null })
    .filter((row) => items?.has(row.item) ?? true)
    .map((row) => ({ ...row, byDistance: row.byDistance ?? undefined, actions: row.actions ?? undefined }));
}

/** One item's summary by token and by head. `attentionOf` has its other baselines. */
export function attentionSummary(db: Database, key: AttentionKey): AttentionSummary | undefined {
  const sql = `SELECT layers, heads, prompt_tokens, pieces, labels, by_head, received, uniform FROM attention WHERE ${ATTENTION_KEY}`;
  return readSummaries(db, sql, key).map((row) => ({
    ...row,
    labels: new Uint8Array(row.labels),
    extraLabels: Object.keys(row.uniform).slice(TOKEN_LABELS.length),
    uniform: Object.values(row.uniform),
  }))[0];
}

/** Copies a condition's attention and knockouts to another condition. Returns how many summaries were new there. */
export function copyMeasured(
  [source, from]: readonly [Database, number],
  [target, conditionId]: readonly [Database, number],
  keep: (trace: unknown, item: number) => boolean,
): number {
  let added = 0;
  for (const table of ["attention", "knockouts"]) {
    for (const rowid of values(source, `SELECT rowid FROM ${table} WHERE condition_id = ?`, from)) {
      const [row = {}] = readStored(source, `SELECT * FROM ${table} WHERE rowid = ?`, rowid);
      const id = keep(row.trace, Number(row.item)) && insert(target, table, { ...row, conditionId }, {}, "keep");
      if (id && table === "attention") added++;
    }
  }
  return added;
}
