import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gguf, serializeGgufMetadata, GGUFValueType as Type } from "@huggingface/gguf";
import { fingerprint } from "../../src/hash.ts";
import { memo } from "../../src/memo.ts";
import { BUNDLE_CACHE, bundleFile, cached, realTemplate } from "./bundle.ts";
import { ARCHITECTURES } from "./tiny-architectures.ts";

const ALIGNMENT = 32;
const [F32, Q8_0] = [0, 8];
const [NORMAL, CONTROL] = [1, 3];

/** Enough for common words to be one token. A tiny model spends most of its time on loading and scoring the rest. */
const COMMON_TOKENS = 2500;

/** Random weights of about `1 / sqrt(columns)`, or ones for a norm. Matrices are Q8_0. */
function tensorData(shape, name, state) {
  const [columns] = shape;
  const count = shape.reduce((product, length) => product * length);
  const next = () => {
    state.seed = (Math.imul(state.seed, 1664525) + 1013904223) | 0;
    return state.seed >> 24;
  };
  if (typeOf(shape, name) === F32) {
    // A recurrent layer's decay is exp(ssm_a × a positive step). Near 1, its state remembers the whole prompt.
    const fixed = name.endsWith("bias") ? 0.1 : name.endsWith("ssm_a") ? -0.01 : shape.length === 1 ? 1 : undefined;
    return Buffer.from(Float32Array.from({ length: count }, () => fixed ?? next() / 128).buffer);
  }
  const data = Buffer.alloc((count / 32) * 34);
  const scale = (15 + Math.round(Math.log2(1 / 64 / Math.sqrt(columns)))) << 10;
  for (let block = 0; block < data.length; block += 34) {
    data.writeUInt16LE(scale, block);
    for (let at = block + 2; at < block + 34; at++) data[at] = Math.max(-127, next());
  }
  return data;
}

const typeOf = (shape, name) => (shape.length === 1 || /bias$|conv(1d)?\.weight$/.test(name) ? F32 : Q8_0);

function tensorShapes(options, vocabulary) {
  const { architecture, layers, width } = options;
  const { layer, tied, shared = () => ({ "output_norm.weight": [width] }) } = ARCHITECTURES[architecture];
  return [
    ["token_embd.weight", [width, vocabulary]],
    ...Object.entries(shared(options)),
    ...(tied ? [] : [["output.weight", [width, vocabulary]]]),
    ...Array.from({ length: layers }, (_, index) =>
      Object.entries(layer(options, index)).map(([name, shape]) => [`blk.${index}.${name}`, shape]),
    ).flat(),
  ];
}

const vocabularies = new Map();

async function readVocabulary(name) {
  const path = await bundleFile(`ggml-vocab-${name}.gguf`);
  const { typedMetadata } = await gguf(path, { allowLocalFile: true, typedMetadata: true });
  return Object.fromEntries(Object.entries(typedMetadata).filter(([key]) => key.startsWith("tokenizer.ggml.")));
}

/** Drops the rarer ordinary tokens. Special tokens, bytes and ASCII's characters stay, so that any text can be encoded. */
function keepCommonTokens(metadata) {
  const field = (name) => metadata[`tokenizer.ggml.${name}`];
  const [tokens, types] = [field("tokens").value, field("token_type").value];
  const kept = [...tokens.keys()].filter(
    (id) => id < COMMON_TOKENS || types[id] !== NORMAL || /^[!-~▁]$/.test(tokens[id]),
  );
  for (const list of ["tokens", "token_type", "scores"].map(field).filter(Boolean)) {
    list.value = kept.map((id) => list.value[id]);
  }
  for (const [key, entry] of Object.entries(metadata)) {
    if (key.endsWith("_token_id")) entry.value = kept.indexOf(entry.value);
  }
  const known = new Set(field("tokens").value);
  const merges = field("merges");
  if (merges) merges.value = merges.value.filter((pair) => known.has(pair.replace(" ", "")));
}

async function metadataOf(options) {
  const { architecture, vocab, template, control = [], width, heads } = options;
  const metadata = structuredClone(await memo(vocabularies, vocab, () => readVocabulary(vocab)));
  // The reader takes a token that is a byte-order mark for no text at all.
  const tokens = metadata["tokenizer.ggml.tokens"];
  tokens.value = tokens.value.map((token) => token || "\ufeff");
  if (!options.wholeVocabulary) keepCommonTokens(metadata);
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
    ...ARCHITECTURES[architecture].keys?.(options),
  };
  for (const [key, value] of Object.entries(sizes)) {
    const list = { type: Type.ARRAY, subType: typeof value[0] === "boolean" ? Type.BOOL : Type.INT32 };
    metadata[`${architecture}.${key}`] = { ...(Array.isArray(value) ? list : { type: Type.UINT32 }), value };
  }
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
    const type = typeOf(shape, name);
    header.push(u64(name.length), Buffer.from(name), u32(shape.length), ...shape.map(u64), u32(type), u64(offset));
    const data = padded(tensorData(shape, name, state));
    offset += data.length;
    return data;
  });
  writeFileSync(path, Buffer.concat([padded(Buffer.concat(header)), ...tensors]));
}

/**
 * The path of a small Q8_0 model with random weights and a real vocabulary, of one of `ARCHITECTURES`. It is made
 * once and shared, so copy it before changing it. `template` is a name for `realTemplate`, Jinja source, or null for
 * none; `vocab` names one of the bundle's, of which only the common tokens are kept unless `wholeVocabulary`; `control`
 * adds control tokens to it. The other options are below.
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
    wholeVocabulary: false,
    ...ARCHITECTURES[architecture].defaults,
    ...overrides,
  };
  const sources = [import.meta.filename, join(import.meta.dirname, "tiny-architectures.ts")];
  const key = fingerprint([options, ...sources.map((path) => readFileSync(path, "utf8"))]).slice(0, 12);
  return cached(join(BUNDLE_CACHE, `tiny-${architecture}-${key}.gguf`), (path) => write(path, options));
}
