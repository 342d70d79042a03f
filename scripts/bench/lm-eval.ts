import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { packageFile } from "../../src/paths.ts";
import { findProgram, jsonLinesOf, runProgram } from "./programs.ts";
import { bestSize, climb } from "./search.ts";
import { isLong, type Machine, type Missing, type Peer, type TokenisedWorkload, type Turn } from "./types.ts";

const BATCHES = [1, 2, 4, 8, 16, 32, 64];
const FIRST_BATCH = 8;

export interface LmEvalSetting {
  readonly dtype: string;
  readonly batch: number;
}

const Result = z.object({ seconds: z.number(), evaluated: z.number(), generated: z.number() });

/**
 * The prompts of some whole batches, evenly spaced in the order of length. lm-eval sorts by length, so these are padded
 * as little as in a full run, where a random subset would be padded more.
 */
export function sampleBatches(lengths: readonly number[], subset: number, batch: number): number[] {
  const sorted = [...lengths.keys()].sort((a, b) => (lengths[b] ?? 0) - (lengths[a] ?? 0));
  const batches = Math.ceil(subset / batch);
  if (batches * batch >= sorted.length) return sorted;
  return Array.from({ length: batches }, (_, index) => {
    const start = Math.floor(((index + 0.5) * sorted.length) / batches - batch / 2);
    return sorted.slice(start, start + batch);
  }).flat();
}

/** lm-eval on transformers, with `model` as safetensors. What `fixed` leaves open is searched for. */
export async function openLmEval(
  machine: Machine,
  model: string | undefined,
  fixed: Partial<LmEvalSetting>,
): Promise<Peer | Missing> {
  const python = findProgram("python3", "LM_EVAL_PYTHON");
  if (typeof python !== "string") return python;
  const probe = "import importlib.util as u; print(all(u.find_spec(m) for m in ('lm_eval', 'torch', 'transformers')))";
  if ((await runProgram(python, ["-c", probe])).stdout.trim() !== "True") {
    return { missing: `install lm-eval[hf] for ${python}, or set LM_EVAL_PYTHON` };
  }
  if (model === undefined) return { missing: "set LM_EVAL_MODEL to the same model's safetensors folder or repository" };

  /** Start-up counts once. The rest is scaled from the subset to the whole workload. */
  const run = async (work: TokenisedWorkload, setting: LmEvalSetting): Promise<Turn> => {
    const lengths = work.promptIds.map((ids) => ids.length);
    const prompts = sampleBatches(lengths, work.slowSubset, setting.batch).map((index) =>
      work.prompts[index]?.map(({ role, content }) => ({ role, content })),
    );
    const job = join(machine.folder, "lm-eval.json");
    const shared = { model, threads: machine.threads, gpu: machine.gpu !== "off", maxTokens: work.maxTokens };
    writeFileSync(job, JSON.stringify({ ...shared, ...setting, prompts }));
    const whole = await runProgram(python, [packageFile("scripts/bench/lm_eval_peer.py"), job]);
    const result = Result.parse(jsonLinesOf(whole.stdout).at(-1));
    const scale = work.prompts.length / prompts.length;
    return {
      seconds: whole.seconds + (scale - 1) * result.seconds,
      evaluated: Math.round(scale * result.evaluated),
      generated: Math.round(scale * result.generated),
    };
  };

  // It reuses nothing between prompts, so the hardware settles the dtype, and the prompts' length the batch size.
  let { dtype } = fixed;
  const batches = new Map<boolean, number>();
  return {
    async tune(work) {
      const time = async (setting: LmEvalSetting): Promise<number> => {
        const { seconds } = await run(work, setting);
        console.log(`  trying lm-eval with ${setting.dtype}, batch ${setting.batch}: about ${seconds.toFixed(1)} s`);
        return seconds;
      };
      const sizes = BATCHES.filter((size) => size <= work.slowSubset);
      const known = fixed.batch ?? batches.get(isLong(work));
      let batch = known ?? Math.min(FIRST_BATCH, ...sizes.slice(-1));
      if (dtype === undefined || known === undefined) {
        const first = { dtype: dtype ?? "bfloat16", batch };
        const others = dtype === undefined ? [{ dtype: "float32", batch }] : [];
        const best = await climb({ setting: first, seconds: await time(first) }, others, time);
        dtype = best.setting.dtype;
        const timeSize = (size: number) => time({ ...best.setting, batch: size });
        batch = known ?? (await bestSize(sizes, { setting: batch, seconds: best.seconds }, timeSize)).setting;
      }
      batches.set(isLong(work), batch);
      const setting = { dtype, batch };
      const count = Math.min(work.prompts.length, Math.ceil(work.slowSubset / batch) * batch);
      return { setting: `${dtype}, batch ${batch}, ${count} of the prompts`, run: () => run(work, setting) };
    },
  };
}
