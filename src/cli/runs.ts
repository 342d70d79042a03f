import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import { columns } from "../columns.ts";
import { UsageError } from "../errors.ts";
import { HIDDEN_SECRET } from "../secrets.ts";
import { commandLine, isRunning, progressOfRuns, type RunProgress, shortId } from "../store/progress.ts";
import { withStore } from "../store/store.ts";
import { unpackRun } from "../store/unpack.ts";
import { isKnown, runIdentity } from "../trust.ts";
import type { DbFlags } from "./options.ts";
import { print, printJson } from "./output.ts";

type Flags = DbFlags & { readonly json?: boolean };

function describe({ run, state, attempts, done, left }: RunProgress, command: string | null) {
  return {
    id: run.id,
    command,
    state,
    hidden: run.hidden,
    started_at: run.startedAt,
    finished_at: run.finishedAt,
    attempts,
    done,
    left: attempts - done,
    missing: left.map(({ condition: { model, task, method, arm, variant }, items }) => {
      return { model, task, method, arm: arm ?? method, variant, attempts: items.size };
    }),
    experiment: run.experiment,
  };
}

export async function list({ db, json }: Flags): Promise<void> {
  const all = await withStore(db, { readonly: true }, progressOfRuns);
  const runs = all.map((progress) => describe(progress, commandLine(progress.run)));
  if (json) return printJson(runs);
  const rows = runs.map((run) => [
    shortId(run),
    run.started_at.slice(0, 16).replace("T", " "),
    run.hidden ? `${run.state}, hidden` : run.state,
    `${run.done}/${run.attempts}`,
    String(run.left),
    run.command ?? ["models", "tasks", "methods"].map((list) => run.experiment[list]).join("; "),
  ]);
  await print(columns([["id", "started (UTC)", "state", "attempts", "left", "command"], ...rows], [3, 4]));
}

export async function setHidden(start: string, { db }: Flags, hidden: boolean): Promise<void> {
  const id = await withStore(db, { mustExist: true }, ({ runTable }) => {
    const id = runTable.idOf(start);
    runTable.setHidden(id, hidden);
    return shortId({ id });
  });
  await print(
    hidden
      ? `Run ${id} is hidden. Reports and exports leave out what no other run asked for; nothing was deleted.`
      : `Run ${id} is in reports and exports again.`,
  );
}

export async function unpack(start: string, folder: string, { db }: Flags): Promise<void> {
  if (existsSync(folder) && readdirSync(folder).length > 0)
    throw new UsageError(`${folder} is not empty. Name a new folder.`);
  const files = await withStore(db, { readonly: true }, (store) =>
    unpackRun(store, store.runTable.idOf(start), folder),
  );
  await print(files.length > 0 ? files.join("\n") : `Run ${start} has no stored files.`);
}

type ResumeFlags = Flags & { readonly in?: string; readonly trust?: boolean };

export async function resume(start: string, given: ResumeFlags, createProgram: () => Command): Promise<void> {
  const { db, json } = given;
  const run = await withStore(db, { readonly: true }, (store) => {
    const id = store.runTable.idOf(start);
    return store.runs().find((one) => one.id === id);
  });
  if (!run?.command) {
    throw new UsageError(
      `Run ${start} has no recorded command. Start it again as before: it does only what is missing.`,
    );
  }
  const name = `Run ${shortId(run)}`;
  if (isRunning(run)) throw new UsageError(`${name} is still running.`);
  if (run.hidden) throw new UsageError(`${name} is hidden. Run \`cotlab runs unhide ${shortId(run)}\` first.`);
  if (run.command.some((word) => word.includes(HIDDEN_SECRET))) {
    throw new UsageError(
      `${name} had a secret in a server's address, which is not stored. Run it again:\n${commandLine(run)}`,
    );
  }
  const database = resolve(db);
  const folder = resolve(given.in ?? resolve(realpathSync(dirname(database)), run.folder ?? ""));
  if (!existsSync(folder))
    throw new UsageError(`${name} ran in ${folder}, which is not there. Give --in the folder that has its files.`);
  if (!given.trust && !isKnown(runIdentity(run.id, run.command, folder))) {
    throw new UsageError(
      `This machine has no record of starting run ${shortId(run)} from ${folder}. Its command can run code and contact servers:\n` +
        `${commandLine(run)}\nIf you trust it, add --trust.`,
    );
  }
  process.chdir(folder);
  const flags = ["--db", database, "--continues", run.id, ...(json ? ["--json"] : [])];
  await createProgram().parseAsync([...run.command, ...flags], { from: "user" });
}
