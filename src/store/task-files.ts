/** A copy of each user's data file, so that a database can be rescored where the file is not. */

import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative, sep } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import type { Database } from "better-sqlite3";
import type { Task } from "../core/task.ts";
import { CotlabError } from "../errors.ts";
import type { Condition } from "./rows.ts";

/** Far more than a benchmark's test set, and small beside the calls of a run on it. */
const MAX_BYTES = 64 * 2 ** 20;

/** Code is never kept or written back: opening someone's database must not run it. */
const CODE = /\.(?:[cm]?[jt]s|node|wasm)$/i;

const leaves = (path: string): boolean => isAbsolute(path) || path.split(/[/\\]/).includes("..");

/** Says why not, if the files are too large to keep. */
export function keepTaskFiles(
  db: Database,
  { path, sources }: Task,
  { task: name, dataFingerprint: fingerprint }: Condition,
): string | undefined {
  const kept = db.prepare("SELECT 1 FROM task_files WHERE data_fingerprint = ? AND task = ?").get(fingerprint, name);
  if (path === undefined || CODE.test(path) || kept !== undefined) return undefined;
  const paths = [...new Set([path, ...(sources ?? [])])].filter((one) => !CODE.test(one));
  if (paths.reduce((sum, one) => sum + statSync(one).size, 0) > MAX_BYTES) {
    return `${name} is over ${MAX_BYTES / 2 ** 20} MiB, so the database keeps no copy, and \`rescore\` will need the file.`;
  }
  // The name of a task can hold that of its folder, so one level more is kept.
  let root = dirname(dirname(path));
  while (paths.some((one) => leaves(relative(root, one))) && dirname(root) !== root) root = dirname(root);
  const insert = db.prepare("INSERT INTO task_files VALUES (?, ?, ?, ?, ?)");
  for (const [position, one] of paths.entries()) {
    const gzip = statSync(one).isFile() ? gzipSync(readFileSync(one)) : null;
    insert.run(fingerprint, name, position, relative(root, one).replaceAll(sep, "/"), gzip);
  }
  return undefined;
}

/** Writes the kept files of a task into `folder`. Returns the path that names the task; undefined if none were kept. */
export function restoreTaskFiles(
  db: Database,
  { task, dataFingerprint }: Condition,
  folder: string,
): string | undefined {
  const files = db
    .prepare<[string, string], { path: string; gzip: Buffer | null }>(
      `SELECT path, gzip FROM task_files WHERE data_fingerprint = ? AND task = ? ORDER BY position`,
    )
    .all(dataFingerprint, task);
  for (const { path, gzip } of files) {
    if (leaves(path) || CODE.test(path)) throw new CotlabError(`its copy of the data has a bad path, ${path}`);
    mkdirSync(join(folder, gzip ? dirname(path) : path), { recursive: true });
    if (gzip) writeFileSync(join(folder, path), gunzipSync(gzip, { maxOutputLength: MAX_BYTES }));
  }
  return files[0] && join(folder, files[0].path);
}
