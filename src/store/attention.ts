import type { Database } from "better-sqlite3";
import { type ItemAttention, meanShares } from "../analysis/attention.ts";
import type { AttentionSummary, Trace } from "../core/attention.ts";

export interface AttentionKey {
  readonly conditionId: number;
  readonly item: number;
  readonly trace: Trace;
}

const KEY = "condition_id = @conditionId AND item = @item AND trace = @trace";

const bytesOf = (array: Float32Array | Uint8Array): Buffer =>
  Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** Copies, since a Buffer need not be aligned for floats. */
const floatsOf = (bytes: Uint8Array): Float32Array => new Float32Array(new Uint8Array(bytes).buffer);

/** Stores a summary, in place of any earlier one. */
export function saveAttention(
  db: Database,
  key: AttentionKey,
  about: Pick<ItemAttention, "cluster" | "queries"> & { readonly source: string },
  summary: AttentionSummary,
): void {
  db.prepare(
    `INSERT OR REPLACE INTO attention VALUES (@conditionId, @item, @trace, @source, @cluster, @queries, @promptTokens,
       @replyTokens, @layers, @heads, @shares, @uniform, @byHead, @alongReply, @received, @labels, @pieces)`,
  ).run({
    ...key,
    ...about,
    promptTokens: summary.promptTokens,
    replyTokens: summary.labels.length - summary.promptTokens,
    layers: summary.layers,
    heads: summary.heads,
    shares: JSON.stringify(meanShares(summary.byHead)),
    uniform: JSON.stringify(meanShares(summary.uniform)),
    byHead: bytesOf(summary.byHead),
    alongReply: bytesOf(summary.alongReply),
    received: bytesOf(summary.received),
    labels: bytesOf(summary.labels),
    pieces: JSON.stringify(summary.pieces),
  });
}

export function deleteAttention(db: Database, key: AttentionKey): void {
  db.prepare(`DELETE FROM attention WHERE ${KEY}`).run(key);
}

/** What the stored summary was measured on; undefined where there is none. */
export function attentionSource(db: Database, key: AttentionKey): string | undefined {
  return db.prepare<AttentionKey, { source: string }>(`SELECT source FROM attention WHERE ${KEY}`).get(key)?.source;
}

/** A condition's per-item shares for both traces, by item. `items` keeps only those, as a filter does. */
export function attentionOf(
  db: Database,
  conditionId: number,
  items?: Pick<ReadonlySet<number>, "has">,
): ItemAttention[] {
  return db
    .prepare<[number], Omit<ItemAttention, "shares" | "uniform"> & { shares: string; uniform: string }>(
      `SELECT item, trace, cluster, queries, prompt_tokens AS promptTokens, reply_tokens AS replyTokens, shares, uniform
       FROM attention WHERE condition_id = ? ORDER BY item, trace`,
    )
    .all(conditionId)
    .filter((row) => items?.has(row.item) ?? true)
    .map((row) => ({ ...row, shares: JSON.parse(row.shares), uniform: JSON.parse(row.uniform) }));
}

interface SummaryRow extends Pick<AttentionSummary, "layers" | "heads" | "promptTokens" | "labels"> {
  readonly byHead: Uint8Array;
  readonly alongReply: Uint8Array;
  readonly received: Uint8Array;
  readonly pieces: string;
  readonly uniform: string;
}

/** One item's whole summary, with its arrays. */
export function attentionSummary(db: Database, key: AttentionKey): AttentionSummary | undefined {
  const row = db
    .prepare<AttentionKey, SummaryRow>(
      `SELECT layers, heads, prompt_tokens AS promptTokens, pieces, labels, by_head AS byHead,
         along_reply AS alongReply, received, uniform
       FROM attention WHERE ${KEY}`,
    )
    .get(key);
  return (
    row && {
      ...row,
      pieces: JSON.parse(row.pieces),
      labels: new Uint8Array(row.labels),
      byHead: floatsOf(row.byHead),
      alongReply: floatsOf(row.alongReply),
      received: floatsOf(row.received),
      uniform: Object.values<number>(JSON.parse(row.uniform)),
    }
  );
}
