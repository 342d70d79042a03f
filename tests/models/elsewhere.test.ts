import { hash } from "node:crypto";
import { readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, it, vi } from "vitest";
import { openData, pinnedFiles } from "../../src/download/datasets.ts";
import { pullModel, resolveModel } from "../../src/engines/resolve.ts";
import { modelsOnDisk } from "../../src/models/on-disk.ts";
import { splitLabel } from "../../src/models/spec.ts";
import { scratch } from "../support/cli.ts";
import { mockHub } from "../support/file-hosts.ts";
import { asJson, tinyLlama, writeFolder } from "../support/tiny-folder.ts";
import { during, isolate, notes, progress, refusal } from "./support.ts";

isolate();

const resolve = (spec) => resolveModel(spec, { progress });
const COMMIT = "c".repeat(40);

let q8;
let f16;
beforeEach(async () => {
  if (q8) return;
  const folder = writeFolder(scratch(), tinyLlama());
  q8 = readFileSync((await pullModel(folder, progress)).path);
  f16 = readFileSync((await pullModel(`${folder}:f16`, progress)).path);
});

async function hub(repos = {}, options = {}) {
  const server = await during(mockHub(repos, options));
  vi.stubEnv("HF_ENDPOINT", server.url);
  vi.stubEnv("COTLAB_DATA_MIRROR", server.url);
  return server;
}

/** As huggingface_hub lays a repository out: a snapshot of links to blobs. */
function cache(repo, files, root = join(process.env.HOME, ".cache/huggingface/hub")) {
  const folder = join(root, `models--${repo.replace("/", "--")}`);
  for (const [name, bytes] of Object.entries(files)) {
    const [blob, link] = [`blobs/${hash("sha256", bytes)}`, `snapshots/${COMMIT}/${name}`];
    writeFolder(folder, { "refs/main": COMMIT, [blob]: bytes, [link]: "" });
    rmSync(join(folder, link));
    symlinkSync(`../../${blob}`, join(folder, link));
  }
}

function ollama(path, layers) {
  const described = Object.entries(layers).map(([kind, bytes]) => {
    writeFolder(process.env.OLLAMA_MODELS, { [`blobs/sha256-${hash("sha256", bytes)}`]: bytes });
    const digest = `sha256:${hash("sha256", bytes)}`;
    return { mediaType: `application/vnd.ollama.image.${kind}`, digest, size: bytes.length };
  });
  writeFolder(process.env.OLLAMA_MODELS, { [`manifests/${path}`]: asJson({ schemaVersion: 2, layers: described }) });
}

