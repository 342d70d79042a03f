import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import * as builds from "../../../src/engines/llama/builds.ts";
import { chooseBuild } from "../../../src/engines/llama/choose-build.ts";
import { openLlamaEngine } from "../../../src/engines/llama/engine.ts";
import { tuningFor } from "../../../src/engines/llama/tuning.ts";
import { UsageError } from "../../../src/errors.ts";
import { cli, scratch } from "../../support/cli.ts";
import { tinyGguf } from "../../support/tiny-gguf.ts";
import { homeWithFakeGpu } from "./fake-gpu.ts";

afterEach(() => vi.unstubAllEnvs());

const PTX = "the provided PTX was compiled with an unsupported toolchain";

/** The stand-ins below would compete with a real GPU. */
const onPlainLinux = describe.runIf(
  process.platform === "linux" && process.arch === "x64" && !existsSync("/dev/nvidiactl"),
);

test("Apple silicon computes on the CPU with its Metal build", () => {
  vi.stubEnv("COTLAB_HOME", scratch());
  const found = builds.listBuilds("darwin", "arm64", (name) => (name === "mac-arm64-metal" ? name : undefined));
  expect(found.map(({ device, folder }) => [device, folder])).toEqual([
    ["metal", "mac-arm64-metal"],
    ["cpu", "mac-arm64-metal"],
  ]);
});

test("COTLAB_TUNING switches one thing at a time, and refuses what it does not know", () => {
  expect(tuningFor("cpu", "as=cuda, cache=separate")).toEqual({ ...tuningFor("cuda", ""), cache: "separate" });
  for (const setting of ["cash=pooled", "cache=shared", "cache"])
    expect(() => tuningFor("cpu", setting)).toThrow(UsageError);
});

onPlainLinux("choosing a build", () => {
  function withDriver(version) {
    const folder = scratch();
    writeFileSync(join(folder, "nvidia-smi"), `#!/bin/sh\necho "NVIDIA H200, ${version}"\n`, { mode: 0o755 });
    vi.stubEnv("PATH", folder + delimiter + process.env.PATH);
  }
  /** Gives the choice, and the builds that were tried for it. Those in `reasons` fail. */
  async function choose(gpu, reasons, afresh = false) {
    const tried = [];
    const trial = async ({ name }) => {
      tried.push(name);
      return reasons[name.replace("prebuilt ", "")] ?? null;
    };
    const { build, failures } = await chooseBuild(gpu, trial, afresh);
    return { chosen: build.name, failed: failures.map(({ build }) => build), tried: tried.length };
  }

  test("goes to the next that works, and remembers that until the driver changes", async () => {
    vi.stubEnv("COTLAB_HOME", scratch());
    withDriver("580.159");
    const second = { chosen: "prebuilt CUDA 12", failed: ["prebuilt CUDA 13"] };
    expect(await choose("auto", { "CUDA 13": PTX })).toEqual({ ...second, tried: 2 });
    expect(await choose("auto", {})).toEqual({ ...second, tried: 0 });
    expect(await choose("auto", { "CUDA 13": PTX, "CUDA 12": PTX }, true)).toMatchObject({ chosen: "prebuilt Vulkan" });
    await expect(choose("cuda", { "CUDA 13": PTX, "CUDA 12": PTX })).rejects.toThrow(
      /PTX[\s\S]*cotlab build --gpu cuda/,
    );
    withDriver("590.1");
    expect(await choose("auto", {})).toEqual({ chosen: "prebuilt CUDA 13", failed: [], tried: 1 });
  });

  test("does not remember that a GPU was busy", async () => {
    vi.stubEnv("COTLAB_HOME", scratch());
    withDriver("580.159");
    await choose("auto", { "CUDA 13": "CUDA error: out of memory" });
    expect(await choose("auto", {})).toMatchObject({ chosen: "prebuilt CUDA 13" });
  });

  test("tells of an NVIDIA card for which nothing is prebuilt", async () => {
    vi.stubEnv("COTLAB_HOME", scratch());
    withDriver("580.159");
    vi.spyOn(builds, "listBuilds").mockReturnValueOnce([]);
    expect(await choose("auto", {})).toMatchObject({ chosen: "prebuilt CPU", failed: ["prebuilt CUDA"] });
  });

  test("is quiet on a machine that has no GPU", async () => {
    vi.stubEnv("COTLAB_HOME", scratch());
    expect(await choose("auto", { Vulkan: "It finds no GPU." })).toEqual({
      chosen: "prebuilt CPU",
      failed: [],
      tried: 1,
    });
  });
});

const numbers = (count) => Array.from({ length: count }, (_, n) => (n * n) % 97).join(" ");
const request = (content, more = {}) => ({
  messages: [{ role: "user", content }],
  plan: [{ kind: "generate" }],
  temperature: 0,
  seed: 0,
  maxTokens: 6,
  thinking: false,
  ...more,
});

/** Runs `work` on an engine, and gives its result, the engine's description and its notes. */
async function using(path, options, work) {
  const notes = [];
  const engine = await openLlamaEngine(path, { threads: 1, ...options }, { note: (note) => notes.push(note) });
  try {
    return { result: await work(engine), described: engine.describe(), notes: notes.join("\n") };
  } finally {
    await engine.close();
  }
}

