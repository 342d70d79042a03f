import { parse } from "node:path";
import type { Model } from "../core/model.ts";
import { UsageError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { locate } from "../models/locate.ts";
import { type ModelSpec, parseSpec, splitLabel } from "../models/spec.ts";
import type { ResolveOptions } from "../models/weights.ts";
import type { Progress } from "../progress.ts";
import { readTextFile } from "../text-file.ts";
import { ggufModel } from "./gguf-model.ts";
import { templateFacts } from "./template-facts.ts";

function readChatTemplate(path: string): string {
  const source = readTextFile(path);
  if (/^\s*\{\s*"/.test(source)) {
    throw new UsageError(
      `${path} is JSON. Give --chat-template a file that holds only the Jinja of its chat_template.`,
    );
  }
  // A faulty template is told before any download.
  templateFacts(source, path);
  return source;
}

async function fromFiles(spec: Exclude<ModelSpec, { kind: "server" }>, options: ResolveOptions) {
  const { progress, chatTemplate: file } = options;
  const chatTemplate = file === undefined ? undefined : readChatTemplate(file);
  const { weights, ...located } = { ...(await locate(spec, options)), chatTemplate };
  const [model, path = ""] =
    weights.format === "onnx"
      ? [await (await import("./onnx/model.ts")).onnxModel({ ...located, weights }, progress), weights.graph]
      : [await ggufModel({ ...located, weights }, progress), weights.files[0]];
  if (file === undefined) return { model, path };
  // Jinja drops a last line break, which editors add.
  const identity = fingerprint([model.fingerprint, chatTemplate?.replace(/\n$/, "")]);
  return { model: { ...model, label: `${model.label}+${parse(file).name}`, fingerprint: identity }, path };
}

function labelled(model: Model, label: string | undefined): Model {
  if (label === undefined) return model;
  // A server's weights cannot be seen, so another label is another model.
  const identity = model.backend === "server" ? fingerprint([model.fingerprint, label]) : model.fingerprint;
  return { ...model, label, labelGiven: true, fingerprint: identity };
}

/** Finds, downloads and identifies a model. For one that is on disk this is quick and touches no network. */
export async function resolveModel(spec: string, options: ResolveOptions): Promise<Model> {
  const { rest, label } = splitLabel(spec);
  const parsed = parseSpec(rest);
  if (parsed.kind !== "server") return labelled((await fromFiles(parsed, options)).model, label);
  if (options.chatTemplate !== undefined)
    throw new UsageError("A server uses its own template. Give --chat-template to the server.");
  const { serverModel } = await import("./server/model.ts");
  return labelled(await serverModel(parsed.address, options.progress), label);
}

/** Like `resolveModel`, and also says where the weights lie. */
export async function pullModel(spec: string, progress: Progress): Promise<{ model: Model; path: string }> {
  const { rest, label } = splitLabel(spec);
  const parsed = parseSpec(rest);
  if (parsed.kind === "server")
    throw new UsageError("A server has nothing to pull. Give its address to `cotlab run --model`.");
  const { model, path } = await fromFiles(parsed, { progress });
  return { model: labelled(model, label), path };
}
