import { execFile } from "node:child_process";
import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { CotlabError } from "../../src/errors.ts";
import type { Machine, Missing } from "./types.ts";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The program that `variable` names, or else `name` in one of `folders` or on the PATH. */
export function findProgram(name: string, variable: string, folders: readonly string[] = []): string | Missing {
  const given = process.env[variable];
  if (given) return isProgram(given) ? given : { missing: `${variable} is ${given}, which is not a program` };
  const file = process.platform === "win32" ? `${name}.exe` : name;
  const found = [...folders, ...(process.env.PATH ?? "").split(delimiter)]
    .map((folder) => join(folder, file))
    .find(isProgram);
  return found ?? { missing: `put ${name} on the PATH, or set ${variable}` };
}

/** One of llama.cpp's programs, from cotlab's own build if that has it. Another build can be several times slower. */
export function findLlamaProgram(
  { build }: Machine,
  name: string,
  variable: string,
): { program: string; warning?: string } | Missing {
  const program = findProgram(name, variable, [build]);
  const fix = `\`cotlab build --also ${name}\``;
  if (typeof program !== "string") return { missing: `${program.missing}; ${fix} makes the right one` };
  if (dirname(realpathSync(program)) === realpathSync(build)) return { program };
  return { program, warning: `${program} is not of the build that cotlab runs (see ${fix})` };
}

export const lastLines = (text: string): string => text.trim().split("\n").slice(-5).join("\n");

/** Runs a program to its end, with `more` in its environment. A failure rejects with the end of its stderr. */
export function runProgram(program: string, args: readonly (string | number)[], signal?: AbortSignal, more = {}) {
  const start = performance.now();
  return new Promise<{ stdout: string; stderr: string; seconds: number }>((resolve, reject) => {
    const options = { maxBuffer: 2 ** 29, signal, killSignal: "SIGKILL", env: { ...process.env, ...more } } as const;
    execFile(program, args.map(String), options, (error, stdout, stderr) => {
      if (error) reject(new CotlabError(`${program} failed (${error.signal ?? error.code}):\n${lastLines(stderr)}`));
      else resolve({ stdout, stderr, seconds: (performance.now() - start) / 1000 });
    });
  });
}

/** The lines of some output that are JSON objects, among any log lines. */
export function jsonLinesOf(output: string): unknown[] {
  return output
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .map((line) => JSON.parse(line));
}
