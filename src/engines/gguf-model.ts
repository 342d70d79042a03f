import type { Model } from "../core/model.ts";
import { sha256Of } from "../download/file-facts.ts";
import { CotlabError, UsageError } from "../errors.ts";
import { fingerprint } from "../hash.ts";
import { throughOllama } from "../models/from-ollama.ts";
import { readGguf } from "../models/gguf-file.ts";
import { parseGgufName, plainQuant } from "../models/gguf-name.ts";
import type { Located } from "../models/locate.ts";
import { recommendedSampling } from "../models/recommended-sampling.ts";
import type { Progress } from "../progress.ts";
import { templateAbilities } from "./template-facts.ts";

/** A name such as Q4_K_L says more than the header's Q4_K_M, but a name never overrules the header's bits. */
function quantOf(path: string, inHeader: string | null): string | null {
  const named = parseGgufName(path).quant;
  const bits = (quant: string) => /q\d|b?f\d+|fp4/.exec(quant)?.[0];
  return named !== undefined && (inHeader === null || bits(named) === bits(inHeader)) ? named : inHeader;
}

export async function ggufModel(
  { weights, name, suffix, usual, claimed, chatTemplate, advice }: Located,
  progress: Progress,
): Promise<Model> {
  const [path = ""] = weights.files;
  const facts = await readGguf(path);
  let { tensors } = facts;
  for (const part of weights.files.slice(1)) tensors += (await readGguf(part)).tensors;
  const standIn = weights.format === "gguf" ? weights.absent : undefined;
  if (facts.shards !== weights.files.length) {
    throw new CotlabError(
      `${path} says that the model has ${facts.shards} parts, and its name says ${weights.files.length}.\n` +
        "Keep the published names, such as NAME-00001-of-00002.gguf.",
    );
  }
  if (facts.ollamaOnly) {
    throw new CotlabError(`${name} is in a form of Ollama's own, which llama.cpp cannot load.\n${throughOllama(name)}`);
  }
  const template = chatTemplate ?? facts.template;
  if (template === null) {
    throw new CotlabError(
      `${name} has no chat template, so it is probably a base model.\n` +
        "Use its instruct version, or give one with --chat-template.",
    );
  }
  if (tensors === 0 && !standIn)
    throw new CotlabError(`${path} holds a vocabulary and no weights.\nUse a whole model.`);
  const quant = quantOf(path, facts.quant);
  if (claimed !== undefined && plainQuant(claimed) !== quant) {
    throw new UsageError(
      `${path} is ${quant ?? "of no stated quantisation"}, not ${claimed}. Leave out ":${claimed}", or use another file.`,
    );
  }
  const hashes = [...(standIn?.hashes ?? [])];
  if (!standIn) for (const part of weights.files) hashes.push(await sha256Of(part, progress));
  const shown = usual === undefined ? suffix : quant === usual ? undefined : (quant ?? "gguf");

  return {
    name,
    label: shown === undefined ? name : `${name}:${shown}`,
    quant,
    backend: "llama",
    fingerprint: fingerprint(["gguf", ...hashes]),
    contextLength: facts.contextLength,
    ...templateAbilities(
      template,
      facts.recurrent ? { attention: "it has recurrent layers. Use a plain transformer." } : {},
    ),
    recommendedSampling: recommendedSampling(
      { name, advice, folder: weights.folder, header: facts.sampling },
      progress,
    ),
    async open(options, progress) {
      if (standIn) throw new CotlabError(`${name} was resolved without its weights. Run \`cotlab models pull\` first.`);
      const { openLlamaEngine } = await import("./llama/engine.ts");
      return openLlamaEngine(path, options, progress, chatTemplate);
    },
    async inspect() {
      const { inspectLlama } = await import("./llama/engine.ts");
      const inspector = await inspectLlama(path, chatTemplate);
      const { memory } = inspector;
      return standIn && memory ? { ...inspector, memory: { ...memory, weights: standIn.bytes } } : inspector;
    },
  };
}
