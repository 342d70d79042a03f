import { createHash } from "node:crypto";
import { createReadStream, realpathSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { z } from "zod";
import { CotlabError, messageOf } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { cotlabHome } from "../paths.ts";
import { type Progress, SILENT } from "../progress.ts";
import { tryReadJson, writeAtomically } from "./disk.ts";

/** A progress bar for a smaller download would only flicker. */
export const BAR_FROM_BYTES = 2 ** 20;
const READ_BYTES = 4 * 2 ** 20;

function cacheFileFor(kind: string, path: string): string {
  // The change time catches a file that was replaced by one with the same size and a restored modification time.
  const { size, mtimeMs, ctimeMs } = statSync(path);
  return join(cotlabHome(), "facts", `${fingerprint([kind, realpathSync(path), size, mtimeMs, ctimeMs])}.json`);
}

export function saveFact(file: string, value: unknown): void {
  try {
    writeAtomically(file, JSON.stringify(value));
  } catch {
    // A read-only or full COTLAB_HOME only means that the fact is worked out again next time.
  }
}

/** Caches what `compute` finds out about a large file, until the file changes. `kind` names the fact and its version. */
export async function cachedForFile<T>(path: string, kind: string, schema: z.ZodType<T>, compute: () => Promise<T>) {
  const file = cacheFileFor(kind, path);
  const known = tryReadJson(file, schema);
  if (known !== undefined) return known;
  const value = await compute();
  saveFact(file, value);
  return value;
}

export async function hashFile(path: string, progress: Progress): Promise<string> {
  const hash = createHash("sha256");
  const { size } = statSync(path);
  const bar = (size >= 100 * BAR_FROM_BYTES ? progress : SILENT).bar(`Hashing ${basename(path)}`, size, "bytes");
  try {
    let done = 0;
    for await (const chunk of createReadStream(path, { highWaterMark: READ_BYTES })) {
      hash.update(chunk);
      done += chunk.length;
      bar.update(done);
    }
    return hash.digest("hex");
  } catch (error) {
    throw new CotlabError(`Cannot read ${path}: ${messageOf(error)}`);
  } finally {
    bar.stop();
  }
}

export const sha256Of = (path: string, progress: Progress): Promise<string> =>
  cachedForFile(path, "sha256", z.string().length(64), () => hashFile(path, progress));

/** For a file that was hashed under another name. */
export function rememberSha256(path: string, sha256: string): void {
  saveFact(cacheFileFor("sha256", path), sha256);
}
