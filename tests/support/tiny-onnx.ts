import { toHalf } from "../../src/models/half.ts";
import { asJson, END, randomFloats, tinyTokenizer, VOCABULARY } from "./tiny-folder.ts";

export const [HEADS, HEAD_SIZE, WINDOW] = [2, 4, 512];
const WIDTH = HEADS * HEAD_SIZE;
const [FLOAT, INT8, INT32, INT64, BOOL, HALF] = [1, 3, 6, 7, 9, 10];

const WEIGHTS = {
  tokens: randomFloats("tokens", VOCABULARY * WIDTH),
  positions: randomFloats("positions", WINDOW * WIDTH),
  output: randomFloats("output", WIDTH * VOCABULARY),
};

/** Protocol Buffers from `[field, value]` pairs, where a value is a number, a string or bytes. */
export function message(...fields) {
  const varint = (value) => {
    const bytes = [];
    let rest = BigInt.asUintN(64, BigInt(value));
    for (; rest > 127n; rest >>= 7n) bytes.push(Number(rest & 127n) | 128);
    return Buffer.from([...bytes, Number(rest)]);
  };
  return Buffer.concat(
    fields.flatMap(([field, value]) =>
      typeof value === "number"
        ? [varint(field * 8), varint(value)]
        : [varint(field * 8 + 2), varint(Buffer.byteLength(value)), Buffer.from(value)],
    ),
  );
}

const each = (field, values) => values.map((value) => [field, value]);

function node(op, inputs, output, attributes = {}) {
  const written = Object.entries(attributes).map(([name, value]) =>
    Array.isArray(value) ? message([1, name], ...each(8, value), [20, 7]) : message([1, name], [3, value], [20, 2]),
  );
  return message(...each(1, inputs), [2, output], [4, op], ...each(5, written));
}

function port(name, type, shape) {
  const dims = shape.map((dim) => message([typeof dim === "number" ? 1 : 2, dim]));
  return message([1, name], [2, message([1, message([1, type], [2, message(...each(1, dims))])])]);
}

/** What the graph computes, from the whole sequence and without a cache: the last token's logits and attention. */
export function referenceStep(ids) {
  const states = ids.map((id, at) =>
    Array.from({ length: WIDTH }, (_, d) => WEIGHTS.tokens[id * WIDTH + d] + WEIGHTS.positions[at * WIDTH + d]),
  );
  const sum = (values) => values.reduce((a, b) => a + b, 0);
  const mixed = [];
  const attention = Array.from({ length: HEADS }, (_, head) => {
    const keys = states.map((state) => state.slice(head * HEAD_SIZE, (head + 1) * HEAD_SIZE));
    const scores = keys.map((key) => Math.exp(sum(key.map((value, d) => value * keys.at(-1)[d]))));
    const total = sum(scores);
    for (let d = 0; d < HEAD_SIZE; d++) mixed.push(-sum(keys.map((key, at) => key[d] * scores[at])) / total);
    return scores.map((score) => score / total);
  });
  const logits = Array.from({ length: VOCABULARY }, (_, id) =>
    sum(mixed.map((value, d) => value * WEIGHTS.output[d * VOCABULARY + id])),
  );
  return { logits, attention };
}

export function referenceReply(prompt, maxTokens) {
  const ids = [...prompt];
  while (ids.length < prompt.length + maxTokens) {
    const { logits } = referenceStep(ids);
    const best = logits.indexOf(Math.max(...logits));
    if (best === END) break;
    ids.push(best);
  }
  return ids.slice(prompt.length);
}

/**
 * A one-layer attention decoder. `half`: float16 cache and outputs. `quantised`: int8 weights. `external`: weights in
 * a second file. `genAi`: no position_ids, int32 inputs and a symbolic head size. `merged`: a use_cache_branch input.
 */
