/** Which tokens of prompts, and of forced and scored text, to evaluate together. */
import { type Backend, MAX_PIECE_OUTPUTS } from "./backend.ts";
import { padded } from "./batches.ts";
import { type BusySlot, isReading, type Slots } from "./slots.ts";

/** A slot's next tokens, of which the last `outputs` are asked about. */
export interface Reading {
  readonly slot: BusySlot;
  readonly tokens: number;
  readonly outputs: number;
  readonly padding: number;
}

/** A recurrent model's piece may be this much longer than planned. */
export const PIECE_SLACK = 2;

function nextPiece(slot: BusySlot, most: number, canRewind: boolean): Reading {
  const { job, length: start } = slot;
  const { length } = job.step.tokens;
  const firstOutput = Math.max(start, length - job.outputs);
  const goesOn = (at: number) => at < length && !job.isAlone(at);
  const limit = Math.min(start + most, firstOutput + MAX_PIECE_OUTPUTS - PIECE_SLACK);
  let end = start + 1;
  while (end < limit && goesOn(end) && !job.checkpointsAt.includes(end)) end++;
  // A lone token is rounded another way, and a recurrent model cannot take padding back. So none is cut off or left.
  if (!canRewind && end === start + 1 && goesOn(end)) end++;
  if (!canRewind && goesOn(end) && !goesOn(end + 1)) end++;
  return { slot, tokens: end - start, outputs: Math.max(0, end - firstOutput), padding: 0 };
}

export const total = (readings: readonly Reading[], part: "tokens" | "outputs"): number =>
  readings.reduce((sum, reading) => sum + reading[part], 0);

/** The next batch, in the order of the slots. The call that came first is in it. */
export function planReading(slots: Slots, { tuning, canRewind }: Backend): Reading[] {
  const { pieceTokens, passTokens } = tuning;
  const readers = slots.busy.filter(isReading).sort((a, b) => a.lastUsed - b.lastUsed);
  const [first, ...others] = tuning.reading === "together" ? readers : readers.slice(0, 1);
  if (first === undefined) return [];
  const hasOutputsFor = (readings: readonly Reading[]) =>
    total(readings, "outputs") <= slots.all.length + MAX_PIECE_OUTPUTS;

  if (slots.mixesFreely) {
    const batch = [nextPiece(first, pieceTokens, canRewind)];
    for (const slot of others) {
      const left = pieceTokens - total(batch, "tokens");
      const piece = nextPiece(slot, left, canRewind);
      if (left <= 0 || !hasOutputsFor([...batch, piece])) break;
      batch.push(piece);
    }
    return batch.sort((a, b) => a.slot.index - b.slot.index);
  }

  // A piece pays for the cache up to its own end, rounded up, so it ends on a round number where it can.
  const pieceOf = (slot: BusySlot) => nextPiece(slot, pieceTokens - (slot.length % pieceTokens), canRewind);
  // Neighbouring slots go together if they are padded to one length. That also keeps a lone token company.
  const lengthOf = (readings: readonly Reading[]) =>
    Math.max(canRewind ? 2 : 1, ...readings.map(({ tokens }) => tokens));
  function pays(readings: readonly Reading[]): boolean {
    const length = lengthOf(readings);
    const ends = readings.map(({ slot }) => padded(slot.length + length));
    return (
      readings.length * length <= pieceTokens &&
      readings.length * length - total(readings, "tokens") <= (canRewind ? passTokens * (readings.length - 1) : 0) &&
      // Without flash attention each would pay for the longest cache.
      ends.every((end) => end <= slots.capacity && (tuning.flash === "on" || end === ends[0])) &&
      hasOutputsFor(readings)
    );
  }
  let batch = [pieceOf(first)];
  for (const direction of [1, -1]) {
    for (let index = first.index + direction; ; index += direction) {
      const neighbour = others.find((slot) => slot.index === index);
      const wider = neighbour && batch.toSpliced(direction > 0 ? batch.length : 0, 0, pieceOf(neighbour));
      if (wider === undefined || !pays(wider)) break;
      batch = wider;
    }
  }
  const length = lengthOf(batch);
  return batch.map((reading) => ({ ...reading, padding: length - reading.tokens }));
}
