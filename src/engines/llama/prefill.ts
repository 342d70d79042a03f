/** Which tokens of prompts, and of forced and scored text, to evaluate together. */
import { type Backend, MAX_CHUNK_OUTPUTS, padded, sum } from "./backend.ts";
import { type Batch, type BatchEntry, batchTokens } from "./batch.ts";
import { isPrefilling, type KvCache, type RunningSlot } from "./kv-cache.ts";

/** A recurrent model's chunk may be this much longer than planned. */
export const CHUNK_SLACK = 2;

function nextChunk(slot: RunningSlot, most: number, canRewind: boolean): BatchEntry {
  const { job, length: start } = slot;
  const { length } = job.step.tokens;
  const firstOutput = Math.max(start, job.firstOutput);
  const goesOn = (at: number) => at < length && !job.isAlone(at);
  const limit = Math.min(start + most, firstOutput + MAX_CHUNK_OUTPUTS - CHUNK_SLACK);
  let end = start + 1;
  while (end < limit && goesOn(end) && !job.checkpointsAt.includes(end)) end++;
  // A single token is rounded differently, and a recurrent model cannot take padding back. So no chunk may be one.
  if (!canRewind && end === start + 1 && goesOn(end)) end++;
  if (!canRewind && goesOn(end) && !goesOn(end + 1)) end++;
  return { slot, tokens: end - start, outputs: Math.max(0, end - firstOutput), padding: 0 };
}

/** The next prefill batch, in the order of the slots. The call that came first is in it. */
export function planPrefill(cache: KvCache, { tuning, canRewind }: Backend): Batch {
  const { chunkTokens, passTokens } = tuning;
  const [first, ...others] = cache.running.filter(isPrefilling).sort((a, b) => a.lastUsed - b.lastUsed);
  if (first === undefined) return [];
  const hasOutputsFor = (batch: Batch) => sum(batch, ({ outputs }) => outputs) <= cache.plan.slots + MAX_CHUNK_OUTPUTS;

  if (cache.mixesFreely) {
    const batch = [nextChunk(first, chunkTokens, canRewind)];
    for (const slot of others) {
      const left = chunkTokens - batchTokens(batch);
      const chunk = nextChunk(slot, left, canRewind);
      if (left <= 0 || !hasOutputsFor([...batch, chunk])) break;
      batch.push(chunk);
    }
    return batch.sort((a, b) => a.slot.index - b.slot.index);
  }

  // A chunk attends to the cache up to its own end, rounded up, so it ends on a round number where it can.
  const chunkOf = (slot: RunningSlot) => nextChunk(slot, chunkTokens - (slot.length % chunkTokens), canRewind);
  // Neighbouring slots go together if padded to one length. A single token is padded too, as it is rounded differently.
  const lengthOf = (batch: Batch) => Math.max(canRewind ? 2 : 1, ...batch.map(({ tokens }) => tokens));
  function pays(batch: Batch): boolean {
    const length = lengthOf(batch);
    const ends = batch.map(({ slot }) => padded(slot.length + length));
    return (
      batch.length * length <= chunkTokens &&
      batch.length * length - batchTokens(batch) <= (canRewind ? passTokens * (batch.length - 1) : 0) &&
      // Without flash attention each would pay for the longest cache.
      ends.every((end) => end <= cache.plan.capacity && (tuning.flash === "on" || end === ends[0])) &&
      hasOutputsFor(batch)
    );
  }
  let batch = [chunkOf(first)];
  for (const direction of [1, -1]) {
    for (let index = first.index + direction; ; index += direction) {
      const neighbour = others.find((slot) => slot.index === index);
      const wider = neighbour && batch.toSpliced(direction > 0 ? batch.length : 0, 0, chunkOf(neighbour));
      if (wider === undefined || !pays(wider)) break;
      batch = wider;
    }
  }
  const length = lengthOf(batch);
  return batch.map((entry) => ({ ...entry, padding: length - entry.tokens }));
}
