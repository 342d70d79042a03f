import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import Database from "better-sqlite3";
import { packageFile } from "../../src/paths.ts";

export interface Started {
  readonly child: ChildProcess;
  readonly done: Promise<{ code: number | null; stdout: string; stderr: string }>;
}

export interface StartOptions {
  readonly env?: Readonly<Record<string, string>>;
  /** No file may grow past this many kB, which fails a write as a full disk does. */
  readonly fileLimit?: number;
}

export function start(args: readonly string[], { env, fileLimit }: StartOptions = {}): Started {
  // It ends too soon to gain from V8's optimising compiler.
  const command = [process.execPath, "--no-opt", packageFile("dist/cli/main.js"), ...args];
  const child = spawn("bash", ["-c", `${fileLimit ? `ulimit -f ${fileLimit};` : ""} exec "$@"`, "bash", ...command], {
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"] as const) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  return { child, done: new Promise((resolve) => child.on("close", (code) => resolve({ code, ...output }))) };
}

export async function succeed(args: readonly string[], options?: StartOptions): Promise<string> {
  const { code, stdout, stderr } = await start(args, options).done;
  if (code !== 0) throw new Error(`cotlab ${args.join(" ")} exited with ${code}:\n${stderr}`);
  return stdout;
}

export const isRunning = ({ child }: Started): boolean => child.exitCode === null && child.signalCode === null;

/** Waits until `ready`, or until the command has ended. */
export async function until(started: Started, ready: () => boolean): Promise<void> {
  while (isRunning(started) && !ready()) await setTimeout(20);
}

/** The ids of the command's own children whose command line has `word`. */
export function childrenOf({ child }: Started, word: string): number[] {
  return execFileSync("ps", ["-A", "-ww", "-o", "pid=,ppid=,args="], { encoding: "utf8" })
    .split("\n")
    .map((line) => line.trim().split(/\s+/))
    .filter(([, parent, ...args]) => Number(parent) === child.pid && args.join(" ").includes(word))
    .map(([pid]) => Number(pid));
}

/** A column of what is committed at this moment, read without cotlab's own store. */
export function committed(db: string, sql: string): string[] {
  if (!existsSync(db)) return [];
  const connection = new Database(db, { timeout: 30_000 });
  try {
    return connection.pragma("user_version", { simple: true }) ? connection.prepare<[], string>(sql).pluck().all() : [];
  } finally {
    connection.close();
  }
}
