/**
 * llama.cpp's Vulkan backend on Mesa's software driver: real buffers, copies, graph splits and shaders, with no GPU.
 * The whole of SmolLM2-135M takes about a CPU-second a token there, so most tests put only its last layers on the device.
 */
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, it, vi } from "vitest";
import { cli, jsonLines, jsonLinesFile, scratch } from "../support/cli.ts";
import { realModelPath } from "../support/real-model.ts";
import { describeWith, oracle, UPSTREAM } from "../support/shared.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";
import { MANIFEST, softwareDriver } from "./software-driver.ts";

// On a busy machine, compiling shaders in software can outlast the usual limit.
vi.setConfig({ testTimeout: 1_200_000 });

let driver;

const MODEL = ["--model", "smollm2-135m:f16"];
/** The output layer, where tokens are sampled, and the last two of the 30 blocks. */
const LAST_LAYERS = ["--gpu-layers", "3"];

async function run(args, { gpu = "vulkan", tuning = "", mib, warning } = {}) {
  // By default llama.cpp copies the weights of the CPU's layers to the device for a batch of 32 tokens or more.
  const env = { ...driver, GGML_OP_OFFLOAD_MIN_BATCH: "100000", COTLAB_TUNING: tuning, TEST_GPU_MIB: mib };
  const { code, stdout, stderr } = await cli([...args, "--gpu", gpu, "--threads", "1"], { env });
  expect(code, stderr).toBe(0);
  // The engine warns when it moves layers to the CPU, where a test would pass and prove nothing.
  expect(stderr.match(/^.*(warning|died|slower public API).*/gm)).toEqual(
    warning ? [expect.stringMatching(warning)] : null,
  );
  return stdout;
}

const widestGap = (ours, theirs) => Math.max(...theirs.map((value, at) => Math.abs(value - ours[at])));

describeWith(MANIFEST && existsSync(UPSTREAM), "mesa-vulkan-drivers and the shared folder", "--gpu vulkan", () => {
  beforeAll(async () => {
    driver = softwareDriver();
    await realModelPath(MODEL[1]);
  });

  it("scores a knockout within 0.05 nats of transformers, with every layer on the device", async () => {
    // With the backend's default of float16 sums, this line is off by 0.07 nats, and by 0.29 under its mask.
    const [line] = oracle("knockout-135m.jsonl");
    const [ours] = jsonLines(await run(["attention", ...MODEL, "--file", jsonLinesFile(line)]));
    expect(widestGap([ours.logprob, ours.masked_logprob], [line.logprob, line.masked_logprob])).toBeLessThan(0.05);
  });

  it("gives transformers' attention shares, and computes each layer where --gpu-layers puts it", async () => {
    const line = oracle("smollm2-135m.jsonl").find(({ share }) => share);
    const args = ["attention", ...MODEL, "--file", jsonLinesFile(line)];
    const ours = JSON.parse(await run([...args, ...LAST_LAYERS]));
    for (const part of ["first_token", "prompt", "reply"]) {
      expect(Math.abs(ours.share[part] - line.share[part])).toBeLessThan(0.0001);
      expect(widestGap(ours.share_by_layer[part], line.share_by_layer[part])).toBeLessThan(0.001);
    }
    const onCpu = JSON.parse(await run(args, { gpu: "off" })).share_by_layer.prompt;
    expect(onCpu.flatMap((share, layer) => (share === ours.share_by_layer.prompt[layer] ? [] : layer))).toEqual([
      28, 29,
    ]);
  });

  it.each(["separate", "pooled"])("gives transformers' greedy replies with cache=%s", async (cache) => {
    // Three short prompts that share the template's prefix. Where transformers' margin is thin, a GPU may differ.
    const lines = oracle("smollm2-135m.jsonl").filter(({ margins, prompt_ids }) => margins && prompt_ids.length < 64);
    const args = ["generate", jsonLinesFile(...lines), ...MODEL, ...LAST_LAYERS, "--max-tokens", "6"];
    const replies = jsonLines(await run(args, { tuning: `cache=${cache}` }));
    expect(replies.map(({ prompt_ids }) => prompt_ids)).toEqual(lines.map(({ prompt_ids }) => prompt_ids));
    expect(lines).toHaveLength(3);
    for (const [at, { reply_ids, margins }] of lines.entries()) {
      const departs = reply_ids.slice(0, 6).findIndex((id, step) => id !== replies[at].reply_ids[step]);
      expect(departs < 0 ? 0 : margins[departs]).toBeLessThan(0.1);
    }
  });

  it("keeps attention on a device that is too small for all the experts, and replies as the CPU does", async () => {
    // Each layer's experts take 13 MiB.
    const model = await tinyGguf("qwen3moe", {
      wholeVocabulary: true,
      feedForward: 16384,
      context: 1024,
      template: "{{ messages[0].content }}",
    });
    const lines = ["red", "seven", "Monday", "north", "small", "water"].map((word) => ({
      messages: [{ role: "user", content: `Say ${word}` }],
    }));
    const args = ["generate", jsonLinesFile(...lines), "--model", model, "--max-tokens", "2"];
    const replies = async (options) => jsonLines(await run(args, options)).map(({ reply }) => reply);
    const [ours, onCpu] = [
      await replies({ mib: 42, warning: /1 of 2 layers' experts/ }),
      await replies({ gpu: "off" }),
    ];
    // Random weights have thin margins, so rounding may change a reply. A misplaced weight would change them all.
    expect(new Set(ours.filter((reply, at) => reply === onCpu[at])).size).toBeGreaterThan(3);
  });

  it("samples the same tokens in the graph as on the host, under each sampler", async () => {
    const task = jsonLinesFile({ question: "One?", answer: "1" }, { question: "Two?", answer: "2" });
    // Without a filter the two use their random numbers differently, so that arm is cold enough to have one outcome.
    const samplers = [
      { temperature: 0.001 },
      { "top-k": 20 },
      { "top-p": 0.5 },
      { "min-p": 0.3 },
      { "top-k": 2, "presence-penalty": 1.5 },
    ];
    const arms = Object.fromEntries(
      samplers.map((sampler, at) => [`arm${at}`, { method: "direct", temperature: 1, ...sampler }]),
    );
    const experiment = join(scratch(), "samplers.yaml");
    writeFileSync(experiment, JSON.stringify({ tasks: [task], arms, "max-tokens": 4, "extract-answer": false }));
    const model = await tinyGguf("gemma2", { wholeVocabulary: true });
    async function replies(tuning) {
      const db = join(scratch(), "results.db");
      await run(["reproduce", experiment, "--model", model, "--db", db], { tuning });
      return jsonLines((await cli(["export", "--db", db])).stdout).map(({ reply }) => reply);
    }
    const inGraph = await replies("");
    expect(new Set(inGraph).size).toBeGreaterThan(samplers.length);
    expect(inGraph).toEqual(await replies("picks=host"));
  });
});
