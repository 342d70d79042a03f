import type { Database } from "better-sqlite3";
import {
  type AttentionSummary,
  type Baselined,
  type ItemAttention,
  sharesOf,
  TOKEN_LABELS,
  type Trace,
} from "../core/attention.ts";

export interface AttentionKey {
  readonly conditionId: number;
  readonly item: number;
  readonly trace: Trace;
}

export const ATTENTION_KEY = "condition_id = @conditionId AND item = @item AND trace = @trace";

const bytesOf = (array: Float32Array | Uint8Array): Buffer =>
  Buffer.from(array.buffer, array.byteOffset, array.byteLength);

/** Copies, since a Buffer need not be aligned for floats. */
const floatsOf = (bytes: Uint8Array): Float32Array => new Float32Array(new Uint8Array(bytes).buffer);

/** Stores a summary, in place of any earlier one. `along_reply` is filled only in rows of schema 1. */
export function saveAttention(
  db: Database,
  key: AttentionKey,
  about: Pick<ItemAttention, "cluster" | "queries"> & { readonly source: string },
  summary: AttentionSummary,
): void {
  const { shares, uniform, byDistance, actions } = sharesOf(summary);
  db.prepare(
    `INSERT OR REPLACE INTO attention VALUES (@conditionId, @item, @trace, @source, @cluster, @queries, @promptTokens,
       @replyTokens, @layers, @heads, @shares, @uniform, @byHead, x'', @received, @labels, @pieces, @byDistance, @actions)`,
  ).run({
    ...key,
    ...about,
    promptTokens: summary.promptTokens,
    replyTokens: summary.labels.length - summary.promptTokens,
    layers: summary.layers,
    heads: summary.heads,
    shares: JSON.stringify(shares),
    uniform: JSON.stringify(uniform),
    byHead: bytesOf(summary.byHead),
    received: bytesOf(summary.received),
    labels: bytesOf(summary.labels),
    pieces: JSON.stringify(summary.pieces),
    byDistance: byDistance ? JSON.stringify(byDistance) : null,
    actions: actions ? JSON.stringify(actionsAsJson(actions)) : null,
  });
}

export const actionsAsJson = ({ byDistance, ...rest }: Baselined) => ({ ...rest, by_distance: byDistance });

function parseActions(json: string): Baselined {
  const { shares, uniform, by_distance } = JSON.parse(json);
  return { shares, uniform, byDistance: by_distance };
}

export function deleteAttention(db: Database, key: AttentionKey): void {
  db.prepare(`DELETE FROM attention WHERE ${ATTENTION_KEY}`).run(key);
}

/** What the stored summary was measured on, and whether it is of a whole reply yet has no distance baseline. */
export function attentionStatus(db: Database, key: AttentionKey): { source: string; lacksBaseline: 0 | 1 } | undefined {
  return db
    .prepare<AttentionKey, { source: string; lacksBaseline: 0 | 1 }>(
      `SELECT source, queries = 'reply' AND by_distance IS NULL AS lacksBaseline FROM attention WHERE ${ATTENTION_KEY}`,
    )
    .get(key);
}

interface SharesRow extends Omit<ItemAttention, keyof Baselined | "actions"> {
  readonly shares: string;
  readonly uniform: string;
  readonly byDistance: string | null;
  readonly actions: string | null;
}

/** A condition's per-item shares for both traces, by item. `items` keeps only those, as a filter does. */
export function attentionOf(
  db: Database,
  conditionId: number,
  items?: Pick<ReadonlySet<number>, "has">,
): ItemAttention[] {
  return db
    .prepare<[number], SharesRow>(
      `SELECT item, trace, cluster, queries, prompt_tokens AS promptTokens, reply_tokens AS replyTokens, shares, uniform,
         by_distance AS byDistance, actions
       FROM attention WHERE condition_id = ? ORDER BY item, trace`,
    )
    .all(conditionId)
    .filter((row) => items?.has(row.item) ?? true)
    .map((row) => ({
      ...row,
      shares: JSON.parse(row.shares),
      uniform: JSON.parse(row.uniform),
      byDistance: row.byDistance === null ? undefined : JSON.parse(row.byDistance),
      actions: row.actions === null ? undefined : parseActions(row.actions),
    }));
}

interface SummaryRow extends Pick<AttentionSummary, "layers" | "heads" | "promptTokens" | "labels"> {
  readonly byHead: Uint8Array;
  readonly received: Uint8Array;
  readonly pieces: string;
  readonly uniform: string;
}

/** One item's summary by token and by head. `attentionOf` has its other baselines. */
export function attentionSummary(db: Database, key: AttentionKey): AttentionSummary | undefined {
  const row = db
    .prepare<AttentionKey, SummaryRow>(
      `SELECT layers, heads, prompt_tokens AS promptTokens, pieces, labels, by_head AS byHead, received, uniform
       FROM attention WHERE ${ATTENTION_KEY}`,
    )
    .get(key);
  if (row === undefined) return undefined;
  const uniform: Record<string, number> = JSON.parse(row.uniform);
  return {
    ...row,
    pieces: JSON.parse(row.pieces),
    labels: new Uint8Array(row.labels),
    extraLabels: Object.keys(uniform).slice(TOKEN_LABELS.length),
    byHead: floatsOf(row.byHead),
    received: floatsOf(row.received),
    uniform: Object.values(uniform),
  };
}
