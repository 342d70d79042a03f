import { CallError } from "../errors.ts";
import type { Json } from "../json.ts";
import { SandboxDied, SandboxProcess } from "./process.ts";
import { type Job, MAX_CPU_SECONDS, MAX_PROGRAM_CHARACTERS, type ProgramResult } from "./protocol.ts";

export type { InputResult, ProgramResult } from "./protocol.ts";

/** A program cannot end the process, so a death comes from outside. This many in a row will not pass by waiting. */
const MAX_STARTS = 5;

let sandbox: SandboxProcess | undefined;
let queue: Promise<unknown> = Promise.resolve();

function inTurn<T>(work: () => Promise<T>): Promise<T> {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

async function retire(): Promise<void> {
  const old = sandbox;
  sandbox = undefined;
  await old?.close();
}

async function runJob(job: Job): Promise<ProgramResult> {
  for (let start = 1; ; start++) {
    sandbox ??= new SandboxProcess();
    try {
      const { results, spent } = await sandbox.run(job);
      if (spent) await retire();
      return results;
    } catch (error) {
      await retire();
      if (!(error instanceof SandboxDied)) throw error;
      if (start === MAX_STARTS) {
        throw new CallError(
          `The Python sandbox ended ${MAX_STARTS} times in a row (${error.message}).\nCheck that 500 MB of memory is free, then run again.`,
        );
      }
    }
  }
}

/**
 * Calls the program's function on each input. Whatever the program does wrong is an `error` in the result. Rejects
 * with a `CallError` only when the sandbox cannot be kept alive, which says nothing about the program.
 */
export async function runPython(
  code: string,
  inputs: readonly Json[],
  { cpuSeconds = MAX_CPU_SECONDS }: { readonly cpuSeconds?: number } = {},
): Promise<ProgramResult> {
  if (code.length > MAX_PROGRAM_CHARACTERS) {
    return inputs.map(() => ({ error: `The program is longer than ${MAX_PROGRAM_CHARACTERS} characters` }));
  }
  return inTurn(() => runJob({ code, inputs, cpuSeconds }));
}

/** Ends the process after the programs that are waiting. The next program starts another. */
export function closeSandbox(): Promise<void> {
  return inTurn(retire);
}

/** The id of the sandbox's process, while there is one. */
export function sandboxPid(): number | undefined {
  return sandbox?.pid;
}
