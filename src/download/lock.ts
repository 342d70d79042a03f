import { mkdirSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { CotlabError, codeOf, messageOf } from "../errors.ts";
import type { Progress } from "../progress.ts";
import { diskError } from "./disk.ts";

const POLL_MS = 200;

/**
 * Runs `work` while no other process works on `target`. The lock is SQLite's lock on an empty file beside it. The
 * operating system drops that when its holder dies, so a killed process leaves no stale lock and no timeout is needed.
 */
export async function withLock<T>(target: string, progress: Progress, work: () => Promise<T>): Promise<T> {
  const { default: Database } = await import("better-sqlite3");
  const path = join(dirname(target), `.${basename(target)}.lock`);
  let lock: InstanceType<typeof Database>;
  try {
    mkdirSync(dirname(path), { recursive: true });
    lock = new Database(path, { timeout: 0 });
  } catch (error) {
    throw diskError(error, target);
  }
  try {
    for (let waited = false; ; waited = true) {
      try {
        lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
        break;
      } catch (error) {
        if (codeOf(error) !== "SQLITE_BUSY") {
          throw new CotlabError(`Cannot lock ${path}: ${messageOf(error)}. Set COTLAB_HOME to a writable local disk.`);
        }
        if (!waited) progress.note(`Waiting for another process that is preparing ${basename(target)}`);
        await sleep(POLL_MS);
      }
    }
    return await work();
  } finally {
    lock.close();
  }
}