onPlainLinux("a GPU that aborts on its first graph", () => {
  test("is left for the CPU, loudly and once tried, and doctor fits nothing on it", async () => {
    const env = { COTLAB_HOME: await homeWithFakeGpu(), FAKE_GPU_FAULT: "ptx", FAKE_GPU_LOG: join(scratch(), "log") };
    const { code, stdout } = await cli(["doctor"], { env });
    expect(code).toBe(0);
    expect(stdout).toContain(PTX);
    expect(stdout).toContain("cotlab build --gpu cuda");
    expect(stdout).not.toMatch(/on the GPU/);

    for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
    const { described, notes } = await using(await tinyGguf("gemma3"), {}, (engine) => engine.complete(request("Hi")));
    expect(notes).toMatch(new RegExp(`THE GPU IS NOT IN USE[\\s\\S]*${PTX}`));
    expect(described).toMatchObject({ device: "cpu", failed_builds: expect.stringContaining(PTX) });
    expect(readFileSync(env.FAKE_GPU_LOG, "utf8")).toBe("loaded\n");
  });
});

onPlainLinux("a GPU that fails without aborting", () => {
  test("does not pass its trial on the CPU", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    vi.stubEnv("FAKE_GPU_FAULT", "failing");
    const { described, notes } = await using(await tinyGguf("qwen3"), {}, () => {});
    expect(notes).toMatch(/did not stay on the GPU/);
    expect(described.build).not.toMatch(/local/);
  });

  test("gives no token from a batch that it only logged as failed", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    const path = await tinyGguf("qwen3");
    const work = (engine) => Promise.all(["Hi", "Ho"].map((content) => engine.complete(request(content))));
    const sound = await using(path, { gpu: "cuda" }, work);
    vi.stubEnv("FAKE_GPU_FAULT", "silent");
    const { result, notes } = await using(path, { gpu: "cuda" }, work);
    expect(result.map(({ raw }) => raw)).toEqual(sound.result.map(({ raw }) => raw));
    expect(notes).toMatch(/failed on a batch/);
  });
});

onPlainLinux("a GPU that works", () => {
  test("picks many greedy tokens after a few drawn ones", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    const prompts = Array.from({ length: 8 }, (_, at) =>
      request(`Count to ${at}`, at ? {} : { temperature: 1, maxTokens: 1 }),
    );
    const { result, notes } = await using(await tinyGguf("qwen3"), { gpu: "cuda" }, async (engine) => {
      // The context is first made wide, so that it is the same one that then draws a single token.
      await Promise.all(prompts.slice(1).map((one) => engine.complete(one)));
      await engine.complete(prompts[0]);
      return Promise.all(prompts.slice(1).map((one) => engine.complete(one)));
    });
    expect([result.map(({ outputTokens }) => outputTokens), notes]).toEqual([Array(7).fill(6), ""]);
  });

  test("gives up layers when a sequence needs their room, even if it claimed more memory than it has", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    const path = await tinyGguf("qwen3", { layers: 32, kvHeads: 2, context: 16_384, wholeVocabulary: true });
    const work = async (engine) => [await engine.complete(request("Hi")), await engine.complete(request(numbers(500)))];
    vi.stubEnv("FAKE_GPU_MIB", "18");
    vi.stubEnv("FAKE_GPU_CLAIMS", "100");
    const { result, described, notes } = await using(path, { gpu: "cuda" }, work);
    expect(described).toMatchObject({ device: "cuda", gpus: "Fake GPU", gpu_layers: 33, parallel: 64 });
    expect(result.map(({ outputTokens }) => outputTokens)).toEqual([6, 6]);
    expect(notes).toMatch(/warning: After an allocation failed, [12]?\d of 33 layers are on the GPU/);
  });

  test("gives up a mixture's experts before any layer, and replies as it would with them", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    const path = await tinyGguf("qwen3moe", { layers: 4, feedForward: 8192, context: 256, wholeVocabulary: true });
    const work = async (engine) => (await engine.complete(request("Hi"))).raw;
    const whole = await using(path, { gpu: "cuda" }, work);
    vi.stubEnv("FAKE_GPU_MIB", "35");
    const { result, described, notes } = await using(path, { gpu: "cuda" }, work);
    expect(notes).toMatch(/^(warning: .*[1-3] of 4 layers' experts are on the GPU.*\n?)+$/);
    expect([described.gpu_layers, result]).toEqual([5, whole.result]);
  });

  test("gives up layers to capture attention too", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    const path = await tinyGguf("qwen3", { layers: 32, kvHeads: 2, context: 16_384, wholeVocabulary: true });
    vi.stubEnv("FAKE_GPU_MIB", "18");
    vi.stubEnv("FAKE_GPU_CLAIMS", "100");
    const conversation = { ...request("Hi"), reply: "Yes.", replySpans: [], queries: "reply" };
    const { result, notes } = await using(path, { gpu: "cuda" }, (engine) => engine.attend(conversation));
    expect(notes).toMatch(/After an allocation failed/);
    expect(result.byHead.every(Number.isFinite)).toBe(true);
    expect(Math.max(...result.byHead)).toBeGreaterThan(0);
  });

  test("keeps memory free beside the cache of a capture", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    const conversation = { ...request("Hi"), reply: "Yes.", replySpans: [], queries: "reply" };
    const attend = async () =>
      using(await tinyGguf("qwen3"), { gpu: "cuda", gpuLayers: 3 }, (engine) => engine.attend(conversation));
    expect((await attend()).notes).toBe("");
    vi.stubEnv("FAKE_GPU_MIB", "200");
    expect((await attend()).notes).toMatch(/0 of 3 layers are on the GPU/);
  });

  test("stops a run that named it, if it has room for no layer", async () => {
    vi.stubEnv("COTLAB_HOME", await homeWithFakeGpu());
    vi.stubEnv("FAKE_GPU_CLAIMS", "0.0001");
    const open = async (gpu) => using(await tinyGguf("qwen3"), { gpu }, () => {});
    await expect(open("cuda")).rejects.toThrow(/room for no layer/);
    expect((await open("auto")).notes).toMatch(/warning: Only 0 of/);
  });
});
