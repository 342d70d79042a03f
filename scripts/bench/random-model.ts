/** Models with random weights. One costs what a real model of its shape costs, and needs no download. */
import { execFileSync } from "node:child_process";
import { closeSync, existsSync, mkdirSync, mkdtempSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gguf } from "@huggingface/gguf";
import { z } from "zod";
import { requireSpace } from "../../src/download/disk.ts";
import { bundledFile } from "../../src/engines/llama/builds.ts";
import {
  float,
  ggufHeader,
  list,
  paddingAfter,
  type TensorEntry,
  text,
  uint,
} from "../../src/models/import/gguf-header.ts";
import { cotlabHome } from "../../src/paths.ts";
import { seeded } from "../../src/random.ts";

/** The first is Llama 3.1 8B's. Both have Qwen's vocabulary of 151,936 tokens. */
const SHAPES = {
  "random-8b": { layers: 32, width: 4096, feedForward: 14336, heads: 32, keyHeads: 8 },
  "random-tiny": { layers: 2, width: 64, feedForward: 128, heads: 1, keyHeads: 1 },
};

const [F32, Q8_0] = [0, 8];
const [BLOCK_VALUES, BLOCK_BYTES] = [32, 34];

/** 2^-12 as a 16-bit float, which makes weights of about 0.02. */
const SCALE = 0x0c00;

/** Rows are cut from this many random blocks. */
const POOL_BLOCKS = 100_003;

const TEMPLATE =
  "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}<|im_start|>assistant\n";

const Vocabulary = z.object({
  "tokenizer.ggml.tokens": z.array(z.string()),
  "tokenizer.ggml.token_type": z.array(z.number()),
  "tokenizer.ggml.merges": z.array(z.string()),
});

async function write(
  path: string,
  scratch: string,
  { layers, width, feedForward, heads, keyHeads }: (typeof SHAPES)["random-8b"],
) {
  const source = join(scratch, "llama.cpp");
  execFileSync("git", ["clone", "--quiet", "--no-checkout", bundledFile("gitRelease.bundle"), source]);
  execFileSync("git", ["-C", source, "checkout", "--quiet", "HEAD", "--", "models/ggml-vocab-qwen2.gguf"]);
  const read = await gguf(join(source, "models", "ggml-vocab-qwen2.gguf"), { allowLocalFile: true });
  const vocabulary = Vocabulary.parse(read.metadata);
  const tokens = vocabulary["tokenizer.ggml.tokens"];

  const keys = (keyHeads * width) / heads;
  const block = {
    ...{
      attn_norm: [width],
      attn_q: [width, width],
      attn_k: [keys, width],
      attn_v: [keys, width],
      attn_output: [width, width],
    },
    ...{
      ffn_norm: [width],
      ffn_gate: [feedForward, width],
      ffn_up: [feedForward, width],
      ffn_down: [width, feedForward],
    },
  };
  const tensors = [
    ...Object.entries({ token_embd: [tokens.length, width], output_norm: [width], output: [tokens.length, width] }),
    ...Array.from({ length: layers }, (_, at) =>
      Object.entries(block).map(([name, shape]) => [`blk.${at}.${name}`, shape] as const),
    ).flat(),
  ].map(([name, shape]): TensorEntry => {
    const values = shape.reduce((a, b) => a * b);
    const [type, bytes] = shape.length === 1 ? [F32, 4 * values] : [Q8_0, (values / BLOCK_VALUES) * BLOCK_BYTES];
    return { name: `${name}.weight`, shape, type, bytes };
  });
  requireSpace(
    scratch,
    tensors.reduce((sum, { bytes }) => sum + bytes, 0),
    "A random model",
  );
  const metadata = {
    "general.architecture": text("llama"),
    "general.file_type": uint(7),
    "llama.context_length": uint(32_768),
    "llama.block_count": uint(layers),
    "llama.embedding_length": uint(width),
    "llama.feed_forward_length": uint(feedForward),
    "llama.attention.head_count": uint(heads),
    "llama.attention.head_count_kv": uint(keyHeads),
    "llama.attention.layer_norm_rms_epsilon": float(1e-5),
    "tokenizer.ggml.model": text("gpt2"),
    "tokenizer.ggml.pre": text("qwen2"),
    "tokenizer.ggml.tokens": list(tokens, "STRING"),
    "tokenizer.ggml.token_type": list(vocabulary["tokenizer.ggml.token_type"], "INT32"),
    "tokenizer.ggml.merges": list(vocabulary["tokenizer.ggml.merges"], "STRING"),
    "tokenizer.ggml.eos_token_id": uint(tokens.indexOf("<|im_end|>")),
    "tokenizer.chat_template": text(TEMPLATE),
  };

  const random = seeded("random model");
  const pool = Buffer.from(Int8Array.from({ length: POOL_BLOCKS * BLOCK_BYTES }, () => random.int(-127, 127)).buffer);
  for (let at = 0; at < pool.length; at += BLOCK_BYTES) pool.writeUInt16LE(SCALE, at);
  const file = openSync(path, "w");
  writeFileSync(file, ggufHeader(metadata, tensors));
  for (const {
    name,
    shape: [rows = 0, columns],
    bytes,
  } of tensors) {
    const data = Buffer.alloc(bytes + paddingAfter(bytes));
    if (columns === undefined) data.set(new Uint8Array(new Float32Array(rows).fill(1).buffer));
    for (let row = 0; columns !== undefined && row < rows; row++) {
      // Only a plain word can be the best token, so every reply is valid text and runs to its limit.
      if (name === "output.weight" && !/^Ġ[a-z]+$/.test(tokens[row] ?? "")) continue;
      const start = BLOCK_BYTES * random.int(0, POOL_BLOCKS - columns / BLOCK_VALUES);
      pool.copy(data, (row * bytes) / rows, start, start + bytes / rows);
    }
    writeFileSync(file, data);
  }
  closeSync(file);
}

/** The path of a Q8_0 model, which is written on first use. */
export async function randomModel(name: keyof typeof SHAPES): Promise<string> {
  const folder = join(cotlabHome(), "bench");
  const path = join(folder, `${name}.gguf`);
  if (existsSync(path)) return path;
  mkdirSync(folder, { recursive: true });
  const scratch = mkdtempSync(join(folder, "writing-"));
  try {
    await write(join(scratch, "model"), scratch, SHAPES[name]);
    renameSync(join(scratch, "model"), path);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return path;
}
