import { warn } from "./output.ts";

/** How long a stopping run may take to close its engine before the process ends anyway. Nothing is lost either way. */
const GRACE_MS = 1500;
const EXIT_CODES = { SIGINT: 130, SIGTERM: 143 } as const;

export class Interrupted extends Error {
  override name = "Interrupted";
}

/** A signal that Ctrl-C or SIGTERM aborts. It prints `advice`, sets the exit code, and ends the process promptly. */
export function interruptSignal(advice: string): AbortSignal {
  const controller = new AbortController();
  for (const [signal, code] of Object.entries(EXIT_CODES)) {
    process.on(signal, () => {
      if (controller.signal.aborted) process.exit(code);
      process.exitCode = code;
      warn(`\nStopped. ${advice}`);
      controller.abort(new Interrupted());
      setTimeout(() => process.exit(code), GRACE_MS).unref();
    });
  }
  return controller.signal;
}
