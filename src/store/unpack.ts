import { isAbsolute, join, relative, resolve } from "node:path";
import { sourcesOf } from "./sources.ts";
import type { Store } from "./store.ts";
import { commonFolder, type TaskFile, taskFilesOf, writeFiles } from "./task-files.ts";

/**
 * Writes the files that a run was made from into `folder`, and returns their paths. The user's own files lie as they did
 * among each other, so that a task file finds its data and its scorer. Templates go into `templates/`, and where arms
 * worded one differently, also into `templates-2/` and so on.
 */
export function unpackRun(store: Store, runId: string, folder: string): string[] {
  const own = new Map<string, TaskFile["content"]>();
  for (const condition of store.conditions({ runs: [runId] })) {
    const files = taskFilesOf(store.db, condition);
    for (const { path, content } of files)
      own.set(resolve(condition.taskSpec, relative(files[0]?.path ?? "", path)), content);
  }
  const templates = new Map<string, string>();
  for (const { kind, path, text } of sourcesOf(store.db, runId)) {
    let copy = 1;
    const place = () => `${kind}s${copy > 1 ? `-${copy}` : ""}/${path}`;
    while (templates.has(place())) copy++;
    if (isAbsolute(path)) own.set(path, text);
    else templates.set(place(), text);
  }
  const root = commonFolder([...own.keys()]);
  const files = [
    ...[...own].map(([path, content]) => ({ path: relative(root, path), content })),
    ...[...templates].map(([path, text]) => ({ path, content: `${text}\n` })),
  ];
  writeFiles(folder, files);
  return files.map(({ path }) => join(folder, path));
}
