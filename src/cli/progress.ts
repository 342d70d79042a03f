import { createLogUpdate } from "log-update";
import prettyBytes from "pretty-bytes";
import prettyMs from "pretty-ms";
import type { Progress, ProgressBar } from "../progress.ts";
import type { CallTotals } from "../runner/caller.ts";
import { visible } from "../terminal-text.ts";
import { warn } from "./output.ts";

const REDRAW_MS = 250;
/** In a log file a line stays, so there are few. */
const LOG_EVERY_MS = 20_000;
const BAR_WIDTH = 16;

type Unit = Parameters<Progress["bar"]>[2];

/**
 * The amount, rate and time left. `gained` is what the last `seconds` brought, which a resumed download tells apart.
 * An estimate that has run out, as while the last long replies are written, was wrong and is not shown.
 */
export function describeProgress(
  unit: Unit,
  done: number,
  total: number,
  gained: number,
  seconds: number,
  msLeft?: number,
): string {
  const amount = unit === "bytes" ? `${prettyBytes(done)} of ${prettyBytes(total)}` : `${done}/${total} ${unit}`;
  if (gained <= 0 || seconds <= 0) return amount;
  const perSecond = gained / seconds;
  const counted = perSecond >= 1 ? `${perSecond.toFixed(1)}/s` : `${(perSecond * 60).toFixed(1)}/min`;
  const rate = unit === "bytes" ? `${prettyBytes(perSecond)}/s` : counted;
  const secondsLeft = Math.ceil(msLeft === undefined ? (total - done) / perSecond : msLeft / 1000);
  if (done >= total || secondsLeft <= 0) return `${amount}, ${rate}`;
  return `${amount}, ${rate}, ${prettyMs(1000 * secondsLeft, { unitCount: 2 })} left`;
}

export function describeTokens({ tokens_evaluated, tokens_reused, tokens_generated }: CallTotals): string {
  const known = Object.entries({ evaluated: tokens_evaluated, reused: tokens_reused, generated: tokens_generated })
    .filter(([, count]) => count !== null)
    .map(([name, count]) => `${count?.toLocaleString("en-US")} ${name}`);
  return `Tokens: ${known.join(", ") || "the server did not count them"}.`;
}

/** Progress on stderr: a live bar on a terminal, and an occasional line anywhere else. */
export function terminalProgress(): Progress {
  const live = process.stderr.isTTY ? createLogUpdate(process.stderr, { showCursor: true }) : undefined;
  let processed = 0;
  return {
    onTokensProcessed(tokens) {
      processed += tokens;
    },
    note(message) {
      live?.clear();
      warn(message);
    },
    bar(label, size, unit): ProgressBar {
      processed = 0;
      let first: { done: number; at: number } | undefined;
      let now: { done: number; detail: string; total: number; endsAt?: number } = { done: 0, detail: "", total: size };
      const line = () => {
        const { total, endsAt } = now;
        const msLeft = endsAt === undefined ? undefined : endsAt - performance.now();
        const seconds = first ? (performance.now() - first.at) / 1000 : 0;
        const state = describeProgress(unit, now.done, total, now.done - (first?.done ?? 0), seconds, msLeft);
        const filled = Math.min(BAR_WIDTH, Math.floor((BAR_WIDTH * now.done) / Math.max(1, total)));
        const drawn = live ? ` ${"█".repeat(filled).padEnd(BAR_WIDTH, "░")}` : ":";
        const detail = processed > 0 ? `${processed} tokens processed` : now.detail;
        return visible(`${label}${drawn} ${state}${detail && `, ${detail}`}`);
      };
      const timer = setInterval(() => (live ?? warn)(line()), live ? REDRAW_MS : LOG_EVERY_MS).unref();
      return {
        update(done, detail = "", outlook) {
          first ??= { done, at: performance.now() };
          const { total = size, msLeft } = outlook ?? {};
          now = { done, detail, total, endsAt: msLeft === undefined ? undefined : performance.now() + msLeft };
        },
        stop() {
          clearInterval(timer);
          live?.clear();
          warn(line());
        },
      };
    },
  };
}
