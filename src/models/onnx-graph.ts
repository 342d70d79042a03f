import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { posix } from "node:path";
import { z } from "zod";
import { cachedForFile } from "../download/file-facts.ts";
import { CotlabError, messageOf } from "../errors.ts";
import { all, type ByteSource, type Field, messageIn, one } from "./protobuf.ts";
import { isInnerPath } from "./spec.ts";

/** Field numbers of `onnx.proto`. */
const MODEL = { graph: 7 };
const GRAPH = { node: 1, initializer: 5, input: 11, output: 12 };
const NODE = { opType: 4, attribute: 5 };
const ATTRIBUTE = { name: 1, int: 3, tensor: 5, graph: 6 };
const TENSOR = { dataType: 2, externalData: 13 };
const ENTRY = { key: 1, value: 2 };
const VALUE = { name: 1, type: 2, tensorType: 1, elementType: 1, shape: 2, dim: 1, dimValue: 1 };

export const ELEMENT = { float32: 1, int32: 6, int64: 7, bool: 9, float16: 10 } as const;

/** A merged decoder has its two branches one level down. */
const MAX_NESTING = 8;
const MAX_NAME_BYTES = 4096;
const WINDOW_BYTES = 2 ** 16;

/** A dimension is null where it is symbolic. */
const Port = z.object({ name: z.string(), element: z.number(), shape: z.array(z.number().nullable()) });
export type Port = z.infer<typeof Port>;

const OnnxGraph = z.object({
  inputs: z.array(Port),
  outputs: z.array(Port),
  /** Files of external data, relative to the graph's folder. */
  external: z.array(z.string()),
  /** The bits of its quantised weights; null when there are none. */
  bits: z.number().nullable(),
  /** Whether any weight is float16. */
  half: z.boolean(),
});
export type OnnxGraph = z.infer<typeof OnnxGraph>;

const QUANTISED_OPS = [
  "MatMulNBits",
  "MatMulBnb4",
  "MatMulInteger",
  "QLinearMatMul",
  "DequantizeLinear",
  "DynamicQuantizeMatMul",
  "MatMulIntegerToFloat",
];

/** Throws a RangeError on anything malformed. */
export function parseOnnxGraph(source: ByteSource): OnnxGraph {
  const text = (field: Field | undefined): string =>
    field ? source.read(field.start, Math.min(field.end, field.start + MAX_NAME_BYTES)).toString() : "";

  const external = new Set<string>();
  let bits: number | null = null;
  let half = false;
  const visitTensor = (tensor: Field): void => {
    half ||= one(tensor, TENSOR.dataType)?.value === ELEMENT.float16;
    for (const entry of all(tensor, TENSOR.externalData)) {
      if (text(one(entry, ENTRY.key)) === "location") external.add(posix.normalize(text(one(entry, ENTRY.value))));
    }
  };
  const visitGraph = (graph: Field, depth: number): void => {
    if (depth > MAX_NESTING) throw new RangeError(`its graphs are nested more than ${MAX_NESTING} deep`);
    all(graph, GRAPH.initializer).forEach(visitTensor);
    for (const node of all(graph, GRAPH.node)) {
      const op = text(one(node, NODE.opType));
      let opBits = op === "MatMulBnb4" || op === "MatMulNBits" ? 4 : 8;
      for (const attribute of all(node, NODE.attribute)) {
        if (text(one(attribute, ATTRIBUTE.name)) === "bits") opBits = one(attribute, ATTRIBUTE.int)?.value ?? opBits;
        all(attribute, ATTRIBUTE.tensor).forEach(visitTensor);
        for (const branch of all(attribute, ATTRIBUTE.graph)) visitGraph(branch, depth + 1);
      }
      if (QUANTISED_OPS.includes(op)) bits = Math.min(bits ?? opBits, opBits);
    }
  };
  const port = (value: Field): Port => {
    const type = one(one(value, VALUE.type), VALUE.tensorType);
    const sizes = all(one(type, VALUE.shape), VALUE.dim).map((dim) => one(dim, VALUE.dimValue)?.value);
    // Some exporters write -1, which reads as a huge number, for a symbolic dimension.
    const shape = sizes.map((size) => (size && Number.isSafeInteger(size) ? size : null));
    return { name: text(one(value, VALUE.name)), element: one(type, VALUE.elementType)?.value ?? 0, shape };
  };

  const graph = one(messageIn(source), MODEL.graph);
  if (!graph) throw new RangeError("it holds no graph");
  visitGraph(graph, 0);
  if (![...external].every(isInnerPath)) throw new RangeError("it names external data outside its folder");
  const [inputs = [], outputs = []] = [GRAPH.input, GRAPH.output].map((side) => all(graph, side).map(port));
  return { inputs, outputs, external: [...external].sort(), bits, half };
}

function fileSource(file: number): ByteSource {
  const window = Buffer.alloc(WINDOW_BYTES);
  let [from, to] = [0, 0];
  return {
    size: fstatSync(file).size,
    read(start, end) {
      if (start < from || end > to) [from, to] = [start, start + readSync(file, window, 0, WINDOW_BYTES, start)];
      return window.subarray(start - from, end - from);
    },
  };
}

/** What a graph takes, gives and is made of, read without ONNX Runtime and without its weights. */
export function readOnnxGraph(path: string): Promise<OnnxGraph> {
  return cachedForFile(path, "onnx 1", OnnxGraph, async () => {
    let file: number | undefined;
    try {
      file = openSync(path, "r");
      return parseOnnxGraph(fileSource(file));
    } catch (error) {
      throw new CotlabError(`${path} is not a whole ONNX graph: ${messageOf(error)}.\nDownload or export it again.`);
    } finally {
      if (file !== undefined) closeSync(file);
    }
  });
}
