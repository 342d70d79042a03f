import { CotlabError } from "../errors.ts";
import { ggufModel } from "./gguf-model.ts";
import { locate, type ResolveOptions } from "./locate.ts";
import { parseSpec } from "./spec.ts";
import type { Model } from "./types.ts";

/** Finds, downloads and identifies a model. For one that is on disk this is quick and touches no network. */
export async function resolveModel(spec: string, options: ResolveOptions): Promise<Model> {
  const parsed = parseSpec(spec);
  if (parsed.kind === "server") throw new CotlabError("Servers are not supported yet.");
  const located = await locate(parsed, options);
  if (located.weights.format === "onnx") throw new CotlabError("ONNX models are not supported yet.");
  return ggufModel(located, options.progress);
}
