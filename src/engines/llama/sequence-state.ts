/**
 * llama.cpp's saved state of one sequence names how many slots its context had, and is refused by a context with another
 * number. After a header it has a section for each cache: that number, then a zero for each other slot around the data.
 */

const HEADER_BYTES = 8;
const WORD_BYTES = 4;

export interface SequenceState {
  readonly header: Uint8Array;
  /** Each cache's data. */
  readonly caches: readonly Uint8Array[];
  /** A recurrent model's state, which comes last and says nothing of slots. */
  readonly rest: Uint8Array;
}

/**
 * Takes the slots out of a state; null if it is laid out in another way. `partialBytes` is the size of a state with only
 * its last part: the sliding-window cache or the `recurrent` state, in a model that has one.
 */
export function withoutSlots(
  state: Buffer,
  partialBytes: number,
  recurrent: boolean,
  slot: number,
  slots: number,
): SequenceState | null {
  const boundary = state.length - (partialBytes - HEADER_BYTES);
  const end = recurrent ? boundary : state.length;
  const caches: Uint8Array[] = [];
  for (const section of [state.subarray(HEADER_BYTES, boundary), state.subarray(boundary, end)]) {
    if (section.length === 0) continue;
    const [from, to] = [WORD_BYTES * (1 + slot), section.length - WORD_BYTES * (slots - 1 - slot)];
    const others = [...section.subarray(WORD_BYTES, from), ...section.subarray(to)];
    if (section.readUInt32LE(0) !== slots || others.some((byte) => byte !== 0)) return null;
    caches.push(section.subarray(from, to));
  }
  return { header: state.subarray(0, HEADER_BYTES), caches, rest: state.subarray(end) };
}

/** A state for a context of `slots` slots. llama.cpp reads the data into the slot that it is told, wherever it stands. */
export function withSlots({ header, caches, rest }: SequenceState, slots: number): Buffer {
  const prefix = Buffer.alloc(WORD_BYTES * slots);
  prefix.writeUInt32LE(slots);
  return Buffer.concat([header, ...caches.flatMap((cache) => [prefix, cache]), rest]);
}
