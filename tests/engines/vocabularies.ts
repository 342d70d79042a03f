import { openChat } from "../../src/engines/chat.ts";
import { cpuBuild } from "../../src/engines/llama/choose-build.ts";
import { nativeTokenizer } from "../../src/engines/llama/native-backend.ts";
import { openRuntime } from "../../src/engines/llama/runtime.ts";
import { bundleFile, realTemplate } from "../support/bundle.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";

export const runtime = await openRuntime(cpuBuild());

/** Where each family's vocabulary is. Llama 2's SentencePiece stands in for Gemma's and Mistral's. */
export const VOCABULARIES = {
  llama: () => tinyGguf("llama", { wholeVocabulary: true }),
  qwen: () => bundleFile("ggml-vocab-qwen2.gguf"),
  gemma: () => tinyGguf("gemma2", { wholeVocabulary: true }),
  mistral: () => tinyGguf("gemma2", { template: "mistral", control: ["[INST]", "[/INST]"], wholeVocabulary: true }),
};

const loaded = new Map();

export const tokenizerAt = async (path) =>
  nativeTokenizer(runtime.lib, await runtime.lib.loadModel(path, { vocab_only: true }));

export function tokenizerOf(name) {
  if (!loaded.has(name)) loaded.set(name, VOCABULARIES[name]().then(tokenizerAt));
  return loaded.get(name);
}

export const chatOf = async (template, vocabulary) =>
  openChat(await realTemplate(template), await tokenizerOf(vocabulary));

export const textOf = (tokenizer, ids) => Buffer.concat(ids.map((id) => tokenizer.bytes(id))).toString();
