import { spawn } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { packageFile } from "../../src/paths.ts";

const folders = [];

export function removeScratch() {
  for (const folder of folders.splice(0)) rmSync(folder, { recursive: true, force: true });
}

/** An empty folder that is removed after the test file. */
export function scratch() {
  folders.push(mkdtempSync(join(tmpdir(), "cotlab-test-")));
  return folders.at(-1);
}

/** The path of a new file that has each value on a line. */
export function jsonLinesFile(...values) {
  const path = join(scratch(), "lines.jsonl");
  writeFileSync(path, values.map((value) => JSON.stringify(value)).join("\n"));
  return path;
}

/** Starts the built command. `done` gives its exit code, signal, stdout and stderr. */
export function startCli(args, { env = {}, cwd = scratch() } = {}) {
  // It ends too soon to gain from V8's optimising compiler, which takes a fifth of its time.
  const child = spawn(process.execPath, ["--no-opt", packageFile("dist/cli/main.js"), ...args], {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) {
    child[name].setEncoding("utf8").on("data", (chunk) => {
      output[name] += chunk;
    });
  }
  const done = new Promise((resolve) => child.on("close", (code, signal) => resolve({ code, signal, ...output })));
  return { child, done, output };
}

export const cli = (args, options) => startCli(args, options).done;

export const jsonLines = (text) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
