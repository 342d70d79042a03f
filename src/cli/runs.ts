import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { Command } from "commander";
import type { RunProgress } from "../store/progress.ts";
import { HIDDEN_SECRET } from "./invocation.ts";
import { addDb, type DbFlags } from "./options.ts";
import { print, printJson, warn } from "./output.ts";

type Flags = DbFlags & { readonly json?: boolean };

const load = async () => ({
  ...(await import("../store/store.ts")),
  ...(await import("../store/progress.ts")),
  ...(await import("../errors.ts")),
});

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
    missing: left.map(({ condition: { model, task, method, arm, variant }, attempts }) => {
      return { model, task, method, arm: arm ?? method, variant, attempts };
    }),
    experiment: run.experiment,
  };
}

async function list({ db, json }: Flags): Promise<void> {
  const { withStore, progressOfRuns, commandLine, shortId } = await load();
  const { columns } = await import("../columns.ts");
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

async function setHidden(start: string, { db }: Flags, hidden: boolean): Promise<void> {
  const { withStore, shortId } = await load();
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

async function resume(start: string, { db, json }: Flags, createProgram: () => Command): Promise<void> {
  const { withStore, isRunning, commandLine, shortId, UsageError } = await load();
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
  const folder = resolve(dirname(database), run.folder ?? "");
  if (existsSync(folder)) process.chdir(folder);
  else warn(`${name} ran in ${folder}, which is not there, so its paths are taken from this folder.`);
  const flags = ["--db", database, "--continues", run.id, ...(json ? ["--json"] : [])];
  await createProgram().parseAsync([...run.command, ...flags], { from: "user" });
}

export function register(program: Command, createProgram: () => Command): void {
  const runs = program.command("runs").description("list the runs in a database, resume one, or hide one");
  const subcommand = (usage: string, description: string, isDefault = false) =>
    addDb(runs.command(usage, { isDefault }).description(description));
  subcommand("list", "each run with its command, its state and what is left", true)
    .option("--json", "print JSON")
    .action(list);
  subcommand("resume <id>", "run its command again, from the folder where it ran; it does only what is missing")
    .option("--json", "print JSON")
    .action((id: string, flags: Flags) => resume(id, flags, createProgram));
  subcommand("hide <id>", "take its results out of reports and exports, without deleting them").action(
    (id: string, flags: Flags) => setHidden(id, flags, true),
  );
  subcommand("unhide <id>", "put them back").action((id: string, flags: Flags) => setHidden(id, flags, false));
}
