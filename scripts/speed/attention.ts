/**
 * What capturing attention costs over evaluating the same tokens without it, in time and in memory.
 *
 *   npx tsx scripts/speed/attention.ts [--model smollm2-135m] [--tokens 8000] [--reply 8000] [--threads N] [--gpu off]
 *
 * `--flash` turns flash attention on for the pass without capture.
 * Only the reply's weights are read, so the default, a reply that fills the window, is the worst case.
 */
import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import type { AttentionRequest } from "../../src/core/attention.ts";
import { joinText, labelled } from "../../src/core/text.ts";
import { encodeConversation } from "../../src/engines/attention/conversation.ts";
import { openChat } from "../../src/engines/chat.ts";
import { openCapture } from "../../src/engines/llama/capture.ts";
import { chooseBuild } from "../../src/engines/llama/choose-build.ts";
import { readModelFile } from "../../src/engines/llama/model-file.ts";
import { openRuntime } from "../../src/engines/llama/runtime.ts";
import { selfTest } from "../../src/engines/llama/self-test.ts";
import { ggufOf } from "../bench/weights.ts";

/** The label changes this often along the reply, as it does between a step and its state. */
const SPAN_TOKENS = 20;

/** The batch in which llama.cpp reads a prompt by default. */
const PIECE_TOKENS = 512;

const { values: flags } = parseArgs({
  options: {
    model: { type: "string", default: "smollm2-135m" },
    tokens: { type: "string", default: "8000" },
    reply: { type: "string", default: "8000" },
    threads: { type: "string", default: String(availableParallelism()) },
    flash: { type: "boolean", default: false },
    gpu: { type: "string", default: "off" },
  },
});
const threads = Number(flags.threads);
const runtime = await openRuntime((await chooseBuild(flags.gpu, selfTest)).build);
const file = await readModelFile(await ggufOf(flags.model));
const { lib } = runtime;
const pointer = await lib?.loadModel(file.path, {});
if (!lib || !pointer) throw new Error(`libllama cannot load ${file.path}. ${runtime.withoutLibllama}`);
const chat = openChat(file.template, await runtime.loadTokenizer(file.path));

const asking = (words: number) => [{ role: "user" as const, content: `Go${" on".repeat(words)}` }];
const room = Number(flags.tokens) - chat.encodePrompt(asking(0), false).ids.length;
const spans = Math.floor(Math.min(Number(flags.reply), room) / SPAN_TOKENS);
const reply = joinText(
  Array.from({ length: spans }, (_, index) => labelled(index % 2 ? "states" : "steps", " and".repeat(SPAN_TOKENS))),
);
const request: AttentionRequest = {
  messages: asking(room - spans * SPAN_TOKENS),
  thinking: false,
  reply: reply.content,
  replySpans: reply.spans,
  queries: "reply",
};
const { ids, promptTokens } = encodeConversation(chat, request, file.contextLength);

async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

const capture = openCapture({ lib, pointer, threads, window: file.contextLength }, chat);
const captured = await secondsOf(() => capture.attend(request));
const beyond = process.resourceUsage().maxRSS * 1024 - file.weightBytes - ids.length * file.bytesPerToken;
capture.close();
console.log(`${ids.length} tokens, ${ids.length - promptTokens} of them the reply, on ${threads} threads`);
console.log(`With capture: ${captured.toFixed(1)} s`);
console.log(`Peak main memory beyond the weights and the cache, Node included: ${Math.round(beyond / 1e6)} MB`);

const plain = await secondsOf(async () => {
  const cores = { n_threads: threads, n_threads_batch: threads };
  const context = lib.createContext(pointer, { n_ctx: ids.length, flash_attn_type: Number(flags.flash), ...cores });
  if (context === null) throw new Error("There is no memory for a context.");
  for (let start = 0; start < ids.length; start += PIECE_TOKENS) {
    await lib.decode(context, [{ sequence: 0, start, tokens: ids.slice(start, start + PIECE_TOKENS), outputs: 1 }]);
  }
  // A GPU may still be at work when decoding returns.
  lib.llama.func("void llama_synchronize(void *)")(context);
  lib.freeContext(context);
});
console.log(`Without capture: ${plain.toFixed(1)} s, so capture takes ${(captured / plain).toFixed(2)}×`);
