import { buffer } from "node:stream/consumers";
import { z } from "zod";
import { CotlabError, messageOf } from "./errors.ts";
import { describeIssue } from "./fields.ts";
import { decodeText, readTextFile } from "./text-file.ts";

export const MESSAGES = z
  .array(z.object({ role: z.enum(["system", "user", "assistant"]), content: z.string() }))
  .min(1);

/** `where` starts an error's message, and `advice` ends it where the text is no JSON at all. */
export function parseJson<T>(text: string, schema: z.ZodType<T>, where: string, advice = ""): T {
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    const [issue] = error instanceof z.ZodError ? error.issues : [];
    throw new CotlabError(`${where}: ${issue ? describeIssue(issue) : `${messageOf(error)}.${advice}`}`);
  }
}

/** Reads and checks a whole JSON Lines file, or stdin for `-`, so that a bad line is told before any work starts. */
export async function readJsonLines<T>(path: string, schema: z.ZodType<T>): Promise<{ line: number; value: T }[]> {
  const text = path === "-" ? decodeText(await buffer(process.stdin), "stdin") : readTextFile(path);
  const rows = text.split("\n").flatMap((source, index) => {
    if (source.trim() === "") return [];
    const line = index + 1;
    const advice = "\nEach line must be one whole JSON object.";
    return { line, value: parseJson(source.trim(), schema, `${path}, line ${line}`, advice) };
  });
  if (rows.length === 0) throw new CotlabError(`${path} is empty. Give one JSON object a line.`);
  return rows;
}
