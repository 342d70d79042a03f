/**
 * Times cotlab and its peers in turns, on one model and the same threads and seeded prompts. Short trials choose a
 * peer's settings, and may miss a slightly better one. lm-eval runs a subset on unquantised weights, scaled up. `limit`
 * is the distinct prompt tokens and the generated ones, at `llama-batched-bench`'s best rates.
 *
 * LLAMA_SERVER, LLAMA_BATCHED_BENCH, LM_EVAL_PYTHON and LM_EVAL_MODEL locate the peers.
 */
import { mkdtempSync, rmSync } from "node:fs";
import { availableParallelism, cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { CotlabError, messageOf, unknownName } from "../../src/errors.ts";
import { runCotlab } from "./cotlab.ts";
import { openLimit } from "./limit.ts";
import { openLlamaServer, type ServerSetting } from "./llama-server.ts";
import { type LmEvalSetting, openLmEval } from "./lm-eval.ts";
import { openMachine } from "./machine.ts";
import { type Entry, summarise } from "./summary.ts";
import type { Workload } from "./types.ts";
import { type Machine, type Missing, PEERS, type Peer, type PeerName, type Tuned, type Turn } from "./types.ts";
import { makeWorkload, WORKLOADS, type WorkloadName } from "./workloads.ts";

const DEFAULT_MODEL = { spec: "smollm2-135m", safetensors: "HuggingFaceTB/SmolLM2-135M-Instruct" };

interface Flags extends Partial<ServerSetting>, Partial<LmEvalSetting> {
  readonly model: string;
  readonly workloads: readonly WorkloadName[];
  readonly peers: readonly PeerName[];
  readonly repeats: number;
  readonly minutes: number;
  readonly prompts: number;
  readonly maxTokens?: number;
  readonly subset?: number;
  readonly threads: number;
  readonly gpu: string;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError("Give a whole number, 1 or more.");
  return Number(text);
}

const listOf = (what: string, known: readonly string[]) => (text: string) =>
  [...new Set(text === "none" ? [] : text.split(","))].map((name) => {
    if (!known.includes(name)) throw new InvalidArgumentError(unknownName(what, name, known).message);
    return name;
  });

function readFlags(): Flags {
  const workloads = Object.keys(WORKLOADS);
  return new Command("npm run bench --")
    .description("Times cotlab and its peers in turns on the same prompts. See docs/evidence.md.")
    .option("--model <spec>", "a model that runs as a GGUF", DEFAULT_MODEL.spec)
    .option("--workloads <names>", "the workloads to run", listOf("workload", workloads), workloads)
    .option("--peers <names>", "the peers to run, or none", listOf("peer", PEERS), [...PEERS])
    .option("--repeats <n>", "turns for each runner", count, 3)
    .option("--minutes <n>", "after the first round, start no turns that would end later than this", count, 25)
    .option("--prompts <n>", "prompts in each workload", count, 200)
    .option("--max-tokens <n>", "generated tokens for each prompt (default: the workload's)", count)
    .option("--subset <n>", "prompts that lm-eval runs (default: the workload's)", count)
    .option("--threads <n>", "threads for every runner", count, availableParallelism())
    .option("--gpu <backend>", "as in cotlab run; off keeps the peers on the CPU too", "auto")
    .option("--slots <n>", "llama-server's slots (default: searched for)", count)
    .addOption(new Option("--flash <mode>", "its flash attention (default: searched for)").choices(["on", "off"]))
    .option("--dtype <name>", "lm-eval's dtype (default: searched for)")
    .option("--batch <n>", "its batch size (default: searched for)", count)
    .parse()
    .opts<Flags>();
}

async function openPeer(name: PeerName, machine: Machine, flags: Flags): Promise<Peer | Missing> {
  if (name === "llama-server") return openLlamaServer(machine, flags);
  if (name === "limit") return openLimit(machine);
  const fallback = flags.model === DEFAULT_MODEL.spec ? DEFAULT_MODEL.safetensors : undefined;
  return openLmEval(machine, process.env.LM_EVAL_MODEL || fallback, flags);
}

/** A workload's results so far, and what takes another turn. */
interface Contest {
  readonly work: Workload;
  readonly entries: (Entry & Partial<Tuned>)[];
  /** How long its last round of turns took. */
  seconds: number;
}

function record(contest: Contest, entry: Entry, turn: Turn): void {
  entry.turns.push(turn);
  const tokens = `${turn.evaluated} tokens evaluated, ${turn.generated} generated`;
  console.log(
    `${contest.work.name}, turn ${entry.turns.length}: ${entry.runner} ${turn.seconds.toFixed(1)} s, ${tokens}`,
  );
}

async function takeTurn(contest: Contest, entry: Entry, run: Tuned["run"]): Promise<void> {
  const start = performance.now();
  record(contest, entry, await run());
  contest.seconds += (performance.now() - start) / 1000;
}

/** cotlab goes first, because its token ids are what the peers are given. A peer that fails loses only its own row. */
async function firstRound(work: Workload, machine: Machine, peers: ReadonlyMap<PeerName, Peer | Missing>) {
  const { turn, tokenised } = await runCotlab(machine, work);
  const run = async () => (await runCotlab(machine, work)).turn;
  const ours = { runner: "cotlab" as const, setting: "its defaults", turns: [], run };
  const contest: Contest = { work, entries: [ours], seconds: turn.seconds };
  record(contest, ours, turn);
  for (const [runner, peer] of peers) {
    if ("missing" in peer) {
      contest.entries.push({ runner, setting: "missing", turns: [] });
      continue;
    }
    try {
      const tuned = await peer.tune(tokenised);
      const setting = peer.warning === undefined ? tuned.setting : `${tuned.setting} (another build)`;
      const entry = { runner, setting, turns: [], run: tuned.run };
      await takeTurn(contest, entry, tuned.run);
      contest.entries.push(entry);
    } catch (error) {
      console.error(`${runner} failed on ${work.name}: ${messageOf(error)}`);
      contest.entries.push({ runner, setting: "failed", turns: [] });
      process.exitCode = 1;
    }
  }
  return contest;
}

async function bench(flags: Flags, folder: string): Promise<void> {
  const machine = await openMachine(flags, folder);
  console.log(`${flags.model} on ${cpus()[0]?.model.trim()}, ${flags.threads} threads, --gpu ${machine.gpu}`);
  const peers = new Map<PeerName, Peer | Missing>();
  for (const name of flags.peers) {
    const peer = await openPeer(name, machine, flags);
    if ("missing" in peer) console.log(`${name} is missing: ${peer.missing}.`);
    else if (peer.warning !== undefined) console.log(`warning: ${peer.warning}.`);
    peers.set(name, peer);
  }

  const contests: Contest[] = [];
  for (const name of flags.workloads) {
    const work = await makeWorkload(name, flags.prompts);
    const chosen = { maxTokens: flags.maxTokens ?? work.maxTokens, slowSubset: flags.subset ?? work.slowSubset };
    const contest = await firstRound({ ...work, ...chosen }, machine, peers);
    contests.push(contest);
    console.log(`\n${summarise(contest.work, contest.entries)}\n`);
  }
  if (flags.repeats === 1) return;
  for (let round = 2; round <= flags.repeats; round++) {
    for (const contest of contests) {
      if (process.uptime() + contest.seconds > 60 * flags.minutes) {
        console.log(`${contest.work.name}, turn ${round}: left out, as it would pass --minutes ${flags.minutes}`);
        continue;
      }
      contest.seconds = 0;
      for (const entry of contest.entries) if (entry.run) await takeTurn(contest, entry, entry.run);
    }
  }
  for (const { work, entries } of contests) console.log(`\n${summarise(work, entries)}`);
}

const flags = readFlags();
const folder = mkdtempSync(join(tmpdir(), "cotlab-bench-"));
try {
  await bench(flags, folder);
} catch (error) {
  if (!(error instanceof CotlabError)) throw error;
  console.error(error.message);
  process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true, force: true });
}