export function tinyGraph({
  half,
  quantised,
  external,
  genAi,
  merged,
  attention,
  extraInput,
  name = "model.onnx",
} = {}) {
  const stored = [];
  const constant = (label, type, dims, data) => {
    const bytes = Buffer.from(data.buffer);
    const entries = {
      location: external === true ? `${name}_data` : external,
      offset: Buffer.concat(stored).length,
      length: bytes.length,
    };
    if (!external || bytes.length < 1000) return message(...each(1, dims), [2, type], [8, label], [9, bytes]);
    stored.push(bytes);
    const where = Object.entries(entries).map(([key, value]) => message([1, key], [2, `${value}`]));
    return message(...each(1, dims), [2, type], [8, label], ...each(13, where), [14, 1]);
  };
  const integers = (label, dims, ...values) => constant(label, INT64, dims, BigInt64Array.from(values, BigInt));
  const constants = [
    constant(
      "tokens",
      half ? HALF : FLOAT,
      [VOCABULARY, WIDTH],
      half ? Uint16Array.from(WEIGHTS.tokens, toHalf) : WEIGHTS.tokens,
    ),
    constant("positions", FLOAT, [WINDOW, WIDTH], WEIGHTS.positions),
    quantised
      ? constant(
          "packed",
          INT8,
          [WIDTH, VOCABULARY],
          Int8Array.from(WEIGHTS.output, (value) => value * 64),
        )
      : constant("output", FLOAT, [WIDTH, VOCABULARY], WEIGHTS.output),
    constant("scale", FLOAT, [], Float32Array.of(1 / 64)),
    constant("masked", FLOAT, [], Float32Array.of(-1e9)),
    integers("split", [4], 1, -1, HEADS, HEAD_SIZE),
    integers("joined", [3], 1, -1, WIDTH),
    integers("one", [], 1),
    integers("second", [1], 1),
    integers("column", [2], -1, 1),
  ];
  const float = half ? HALF : FLOAT;
  const cast = (from, to, type = FLOAT) => node("Cast", [from], to, { to: type });
  const nodes = [
    ...(quantised ? [node("DequantizeLinear", ["packed", "scale"], "output")] : []),
    cast("attention_mask", "mask", INT64),
    node("CumSum", ["mask", "one"], "key_at", { exclusive: 1 }),
    ...(genAi
      ? [
          node("Shape", ["past_key_values.0.key"], "from", { start: 2, end: 3 }),
          node("Shape", ["mask"], "to", { start: 1 }),
          node("Slice", ["key_at", "from", "to", "second"], "position_ids"),
        ]
      : []),
    node("Gather", ["tokens", "input_ids"], "embedded"),
    cast("embedded", "embedded32"),
    node("Gather", ["positions", "position_ids"], "placed"),
    node("Add", ["embedded32", "placed"], "state"),
    node("Reshape", ["state", "split"], "heads"),
    node("Transpose", ["heads"], "key", { perm: [0, 2, 1, 3] }),
    node("Neg", ["key"], "value"),
    ...["key", "value"].flatMap((part) => [
      cast(`past_key_values.0.${part}`, `old_${part}`),
      node("Concat", [`old_${part}`, part], `${part}s`, { axis: 2 }),
      cast(`${part}s`, `present.0.${part}`, float),
    ]),
    node("Transpose", ["keys"], "turned", { perm: [0, 1, 3, 2] }),
    node("MatMul", ["key", "turned"], "scores"),
    node("Reshape", ["position_ids", "column"], "query_at"),
    node("Greater", ["key_at", "query_at"], "future"),
    node("Where", ["future", "masked", "scores"], "causal"),
    node("Softmax", ["causal"], "weights"),
    cast("weights", "attentions.0", float),
    node("MatMul", ["weights", "values"], "mixed"),
    node("Transpose", ["mixed"], "rows", { perm: [0, 2, 1, 3] }),
    node("Reshape", ["rows", "joined"], "hidden"),
    node("MatMul", ["hidden", "output"], "logits32"),
    cast("logits32", "logits", float),
  ];
  const cache = (prefix, length) =>
    ["key", "value"].map((part) =>
      port(`${prefix}.0.${part}`, float, ["batch", HEADS, length, genAi ? "size" : HEAD_SIZE]),
    );
  const inputs = [
    port("input_ids", genAi ? INT32 : INT64, ["batch", "new"]),
    port("attention_mask", genAi ? INT32 : INT64, ["batch", "all"]),
    ...(genAi ? [] : [port("position_ids", INT64, ["batch", "new"])]),
    ...(merged ? [port("use_cache_branch", BOOL, [1])] : []),
    ...(extraInput ? [port(extraInput, INT64, [])] : []),
    ...cache("past_key_values", "old"),
  ];
  const outputs = [
    port("logits", float, ["batch", "new", VOCABULARY]),
    ...cache("present", "all"),
    ...(attention ? [port("attentions.0", float, ["batch", HEADS, "new", "all"])] : []),
  ];
  const graph = message(
    ...each(1, nodes),
    [2, "tiny"],
    ...each(5, constants),
    ...each(11, inputs),
    ...each(12, outputs),
  );
  return {
    [name]: message([1, 8], [7, graph], [8, message([2, 17])]),
    ...(external && { [`${name}_data`]: Buffer.concat(stored) }),
  };
}

/** The files of an export, with the graph in `subfolder`. */
export function tinyExport({ subfolder = "", tokenizer, ...options } = {}) {
  const graph = Object.entries(tinyGraph(options)).map(([name, bytes]) => [subfolder + name, bytes]);
  const decoder = { head_size: HEAD_SIZE, num_key_value_heads: HEADS };
  const config = options.genAi
    ? { "genai_config.json": asJson({ model: { context_length: WINDOW, eos_token_id: END, decoder } }) }
    : { "config.json": asJson({ max_position_embeddings: WINDOW }) };
  return { ...Object.fromEntries(graph), ...config, ...tinyTokenizer(tokenizer) };
}
