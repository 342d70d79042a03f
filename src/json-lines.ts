import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { CotlabError, messageOf } from "./errors.ts";
import { decodeText, readTextFile } from "./text-file.ts";

export const MESSAGES = z
  .array(z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() }))
  .min(1);

/** Reads and checks a whole JSON Lines file, or stdin for `-`, so that a bad line is told before any work starts. */
export async function readJsonLines<T>(path: string, schema: z.ZodType<T>): Promise<{ line: number; value: T }[]> {
  const text = path === "-" ? decodeText(await buffer(process.stdin), "stdin") : readTextFile(path);
  const rows = text.split("\n").flatMap((source, index) => {
    if (source.trim() === "") return [];
    const where = `${path}, line ${index + 1}`;
    let json: unknown;
    try {
      json = JSON.parse(source.trim());
    } catch (error) {
      throw new CotlabError(`${where}: ${messageOf(error)}.\nEach line must be one whole JSON object.`);
    }
    const parsed = schema.safeParse(json);
    if (parsed.success) return [{ line: index + 1, value: parsed.data }];
    const [issue] = parsed.error.issues;
    throw new CotlabError(`${where}: ${issue?.path.join(".") || "the line"}: ${issue?.message}.`);
  });
  if (rows.length === 0) throw new CotlabError(`${path} is empty. Give one JSON object a line.`);
  return rows;
}
