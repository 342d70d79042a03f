import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Engine } from "../../core/engine.ts";
import { messageOf } from "../../errors.ts";
import { float, ggufHeader, list, paddingAfter, text, uint } from "../../models/import/gguf-header.ts";
import { SILENT } from "../../progress.ts";
import { openLlamaEngine } from "./engine.ts";

const WIDTH = 64;
const [F32, UNKNOWN, CONTROL, BYTE] = [0, 2, 3, 6];

/** Far above a GPU's rounding, and far below the error of reading the wrong numbers. */
const TOLERANCE = 0.01;

const MESSAGES = [{ role: "user", content: "Is this thing on?" }] as const;

export type Check = { readonly works: true } | { readonly works: false; readonly reason: string };

/** A one-layer model whose weights are all equal. It finds all tokens equally likely, and attends to all equally. */
function flatModel(): { file: Buffer; vocabulary: number } {
  const bytes = Array.from({ length: 256 }, (_, byte) => `<0x${byte.toString(16).toUpperCase().padStart(2, "0")}>`);
  const tokens = ["<unk>", "<s>", "</s>", ...bytes];
  const matrices = ["attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"];
  const shapes: [string, number[]][] = [
    ["token_embd", [tokens.length, WIDTH]],
    ...["output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"].map((name): [string, number[]] => [name, [WIDTH]]),
    ...matrices.map((name): [string, number[]] => [`blk.0.${name}`, [WIDTH, WIDTH]]),
  ];
  const tensors = shapes.map(([name, shape]) => {
    // Queries of zero make every attention score zero, whatever the positions do to the keys.
    const values = new Float32Array(shape.reduce((a, b) => a * b)).fill(name.endsWith("attn_q") ? 0 : 1 / WIDTH);
    return { name: `${name}.weight`, shape, type: F32, bytes: values.byteLength, data: Buffer.from(values.buffer) };
  });
  const metadata = {
    "general.architecture": text("llama"),
    "llama.context_length": uint(256),
    "llama.block_count": uint(1),
    "llama.embedding_length": uint(WIDTH),
    "llama.feed_forward_length": uint(WIDTH),
    "llama.attention.head_count": uint(1),
    "llama.attention.layer_norm_rms_epsilon": float(1e-5),
    "tokenizer.ggml.model": text("llama"),
    "tokenizer.ggml.tokens": list(tokens, "STRING"),
    "tokenizer.ggml.token_type": list([UNKNOWN, CONTROL, CONTROL, ...bytes.map(() => BYTE)], "INT32"),
    "tokenizer.chat_template": text("{% for message in messages %}{{ message.content }}:{% endfor %}"),
  };
  const data = tensors.flatMap(({ data }) => [data, Buffer.alloc(paddingAfter(data.length))]);
  return { file: Buffer.concat([ggufHeader(metadata, tensors), ...data]), vocabulary: tokens.length };
}

async function check(what: string, measure: () => Promise<[found: number, expected: number]>): Promise<Check> {
  try {
    const [found, expected] = await measure();
    if (Math.abs(found - expected) <= TOLERANCE * Math.abs(expected)) return { works: true };
    return { works: false, reason: `A test model gave ${what} of ${found} instead of ${expected}.` };
  } catch (error) {
    return { works: false, reason: messageOf(error) };
  }
}

/** Runs the real engine on a model whose answers are known without running it. It downloads nothing. */
export async function selfTest(gpu: string | undefined): Promise<{ generation: Check; attention: Check }> {
  const folder = mkdtempSync(join(tmpdir(), "cotlab-doctor-"));
  const { file, vocabulary } = flatModel();
  let engine: Promise<Engine> | undefined;
  try {
    writeFileSync(join(folder, "flat.gguf"), file);
    const opening = openLlamaEngine(join(folder, "flat.gguf"), { gpu, threads: 1 }, SILENT);
    engine = opening;
    const generation = await check("a log-probability", async () => {
      const plan = [{ kind: "generate" }] as const;
      const request = { messages: MESSAGES, temperature: 0, seed: 0, maxTokens: 4, thinking: false };
      const { logprobs } = await (await opening).complete({
        ...request,
        plan: [{ kind: "score", text: "y" }, ...plan],
      });
      return [logprobs[0] ?? Number.NaN, -Math.log(vocabulary)];
    });
    const attention = await check("an attention share", async () => {
      const request = { messages: MESSAGES, thinking: false, reply: "Yes.", replySpans: [], queries: "reply" } as const;
      const { byHead, uniform } = await (await opening).attend(request);
      return [byHead[0] ?? Number.NaN, uniform[0] ?? Number.NaN];
    });
    return { generation, attention };
  } finally {
    await engine?.then(
      (opened) => opened.close(),
      () => {},
    );
    rmSync(folder, { recursive: true, force: true });
  }
}
