import type { Command } from "commander";
import { columns } from "../columns.ts";
import type { PinnedFile } from "../download/datasets.ts";
import { print, printJson } from "./output.ts";

interface Flags {
  readonly json?: boolean;
  readonly from?: string;
}

/** The text of the sonnet dummies: the one pinned file that a method reads, and no task. */
const SONNETS = "GITenberg/Shakespeare-s-Sonnets_1041/1041.txt";

/** Each dataset's files, under the name of its task. */
async function datasets(): Promise<Map<string, PinnedFile[]>> {
  const { TASKS } = await import("../library/built-in.ts");
  const { pinnedFile } = await import("../download/datasets.ts");
  const named = [...TASKS, { name: "sonnets", files: [SONNETS] }];
  return new Map(named.map(({ name, files = [] }) => [name, files.map(pinnedFile)]));
}

async function list({ json }: Flags): Promise<void> {
  const { datasetPath } = await import("../download/datasets.ts");
  const { default: prettyBytes } = await import("pretty-bytes");
  const all = [...(await datasets())].filter(([, files]) => files.length > 0);
  const listed = all.map(([name, pinned]) => {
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

async function filesOf(names: readonly string[]): Promise<PinnedFile[]> {
  const { unknownName } = await import("../errors.ts");
  const known = await datasets();
  const files = names.flatMap((name) => {
    const own = known.get(name);
    if (!own) throw unknownName("dataset", name, [...known.keys()]);
    return own;
  });
  return [...new Map(files.map((file) => [file.name, file])).values()];
}

async function pull(given: readonly string[], { json, from }: Flags): Promise<void> {
  const { datasetPath, pinnedFiles, pullDatasets } = await import("../download/datasets.ts");
  const { terminalProgress } = await import("./progress.ts");
  const { default: prettyBytes } = await import("pretty-bytes");
  const files = given.length > 0 ? await filesOf(given.flatMap((name) => name.split(","))) : pinnedFiles();
  await pullDatasets(files, terminalProgress(), from);
  if (json) return printJson(files.map((file) => ({ ...file, local: datasetPath(file) ?? null })));
  const bytes = prettyBytes(files.reduce((sum, file) => sum + file.bytes, 0));
  return print(`${files.length === 1 ? "1 file is" : `${files.length} files are`} on disk and verified (${bytes}).`);
}

export function register(program: Command): void {
  const command = program.command("datasets").description("list the benchmarks' data, or download it");
  command
    .command("list")
    .description("the datasets, their sources, and which are on disk")
    .option("--json", "print JSON")
    .action(list);
  command
    .command("pull")
    .description("download and verify datasets, so that later runs need no network")
    .argument("[names...]", "task names, or sonnets (default: all)")
    .option("--from <dir>", "copy from a folder laid out as <owner>/<repo>/<path>")
    .option("--json", "print JSON")
    .action(pull);
}