describe("the Hugging Face cache", () => {
  it.each([
    ["HF_HOME", "hub"],
    ["HF_HUB_CACHE", ""],
    ["XDG_CACHE_HOME", "huggingface/hub"],
  ])("is found through %s, and spares the network", async (variable, inner) => {
    const { requests } = await hub();
    vi.stubEnv(variable, scratch());
    cache("a/b", { "m-Q8_0.gguf": q8 }, join(process.env[variable], inner));
    expect([(await resolve("hf:a/b")).label, (await resolve(`hf:a/b@${COMMIT}`)).quant]).toEqual(["a/b", "q8_0"]);
    expect(requests).toEqual([]);
  });

  it("gives the model that a download would, and labels a quantisation that may not be the default", async () => {
    await hub({ "a/llama": tinyLlama() });
    const downloaded = await resolve("hf:a/llama");
    cache("b/llama", tinyLlama());
    cache("b/half", { "m-f16.gguf": f16 });
    expect(await resolve("hf:b/llama")).toMatchObject({ label: "b/llama", fingerprint: downloaded.fingerprint });
    expect((await resolve("hf:b/half")).label).toBe("b/half:f16");
  });

  it("is passed over when it holds only a part, another quantisation, or other bytes than the pinned ones", async () => {
    const { "model.safetensors": weights, ...small } = tinyLlama();
    cache("a/tokenizer", small);
    cache("a/shard", { ...small, "model-00001-of-00002.safetensors": weights });
    cache("a/split", { "m-00001-of-00002.gguf": q8 });
    cache("a/half", { "m-f16.gguf": f16 });
    for (const spec of ["hf:a/tokenizer", "hf:a/shard", "hf:a/split", "hf:a/half:q8_0", "hf:a/half@v2"]) {
      expect(await refusal(resolve(spec))).toMatch(/The hub has no a\//);
    }
    const pinned = "models--HuggingFaceTB--SmolLM2-135M-Instruct/snapshots/12fd25f77366fa6b3b4b768ec3050bf629380bac";
    writeFolder(join(process.env.HOME, ".cache/huggingface/hub", pinned), tinyLlama());
    expect(await refusal(resolve("smollm2-135m"))).toMatch(/The hub has no/);
  });
});

describe("the hub", () => {
  it("takes the token that `hf auth login` saved", async () => {
    await hub({ "a/b": { "m.gguf": q8 } }, { token: "hf_saved" });
    writeFolder(process.env.HOME, { ".cache/huggingface/token": "hf_saved\n" });
    expect((await resolve("hf:a/b")).quant).toBe("q8_0");
  });

  it("is left alone for as long as its RateLimit header says, which the user is told", async () => {
    const faults = [{ status: 429, headers: { ratelimit: '"resolvers";r=0;t=1' } }];
    await hub({ "a/b": { "m.gguf": q8 } }, { fault: () => faults.shift() });
    await resolve("hf:a/b");
    expect(notes).toContainEqual(expect.stringMatching(/HTTP 429\. Waiting 1 s/));
  });

  it("is not touched offline, where what is on disk still works", async () => {
    const { requests } = await hub({ "a/b": { "m.gguf": q8 }, "a/c": { "m.gguf": q8 } });
    await resolve("hf:a/b");
    requests.length = 0;
    vi.stubEnv("HF_HUB_OFFLINE", "true");
    expect(await refusal(resolve("hf:a/c"))).toMatch(/a\/c is not on this machine, and HF_HUB_OFFLINE/);
    vi.stubEnv("HF_HUB_OFFLINE", "0");
    expect(await refusal(resolveModel("hf:a/c", { progress, weights: false, offline: true }))).toMatch(
      /--offline.*\n.*--pull/,
    );
    expect(await refusal(openData(progress, true).read(pinnedFiles()[0].name))).toMatch(/--offline/);
    expect([(await resolve("hf:a/b")).quant, requests]).toEqual(["q8_0", []]);
  });
});

describe("Ollama's models", () => {
  it("are named as Ollama names them", async () => {
    expect(await refusal(resolve("ollama:tiny"))).toMatch(/no Ollama models in .*\nSet OLLAMA_MODELS/);
    ollama("registry.ollama.ai/library/tiny/latest", { model: q8, template: "{{ .Prompt }}" });
    ollama("registry.ollama.ai/me/tiny/1b-fp16", { model: f16, system: "Be a pirate." });
    ollama("hf.co/a/B-GGUF/Q8_0", { model: q8 });
    expect(await resolve("ollama:tiny")).toMatchObject({ label: "tiny:latest", quant: "q8_0", backend: "llama" });
    expect((await resolve("ollama:hf.co/a/b-gguf:q8_0=B")).label).toBe("B");
    expect(notes).toEqual([]);
    expect((await resolve("ollama:me/tiny:1b-fp16")).quant).toBe("f16");
    expect(notes).toEqual([expect.stringMatching(/system prompt.*not used/)]);
    expect(await refusal(resolve("ollama:tinny"))).toMatch(/Did you mean "tiny:latest"/);
  });

  it.each([{ adapter: "lora" }, { model: undefined, tensor: "x" }])("are refused with the layers %j", async (more) => {
    const layers = Object.entries({ model: q8, ...more }).filter(([, bytes]) => bytes);
    ollama("registry.ollama.ai/library/tiny/latest", Object.fromEntries(layers));
    expect(await refusal(resolve("ollama:tiny"))).toMatch(/as one GGUF file.*\n.*#tiny:latest/);
  });
});

it("says when a catalog name hides a folder of that name", async () => {
  cache("Qwen/Qwen3-8B-GGUF", { "Qwen3-8B-Q8_0.gguf": q8 });
  const before = process.cwd();
  process.chdir(writeFolder(scratch(), { "Qwen3-8B/tuned.gguf": f16 }));
  const model = await resolve("Qwen3-8B").finally(() => process.chdir(before));
  expect([model.quant, notes[0]]).toEqual(["q8_0", expect.stringContaining("write ./Qwen3-8B")]);
});

it("lists what is on disk, under names that all work with no network", async () => {
  await hub({ "a/pulled": { "m-Q8_0.gguf": q8 } });
  await resolve("hf:a/pulled");
  cache("a/gguf", { "m-f16.gguf": f16, "mmproj-f16.gguf": "x" });
  cache("a/llama", tinyLlama());
  cache("a/bert", tinyLlama({ config: { architectures: ["BertModel"] } }));
  writeFolder(process.env.HOME, { ".lmstudio/models/lm/m-GGUF/m-Q8_0.gguf": q8 });
  ollama("registry.ollama.ai/library/tiny/1b", { model: q8 });
  const found = modelsOnDisk();
  expect(found.map(({ name, source }) => [name, source])).toEqual([
    ["hf:a/pulled/m-Q8_0.gguf", "COTLAB_HOME"],
    ["hf:a/gguf/m-f16.gguf", "Hugging Face cache"],
    ["hf:a/llama", "Hugging Face cache"],
    ["hf:lm/m-GGUF/m-Q8_0.gguf", "LM Studio"],
    ["ollama:tiny:1b", "Ollama"],
  ]);
  vi.stubEnv("COTLAB_OFFLINE", "1");
  for (const { name } of found) expect((await resolve(name)).backend).toBe("llama");
});

it.each([
  ["qwen3-8b:q4_k_m=Qwen 8B", "qwen3-8b:q4_k_m", "Qwen 8B"],
  ["http://host.test/v1=served", "http://host.test/v1", "served"],
  ["http://host.test/v1?key=abc#name=served", "http://host.test/v1?key=abc#name", "served"],
  ["./lr=0.1/a.gguf=low", "./lr=0.1/a.gguf", "low"],
  ["./lr=0.1/a.gguf"],
  ["hf:a/b/lr=1.gguf:f16"],
  ["http://host.test/v1?key=secret"],
  ["http://host.test/v1?key=secret#name"],
  ["http://me:pass=word@host.test"],
])("%s is split from its label, if it has one", (spec, rest = spec, label = undefined) => {
  expect(splitLabel(spec)).toEqual({ rest, label });
});
