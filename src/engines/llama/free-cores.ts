/**
 * ggml's threads spin while they wait for each other, so one that loses its core to another program stalls them all, and
 * a run becomes tens of times slower. Replies do not depend on the number of threads, so it follows the free cores.
 */
import { readFileSync } from "node:fs";

/** Long enough for Linux's ticks of 10 ms to give a fair count. */
const WINDOW_SECONDS = 0.5;
const TICKS_PER_SECOND = 100;

/** The count moves in this many steps, since each keeps a pool of sleeping threads. */
const STEPS = 8;

/** Running totals, in seconds. `available` is this process's CPU time plus the machine's idle time. */
export interface CpuClock {
  readonly wall: number;
  readonly available: number;
}

/** Null before the time `after`, and where the system does not tell its idle time, as outside Linux. */
function readCpuClock(after: number): CpuClock | null {
  if (process.uptime() < after) return null;
  let stat: string;
  try {
    stat = readFileSync("/proc/stat", "utf8");
  } catch {
    return null;
  }
  const [idle = 0, waitingForDisk = 0] = stat.split(/\s+/, 6).slice(4).map(Number);
  if (!(idle > 0)) return null;
  const { user, system } = process.cpuUsage();
  return { wall: process.uptime(), available: (user + system) / 1e6 + (idle + waitingForDisk) / TICKS_PER_SECOND };
}

/** Gives the number of threads to use now: `most`, less the cores that other programs have lately taken. */
export function followFreeCores(most: number, read = readCpuClock): () => number {
  const step = Math.ceil(most / STEPS);
  let threads = most;
  let last = read(0);
  return () => {
    const now = most > 1 && last !== null ? read(last.wall + WINDOW_SECONDS) : null;
    if (now === null || last === null || now.wall - last.wall < WINDOW_SECONDS) return threads;
    const free = Math.round((now.available - last.available) / (now.wall - last.wall));
    threads = free >= most ? most : Math.max(1, free - (free % step));
    last = now;
    return threads;
  };
}
