/**
 * llama.cpp's saved state of one sequence names how many slots its context had, and is refused by a context with another
 * number. After a header it has a section for each cache: that number, then a zero for each other slot around the data.
 */

const HEADER_BYTES = 8;
const WORD_BYTES = 4;

/** The header, then each cache's data. */
export type SequenceState = readonly Uint8Array[];

/**
 * Takes the slots out of a state; null if it is laid out in another way. `slidingBytes` is the size of a state with only
 * the sliding-window cache, which comes last in a model that has one.
 */
export function withoutSlots(state: Buffer, slidingBytes: number, slot: number, slots: number): SequenceState | null {
  const boundary = state.length - (slidingBytes - HEADER_BYTES);
  const parts: Uint8Array[] = [state.subarray(0, HEADER_BYTES)];
  for (const section of [state.subarray(HEADER_BYTES, boundary), state.subarray(boundary)]) {
    if (section.length === 0) continue;
    const [start, end] = [WORD_BYTES * (1 + slot), section.length - WORD_BYTES * (slots - 1 - slot)];
    const others = [...section.subarray(WORD_BYTES, start), ...section.subarray(end)];
    if (section.readUInt32LE(0) !== slots || others.some((byte) => byte !== 0)) return null;
    parts.push(section.subarray(start, end));
  }
  return parts;
}

/** A state for a context of `slots` slots. llama.cpp reads the data into the slot that it is told, wherever it stands. */
export function withSlots(state: SequenceState, slots: number): Buffer {
  const prefix = Buffer.alloc(WORD_BYTES * slots);
  prefix.writeUInt32LE(slots);
  return Buffer.concat(state.flatMap((part, index) => (index === 0 ? [part] : [prefix, part])));
}
