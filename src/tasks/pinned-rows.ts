import type { z } from "zod";
import type { DataSource } from "../core/request.ts";

/** The rows of a benchmark's JSON Lines file, each with its place for messages. */
export async function pinnedRows<Row>(data: DataSource, file: string, schema: z.ZodType<Row>) {
  const lines = (await data.read(file)).trim().split("\n");
  return lines.map((line, index) => ({ ...schema.parse(JSON.parse(line)), where: `${file}, line ${index + 1}` }));
}
