import { existsSync, readFileSync } from "node:fs";

/** False also for a process that has ended and that nobody has collected, as happens in a container with no init. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !existsSync("/proc") || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
