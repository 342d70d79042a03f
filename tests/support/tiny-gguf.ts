import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gguf, serializeGgufMetadata, GGUFValueType as Type } from "@huggingface/gguf";
import { fingerprint } from "../../src/hash.ts";
import { BUNDLE_CACHE, bundleFile, cached, realTemplate } from "./bundle.ts";

const ALIGNMENT = 32;
const [F32, Q8_0] = [0, 8];
const CONTROL = 3;

/** Each architecture's real vocabulary and template. The bundle has no Gemma 2 vocabulary, so Llama 2's stands in. */
const FAMILIES = {
  llama: { vocab: "llama-bpe", template: "llama-3.1" },
  qwen2: { vocab: "qwen2", template: "qwen2.5" },
  gemma2: { vocab: "llama-spm", template: "gemma-2", control: ["<start_of_turn>", "<end_of_turn>"] },
};

/** Random weights of about `1 / sqrt(columns)`, or ones for a norm. Matrices are Q8_0. */
function tensorData([columns, rows], name, state) {
  if (rows === undefined) return Buffer.from(new Float32Array(columns).fill(name.endsWith("bias") ? 0.1 : 1).buffer);
  const data = Buffer.alloc((columns / 32) * rows * 34);
  const scale = (15 + Math.round(Math.log2(1 / 64 / Math.sqrt(columns)))) << 10;
  for (let block = 0; block < data.length; block += 34) {
    data.writeUInt16LE(scale, block);
    for (let at = block + 2; at < block + 34; at++) {
      state.seed = (Math.imul(state.seed, 1664525) + 1013904223) | 0;
      data[at] = Math.max(-127, state.seed >> 24);
    }
  }
  return data;
}

function tensorShapes({ architecture, layers, width, heads, kvHeads, feedForward }, vocabulary) {
  const kv = (width / heads) * kvHeads;
  const layer = {
    "attn_norm.weight": [width],
    "attn_q.weight": [width, width],
    "attn_k.weight": [width, kv],
    "attn_v.weight": [width, kv],
    "attn_output.weight": [width, width],
    "ffn_norm.weight": [width],
    "ffn_gate.weight": [width, feedForward],
    "ffn_up.weight": [width, feedForward],
    "ffn_down.weight": [feedForward, width],
    ...(architecture === "qwen2" && { "attn_q.bias": [width], "attn_k.bias": [kv], "attn_v.bias": [kv] }),
    ...(architecture === "gemma2" && { "post_attention_norm.weight": [width], "post_ffw_norm.weight": [width] }),
  };
  return [
    ["token_embd.weight", [width, vocabulary]],
    ["output_norm.weight", [width]],
    ...(architecture === "gemma2" ? [] : [["output.weight", [width, vocabulary]]]),
    ...Array.from({ length: layers }, (_, index) =>
      Object.entries(layer).map(([name, shape]) => [`blk.${index}.${name}`, shape]),
    ).flat(),
  ];
}

async function metadataOf(options) {
  const { architecture, vocab, template, control = [], width, heads } = options;
  const source = await gguf(await bundleFile(`ggml-vocab-${vocab}.gguf`), {
    allowLocalFile: true,
    typedMetadata: true,
  });
  const metadata = Object.fromEntries(
    Object.entries(source.typedMetadata).filter(([key]) => key.startsWith("tokenizer.ggml.")),
  );
  // The reader takes a token that is a byte-order mark for no text at all.
  const tokens = metadata["tokenizer.ggml.tokens"];
  tokens.value = tokens.value.map((token) => token || "\ufeff");
  for (const name of control) {
    tokens.value.push(name);
    metadata["tokenizer.ggml.token_type"].value.push(CONTROL);
    metadata["tokenizer.ggml.scores"]?.value.push(0);
  }
  const set = (key, type, value) => Object.assign(metadata, { [key]: { type, value } });
  set("general.architecture", Type.STRING, architecture);
  set("general.file_type", Type.UINT32, 7);
  if (template !== null) {
    set("tokenizer.chat_template", Type.STRING, template.includes("{") ? template : await realTemplate(template));
  }
  const sizes = {
    context_length: options.context,
    block_count: options.layers,
    embedding_length: width,
    feed_forward_length: options.feedForward,
    "attention.head_count": heads,
    "attention.head_count_kv": options.kvHeads,
    "attention.key_length": width / heads,
    "attention.value_length": width / heads,
    ...(architecture === "gemma2" && { "attention.sliding_window": options.slidingWindow }),
  };
  for (const [key, value] of Object.entries(sizes)) set(`${architecture}.${key}`, Type.UINT32, value);
  set(`${architecture}.attention.layer_norm_rms_epsilon`, Type.FLOAT32, 1e-6);
  return metadata;
}

async function write(path, options) {
  const metadata = await metadataOf(options);
  const shapes = tensorShapes(options, metadata["tokenizer.ggml.tokens"].value.length);
  const counts = { version: { value: 3 }, tensor_count: { value: BigInt(shapes.length) } };
  const header = [serializeGgufMetadata({ ...counts, ...metadata }, { alignment: 1 })];
  const u32 = (value) => Buffer.from(Uint32Array.of(value).buffer);
  const u64 = (value) => Buffer.from(BigUint64Array.of(BigInt(value)).buffer);
  const padded = (bytes) => Buffer.concat([bytes], Math.ceil(bytes.length / ALIGNMENT) * ALIGNMENT);
  const state = { seed: options.seed };
  let offset = 0;
  const tensors = shapes.map(([name, shape]) => {
    const type = shape.length === 1 ? F32 : Q8_0;
    header.push(u64(name.length), Buffer.from(name), u32(shape.length), ...shape.map(u64), u32(type), u64(offset));
    const data = padded(tensorData(shape, name, state));
    offset += data.length;
    return data;
  });
  writeFileSync(path, Buffer.concat([padded(Buffer.concat(header)), ...tensors]));
}

/**
 * The path of a small Q8_0 model with random weights and a real vocabulary: `llama`, `qwen2` or `gemma2`. It is made
 * once and shared, so copy it before changing it. `template` is a name for `realTemplate`, Jinja source, or null for
 * none; `vocab` names one of the bundle's; `control` adds control tokens to it. The other options are below.
 */
export async function tinyGguf(architecture, overrides = {}) {
  const options = {
    architecture,
    layers: 2,
    width: 64,
    heads: 2,
    kvHeads: 1,
    feedForward: 128,
    context: 8192,
    slidingWindow: 96,
    seed: 1,
    ...FAMILIES[architecture],
    ...overrides,
  };
  const key = fingerprint([options, readFileSync(import.meta.filename, "utf8")]).slice(0, 12);
  return cached(join(BUNDLE_CACHE, `tiny-${architecture}-${key}.gguf`), (path) => write(path, options));
}
