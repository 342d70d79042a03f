/** Sums a layer's attention weights with ggml on the device that holds them, so that only the sums reach JavaScript. */
import koffi from "koffi";
import { CallError } from "../../errors.ts";
import { memo } from "../../memo.ts";
import type { AttentionBlock, KeySums, LabelSums, Queries } from "../attention/sums.ts";
import { NoRoom } from "./backend.ts";
import { bindGgml, F32, WORD_BYTES } from "./ggml.ts";
import type { Libllama, Pointer } from "./libllama.ts";

/** A tensor of heads × queries × keys weights, in llama.cpp's memory. */
export type Weights = Omit<AttentionBlock, "weights"> & { readonly tensor: Pointer; readonly buffer: Pointer };

function bind({ ggml }: Libllama) {
  const pointers = (name: string, count: number) => ggml.func(name, "void *", Array(count).fill("void *"));
  return {
    bufferType: pointers("ggml_backend_buffer_get_type", 1),
    deviceOf: pointers("ggml_backend_buft_get_device", 1),
    isInMainMemory: ggml.func("bool ggml_backend_buffer_is_host(void *)"),
    start: pointers("ggml_backend_dev_init", 2),
    stop: ggml.func("void ggml_backend_free(void *)"),
    allocate: pointers("ggml_backend_alloc_ctx_tensors", 2),
    compute: ggml.func("int ggml_backend_graph_compute(void *, void *)"),
    dataOf: pointers("ggml_get_data", 1),
    place: ggml.func("int ggml_backend_tensor_alloc(void *, void *, void *)"),
    registryOf: pointers("ggml_backend_dev_backend_reg", 1),
    procedure: ggml.func("void *ggml_backend_reg_get_proc_address(void *, const char *)"),
  };
}

const SetThreads = koffi.proto("void", ["void *", "int"]);

export function openGgmlSums(lib: Libllama, threads: () => number) {
  const ggml = bindGgml(lib);
  const native = bind(lib);
  const cpu: Pointer = lib.registry.func("void *ggml_backend_dev_by_name(const char *)")("CPU");
  const setThreads = native.procedure(native.registryOf(cpu), "ggml_backend_set_n_threads");
  const backends = new Map<Pointer, Pointer>();
  const graphs = new Map<string, ReturnType<typeof build>>();
  const read = (tensor: Pointer, length: number) => ggml.read(tensor, new Float32Array(length));

  /** One graph serves every layer of a chunk whose weights lie at the same address. */
  function build(weights: Weights, { firstQuery, queries }: Queries, labels: Uint8Array, width: number) {
    const { buffer, keys, heads } = weights;
    const device: Pointer = native.isInMainMemory(buffer) ? cpu : native.deviceOf(native.bufferType(buffer));
    const backend = memo(backends, device, () => native.start(device, null));
    if (device === cpu) koffi.call(setThreads, SetThreads, backend, threads());

    const context = ggml.newContext();
    const g = ggml.operationsIn(context);
    // A new tensor at the same address, because a view of llama.cpp's tensor would pull in the model's whole graph.
    const source = g.new_tensor_3d(F32, keys, weights.queries, heads);
    native.place(buffer, source, native.dataOf(weights.tensor));
    const [rowBytes, headBytes] = [keys * WORD_BYTES, keys * weights.queries * WORD_BYTES];
    const offset = (firstQuery - weights.firstQuery) * rowBytes;
    const rows = (head: number, count: number) =>
      g.view_3d(source, keys, queries, count, rowBytes, headBytes, offset + head * headBytes);

    // Multiplying by this one-hot matrix of keys × labels sums each row by label.
    const isLabel = g.new_tensor_3d(F32, keys, width, 1);
    const total = g.new_tensor_3d(F32, keys, queries, 1);
    const byLabel = g.mul_mat(isLabel, rows(0, heads));
    let ofHeads = g.cont(rows(0, 1));
    for (let head = 1; head < heads; head++) ofHeads = g.add_inplace(ofHeads, rows(head, 1));
    const added = g.add_inplace(total, ofHeads);
    const visible = g.mul_mat(isLabel, g.step_inplace(ofHeads));
    for (const product of [byLabel, visible]) ggml.sumInFloat32(product);
    const graph = g.new_graph();
    // `added` must come before `visible`, which overwrites the sum over heads.
    for (const output of [byLabel, added, visible]) ggml.addToGraph(graph, output);

    const memory: Pointer | null = native.allocate(context, backend);
    if (memory === null) {
      ggml.freeContext(context);
      throw new NoRoom("There is no memory to sum the attention weights. Free some, or use --gpu off.");
    }
    ggml.clearBuffer(memory, 0);
    const oneHot = new Float32Array(keys * width);
    for (const [key, label] of labels.subarray(0, keys).entries()) oneHot[label * keys + key] = 1;
    ggml.write(isLabel, oneHot);
    return {
      run() {
        const status: number = native.compute(backend, graph);
        if (status !== 0) throw new CallError(`ggml failed with status ${status} while summing attention weights.`);
        return { byLabel: read(byLabel, heads * queries * width), visible: read(visible, queries * width) };
      },
      take(): KeySums {
        const sums = { firstQuery, queries, keys, weights: read(total, queries * keys) };
        ggml.freeBuffer(memory);
        ggml.freeContext(context);
        return sums;
      },
    };
  }

  /** The sums by key of all that was added since the last call: one for each device and length of row. */
  function takeKeySums(): KeySums[] {
    const sums = [...graphs.values()].map((graph) => graph.take());
    graphs.clear();
    return sums;
  }

  return {
    /** Sums the rows of `wanted` by the keys' labels, and adds them to the chunk's sums by key. */
    add(weights: Weights, wanted: Queries, labels: Uint8Array, width: number): Pick<LabelSums, "byLabel" | "visible"> {
      const key = [weights.buffer, native.dataOf(weights.tensor), weights.keys, weights.heads].join();
      return memo(graphs, key, () => build(weights, wanted, labels, width)).run();
    },
    takeKeySums,
    close(): void {
      takeKeySums();
      for (const backend of backends.values()) native.stop(backend);
      backends.clear();
    },
  };
}
