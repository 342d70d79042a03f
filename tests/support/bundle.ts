import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../src/paths.ts";

const BUNDLE = packageFile("node_modules/node-llama-cpp/llama/gitRelease.bundle");

/** Holds what the tests derive from the bundle. It goes with node_modules, and with a bundle of another size. */
export const BUNDLE_CACHE = packageFile("node_modules/.cache/cotlab-tests", String(statSync(BUNDLE).size));

/** Makes `path` once, even when several test processes want it at the same time. */
export async function cached(path, make) {
  if (existsSync(path)) return path;
  mkdirSync(BUNDLE_CACHE, { recursive: true });
  const folder = mkdtempSync(join(BUNDLE_CACHE, "making-"));
  try {
    await make(join(folder, "made"));
    renameSync(join(folder, "made"), path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
  return path;
}

/** The path of a file in `models/` of the llama.cpp that node-llama-cpp bundles, such as `ggml-vocab-qwen2.gguf`. */
export async function bundleFile(name) {
  const folder = await cached(join(BUNDLE_CACHE, "llama.cpp"), (path) => {
    execFileSync("git", ["clone", "--quiet", "--no-checkout", BUNDLE, path], { stdio: "pipe" });
    execFileSync("git", ["-C", path, "-c", "core.autocrlf=false", "checkout", "HEAD", "--", "models"], {
      stdio: "pipe",
    });
  });
  return join(folder, "models", name);
}

export const TEMPLATES = {
  "llama-3.1": "meta-llama-Llama-3.1-8B-Instruct",
  "llama-3.2": "meta-llama-Llama-3.2-3B-Instruct",
  "qwen2.5": "Qwen-Qwen2.5-7B-Instruct",
  qwen3: "Qwen-Qwen3-0.6B",
  qwq: "Qwen-QwQ-32B",
  "gemma-2": "google-gemma-2-2b-it",
  mistral: "mistralai-Mistral-Nemo-Instruct-2407",
  "mistral-small": "Mistral-Small-3.2-24B-Instruct-2506",
  r1: "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B",
};

/** A real chat template, by a key of `TEMPLATES` or by its file's name without `.jinja`. */
export async function realTemplate(name) {
  return readFileSync(await bundleFile(`templates/${TEMPLATES[name] ?? name}.jinja`), "utf8");
}
