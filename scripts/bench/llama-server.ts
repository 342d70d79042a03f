import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import PQueue from "p-queue";
import { Agent, fetch } from "undici";
import { z } from "zod";
import { padded } from "../../src/engines/llama/backend.ts";
import { CotlabError } from "../../src/errors.ts";
import { freePort } from "../free-port.ts";
import { findLlamaProgram, lastLines } from "./programs.ts";
import { climb } from "./search.ts";
import { type Machine, type Missing, type Peer, type TokenisedWorkload, total } from "./types.ts";

const SLOTS = [1, 2, 4, 8, 16, 32, 64, 128, 256];

/** Every count up to this is tried: one slot reuses the most and many batch the best, so both ends can beat the middle. */
const FEW_SLOTS = 8;

/** A trial times at least this many prompts, in whole rounds of the slots, after a first round that fills the caches. */
const TRIAL_PROMPTS = 16;

export interface ServerSetting {
  readonly slots: number;
  readonly flash: "on" | "off";
  /** Such as `-kvu`, one cache for all slots, and `-bs`, sampling in the graph. */
  readonly more: readonly string[];
}

const Completion = z.object({
  truncated: z.literal(false),
  timings: z.object({ prompt_n: z.number(), predicted_n: z.number() }),
});

export const describe = ({ slots, flash, more }: ServerSetting): string =>
  [`-np ${slots} -fa ${flash}`, ...more].join(" ");

/** Runs `work` against a fresh server, each of whose slots holds `tokens`. */
export async function withServer<Result>(
  program: string,
  machine: Machine,
  setting: ServerSetting,
  tokens: number,
  work: (address: string) => Promise<Result>,
): Promise<Result> {
  const context = padded(tokens) * setting.slots;
  const port = await freePort();
  const args = [
    ...["-m", machine.weights, "-c", context, "-np", setting.slots, "-fa", setting.flash, "-t", machine.threads],
    // Left to itself it would move layers to the CPU to make a large cache fit, and lose by far.
    ...(machine.gpu === "off" ? [] : ["-fit", "off", "-ngl", "all"]),
    ...["--threads-http", setting.slots + 4, ...setting.more],
    ...["--host", "127.0.0.1", "--port", port, "--no-webui", ...(machine.gpu === "off" ? ["-dev", "none"] : [])],
  ];
  const server = spawn(program, args.map(String), { stdio: ["ignore", "ignore", "pipe"] });
  const closed = once(server, "close");
  const stop = () => server.kill("SIGKILL");
  machine.signal?.addEventListener("abort", stop);
  let log = "";
  server.stderr.on("data", (chunk) => {
    log = lastLines(log + chunk).concat("\n");
  });
  const address = `http://127.0.0.1:${port}`;
  try {
    while (!(await fetch(`${address}/health`).catch(() => null))?.ok) {
      if (server.exitCode !== null || server.signalCode !== null)
        throw new CotlabError(`llama-server stopped:\n${log}`);
      await setTimeout(20);
    }
    return await work(address);
  } finally {
    machine.signal?.removeEventListener("abort", stop);
    stop();
    await closed;
  }
}

/**
 * Starts a server, and notes when each of its first `count` replies came. Every slot is kept busy up to the last of them,
 * or a trial's last round would have had its prompts prefilled before the clock started, and many slots would look fast.
 */
async function serve(
  program: string,
  machine: Machine,
  work: TokenisedWorkload,
  setting: ServerSetting,
  count: number,
) {
  const longest = Math.max(...work.promptIds.map((ids) => ids.length)) + work.maxTokens + 1;
  const dispatcher = new Agent({ headersTimeout: 0 });
  const queue = new PQueue({ concurrency: setting.slots });
  const start = performance.now();
  async function complete(address: string, prompt: readonly number[]) {
    const greedy = { temperature: 0, samplers: ["top_k"], top_k: 1 };
    const body = JSON.stringify({ prompt, n_predict: work.maxTokens, cache_prompt: true, ...greedy });
    const response = await fetch(`${address}/completion`, { method: "POST", body, dispatcher });
    if (!response.ok) throw new CotlabError(`llama-server answered ${response.status}: ${await response.text()}`);
    return { ...Completion.parse(await response.json()).timings, at: (performance.now() - start) / 1000 };
  }
  const replies: Awaited<ReturnType<typeof complete>>[] = [];
  const askAll = (address: string) =>
    new Promise<void>((resolve, reject) => {
      for (const ids of work.promptIds) {
        queue.add(async () => replies.push(await complete(address, ids)) === count && resolve()).catch(reject);
      }
    }).finally(() => queue.clear());
  await withServer(program, machine, setting, longest, askAll).finally(() => dispatcher.destroy());
  return replies.slice(0, count);
}

/** llama-server with its prompt cache on. What `fixed` leaves open is searched for. */
export function openLlamaServer(machine: Machine, fixed: Partial<ServerSetting>): Peer | Missing {
  const found = findLlamaProgram(machine, "llama-server", "LLAMA_SERVER");
  if ("missing" in found) return found;
  const { program, warning } = found;

  return {
    warning,
    async tune(work) {
      const all = work.prompts.length;
      const tokensUpTo = (count: number) => total(work.promptIds.slice(0, count).map((ids) => ids.length));
      /** The whole workload's time: the first round as it was, and the rest at the pace, by tokens, of what followed. */
      const estimate = async (setting: ServerSetting): Promise<number> => {
        const count = Math.min(all, setting.slots + Math.max(setting.slots, TRIAL_PROMPTS));
        // A setting for which there is no memory loses.
        const replies = await serve(program, machine, work, setting, count).catch(() => null);
        if (replies === null) return Number.POSITIVE_INFINITY;
        const [warm, end] = [replies[setting.slots - 1]?.at ?? 0, replies.at(-1)?.at ?? 0];
        const scale = (tokensUpTo(all) - tokensUpTo(setting.slots)) / (tokensUpTo(count) - tokensUpTo(setting.slots));
        const seconds = count === all ? end : warm + (end - warm) * scale;
        console.log(`  trying llama-server with ${describe(setting)}: about ${seconds.toFixed(1)} s`);
        return seconds;
      };

      const counts = fixed.slots === undefined ? SLOTS.filter((slots) => slots <= all) : [fixed.slots];
      const [fewest = 1, ...more] = counts;
      let setting: ServerSetting = { slots: fewest, flash: fixed.flash ?? "on", more: fixed.more ?? [] };
      if (more.length > 0 || fixed.flash === undefined) {
        let best = { setting, seconds: await estimate(setting) };
        for (const slots of more) {
          if (slots > FEW_SLOTS && slots > 2 * best.setting.slots) break;
          best = await climb(best, [{ ...setting, slots }], estimate);
        }
        if (fixed.flash === undefined) best = await climb(best, [{ ...best.setting, flash: "off" }], estimate);
        for (const flag of fixed.more === undefined ? ["-kvu", "-bs"] : []) {
          best = await climb(best, [{ ...best.setting, more: [...best.setting.more, flag] }], estimate);
        }
        setting = best.setting;
      }

      return {
        setting: describe(setting),
        async run() {
          const replies = await serve(program, machine, work, setting, all);
          return {
            seconds: replies.at(-1)?.at ?? 0,
            evaluated: total(replies.map((reply) => reply.prompt_n)),
            generated: total(replies.map((reply) => reply.predicted_n)),
          };
        },
      };
    },
  };
}
