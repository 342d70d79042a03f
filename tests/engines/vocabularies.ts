import { openChat } from "../../src/engines/chat.ts";
import { nativeTokenizer } from "../../src/engines/llama/native-backend.ts";
import { openRuntime } from "../../src/engines/llama/runtime.ts";
import { bundleFile, realTemplate } from "../support/bundle.ts";
import { tinyGguf } from "../support/tiny-gguf.ts";

export const runtime = await openRuntime("off");

/** Where each family's vocabulary is. Llama 2's SentencePiece stands in for Gemma's and Mistral's. */
export const VOCABULARIES = {
  llama: () => tinyGguf("llama"),
  qwen: () => bundleFile("ggml-vocab-qwen2.gguf"),
  gemma: () => tinyGguf("gemma2"),
  mistral: () => tinyGguf("gemma2", { template: "mistral", control: ["[INST]", "[/INST]"] }),
};

const loaded = new Map();

export function tokenizerOf(name) {
  const load = async () =>
    nativeTokenizer(runtime.lib, await runtime.lib.loadModel(await VOCABULARIES[name](), { vocab_only: true }));
  if (!loaded.has(name)) loaded.set(name, load());
  return loaded.get(name);
}

export const chatOf = async (template, vocabulary) =>
  openChat(await realTemplate(template), await tokenizerOf(vocabulary));

export const textOf = (tokenizer, ids) => Buffer.concat(ids.map((id) => tokenizer.bytes(id))).toString();
