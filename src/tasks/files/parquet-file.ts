import { asyncBufferFromFile, parquetMetadataAsync, parquetReadObjects } from "hyparquet";
import { compressors } from "hyparquet-compressors";
import { CotlabError, messageOf } from "../../errors.ts";
import type { Json } from "../../json.ts";
import { MAX_TEXT_FILE_BYTES } from "../../text-file.ts";
import { normalized } from "../answers/markup.ts";
import { type DataFile, fault, MAX_ITEMS, tooMany } from "./records.ts";

/** The value as a JSON export of the table would hold it. */
function jsonOf(value: unknown, isFloat32 = false): Json {
  if (typeof value === "string") return normalized(value);
  if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : `${value}`;
  if (typeof value === "number") {
    if (!Number.isFinite(value)) return null;
    // 0.1 in 32 bits reads as 0.10000000149, which no answer would equal.
    const spellings = isFloat32 ? [6, 7, 8].map((digits) => Number(value.toPrecision(digits))) : [];
    return spellings.find((shorter) => Math.fround(shorter) === value) ?? value;
  }
  if (typeof value === "boolean") return value;
  if (typeof value !== "object" || value === null) return null;
  if (value instanceof Date) return value.toISOString().replace("T00:00:00.000Z", "");
  if (Array.isArray(value) || ArrayBuffer.isView(value)) return Object.values(value).map((one) => jsonOf(one));
  return Object.fromEntries(Object.entries(value).map(([name, one]) => [name, jsonOf(one)]));
}

export async function readParquetFile(path: string): Promise<DataFile> {
  try {
    const file = await asyncBufferFromFile(path);
    const metadata = await parquetMetadataAsync(file);
    if (metadata.num_rows > MAX_ITEMS) throw tooMany(path);
    const bytes = metadata.row_groups.reduce((sum, group) => sum + Number(group.total_byte_size), 0);
    if (bytes > MAX_TEXT_FILE_BYTES) {
      throw fault(path, `it unpacks to ${bytes} bytes and the limit is ${MAX_TEXT_FILE_BYTES}. Split the file.`);
    }
    const floats = new Set(metadata.schema.filter(({ type }) => type === "FLOAT").map(({ name }) => name));
    const rows = await parquetReadObjects({ file, metadata, compressors });
    const fieldsOf = (row: object) => Object.entries(row).map(([name, one]) => [name, jsonOf(one, floats.has(name))]);
    return {
      records: rows.map((row, at) => ({ where: `${path}, row ${at}`, fields: Object.fromEntries(fieldsOf(row)) })),
    };
  } catch (error) {
    if (error instanceof CotlabError) throw error;
    throw fault(path, `it cannot be read as Parquet (${messageOf(error)}). Check that the whole file was downloaded.`);
  }
}
