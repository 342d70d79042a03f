/** A batch on its way to llama.cpp, and what it leaves in the slots. */
import { type Chunk, sum } from "./backend.ts";
import type { Job } from "./job.ts";
import { isPrefilling, type KvCache, type RunningSlot } from "./kv-cache.ts";

/** A slot's next tokens, of which the last `outputs` need logits. */
export interface BatchEntry {
  readonly slot: RunningSlot;
  readonly tokens: number;
  readonly outputs: number;
  readonly padding: number;
}
export type Batch = readonly BatchEntry[];

export const batchTokens = (batch: Batch): number => sum(batch, ({ tokens }) => tokens);

export const chunksOf = (batch: Batch): Chunk[] =>
  batch.map(({ slot: { index, length, job }, tokens, outputs, padding }) => {
    const end = length + tokens;
    const queries = job.step.queries.slice(end - outputs - job.firstOutput, end - job.firstOutput);
    return { sequence: index, start: length, tokens: job.step.tokens.slice(length, end), queries, padding };
  });

/** Hands out the `answers`. A job whose step is complete goes to `advance`, which says whether it goes on. */
export async function recordBatch(
  cache: KvCache,
  batch: Batch,
  answers: readonly number[],
  advance: (job: Job) => boolean,
): Promise<void> {
  cache.copyPending = false;
  let at = 0;
  for (const { slot, tokens, outputs, padding } of batch) {
    const { job, length } = slot;
    const end = length + tokens;
    const wasPrefilling = isPrefilling(slot);
    if (wasPrefilling) job.evaluatedTokens += tokens;
    // A score that lost its cache starts over.
    if (length <= job.firstOutput) job.answer = 0;
    for (const last = at + outputs; at < last; at++) job.answer += answers[at] ?? Number.NaN;
    cache.setLength(slot, end + padding);
    const complete = end === job.step.tokens.length;
    const goesOn = !complete || advance(job);
    const keep = complete && goesOn ? job.step.keep : end;
    if (keep < slot.length) await cache.truncate(slot, keep);
    if (!goesOn) cache.release(slot);
    else if (wasPrefilling) cache.checkpoint(slot);
  }
}
