import { z } from "zod";
import { CotlabError } from "../../src/errors.ts";
import { findProgram, jsonLinesOf, runProgram } from "./programs.ts";
import { type Machine, type Missing, type Peer, total } from "./types.ts";

/** Sequences that generate side by side. The best rate counts. */
const WIDTHS = { cpu: [16, 32], gpu: [64, 128, 256] };

/** Enough tokens for a steady rate. */
const PROMPT_SAMPLE = { cpu: 1024, gpu: 8192 };
const GENERATED_STEPS = { cpu: 8, gpu: 32 };

const Row = z.object({ speed_pp: z.number(), speed_tg: z.number() });

/** The tokens left when every shared prefix is computed once, and their mean position. */
export function distinctTokens(prompts: readonly (readonly number[])[]): { count: number; depth: number } {
  const fresh = prompts.map((ids, index) => {
    const shared = prompts.slice(0, index).map((earlier) => {
      const differs = ids.findIndex((id, at) => id !== earlier[at]);
      return differs < 0 ? ids.length : differs;
    });
    const start = Math.max(0, ...shared);
    return { count: ids.length - start, middle: (start + ids.length) / 2 };
  });
  const count = total(fresh.map((part) => part.count));
  return { count, depth: total(fresh.map((part) => part.count * part.middle)) / count };
}

/** The time that the work's distinct prompt tokens and cotlab's generated tokens take at llama.cpp's bare rates. */
export function openLimit(machine: Machine): Peer | Missing {
  const program = findProgram("llama-batched-bench", "LLAMA_BATCHED_BENCH");
  if (typeof program !== "string") return program;
  const device = machine.gpu === "off" ? "cpu" : "gpu";

  /** Rows for each way of running. One for which there is no memory gives none. */
  const rates = async (prompt: number, steps: number, widths: readonly number[], flags: readonly string[]) => {
    const widest = Math.max(...widths);
    const separate = ["-c", widest * (prompt + steps + 1)];
    const pooled = ["-kvu", "-c", (flags.includes("-pps") ? 1 : widest) * prompt + widest * (steps + 1)];
    const ways =
      device === "cpu" ? ["on", "off"].map((flash) => ["-fa", flash, "-dev", "none", ...separate]) : [separate, pooled];
    const rows = [];
    let failure: unknown = new CotlabError("llama-batched-bench printed no rates.");
    for (const way of ways) {
      const args = [
        ...["-m", machine.weights, "-t", machine.threads, "--output-format", "jsonl", ...flags, ...way],
        ...["-npp", prompt, "-ntg", steps, "-npl", widths.join()],
      ];
      try {
        rows.push(
          ...jsonLinesOf((await runProgram(program, args, machine.signal)).stdout).map((line) => Row.parse(line)),
        );
      } catch (error) {
        machine.signal?.throwIfAborted();
        failure = error;
      }
    }
    if (rows.length === 0) throw failure;
    return rows;
  };

  return {
    async tune(work) {
      const distinct = distinctTokens(work.promptIds);
      const generated = total(work.generated);
      const depths = work.generated.map((count, index) => count * ((work.promptIds[index]?.length ?? 0) + count / 2));
      const depth = Math.round(total(depths) / generated);
      // The rate is for a prompt read from its start, so one of twice the mean depth has that mean depth.
      const prompt = Math.round(2 * distinct.depth);
      const reading = await rates(prompt, 1, [Math.ceil(PROMPT_SAMPLE[device] / prompt)], []);
      const widths = WIDTHS[device].map((width) => Math.min(width, work.prompts.length));
      const writing = await rates(depth, GENERATED_STEPS[device], [...new Set(widths)], ["-pps"]);
      const readRate = Math.max(...reading.map((row) => row.speed_pp));
      const writeRate = Math.max(...writing.map((row) => row.speed_tg));
      const turn = { seconds: distinct.count / readRate + generated / writeRate, evaluated: distinct.count, generated };
      return {
        setting:
          `reads ${Math.round(readRate)} tokens/s at depth ${Math.round(distinct.depth)}, ` +
          `writes ${Math.round(writeRate)} at ${depth}`,
        run: async () => turn,
      };
    },
  };
}
