import type { Model } from "../core/model.ts";
import { UsageError } from "../errors.ts";
import { type Located, locate, type ResolveOptions } from "../models/locate.ts";
import { parseSpec } from "../models/spec.ts";
import type { Progress } from "../progress.ts";
import { ggufModel } from "./gguf-model.ts";

async function identify(located: Located, progress: Progress): Promise<Model> {
  const { weights } = located;
  if (weights.format !== "onnx") return ggufModel(located, progress);
  const { onnxModel } = await import("./onnx/model.ts");
  return onnxModel({ ...located, weights }, progress);
}

/** Finds, downloads and identifies a model. For one that is on disk this is quick and touches no network. */
export async function resolveModel(spec: string, options: ResolveOptions): Promise<Model> {
  const parsed = parseSpec(spec);
  if (parsed.kind !== "server") return identify(await locate(parsed, options), options.progress);
  const { serverModel } = await import("./server/model.ts");
  return serverModel(parsed.address);
}

/** Like `resolveModel`, and also says where the weights lie. */
export async function pullModel(spec: string, progress: Progress): Promise<{ model: Model; path: string }> {
  const parsed = parseSpec(spec);
  if (parsed.kind === "server")
    throw new UsageError("A server has nothing to pull. Give its address to `cotlab run --model`.");
  const located = await locate(parsed, { progress });
  const { weights } = located;
  return {
    model: await identify(located, progress),
    path: weights.format === "onnx" ? weights.graph : (weights.files[0] ?? ""),
  };
}
