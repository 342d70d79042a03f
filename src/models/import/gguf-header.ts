import { type GGUFTypedMetadata, GGUFValueType, type MetadataValue, serializeGgufMetadata } from "@huggingface/gguf";

export interface TypedValue {
  readonly value: MetadataValue;
  readonly type: GGUFValueType;
  readonly subType?: GGUFValueType;
}
export type Metadata = Record<string, TypedValue>;

export interface TensorEntry {
  readonly name: string;
  /** Rows first; GGUF stores the reverse. */
  readonly shape: readonly number[];
  readonly type: number;
  readonly bytes: number;
}

const ALIGNMENT = 32;
export const paddingAfter = (bytes: number): number => (ALIGNMENT - (bytes % ALIGNMENT)) % ALIGNMENT;

export const text = (value: string): TypedValue => ({ value, type: GGUFValueType.STRING });
export const uint = (value: number): TypedValue => ({ value, type: GGUFValueType.UINT32 });
export const float = (value: number): TypedValue => ({ value, type: GGUFValueType.FLOAT32 });
export const bool = (value: boolean): TypedValue => ({ value, type: GGUFValueType.BOOL });
export const list = (value: MetadataValue[], of: "STRING" | "INT32" | "FLOAT32"): TypedValue => ({
  value,
  type: GGUFValueType.ARRAY,
  subType: GGUFValueType[of],
});

function tensorInfo({ name, shape, type }: TensorEntry, offset: number): Buffer {
  const info = Buffer.alloc(8 + Buffer.byteLength(name) + 4 + 8 * shape.length + 4 + 8);
  let at = info.writeBigUInt64LE(BigInt(Buffer.byteLength(name)));
  at = info.writeUInt32LE(shape.length, at + info.write(name, at));
  for (const length of shape.toReversed()) at = info.writeBigUInt64LE(BigInt(length), at);
  info.writeBigUInt64LE(BigInt(offset), info.writeUInt32LE(type, at));
  return info;
}

/** Everything before the tensors' data, each of which must be padded with `paddingAfter`. */
export function ggufHeader(metadata: Metadata, tensors: readonly TensorEntry[]): Buffer {
  const all = {
    ...metadata,
    version: uint(3),
    tensor_count: { value: BigInt(tensors.length), type: GGUFValueType.UINT64 },
  };
  // The library's type lists each architecture's keys, which a plain record cannot promise.
  const parts = [serializeGgufMetadata(all as unknown as GGUFTypedMetadata, { alignment: 1 })];
  let offset = 0;
  for (const tensor of tensors) {
    parts.push(tensorInfo(tensor, offset));
    offset += tensor.bytes + paddingAfter(tensor.bytes);
  }
  const header = Buffer.concat(parts);
  return Buffer.concat([header, Buffer.alloc(paddingAfter(header.length))]);
}
