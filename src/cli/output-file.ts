import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { UsageError } from "../errors.ts";

const SQLITE_MAGIC = "SQLite format 3\0";

/** Refuses an `-o` that cannot be written, or that would overwrite a database. */
export function checkOutputFile(path: string): void {
  if (!existsSync(dirname(path))) throw new UsageError(`There is no folder ${dirname(path)} for -o. Create it first.`);
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) throw new UsageError(`${path} is a folder. Give -o the name of a file.`);
  if (!stats?.isFile()) return;
  const start = Buffer.alloc(SQLITE_MAGIC.length);
  const file = openSync(path, "r");
  readSync(file, start);
  closeSync(file);
  if (start.toString("latin1") === SQLITE_MAGIC) {
    throw new UsageError(`${path} is a database, and -o would overwrite it. Name another file.`);
  }
}
