/** Bytes that can be read at any position, so that a 2 GB graph is walked without being loaded. */
export interface ByteSource {
  readonly size: number;
  read(start: number, end: number): Buffer;
}

/** A whole number in `value`, or else the bytes from `start` up to `end`. */
export interface Field {
  readonly source: ByteSource;
  readonly number: number;
  readonly value: number;
  readonly start: number;
  readonly end: number;
}

const MAX_VARINT_BYTES = 10;
const FIXED_BYTES: Readonly<Record<number, number>> = { 1: 8, 5: 4 };

export const inMemory = (bytes: Buffer): ByteSource => ({
  size: bytes.length,
  read: (start, end) => bytes.subarray(start, end),
});

/** The fields of one Protocol Buffers message, nested ones unopened. Throws a RangeError on anything malformed. */
function* fieldsOf(within: Field): Generator<Field> {
  const { source } = within;
  let at = within.start;
  const varint = (): number => {
    let value = 0;
    for (const [index, byte] of source.read(at, Math.min(at + MAX_VARINT_BYTES, within.end)).entries()) {
      value += (byte & 0x7f) * 2 ** (7 * index);
      if (byte < 0x80) {
        at += index + 1;
        return value;
      }
    }
    throw new RangeError(`a number at byte ${at} does not end`);
  };
  while (at < within.end) {
    const tag = varint();
    const number = Math.floor(tag / 8);
    const wire = tag % 8;
    const value = wire === 0 ? varint() : 0;
    const length = wire === 0 ? 0 : wire === 2 ? varint() : FIXED_BYTES[wire];
    if (length === undefined || number === 0) throw new RangeError(`the field before byte ${at} is of no known kind`);
    if (at + length > within.end) throw new RangeError(`the field at byte ${at} runs past the end`);
    at += length;
    yield { source, number, value, start: at - length, end: at };
  }
}

export const messageIn = (source: ByteSource): Field => ({ source, number: 0, value: 0, start: 0, end: source.size });

export const all = (within: Field | undefined, number: number): Field[] =>
  within ? [...fieldsOf(within)].filter((field) => field.number === number) : [];

export const one = (within: Field | undefined, number: number): Field | undefined => all(within, number).at(-1);
