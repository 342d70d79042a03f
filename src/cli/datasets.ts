import prettyBytes from "pretty-bytes";
import { columns } from "../columns.ts";
import { datasetPath, type PinnedFile, pinnedFile, pinnedFiles, pullDatasets } from "../download/datasets.ts";
import { findNamed } from "../errors.ts";
import { TASKS } from "../library/built-in.ts";
import { PAPERS } from "../library/papers.ts";
import { print, printJson } from "./output.ts";
import { terminalProgress } from "./progress.ts";

interface Flags {
  readonly json?: boolean;
  readonly from?: string;
}

/** Each dataset's files, under the name of its task or of the methods that read it. */
function datasets(): { name: string; pinned: PinnedFile[] }[] {
  const ofMethods = PAPERS.flatMap(({ methodFiles = {} }) => Object.entries(methodFiles));
  const named = [...TASKS.map(({ name, files = [] }) => [name, files] as const), ...ofMethods];
  return named.map(([name, files]) => ({ name, pinned: files.map(pinnedFile) }));
}

export async function list({ json }: Flags): Promise<void> {
  const all = datasets().filter(({ pinned }) => pinned.length > 0);
  const listed = all.map(({ name, pinned }) => {
    const files = pinned.map((file) => ({ ...file, local: datasetPath(file) ?? null }));
    const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
    return { name, bytes, present: files.every(({ local }) => local !== null), files };
  });
  if (json) return printJson(listed);
  const rows = listed.map(({ name, bytes, present, files }) => {
    const distinct = (key: "licence" | "repo") => [...new Set(files.map((file) => file[key]))].join(", ");
    return [name, prettyBytes(bytes), present ? "yes" : "no", distinct("licence"), distinct("repo")];
  });
  return print(columns([["dataset", "size", "on disk", "licence", "source"], ...rows]));
}

function filesOf(names: readonly string[]): PinnedFile[] {
  const known = datasets();
  const files = names.flatMap((name) => findNamed("dataset", name, known).pinned);
  return [...new Map(files.map((file) => [file.name, file])).values()];
}

export async function pull(given: readonly string[], { json, from }: Flags): Promise<void> {
  const files = given.length > 0 ? filesOf(given.flatMap((name) => name.split(","))) : pinnedFiles();
  await pullDatasets(files, terminalProgress(), from);
  if (json) return printJson(files.map((file) => ({ ...file, local: datasetPath(file) ?? null })));
  const bytes = prettyBytes(files.reduce((sum, file) => sum + file.bytes, 0));
  return print(`${files.length === 1 ? "1 file is" : `${files.length} files are`} on disk and verified (${bytes}).`);
}
